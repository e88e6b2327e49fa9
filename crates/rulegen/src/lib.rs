//! Compiles rewrite rules to Rust. Internal to estrin, with no stable API.
//!
//! docs/internals/rules.md gives the notation, and what the generated code asks of its client.

mod emit;
mod lexer;
mod ops;
mod parser;
mod shadow;
pub mod syntax;

use std::path::Path;
use std::{env, fmt, fs};

use syntax::Rule;

/// A rules file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

/// A mistake in a rules file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub path: String,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.message)
    }
}

/// A file of Rust.
#[derive(Clone, Debug)]
pub struct Generated {
    pub name: String,
    pub text: String,
}

/// The rules of all the files in order, with their alternations expanded, or every mistake in them.
pub fn parse(sources: &[Source]) -> Result<Vec<Rule>, Vec<Error>> {
    let (mut rules, mut errors) = (Vec::<Rule>::new(), Vec::new());
    for (file, source) in sources.iter().enumerate() {
        for written in lexer::split_rules(source.text) {
            let line = written.line;
            let added = written.variants().and_then(|variants| {
                variants.iter().try_for_each(|tokens| {
                    let rule = parser::parse_rule(tokens, file, line)?;
                    if let Some(first) = rules.iter().find(|first| shadow::shadows(first, &rule)) {
                        let (path, line) = (sources[first.file].path, first.line);
                        return Err(format!("this rule never fires: {path}:{line} matches first"));
                    }
                    rules.push(rule);
                    Ok(())
                })
            });
            if let Err(message) = added {
                errors.push(Error { path: source.path.into(), line, message });
            }
        }
    }
    if errors.is_empty() { Ok(rules) } else { Err(errors) }
}

/// `NAME.rs`, and the file that it includes for each source.
pub fn compile(name: &str, sources: &[Source]) -> Result<Vec<Generated>, Vec<Error>> {
    Ok(emit::files(name, sources, &parse(sources)?))
}

/// For a build script: compiles the files at `paths` to `$OUT_DIR/NAME.rs`, or fails the build.
pub fn build(name: &str, paths: &[&str]) {
    let read = |path: &&str| {
        println!("cargo::rerun-if-changed={path}");
        fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    };
    let texts: Vec<String> = paths.iter().map(read).collect();
    let sources: Vec<_> =
        paths.iter().zip(&texts).map(|(path, text)| Source { path, text }).collect();
    let directory = env::var_os("OUT_DIR").expect("only a build script has an OUT_DIR");
    match compile(name, &sources) {
        Ok(files) => files.iter().for_each(|file| {
            fs::write(Path::new(&directory).join(&file.name), &file.text)
                .unwrap_or_else(|error| panic!("cannot write {}: {error}", file.name));
        }),
        Err(errors) => errors.iter().for_each(|error| println!("cargo::error={error}")),
    }
}
