//! Turns each file of identities into a table of the same name.
//!
//! The simplifier's rules are compiled to code that takes the first match. A search wants every match,
//! so these become data, and none shadows another.

use std::path::Path;
use std::{env, fs};

use estrin_rulegen::Source;
use estrin_rulegen::syntax::{Expr, Head, OpPattern, Pattern, Rule, Test};

fn main() {
    let mut tables = String::new();
    for name in ["definitions", "reductions", "rewrites", "roundings", "specializations"] {
        let path = &format!("src/identities/{name}.rules");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
        tables += &format!("pub static {}: &[Identity] = &[\n", name.to_uppercase());
        for (line, text) in written_rules(&text) {
            let rules = estrin_rulegen::parse(&[Source { path, text: &text }]);
            let rules = rules.map_err(|errors| errors[0].message.clone());
            match rules.and_then(|rules| rules.iter().map(identity).collect::<Result<String, _>>())
            {
                Ok(rows) => tables += &rows,
                Err(message) => println!("cargo::error={path}:{line}: {message}"),
            }
        }
        tables += "];\n";
    }
    let directory = env::var_os("OUT_DIR").expect("a build script has an OUT_DIR");
    fs::write(Path::new(&directory).join("identities.rs"), tables).expect("it can be written");
}

/// Each with its line. A rule begins in the first column, and goes on through indented lines.
fn written_rules(text: &str) -> Vec<(usize, String)> {
    let mut rules: Vec<(usize, String)> = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        match rules.last_mut().filter(|_| text.starts_with(' ')) {
            Some((_, rule)) => rule.extend(["\n", text]),
            None => rules.push((line, text.into())),
        }
    }
    rules
}

type Built = Result<String, String>;

fn identity(rule: &Rule) -> Built {
    if !rule.guards.is_empty() {
        return Err("an identity has no guard: it holds wherever both sides are defined".into());
    }
    let names = &mut Vec::new();
    Ok(format!(
        "Identity {{ left: {}, right: {} }},\n",
        op(&rule.root, names)?,
        right(&rule.result, names)?
    ))
}

fn name(name: &str, names: &mut Vec<String>) -> String {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
    format!("Shape::Any({})", names.iter().take_while(|known| *known != name).count())
}

fn left(pattern: &Pattern, names: &mut Vec<String>) -> Built {
    match pattern {
        Pattern { name: Some(text), ty: None, op: None } => Ok(name(text, names)),
        Pattern { name: None, ty: None, op: Some(inner) } => op(inner, names),
        _ => Err("an operand is a name or an op".into()),
    }
}

fn op(pattern: &OpPattern, names: &mut Vec<String>) -> Built {
    match pattern.attribute {
        Some(Test::Float(bits)) => Ok(format!("Shape::Number({:?})", f64::from_bits(bits))),
        Some(_) => Err("the only attribute is a float".into()),
        None => {
            let operands = pattern.operands.iter().map(|it| Ok(left(it, names)? + ", "));
            Ok(format!(
                "Shape::Op(Opcode::{:?}, &[{}])",
                pattern.opcode,
                operands.collect::<Built>()?
            ))
        }
    }
}

fn right(expr: &Expr, names: &mut Vec<String>) -> Built {
    match expr {
        Expr::Rust(text) if names.contains(text) => Ok(name(text, names)),
        Expr::Rust(number) | Expr::Op { attribute: Some(number), .. } => {
            Ok(format!("Shape::Number({number})"))
        }
        Expr::Op { head: Head::Ir(opcode), operands, .. } => {
            let operands = operands.iter().map(|it| Ok(right(it, names)? + ", "));
            Ok(format!("Shape::Op(Opcode::{opcode:?}, &[{}])", operands.collect::<Built>()?))
        }
        Expr::Op { head: Head::Machine(name), .. } => Err(format!("unknown op `{name}`")),
        Expr::Helper { name, arguments } if name == "residual" && arguments.len() == 1 => {
            Ok(format!("Shape::Residual(&{})", right(&arguments[0], names)?))
        }
        Expr::Helper { .. } => Err("the only helper is `(residual x)`".into()),
    }
}
