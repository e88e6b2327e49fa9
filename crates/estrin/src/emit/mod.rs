//! Compiling ahead of time: objects, and the text that goes with them.

mod header;
mod names;

use estrin_formula::{DTypeExt, Kind};
use estrin_ir::{ArrayFunction, Diagnostic};
use estrin_passes::reduce::{self, Admitted};

use crate::pipeline::{self, Export, Form};
use crate::program::Typed;
use crate::target::Runtime;
use crate::{DType, Error, ErrorKind, Options, Program};

/// What [`Program::emit`] makes. All but `Object` are UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An ELF object or a wasm module, which exports `NAME_map` for each function, and `NAME` unless
    /// it reduces, and
    /// needs no other symbol; or a SPIR-V module, with an entry point `NAME_map` for each.
    Object,
    /// The same code as a listing.
    Assembly,
    /// The C declarations of what the object exports.
    Header,
    /// The functions in MLIR, with each math function and complex op expanded into exact ops.
    Mlir,
}

impl Program {
    /// Compiles for `options.target` the chosen function, or else every public one, with `prefix`
    /// before its name. `types` are as for [`Program::compile`].
    pub fn emit(
        &self,
        format: Format,
        types: &[DType],
        prefix: &str,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        self.emit_typed(format, self.exported(types, DType::F64, prefix, options)?, options)
    }

    pub(crate) fn emit_typed(
        &self,
        format: Format,
        functions: Vec<Typed>,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        let options = &Options { target: options.target.as_named()?, ..options.clone() };
        names::check(format, functions.iter().map(|typed| typed.function.name.as_str()))?;
        let is_spirv = options.target.is_spirv();
        if format == Format::Header && is_spirv {
            return Err(Error::option("a SPIR-V module has no C header"));
        }
        let admit = |typed| {
            refuse_what_is_lacking(&typed, format, is_spirv)
                .map_err(|error| self.error(error).of_kind(ErrorKind::Option))?;
            Exported::new(typed).map_err(|error| self.error(error))
        };
        let functions = functions.into_iter().map(admit).collect::<Result<Vec<_>, _>>()?;
        match format {
            Format::Object => self.emit_code(Form::Object, functions, options),
            Format::Assembly => self.emit_code(Form::Assembly, functions, options),
            Format::Header => Ok(header::write(&functions).into_bytes()),
            Format::Mlir => {
                let mut functions: Vec<_> =
                    functions.iter().map(|it| it.body.function().clone()).collect();
                for function in &mut functions {
                    pipeline::expand_for_mlir(function, options)
                        .map_err(|error| self.error(error))?;
                }
                Ok(estrin_mlir::print_functions(&functions).into_bytes())
            }
        }
    }

    fn emit_code(
        &self,
        form: Form,
        functions: Vec<Exported>,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        if options.target.runtime() == Runtime::Interpreter {
            return Err(Error::option("this target has no machine code")
                .with_help("name a CPU target, such as amd64"));
        }
        let backend = options.target.backend()?;
        let expand = |function: &mut _| {
            pipeline::expand(function, options).map_err(|error| self.error(error))
        };
        let export = |exported: Exported| match (exported.returns_unsigned(), exported.body) {
            (returns_unsigned, Admitted::Elementwise(mut function)) => {
                expand(&mut function)?;
                Ok(Export::Elementwise { function, returns_unsigned })
            }
            (_, Admitted::Reducing(reducing)) => {
                let mut schedule = reducing.split(backend.features(true).pointer);
                schedule.kernels_mut().into_iter().try_for_each(|it| expand(&mut it.function))?;
                Ok(Export::Reducing(schedule))
            }
        };
        backend.emit(functions.into_iter().map(export).collect::<Result<_, Error>>()?, form)
    }
}

/// A function that compiled code can hold.
struct Exported {
    /// Its signature says how each slot is accessed.
    body: Admitted,
    names: Vec<String>,
    /// Of the inputs and of the outputs. They are empty if one of its types is no array's.
    dtypes: (Vec<DType>, Vec<DType>),
}

impl Exported {
    fn new(typed: Typed) -> Result<Exported, Diagnostic> {
        let Typed { mut function, names, dtypes, uniform, array_ops: ops, checks, .. } = typed;
        function.signature.set_uniform_inputs(&uniform);
        let body = reduce::admit(ArrayFunction { function, ops, checks })?;
        Ok(Exported { body, names, dtypes: dtypes.unwrap_or_default() })
    }

    fn returns_unsigned(&self) -> bool {
        matches!(self.dtypes.1[..], [only] if only.kind() == Kind::Unsigned)
    }
}

/// MLIR has no array ops here. SPIR-V has neither those nor uniform arguments.
fn refuse_what_is_lacking(typed: &Typed, format: Format, is_spirv: bool) -> Result<(), Diagnostic> {
    if format == Format::Mlir {
        return reduce::refuse_array_ops(
            &typed.function,
            &typed.array_ops,
            "the MLIR that estrin writes",
        );
    }
    if !is_spirv {
        return Ok(());
    }
    reduce::refuse_array_ops(&typed.function, &typed.array_ops, "a SPIR-V module")?;
    match typed.names.iter().zip(&typed.uniform).find(|pair| *pair.1) {
        Some((name, _)) => Err(Diagnostic::new(format!(
            "a SPIR-V module cannot take the uniform argument `{name}`"
        ))
        .with_help("leave out `uniform`, and pass an array")),
        None => Ok(()),
    }
}

/// What the header says of the function's arguments: the scalar form, or else the slots of `NAME_map`.
#[cfg(feature = "cli")]
pub(crate) fn describe_arguments(typed: &Typed) -> Result<String, Diagnostic> {
    let exported = Exported::new(typed.clone())?;
    Ok(match exported.body {
        Admitted::Elementwise(_) if !typed.uniform.contains(&true) => {
            header::scalar_declaration(&exported) + ";\n"
        }
        _ => header::declarations(&exported),
    })
}
