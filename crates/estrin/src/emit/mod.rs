//! Compiling ahead of time: objects and libraries, and the text that goes with them.

mod format;
mod header;
mod javascript;
mod names;
mod slots;
mod variants;

use estrin_formula::{DTypeExt, Kind};
use estrin_ir::{ArrayFunction, Diagnostic};
use estrin_passes::reduce::{self, Admitted};

pub use self::format::Format;
use crate::pipeline::{self, Entries, Export, Form};
use crate::program::Typed;
use crate::{DType, Error, ErrorKind, Options, Program};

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
        let entries = if options.vector_abi { Entries::WithVariants } else { Entries::Plain };
        self.emit_typed(
            format,
            self.exported(types, DType::F64, prefix, options)?,
            entries,
            options,
        )
    }

    pub(crate) fn emit_typed(
        &self,
        format: Format,
        functions: Vec<Typed>,
        entries: Entries,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        let options = &Options { target: options.target.as_named()?, ..options.clone() };
        if entries != Entries::VariantsOnly {
            names::check(
                format,
                options.target,
                functions.iter().map(|typed| typed.function.name.as_str()),
            )?;
        }
        format.check(options.target)?;
        let admit = |typed| {
            refuse_what_is_lacking(&typed, format, options.target.is_spirv())
                .map_err(|error| self.error(error).of_kind(ErrorKind::Option))?;
            Exported::new(typed).map_err(|error| self.error(error))
        };
        let functions = &functions.into_iter().map(admit).collect::<Result<Vec<_>, _>>()?;
        let check_variants = || variants::check(functions, options.target);
        let variants = (entries != Entries::Plain).then(check_variants).transpose()?;
        let code = |form| self.emit_code(form, functions, entries, options);
        match format {
            Format::Object => code(Form::Object),
            Format::Shared => code(Form::Shared),
            Format::Archive => code(Form::Archive),
            Format::Assembly => code(Form::Assembly),
            Format::Header => Ok(header::write(functions, variants).into_bytes()),
            Format::JavaScript => {
                javascript::check_names(functions)?;
                Ok(javascript::module(functions, &code(Form::Object)?).into_bytes())
            }
            Format::ClangAttributes => {
                Ok(variants::clang_attributes(functions, check_variants()?).into_bytes())
            }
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
        functions: &[Exported],
        entries: Entries,
        options: &Options,
    ) -> Result<Vec<u8>, Error> {
        let Some(levels) = options.target.dispatched_levels() else {
            return options
                .target
                .backend()?
                .emit(self.expanded(functions, entries, options)?, form);
        };
        // Each level has recipes of its own.
        let [v2, v3, v4] = levels.map(|target| {
            let exports =
                self.expanded(functions, entries, &Options { target, ..options.clone() })?;
            Ok::<_, Error>((target.generator()?, exports))
        });
        pipeline::emit_dispatching([v2?, v3?, v4?], form)
    }

    fn expanded(
        &self,
        functions: &[Exported],
        entries: Entries,
        options: &Options,
    ) -> Result<Vec<Export>, Error> {
        let pointer = options.target.backend()?.features(true).pointer;
        let expand = |function: &mut _| {
            pipeline::expand(function, options).map_err(|error| self.error(error))
        };
        let export = |exported: &Exported| match exported.body.clone() {
            Admitted::Elementwise(mut function) => {
                expand(&mut function)?;
                let returns_unsigned = exported.returns_unsigned();
                Ok(Export::Elementwise { function, returns_unsigned, entries })
            }
            Admitted::Reducing(reducing) => {
                let mut schedule = reducing.split(pointer);
                schedule.kernels_mut().into_iter().try_for_each(|it| expand(&mut it.function))?;
                Ok(Export::Reducing(schedule))
            }
        };
        functions.iter().map(export).collect()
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

    fn name(&self) -> &str {
        &self.body.function().name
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
            header::scalar_form(&exported)
        }
        _ => header::declarations(&exported, None),
    })
}
