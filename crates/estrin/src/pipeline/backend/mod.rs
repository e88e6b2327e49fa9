//! From an expanded function to an object: the three kinds of back end, and their rows.
//!
//! ```text
//! native:   entry points ─ select ─ regalloc ────── encode ─ write-object
//! wasm:     entry points ─ select ─ assign-locals ─ encode ─ write-object
//! SPIR-V:   legal function ─ convert-to-spirv ───── encode ─ write-object
//! ```
//!
//! Each row here turns one representation into the next, so their types fix their order.

use std::convert::Infallible;

use estrin_codegen::{Allocated, Code, Encoded, Generator, Selected, wasm};
use estrin_ir::{Diagnostic, Features, Function};
use estrin_passes::legalize::zero_extend_result;
use estrin_passes::reduce::Schedule;
use estrin_passes::vectorize::Lengths;
use estrin_spirv::binary::{self, Buffers, Flavor};

use super::lowering::{lean_entry, legalize, map_entry, reducing_entry, scalar_entry};
use super::probes::{dump, timed};
use super::table::Unit;
use crate::{Error, vulkan};

mod native;
#[cfg(test)]
mod tests;

pub(crate) use native::emit_dispatching;

/// A row that gives a new unit. It is timed, dumped and verified as any other.
struct Stage<From, To, Fault = Infallible> {
    name: &'static str,
    run: fn(From) -> Result<To, Fault>,
}

impl<From, To: Unit, Fault> Stage<From, To, Fault> {
    fn run(&self, input: From) -> Result<To, Fault> {
        let output = timed(self.name, || (self.run)(input))?;
        dump(self.name, &output);
        debug_assert_eq!(output.verify(), Ok(()), "after {}", self.name);
        Ok(output)
    }
}

macro_rules! units {
    ($($unit:ty),*) => {$(
        impl Unit for $unit {
            fn verify(&self) -> Result<(), Diagnostic> {
                <$unit>::verify(self)
            }
        }
    )*};
}
units!(Selected, Allocated, Encoded, wasm::Selected, wasm::Assigned, wasm::Module, binary::Module);

const SELECT: Stage<(Generator, Function), Selected> =
    Stage { name: "select", run: |(generator, entry)| Ok(generator.select(&entry)) };
const REGALLOC: Stage<Selected, Allocated> =
    Stage { name: "regalloc", run: |it| Ok(it.allocate()) };
const ENCODE: Stage<Allocated, Encoded> = Stage { name: "encode", run: |it| Ok(it.encode()) };

const SELECT_WASM: Stage<Vec<Function>, wasm::Selected> =
    Stage { name: "select", run: |entries| Ok(wasm::Selected::new(&entries)) };
const ASSIGN_LOCALS: Stage<wasm::Selected, wasm::Assigned> =
    Stage { name: "assign-locals", run: |it| Ok(it.assign_locals()) };
const ENCODE_WASM: Stage<wasm::Assigned, wasm::Module, Diagnostic> =
    Stage { name: "encode", run: wasm::Assigned::encode };

const CONVERT_TO_SPIRV: Stage<(Function, Flavor), Function, Diagnostic> =
    Stage { name: "convert-to-spirv", run: |(legal, flavor)| binary::to_dialect(legal, flavor) };
const ENCODE_SPIRV: Stage<(Vec<Function>, Flavor), binary::Module, Diagnostic> =
    Stage { name: "encode", run: |(functions, flavor)| binary::encode(&functions, flavor) };

/// An expanded function that an object is to export.
pub(crate) enum Export {
    Elementwise {
        function: Function,
        /// Its only result is an unsigned integer, which the IR's types do not say.
        returns_unsigned: bool,
        entries: Entries,
    },
    /// It has no scalar form.
    Reducing(Schedule),
}

/// Which entry points an elementwise function gets. Only machine code has vector variants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entries {
    /// `NAME` and `NAME_map`.
    Plain,
    WithVariants,
    /// For a function whose scalar form is another library's.
    VariantsOnly,
}

/// Only machine code is asked for as a library.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Object,
    Assembly,
    Shared,
    Archive,
}

pub(crate) trait Backend {
    /// For `NAME_map` if `simd`, else for `NAME`.
    fn features(&self, simd: bool) -> Features;

    fn emit(&self, exports: Vec<Export>, form: Form) -> Result<Vec<u8>, Error>;
}

