//! The shapes of a run, and the errors for arrays that do not fit.

use estrin_plan::{Refusal, Shape, broadcast};

use super::Input;
use crate::{Error, ErrorKind};

/// The shape to which these inputs broadcast, by NumPy's rules.
pub fn broadcast_shape(inputs: &[Input]) -> Result<Vec<usize>, Error> {
    let views = inputs.iter().filter_map(Input::view);
    broadcast(views.map(|view| &view.shape[..])).map(Shape::into_vec).map_err(refused)
}

pub(super) fn misfit(message: impl Into<String>) -> Error {
    Error::new(message).of_kind(ErrorKind::Array)
}

pub(super) fn refused(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Shape(message) => misfit(message),
        Refusal::Axis(message) => Error::new(message).of_kind(ErrorKind::Axis),
        Refusal::Index(message) => Error::new(message).of_kind(ErrorKind::Index),
    }
}
