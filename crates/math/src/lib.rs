//! Math functions as recipes. Internal to estrin, with no stable API.

use estrin_ir::{Accuracy, Builder, MathFeatures, Op, Values};

/// How much of the plane complex multiplication and division get right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComplexRange {
    Basic,
    #[default]
    Improved,
    Full,
}

/// The results of `op` by its recipe, if it is a real math function.
pub fn expand_real(_: &mut Builder, _: Op, _: Accuracy, _: MathFeatures) -> Option<Values> {
    None
}

/// The results of `op` in real ops, if it is a complex op other than `create`, `re` and `im`.
pub fn expand_complex(_: &mut Builder, _: Op, _: ComplexRange) -> Option<Values> {
    None
}
