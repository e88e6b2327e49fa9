//! Compiling ahead of time: objects, and the text that goes with them.

mod header;
mod names;

use estrin_formula::Kind;

use crate::pipeline::{self, Export, Form};
use crate::program::Typed;
use crate::target::Runtime;
use crate::{DType, Error, Options, Program};

/// What [`Program::emit`] makes. All but `Object` are UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An ELF object or a wasm module, which exports `NAME` and `NAME_map` for each function and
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
        match format {
            Format::Object => self.emit_code(Form::Object, functions, options),
            Format::Assembly => self.emit_code(Form::Assembly, functions, options),
            Format::Header if options.target.is_spirv() => {
                Err(Error::new("a SPIR-V module has no C header"))
            }
            Format::Header => Ok(header::write(&functions).into_bytes()),
            Format::Mlir => {
                let mut functions: Vec<_> = functions.into_iter().map(|it| it.function).collect();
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
        functions: Vec<Typed>,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        if options.target.runtime() == Runtime::Interpreter {
            return Err(Error::new("this target has no machine code")
                .with_help("name a CPU target, such as amd64"));
        }
        let backend = options.target.backend()?;
        let export = |typed: Typed| {
            let (returns_unsigned, mut function) = (returns_unsigned(&typed), typed.function);
            function.signature.set_uniform_inputs(&typed.uniform);
            pipeline::expand(&mut function, options).map_err(|error| self.error(error))?;
            Ok(Export { function, returns_unsigned })
        };
        backend.emit(functions.into_iter().map(export).collect::<Result<_, Error>>()?, form)
    }
}

fn returns_unsigned(typed: &Typed) -> bool {
    let outputs = typed.dtypes.as_ref().map(|(_, outputs)| &outputs[..]);
    matches!(outputs, Some([only]) if only.kind() == Kind::Unsigned)
}

#[cfg(feature = "cli")]
pub(crate) use header::scalar_declaration;
