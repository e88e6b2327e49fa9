//! Compiling ahead of time: objects, and the text that goes with them.

mod header;
mod names;

use estrin_formula::Kind;
use estrin_passes::legalize::zero_extend_result;

use crate::pipeline::{self, timed};
use crate::program::Typed;
use crate::target::Place;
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
            Format::Header if options.target.flavor()?.is_some() => {
                Err(Error::new("a SPIR-V module has no C header"))
            }
            Format::Header => Ok(header::write(&functions).into_bytes()),
            _ => self.emit_code(format, functions, options),
        }
    }

    fn emit_code(
        &self,
        format: Format,
        functions: Vec<Typed>,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        let returns_unsigned: Vec<bool> = functions.iter().map(returns_unsigned).collect();
        let mut functions: Vec<_> = functions.into_iter().map(|typed| typed.function).collect();
        if format == Format::Mlir {
            for function in &mut functions {
                pipeline::expand_for_mlir(function, options).map_err(|error| self.error(error))?;
            }
            return Ok(estrin_mlir::print_functions(&functions).into_bytes());
        }
        for function in &mut functions {
            pipeline::expand(function, options).map_err(|error| self.error(error))?;
        }
        if let Some(flavor) = options.target.flavor()? {
            functions.iter_mut().for_each(|it| pipeline::legalize_for_spirv(it, flavor));
            let module = pipeline::spirv_module(functions, flavor)?;
            return Ok(match format {
                Format::Assembly => module.to_string().into_bytes(),
                _ => module.words().into_iter().flat_map(u32::to_le_bytes).collect(),
            });
        }
        let machine =
            options.target.machine().filter(|_| options.target.place() != Place::Interpreter);
        let machine = machine.ok_or_else(|| {
            Error::new("this target has no machine code")
                .with_help("name a CPU target, such as amd64")
        })?;
        let mut entries = Vec::new();
        for (function, returns_unsigned) in functions.into_iter().zip(returns_unsigned) {
            let mut scalar = function.clone();
            if returns_unsigned {
                zero_extend_result(&mut scalar);
            }
            entries.push(pipeline::scalar_entry(scalar, machine));
            entries.push(pipeline::map_entry(function, machine));
        }
        let emitted = timed("back end", || match format {
            Format::Assembly => machine.assembly(&entries).map(String::into_bytes),
            _ => machine.object(&entries),
        });
        emitted.map_err(|error| self.error(error))
    }
}

fn returns_unsigned(typed: &Typed) -> bool {
    let outputs = typed.dtypes.as_ref().map(|(_, outputs)| &outputs[..]);
    matches!(outputs, Some([only]) if only.kind() == Kind::Unsigned)
}

#[cfg(feature = "cli")]
pub(crate) use header::scalar_declaration;
