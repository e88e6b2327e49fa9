//! From a legal function to the entry points that a back end takes. These change no result.

use estrin_ir::{Diagnostic, Features, Function};
use estrin_passes::vectorize::{Vectorizer, scalar_entry, sink};

use super::table::{Pass, Unit};

type Scalar = Pass<Function, Features>;

/// These make `NAME`.
#[rustfmt::skip]
pub(super) const SCALAR_ENTRY: &[Scalar] = &[
    Scalar::optional("sink", |f, _| sink(f)),
    Scalar::required("scalar-entry", |f, features| *f = scalar_entry(f, features))
        .after("sink", "that may move any op, and so must not meet a store"),
];

type Vectorize = Pass<Vectorizer, Features>;

/// These make `NAME_map`.
#[rustfmt::skip]
pub(super) const VECTORIZE: &[Vectorize] = &[
    Vectorize::required("hoist", |v, _| v.hoist()),
    Vectorize::optional("sink", |v, _| v.sink()).when(|features| !has_simd(features)),
    Vectorize::required("if-convert", |v, _| v.if_convert()).when(has_simd),
    Vectorize::optional("speculate", |v, _| v.speculate())
        .when(has_simd)
        .after("if-convert", "a guard takes only the lanes whose value is used"),
    Vectorize::optional("schedule", Vectorizer::schedule)
        .when(has_simd)
        .after("speculate", "the hot path keeps no value alive for cold code"),
    Vectorize::required("interleave", Vectorizer::interleave)
        .when(has_simd)
        .after("schedule", "the order decides how many registers one copy takes"),
    Vectorize::required("widen", Vectorizer::widen)
        .after("interleave", "it makes as many copies as were chosen"),
    Vectorize::required("build-loop", |v, _| v.build_loop())
        .after("widen", "the loop goes around the widened body"),
];

/// These make a lean `NAME_map`: one unrolled copy, with any cold code in place.
#[rustfmt::skip]
pub(super) const LEAN: &[Vectorize] = &[
    Vectorize::required("hoist", |v, _| v.hoist()),
    Vectorize::required("if-convert", |v, _| v.if_convert()).when(has_simd),
    Vectorize::required("keep-one-copy", |v, _| v.keep_one_copy()).when(has_simd),
    Vectorize::required("widen", Vectorizer::widen),
    Vectorize::required("build-loop", |v, _| v.build_loop()),
];

type Variant = Pass<Vectorizer, (u32, Features)>;

/// These make a vector variant of so many lanes.
#[rustfmt::skip]
pub(super) const VARIANT: &[Variant] = &[
    Variant::required("if-convert", |v, _| v.if_convert()),
    Variant::optional("schedule", |v, (_, features)| v.schedule(features)),
    Variant::required("build-variant", |v, (lanes, features)| v.build_variant(*lanes, features))
        .after("if-convert", "all the lanes of a register take one path"),
];

fn has_simd(features: &Features) -> bool {
    features.vector_bits > 0
}

impl Unit for Vectorizer {
    fn verify(&self) -> Result<(), Diagnostic> {
        Vectorizer::verify(self)
    }
}

#[test]
fn each_pass_follows_what_it_needs() {
    super::table::check_order(SCALAR_ENTRY);
    super::table::check_order(VECTORIZE);
    super::table::check_order(LEAN);
    super::table::check_order(VARIANT);
}
