//! Shapes, and NumPy's rule for broadcasting them.

use smallvec::{SmallVec, smallvec};

use super::Input;
use crate::{Error, ErrorKind, listed};

pub(crate) type Shape = SmallVec<[usize; 4]>;

/// The shape of the results for these inputs, by NumPy's rules.
pub fn broadcast_shape(inputs: &[Input]) -> Result<Vec<usize>, Error> {
    let views = inputs.iter().filter_map(Input::view);
    broadcast(views.map(|view| &view.shape[..])).map(Shape::into_vec)
}

pub(super) fn broadcast<'s>(
    shapes: impl Iterator<Item = &'s [usize]> + Clone,
) -> Result<Shape, Error> {
    let mut common: Shape = smallvec![1; shapes.clone().map(<[usize]>::len).max().unwrap_or(0)];
    for shape in shapes.clone() {
        for (common, &length) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = length;
            } else if length != 1 && length != *common {
                let shapes = listed(shapes.map(shape_text));
                let rule = "counted from the last, lengths must be equal or 1";
                return Err(misfit(format!("the shapes {shapes} do not broadcast"))
                    .with_help(format!("{rule}, unlike {common} and {length}")));
            }
        }
    }
    Ok(common)
}

pub(super) fn misfit(message: impl Into<String>) -> Error {
    Error::new(message).of_kind(ErrorKind::Array)
}

/// `None` if it does not fit in a `usize`.
pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))
}

/// As Python writes a tuple.
pub(crate) fn shape_text(shape: &[usize]) -> String {
    format!("({}{})", listed(shape), if shape.len() == 1 { "," } else { "" })
}
