//! A row for each function of whole arrays: its names, its method and its parameters.

use super::End::{Greatest, Least};
use super::Method::*;
use super::Statistic::*;
use super::{Form, Method, Row};

type Parameter = (&'static str, Form);

const A: Parameter = ("a", Form::Array);
const B: Parameter = ("b", Form::Array);
const X: Parameter = ("x", Form::Array);
const Y: Parameter = ("y", Form::Array);
const ARRAYS: Parameter = ("arrays", Form::Arrays);
const INDICES: Parameter = ("indices", Form::Array);
const AXES: Parameter = ("axis", Form::Axes);
const AXIS: Parameter = ("axis", Form::AxisOrNone);
const DTYPE: Parameter = ("dtype", Form::DType);
const KEEPDIMS: Parameter = ("keepdims", Form::Flag);

const fn row(names: &'static [&str], method: Method, parameters: &'static [Parameter]) -> Row {
    Row { names, method, parameters, positional: parameters.len(), is_callable: true }
}

impl Row {
    /// The last `count` parameters are given only by name: in NumPy, `out` comes before them.
    const fn by_name(self, count: usize) -> Row {
        Row { positional: self.positional - count, ..self }
    }

    const fn unnamed(self) -> Row {
        Row { is_callable: false, ..self }
    }
}

const fn reduction(names: &'static [&str], method: Method) -> Row {
    row(names, method, &[A, AXES, KEEPDIMS]).by_name(1)
}

const fn total(names: &'static [&str], method: Method) -> Row {
    row(names, method, &[A, AXES, DTYPE, KEEPDIMS]).by_name(1)
}

const fn spread(names: &'static [&str], method: Method) -> Row {
    row(names, method, &[A, AXES, DTYPE, ("ddof", Form::Number), KEEPDIMS]).by_name(2)
}

const fn place(names: &'static [&str], method: Method) -> Row {
    row(names, method, &[A, AXIS, KEEPDIMS]).by_name(1)
}

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Reductions
    total(&["sum"], Reduce(Sum)),
    total(&["prod"], Reduce(Product)),
    total(&["mean"], Reduce(Mean)),
    spread(&["var"], Reduce(Variance)),
    spread(&["std"], Reduce(Deviation)),
    reduction(&["min", "amin"], Reduce(Extreme(Least))),
    reduction(&["max", "amax"], Reduce(Extreme(Greatest))),
    reduction(&["ptp"], Reduce(Range)),
    reduction(&["any"], Reduce(Any)),
    reduction(&["all"], Reduce(All)),
    reduction(&["count_nonzero"], Reduce(Count)),
    place(&["argmin"], Reduce(PlaceOf(Least))),
    place(&["argmax"], Reduce(PlaceOf(Greatest))),
    total(&["nansum"], ReduceNumbers(Sum)),
    total(&["nanprod"], ReduceNumbers(Product)),
    total(&["nanmean"], ReduceNumbers(Mean)),
    spread(&["nanvar"], ReduceNumbers(Variance)),
    spread(&["nanstd"], ReduceNumbers(Deviation)),
    reduction(&["nanmin"], ReduceNumbers(Extreme(Least))),
    reduction(&["nanmax"], ReduceNumbers(Extreme(Greatest))),
    place(&["nanargmin"], ReduceNumbers(PlaceOf(Least))),
    place(&["nanargmax"], ReduceNumbers(PlaceOf(Greatest))),
    row(&["norm"], Norm, &[X, ("ord", Form::Order), AXES, KEEPDIMS]),

    // Products
    row(&["dot"], Dot, &[A, B]),
    row(&["matmul"], Dot, &[A, B]),
    row(&["inner"], Inner, &[A, B]),
    row(&["vdot"], Vdot, &[A, B]),

    // Views, and their joining
    row(&["index"], Index, &[A, ("key", Form::Subscripts)]).unnamed(),
    row(&["transpose"], Transpose, &[A, ("axes", Form::Axes)]),
    row(&["reshape"], Reshape, &[A, ("shape", Form::Shape)]),
    row(&["ravel", "flatten"], Reshape, &[A]),
    row(&["broadcast"], Broadcast, &[ARRAYS]).unnamed(),
    row(&["stack"], Stack, &[ARRAYS, ("axis", Form::Axis)]),
    row(&["concatenate", "concat"], Concatenate, &[ARRAYS, AXIS]),

    // Derivatives
    row(&["tangent"], Tangent, &[Y, X, ("direction", Form::Number)]).unnamed(),
    row(&["gradient"], Gradient, &[Y, X, ("weights", Form::Number)]).unnamed(),

    // Tables
    row(&["gather"], Gather, &[A, INDICES, ("axis", Form::Axis)]).unnamed(),
    row(&["take"], Take, &[A, INDICES, AXIS, ("mode", Form::Choice(&["raise", "wrap", "clip"]))])
        .by_name(1),
    row(&["searchsorted"], SearchSorted,
        &[A, ("v", Form::Array), ("side", Form::Choice(&["left", "right"]))]),
    row(&["digitize"], Digitize, &[X, ("bins", Form::Array), ("right", Form::Flag)]),
    row(&["interp"], Interp,
        &[X, ("xp", Form::Array), ("fp", Form::Array), ("left", Form::Number), ("right", Form::Number)]),
];
