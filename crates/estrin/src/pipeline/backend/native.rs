//! Machine code in a file: the vector variants, the versions of `dispatch`, and the forms of the file.

use estrin_codegen::{Encoded, Generator, Variant};
use estrin_ir::{Features, Function};

use super::{Backend, Entries, Export, Form, entry_points, machine_code};
use crate::Error;
use crate::pipeline::lowering::variant_entry;
use crate::pipeline::probes::timed;

impl Backend for Generator {
    fn features(&self, simd: bool) -> Features {
        Generator::features(*self, simd)
    }

    fn emit(&self, exports: Vec<Export>, form: Form) -> Result<Vec<u8>, Error> {
        write(*self, &functions(*self, exports, false), form)
    }
}

/// One file with the same exports for each amd64 level, from the lowest up.
pub(crate) fn emit_dispatching(
    levels: [(Generator, Vec<Export>); 3],
    form: Form,
) -> Result<Vec<u8>, Error> {
    let lowest = levels[0].0;
    let versions = levels.map(|(generator, exports)| functions(generator, exports, true));
    write(lowest, &lowest.dispatch(versions), form)
}

fn functions(generator: Generator, exports: Vec<Export>, is_dispatched: bool) -> Vec<Encoded> {
    let mut variants = Vec::new();
    for export in &exports {
        let Export::Elementwise { function, entries, .. } = export else { continue };
        if *entries == Entries::Plain {
            continue;
        }
        let (bits, arguments) =
            (function.signature.outputs[0].bits(), function.signature.inputs.len());
        let mut all = generator.variants(bits, arguments);
        // With no `NAME` whose bits they must have, the narrower ones are left to v3, which is faster at them.
        if is_dispatched
            && *entries == Entries::VariantsOnly
            && generator.features(true).vector_bits == 512
        {
            all.retain(|variant| variant.lanes * bits == 512);
        }
        variants.extend(all.iter().map(|variant| variant_code(variant, function)));
    }
    let entries = entry_points(&generator, exports).into_iter();
    entries.map(|entry| machine_code(generator, entry)).chain(variants).collect()
}

/// `function` is expanded for the object's own level, whichever level's instructions the variant has.
fn variant_code(variant: &Variant, function: &Function) -> Encoded {
    let function = Function { name: variant.name(&function.name), ..function.clone() };
    let entry = variant_entry(function, variant.lanes, &variant.generator.features(true));
    machine_code(variant.generator, entry)
}

fn write(generator: Generator, functions: &[Encoded], form: Form) -> Result<Vec<u8>, Error> {
    timed("write-object", || match form {
        Form::Object => generator.object(functions).map_err(Error::without_source),
        Form::Archive => generator.archive(functions).map_err(Error::without_source),
        Form::Shared => Ok(generator.shared_library(functions)),
        Form::Assembly => Ok(generator.assembly(functions).into_bytes()),
    })
}
