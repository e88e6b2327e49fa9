//! `estrin compile`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use estrin_codegen::{Isa, ObjectFormat};

use super::common::{Subject, Tuning};
use super::{Failure, files, warn};
use crate::emit::describe_arguments;
use crate::pipeline::Entries;
use crate::{Error, Format, Options, Program};

#[derive(clap::Args)]
pub(super) struct Args {
    /// MLIR, or a formula; - is standard input
    file: Option<PathBuf>,
    /// The file to write; - is standard output
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// What to write [default: by OUT's extension: .so .a .h .s .mlir .mjs .wasm .spv, or else obj]
    #[arg(long, value_name = "KIND", value_parser = format_parser())]
    emit: Option<Format>,
    /// Text to put before the name of each function
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    prefix: String,
    /// Also export the vector variants, which C compilers call from the loops that they vectorize
    #[arg(long)]
    vector_abi: bool,
    /// In place of a formula, write the vector math functions of glibc's libmvec, under its names
    #[arg(long, conflicts_with_all = ["file", "formula", "entry", "prefix"])]
    libmvec: bool,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(|row| row.1)).try_map(|name| {
        Format::ALL.iter().find(|row| row.1 == name).map(|row| row.0).ok_or("unknown kind")
    })
}

/// What each extension stands for: a format, and a target if that is not this machine.
const EXTENSIONS: [(&str, Format, Option<&str>); 8] = [
    ("so", Format::Shared, None),
    ("a", Format::Archive, None),
    ("h", Format::Header, None),
    ("s", Format::Assembly, None),
    ("mlir", Format::Mlir, None),
    ("mjs", Format::JavaScript, Some("wasm")),
    ("wasm", Format::Object, Some("wasm")),
    ("spv", Format::Object, Some("spirv")),
];

/// These count only for a target whose objects are not ELF.
const FOREIGN_EXTENSIONS: [(&str, Format); 3] =
    [("lib", Format::Archive), ("dll", Format::Shared), ("dylib", Format::Shared)];

/// What libmvec has, but for `sincos`, whose variants take vectors of pointers.
const LIBMVEC: &str = "acos(x) acosh(x) asin(x) asinh(x) atan(x) atan2(x,y) atanh(x) cbrt(x) cos(x) \
    cosh(x) erf(x) erfc(x) exp(x) exp10(x) exp2(x) expm1(x) hypot(x,y) log(x) log10(x) log1p(x) \
    log2(x) pow(x,y) sin(x) sinh(x) tan(x) tanh(x)";

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let (format, options) = self.choose()?;
        files::spare_source(self.file.as_deref(), &self.output)?;
        let (program, entries) = if self.libmvec {
            (libmvec(format)?, Entries::VariantsOnly)
        } else {
            let entries = if self.vector_abi { Entries::WithVariants } else { Entries::Plain };
            (self.subject.read(self.file.as_deref(), &|_| false)?, entries)
        };
        let functions = program.exported(&[], self.subject.dtype, &self.prefix, &options)?;
        // Without a head, the order of the arguments is our choice.
        let is_headless = program.formula().is_some_and(|formula| !formula.has_head);
        let is_told = is_headless && !files::is_standard(&self.output);
        let arguments = is_told.then(|| describe_arguments(&functions[0]));
        let bytes = program.emit_typed(format, functions, entries, &options)?;
        files::write_whole(&self.output, &bytes)?;
        if let Some(arguments) = arguments {
            let arguments = arguments.map_err(|error| program.error(error))?;
            files::print(|out| write!(out, "{arguments}"))?;
        }
        Ok(())
    }

    /// The options that are given hold. The output's extension supplies those that are not.
    fn choose(&self) -> Result<(Format, Options), Failure> {
        let extension = extension(&self.output);
        let row = EXTENSIONS.iter().find(|row| Some(row.0) == extension);
        let target = match self.emit {
            Some(Format::JavaScript) => Some("wasm"),
            _ => row.filter(|row| self.emit.is_none_or(|it| it == row.1)).and_then(|row| row.2),
        };
        let mut options = self.tuning.options_or(target)?;
        let platform = options.target.as_named()?.platform();
        let is_amd64 = platform.is_some_and(|it| matches!(it.isa(), Isa::Amd64(_)));
        if self.libmvec && is_amd64 && self.tuning.cpu.is_none() {
            options.target = options.target.with_cpu("dispatch")?;
        }
        let is_foreign = platform.is_some_and(|it| it.format() != ObjectFormat::Elf);
        let foreign = FOREIGN_EXTENSIONS.iter().find(|row| is_foreign && Some(row.0) == extension);
        let format = match (self.emit, row.map(|row| row.1).or(foreign.map(|row| row.1))) {
            (Some(format), _) => format,
            (_, None) => Format::Object,
            // A library of machine code is made or refused, and never answered with a mere object.
            (_, Some(Format::Shared)) if platform.is_some() => Format::Shared,
            (_, Some(format)) if format.exists_for(options.target) => format,
            _ => {
                warn(Some(
                    "the target has no format with this extension, so `--emit obj` is taken",
                ));
                Format::Object
            }
        };
        Ok((format, options))
    }
}

/// That of `libf.so.1.2` is `so` too.
fn extension(path: &Path) -> Option<&str> {
    let (_, suffixes) = path.file_name()?.to_str()?.split_once('.')?;
    let is_version = |part: &&str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let versioned = suffixes.rsplit('.').find(|part| !is_version(part)).filter(|&it| it == "so");
    versioned.or(suffixes.rsplit('.').next())
}

/// Each function in f64 under its own name, and in f32 with the suffix `f`.
fn libmvec(format: Format) -> Result<Program, Failure> {
    if !matches!(format, Format::Object | Format::Shared | Format::Archive | Format::Assembly) {
        let error = Error::new("`--libmvec` makes only machine code, which <math.h> declares");
        return Err(Failure::Usage(error.with_help("choose from obj, shared, archive, asm")));
    }
    let define = |call: &str| {
        let head = |suffix: &str, ty: &str| {
            let typed = call.replace(',', &format!(": {ty},")).replace(')', &format!(": {ty})"));
            typed.replace('(', &format!("{suffix}("))
        };
        format!("{} = np.{call}\n{} = np.{call}\n", head("", "f64"), head("f", "f32"))
    };
    Ok(Program::from_formula(&LIBMVEC.split(' ').map(define).collect::<String>())?)
}
