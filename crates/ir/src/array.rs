//! The array graph: a function whose values are whole arrays.
//!
//! It is an ordinary `Function`, in which each value stands for an array of elements of its type.
//! An ordinary op is applied element by element, to operands that broadcast as in NumPy. Whatever
//! else can be done to arrays is an `Opcode::Array`, whose immediate is the number of an `ArrayOp`.
//! Those stand only in the function's own block, and never in a loop or a branch.
//!
//! No value has a shape here. The planner works them out from those of the arguments.
//!
//! ```text
//! x - mean(x, axis=1, keepdims=True)        total = Array [Reduce Sum, axes 1, kept] x
//!                                           count = Array [Length, axes 1] x
//!                                           Return (SubF x (DivF total (SIToFP count)))
//! ```

use std::sync::Arc;

use crate::{Function, Type};

#[derive(Clone, Debug)]
pub struct ArrayFunction {
    pub function: Function,
    /// No two are equal, so that equal work can be merged by comparing immediates.
    pub ops: Vec<ArrayOp>,
    /// The function's last results are an `i1` without axes for each of these messages, and are no
    /// outputs. If one is true, the run fails with its message, as NumPy does with a `ValueError`.
    pub checks: Vec<String>,
}

/// An axis is counted as in NumPy: from the end if it is negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ArrayOp {
    /// `(x)`: combines the elements along `axes`. With `keep_axes`, these stay, with a length of 1.
    Reduce { reduction: Reduction, axes: Axes, keep_axes: bool },
    /// `(x)`: the `i64` product of the lengths of these axes. It has no axes itself.
    Length(Axes),
    /// `(x)`: NumPy's basic indexing.
    Index(Vec<Subscript>),
    /// `(x)`: axis `i` of the result is axis `order[i]` of `x`. With no order, they are reversed.
    Transpose(Option<Vec<i32>>),
    /// `(x)`: the elements in row-major order, in another shape. One length may be -1, for the rest.
    Reshape(Vec<i64>),
    /// `(x, others...)`: `x`, broadcast to the shape that all the operands have together.
    Broadcast,
    /// `(parts...)`: joined along an axis that they have.
    Concatenate(i32),
    /// `(parts...)`: of one shape, and joined along a new axis.
    Stack(i32),
    /// `(a, b)`: `a`, laid out so that its product with `b` holds the terms of `a @ b`, which
    /// `Axes::Contracted` then sums. Each has one axis or more, and `b` at most two.
    Contract,
    /// `(table, indices)`: NumPy's `take`. The indices are `i64`s, and count from the end if they
    /// are negative. One that is out of range fails the run. With no axis, the table is flattened.
    Take(Option<i32>),
    /// `(table, keys)`: for each key, the `i64` count of the entries that are less than it. Both
    /// are `i64`s, and the table has one axis and is sorted.
    Search,
    /// `(x)`: `x` itself, if it has so many axes. Otherwise the run fails with the message.
    Rank(usize, &'static str),
    /// `(x)`: `x` itself, if its axes have these lengths, of which `None` is any. Otherwise the run
    /// fails, and calls it `name`.
    Declared { name: Box<str>, lengths: Vec<Option<usize>> },
    /// `(x, others...)`: `x`, broadcast with an array of these lengths.
    BroadcastTo(Vec<Length>),
    /// `(x, others...)`: as `Reshape`. One length may be `None`, for the rest.
    ReshapeTo(Vec<Option<Length>>),
    /// `(others...)`: the `i64`s from 0 up to this length, along one axis.
    Iota(Length),
    /// `()`: these elements, in row-major order and as the host lays them out.
    Constant { ty: Type, shape: Vec<usize>, bytes: Arc<[u8]> },

    // The transposes of the ops above, which gradients need. They read only the shape of `like`.
    /// `(x, like)`: `x`, whose shape `like` broadcasts to, reduced to the shape of `like`.
    ReduceLike(Reduction),
    /// `(x, like)`: as `Reshape`, to the shape of `like`.
    ReshapeLike,
    /// `(x, likes...)`: the part of `x` with this `number`, if `x` were the `likes` concatenated.
    Part { axis: i32, number: usize },
    /// `(like, parts...)`: zeros, to which each part is added at its subscripts, whose shape it has.
    /// The sum of `i1`s is their disjunction.
    Unindex(Vec<Vec<Subscript>>),
    /// `(like, indices, x)`: zeros, to which each `f64` of `x` is added where `Take` along this axis
    /// would have found it.
    Untake(i32),
}

/// The length of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(usize),
    /// That of an axis which the op's operand at this position has.
    Like {
        operand: usize,
        axis: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Axes {
    All,
    Listed(Vec<i32>),
    /// The op has the `b` of an `ArrayOp::Contract` as its second operand: the axis that is `b`'s first.
    Contracted,
}

/// The result has the operand's type, but for the `Arg` ones, which give an `i64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Of `i64`, `f32`, `f64`, or complex numbers of those floats. Narrower types are extended first.
    Sum,
    Product,
    /// Of integers of any width, `f32` or `f64`. It is a NaN if any element is, and -0 is less than
    /// 0. With no elements, the run fails.
    Min(Signedness),
    Max(Signedness),
    /// Of `i1`.
    Any,
    All,
    /// The row-major index, within the axes, of the first NaN or else of the first least element.
    /// The operand is as for `Min`.
    ArgMin(Signedness),
    ArgMax(Signedness),
}

/// How integers compare. Floats are `Signed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subscript {
    /// `i`
    At(i64),
    /// `start:stop:step`, where the step is not 0.
    Slice { start: Option<i64>, stop: Option<i64>, step: i64 },
    /// `None`
    NewAxis,
    /// `...`
    Ellipsis,
}

impl Subscript {
    /// `:`
    pub const WHOLE: Subscript = Subscript::Slice { start: None, stop: None, step: 1 };
}
