//! Binary search. `ArrayOp::Search` compares `i64`s, so each number first becomes a *key*: an
//! `i64` that is ordered as NumPy sorts the numbers.

use estrin_ir::{ArrayOp, Expr, Opcode, Subscript};

use super::super::convert::convert;
use super::super::{Lowering, Lowers, Term};
use super::strong;
use crate::{ArrayCall, DType, DTypeExt, Kind};

/// Of an `f64`. The bits of a magnitude are ordered as it is, so they need only take its sign.
/// Both zeros then have one key. Every NaN has the key after that of infinity.
pub(super) fn float_key(x: Expr) -> Expr {
    let magnitude = x.abs().to_bits().binary(Opcode::MinSI, f64::INFINITY.to_bits() + 1);
    magnitude.unless(x.lt(0.0), -magnitude)
}

fn key(x: Expr, dtype: DType) -> Expr {
    match dtype {
        DType::U64 => x ^ i64::MIN,
        _ if dtype.kind() == Kind::Float => float_key(convert(x, dtype, DType::F64)),
        _ => convert(x, dtype, DType::I64),
    }
}

/// A table and the values to find in it, as keys.
struct Keys<'s> {
    table: Expr<'s>,
    sought: Expr<'s>,
    /// Whether a key may be any `i64`, so that adding 1 or taking it away may overflow.
    is_full: bool,
}

impl<'s> Lowering<'s> {
    pub(super) fn search_sorted(&mut self, call: &ArrayCall, a: Term, v: Term) -> Lowers<Term> {
        let keys = self.keys(call, a, v)?;
        Ok(strong(self.count_before(&keys, call.word("side") == Some("right")), DType::I64))
    }

    /// Decreasing bins are searched in reverse, and counted from the other end.
    pub(super) fn digitize(&mut self, call: &ArrayCall, x: Term, bins: Term) -> Lowers<Term> {
        let mut keys = self.keys(call, bins, x)?;
        let (earlier, later) = self.neighbours(keys.table);
        let (rises, falls) = (self.anywhere(later.gt(earlier)), self.anywhere(later.lt(earlier)));
        self.fail_if(rises & falls, "bins must be monotonically increasing or decreasing");
        let backwards = Subscript::Slice { start: None, stop: None, step: -1 };
        let reversed = self.array_op(ArrayOp::Index(vec![backwards]), &[keys.table]);
        keys.table = keys.table.unless(falls, reversed);
        let count = self.count_before(&keys, !call.flag("right"));
        Ok(strong(count.unless(falls, self.size(keys.table) - count), DType::I64))
    }

    /// Nothing is weak here: 0.1 is not found where the nearest f32 is.
    fn keys(&mut self, call: &ArrayCall, table: Term, sought: Term) -> Lowers<Keys<'s>> {
        let dtype = table.typing().dtype.promote(sought.typing().dtype);
        if dtype.kind() == Kind::Complex {
            return Err(self.wrong_type(call, dtype));
        }
        let table = self.convert(table, dtype)?;
        let table =
            self.array_op(ArrayOp::Rank(1, "a table to search must have one axis"), &[table]);
        Ok(Keys {
            table: key(table, dtype),
            sought: key(self.convert(sought, dtype)?, dtype),
            is_full: matches!(dtype, DType::I64 | DType::U64),
        })
    }

    /// How many entries are less than each key, or else at most equal to it.
    fn count_before(&mut self, keys: &Keys<'s>, or_equal: bool) -> Expr<'s> {
        let &Keys { table, sought, is_full } = keys;
        match (or_equal, is_full) {
            (false, _) => self.array_op(ArrayOp::Search, &[table, sought]),
            (true, false) => self.array_op(ArrayOp::Search, &[table - 1, sought]),
            (true, true) => {
                let count = self.array_op(ArrayOp::Search, &[table, sought + 1]);
                count.unless(sought.eq(i64::MAX), self.size(table))
            }
        }
    }
}
