//! Running reductions, which are fed the elements of some *columns* row after row.
//!
//! The order of a sum or a product decides its bits, and is fixed here. Rows are laid end to end in
//! *lines* of at least 32 lanes, the last one padded with the identity. Lines are combined lane by
//! lane as a binary tree of neighbours, `(l0 + l1) + (l2 + l3)`, which is pairwise summation. The
//! lanes are then folded in halves down to one row. Any aligned run of 2^k lines is a subtree, so
//! the result depends neither on how the elements are fed nor on how threads share them.

#![allow(unsafe_code)]

mod lines;
mod position;
mod rules;
mod tree;

use std::any::Any;

use estrin_ir::{Float, Reduction, Signedness, Type};

use position::Position;
use rules::{Add, And, Greatest, Least, Multiply, Or};
use tree::Tree;

/// So many lanes fill a few registers.
const LANES: usize = 16;
/// The lanes of a line of one column, which is the commonest case.
pub(super) const LINE: usize = 2 * LANES;
/// The lines of a subtree that compiled code can compute by itself.
pub(super) const SUBTREE_LINES: usize = 8;

/// How many rows of so many columns make a line.
pub(super) fn rows_per_line(columns: usize) -> usize {
    let fits = |rows: &usize| rows * columns >= LINE && (rows * columns).is_multiple_of(LANES);
    if columns >= 3 * LANES {
        1
    } else {
        (0..).map(|bits| 1 << bits).find(fits).expect("32 rows fit")
    }
}

pub(super) trait Reducer: Any + Send {
    /// Begins anew. `columns` is at least 1.
    fn start(&mut self, columns: usize, rows_per_line: usize);

    /// # Safety
    ///
    /// `count` aligned elements of its type lie at `elements`. They are whole lines, unless they
    /// are the last.
    unsafe fn feed(&mut self, elements: *const u8, count: usize);

    /// As `feed`, where each line is the subtree of `SUBTREE_LINES`.
    ///
    /// # Safety
    ///
    /// As for `feed`. It has been fed only such lines, and its result is no index.
    unsafe fn feed_subtrees(&mut self, _elements: *const u8, _count: usize) {
        unreachable!("an index cannot be found from subtrees")
    }

    /// Goes on with what a reducer of the same kind was fed. All but the last that one takes must
    /// have been fed the same power of two of lines, and it must be fed nothing itself.
    fn append(&mut self, later: Box<dyn Reducer>);

    /// The result of each column.
    fn finish(&mut self) -> *mut u8;

    /// The result of each of `count` planes of one column and `rows` rows, as if it were started,
    /// fed and finished for each. It must be started again afterwards.
    ///
    /// # Safety
    ///
    /// The planes' aligned elements lie at `elements`, end to end. `rows` is at least 1.
    unsafe fn of_each_plane(&mut self, elements: *const u8, rows: usize, count: usize) -> *mut u8;
}

pub(super) fn new(reduction: Reduction, ty: Type) -> Box<dyn Reducer> {
    use Reduction::*;
    macro_rules! ordered {
        ($reducer:ident, $rule:ident, $signedness:expr) => {
            match (ty, $signedness) {
                (Type::F32, _) => Box::new($reducer::<f32, $rule>::new()),
                (Type::F64, _) => Box::new($reducer::<f64, $rule>::new()),
                (Type::I8, Signedness::Signed) => Box::new($reducer::<i8, $rule>::new()),
                (Type::I16, Signedness::Signed) => Box::new($reducer::<i16, $rule>::new()),
                (Type::I32, Signedness::Signed) => Box::new($reducer::<i32, $rule>::new()),
                (Type::I64, Signedness::Signed) => Box::new($reducer::<i64, $rule>::new()),
                (Type::I8, _) => Box::new($reducer::<u8, $rule>::new()),
                (Type::I16, _) => Box::new($reducer::<u16, $rule>::new()),
                (Type::I32, _) => Box::new($reducer::<u32, $rule>::new()),
                (Type::I64, _) => Box::new($reducer::<u64, $rule>::new()),
                _ => unreachable!("{ty} has no order"),
            }
        };
    }
    macro_rules! arithmetic {
        ($rule:ident) => {
            match ty {
                Type::I64 => Box::new(Tree::<i64, $rule>::new()),
                Type::F32 => Box::new(Tree::<f32, $rule>::new()),
                Type::F64 => Box::new(Tree::<f64, $rule>::new()),
                Type::Complex(Float::F32) => Box::new(Tree::<[f32; 2], $rule>::new()),
                Type::Complex(Float::F64) => Box::new(Tree::<[f64; 2], $rule>::new()),
                _ => unreachable!("{ty} is extended before it is summed"),
            }
        };
    }
    match reduction {
        Sum => arithmetic!(Add),
        Product => arithmetic!(Multiply),
        Min(signedness) => ordered!(Tree, Least, signedness),
        Max(signedness) => ordered!(Tree, Greatest, signedness),
        ArgMin(signedness) => ordered!(Position, Least, signedness),
        ArgMax(signedness) => ordered!(Position, Greatest, signedness),
        Any => Box::new(Tree::<u8, Or>::new()),
        All => Box::new(Tree::<u8, And>::new()),
    }
}
