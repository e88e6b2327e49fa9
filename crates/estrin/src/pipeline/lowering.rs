//! From an expanded function to the IR that a back end takes. These passes change no result.

use estrin_codegen::Target as Machine;
use estrin_ir::{Features, Function};
use estrin_passes::vectorize::Vectorizer;
use estrin_passes::{legalize, simplify};
use estrin_spirv::binary::{self, Flavor};

use super::probes::timed;
use super::table::{Pass, run};
use super::vectorize::{SCALAR_ENTRY, VECTORIZE};
use crate::Error;

type Lower = Pass<Function, Features>;

/// These leave only the types and ops that the target has.
#[rustfmt::skip]
const LEGALIZATION: &[Lower] = &[
    Lower::required("legalize", legalize::legalize),
    Lower::optional("clean-up", |f, _| simplify::clean_up(f))
        .after("legalize", "its expansions repeat constants and conversions"),
];

/// `NAME`, from an expanded function.
pub(crate) fn scalar_entry(mut function: Function, machine: Machine) -> Function {
    let features = &machine.scalar_features();
    run(LEGALIZATION, &mut function, features);
    run(SCALAR_ENTRY, &mut function, features);
    function
}

/// `NAME_map`, from an expanded function.
pub(crate) fn map_entry(mut function: Function, machine: Machine) -> Function {
    let features = &machine.map_features();
    run(LEGALIZATION, &mut function, features);
    let mut vectorizer = Vectorizer::new(function);
    run(VECTORIZE, &mut vectorizer, features);
    vectorizer.finish()
}

/// An expanded function, made legal. The serializer writes the loads and stores around it.
pub(crate) fn legalize_for_spirv(function: &mut Function, flavor: Flavor) {
    run(LEGALIZATION, function, &flavor.features());
}

/// A module with each legal function's `NAME_map`.
pub(crate) fn spirv_module(
    functions: Vec<Function>,
    flavor: Flavor,
) -> Result<binary::Module, Error> {
    timed("back end", || binary::serialize(functions, flavor)).map_err(Error::without_source)
}

#[test]
fn each_pass_follows_what_it_needs() {
    super::table::check_order(LEGALIZATION);
}