/// `NAME` and `NAME_map` of each.
fn entry_points(backend: &dyn Backend, exports: Vec<Export>) -> Vec<Function> {
    let entries = |export| match export {
        Export::Elementwise { entries: Entries::VariantsOnly, .. } => Vec::new(),
        Export::Elementwise { function, returns_unsigned, .. } => {
            let mut scalar = function.clone();
            if returns_unsigned {
                zero_extend_result(&mut scalar);
            }
            vec![
                scalar_entry(scalar, &backend.features(false)),
                map_entry(function, Lengths::Any, &backend.features(true)),
            ]
        }
        Export::Reducing(schedule) => vec![reducing_entry(schedule, &backend.features(true))],
    };
    exports.into_iter().flat_map(entries).collect()
}

fn machine_code(generator: Generator, entry: Function) -> Encoded {
    let Ok(selected) = SELECT.run((generator, entry));
    let Ok(allocated) = REGALLOC.run(selected);
    let Ok(encoded) = ENCODE.run(allocated);
    encoded
}

/// `NAME_map` alone, for the JIT.
pub(crate) fn map_code(function: Function, lengths: Lengths, generator: Generator) -> Code {
    let entry = map_entry(function, lengths, &generator.features(true));
    Code::new(&[machine_code(generator, entry)])
}

/// The same, lean: for multiples of `LEAN_BATCH` elements.
pub(crate) fn lean_code(function: Function, is_hot_path: bool, generator: Generator) -> Code {
    let entry = lean_entry(function, is_hot_path, &generator.features(true));
    Code::new(&[machine_code(generator, entry)])
}

pub(crate) struct Wasm;

impl Backend for Wasm {
    fn features(&self, simd: bool) -> Features {
        wasm::features(simd)
    }

    fn emit(&self, exports: Vec<Export>, form: Form) -> Result<Vec<u8>, Error> {
        let Ok(selected) = SELECT_WASM.run(entry_points(self, exports));
        let Ok(assigned) = ASSIGN_LOCALS.run(selected);
        let module = ENCODE_WASM.run(assigned).map_err(Error::without_source)?;
        timed("write-object", || match form {
            Form::Assembly => Ok(module.to_string().into_bytes()),
            _ => module.binary().map_err(Error::without_source),
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Spirv {
    /// The shader asks for the float controls of a device that was chosen.
    Vulkan {
        device: Option<u32>,
    },
    OpenCl,
}

impl Spirv {
    fn flavor(self, controls: binary::FloatControls) -> Flavor {
        match self {
            Spirv::Vulkan { .. } => Flavor::Vulkan { buffers: Buffers::Separate, controls },
            Spirv::OpenCl => Flavor::OpenCl,
        }
    }
}

impl Backend for Spirv {
    /// An invocation computes one element, so there is no SIMD.
    fn features(&self, _: bool) -> Features {
        self.flavor(Default::default()).features()
    }

    fn emit(&self, exports: Vec<Export>, form: Form) -> Result<Vec<u8>, Error> {
        let flavor = self.flavor(match *self {
            Spirv::Vulkan { device: Some(device) } => vulkan::float_controls(device)?,
            _ => Default::default(),
        });
        let function = |export| match export {
            Export::Elementwise { function, .. } => function,
            Export::Reducing(_) => unreachable!("`emit` refuses array ops for SPIR-V"),
        };
        let mut functions: Vec<_> = exports.into_iter().map(function).collect();
        functions.iter_mut().for_each(|function| legalize_for_spirv(function, flavor));
        let module = spirv_module(functions, flavor)?;
        Ok(timed("write-object", || match form {
            Form::Assembly => module.to_string().into_bytes(),
            _ => module.words().into_iter().flat_map(u32::to_le_bytes).collect(),
        }))
    }
}

/// It needs no entry point: `encode` writes the loads and stores around it.
pub(crate) fn legalize_for_spirv(function: &mut Function, flavor: Flavor) {
    legalize(function, &flavor.features());
}

/// A module with each legal function's `NAME_map`.
pub(crate) fn spirv_module(legal: Vec<Function>, flavor: Flavor) -> Result<binary::Module, Error> {
    let converted = legal.into_iter().map(|function| CONVERT_TO_SPIRV.run((function, flavor)));
    let module =
        converted.collect::<Result<_, _>>().and_then(|all| ENCODE_SPIRV.run((all, flavor)));
    module.map_err(Error::without_source)
}
