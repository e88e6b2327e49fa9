//! Transformations of the IR. Internal to estrin, with no stable API.

pub mod expand;
pub mod inline;
pub mod invariant;
pub mod legalize;
pub mod reduce;
pub mod simplify;
pub mod spell;
pub mod stop;
pub mod vectorize;
