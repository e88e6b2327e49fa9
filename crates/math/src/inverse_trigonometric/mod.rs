//! The inverse trigonometric functions.

mod asin;
mod atan;
mod atan_cells;

use crate::Family;

pub(crate) const FAMILY: Family = Family {
    title: "inverse circular",
    specs: &[&asin::ASIN, &asin::ACOS, &atan::ATAN, &atan::ATAN2],
};
