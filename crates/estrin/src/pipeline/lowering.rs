//! From an expanded function to the IR that a back end takes. These passes change no result.

use estrin_ir::{Features, Function};
use estrin_passes::reduce::Schedule;
use estrin_passes::vectorize::{Lengths, Vectorizer};
use estrin_passes::{invariant, legalize, simplify};

use super::probes::{dump, timed};
use super::table::{Pass, run};
use super::vectorize::{LEAN, SCALAR_ENTRY, VARIANT, VECTORIZE};

type Lower = Pass<Function, Features>;

/// Lean code takes only multiples of so many elements, which fill the widest register of any target.
pub(crate) const LEAN_BATCH: usize = 16;

const LEGALIZE: Lower = Lower::required("legalize", legalize::legalize);

/// These leave only the types and ops that the target has.
#[rustfmt::skip]
const LEGALIZATION: &[Lower] = &[
    LEGALIZE,
    Lower::optional("clean-up", |f, _| simplify::clean_up(f))
        .after("legalize", "its expansions repeat constants and conversions"),
];

/// These pay only where work on uniform arguments is done once, and so in `NAME_map`.
#[rustfmt::skip]
const ON_INVARIANTS: &[Lower] = &[
    Lower::optional("divide-by-multiplying", |f, _| invariant::divide_by_multiplying(f)),
    Lower::optional("test-for-squares", |f, _| invariant::test_for_squares(f)),
];

/// `NAME`, from an expanded function.
pub(super) fn scalar_entry(mut function: Function, features: &Features) -> Function {
    run(LEGALIZATION, &mut function, features);
    run(SCALAR_ENTRY, &mut function, features);
    function
}

/// `NAME_map`, from an expanded function.
pub(super) fn map_entry(mut function: Function, lengths: Lengths, features: &Features) -> Function {
    if function.signature.has_uniform() {
        run(ON_INVARIANTS, &mut function, features);
    }
    run(LEGALIZATION, &mut function, features);
    let mut vectorizer = Vectorizer::new(function, lengths);
    run(VECTORIZE, &mut vectorizer, features);
    vectorizer.finish()
}

/// A `NAME_map` that is quick to compile, from an expanded function or its hot path.
pub(super) fn lean_entry(
    mut function: Function,
    is_hot_path: bool,
    features: &Features,
) -> Function {
    assert!(features.vector_bits as usize <= 32 * LEAN_BATCH);
    // A clean-up changes bits only where a flag permits it, and a hot path has no flags.
    run(if is_hot_path { &[LEGALIZE] } else { LEGALIZATION }, &mut function, features);
    let mut vectorizer = Vectorizer::new(function, Lengths::MultiplesOf(LEAN_BATCH as u32));
    run(LEAN, &mut vectorizer, features);
    vectorizer.finish()
}

/// A vector variant, from an expanded function. It takes a uniform argument as a vector too.
pub(super) fn variant_entry(mut function: Function, lanes: u32, features: &Features) -> Function {
    function.signature.set_uniform_inputs(&vec![false; function.signature.inputs.len()]);
    run(LEGALIZATION, &mut function, features);
    let mut vectorizer = Vectorizer::new(function, Lengths::Any);
    run(VARIANT, &mut vectorizer, &(lanes, *features));
    vectorizer.finish()
}

/// `NAME_map` of a function that reduces, from its expanded kernels.
pub(super) fn reducing_entry(mut schedule: Schedule, features: &Features) -> Function {
    for kernel in schedule.kernels_mut() {
        kernel.function = map_entry(kernel.function.clone(), kernel.lengths, features);
    }
    let entry = timed("drive", || schedule.entry_point(features));
    dump("drive", &entry);
    debug_assert_eq!(entry.verify(), Ok(()), "after drive");
    entry
}

/// An expanded function, made legal.
pub(super) fn legalize(function: &mut Function, features: &Features) {
    run(LEGALIZATION, function, features);
}

#[test]
fn each_pass_follows_what_it_needs() {
    super::table::check_order(ON_INVARIANTS);
    super::table::check_order(LEGALIZATION);
}
