//! Linear interpolation, with NumPy's results at knots, NaNs and infinities.
//!
//! The n knots cut the line into n + 1 segments. A segment has a `start`, the `level` there and a
//! `slope`. An element costs one search, three look-ups and `slope * (x - start) + level`. The
//! special cases are settled in the tables, which are computed once for all the elements.

use estrin_derive::number::map_parts;
use estrin_ir::{ArrayOp, Expr, Opcode, Type};
use estrin_math::Derivative;

use super::super::convert::convert;
use super::super::{Lowering, Lowers, Term};
use super::search::float_key;
use super::strong;
use crate::{ArrayCall, DType, DTypeExt, Kind};

impl<'s> Lowering<'s> {
    pub(super) fn interp(&mut self, call: &ArrayCall, operands: &[Term]) -> Lowers<Term> {
        let mut abscissas = operands[..2].iter().map(|term| term.typing().dtype);
        if let Some(dtype) = abscissas.find(|dtype| dtype.kind() == Kind::Complex) {
            return Err(self.wrong_type(call, dtype));
        }
        let dtype = operands[2].typing().dtype.promote(DType::F64);
        let x = self.convert(operands[0], DType::F64)?;
        let (knots, values) = self.knots(operands[1], operands[2], dtype)?;
        let count = self.size(knots);
        self.fail_if(count.eq(0), "`interp` needs a sample point");

        // A knot belongs to the segment that it starts. But one at -inf belongs to the first
        // segment, since the level of the next is that of its other end.
        let keys = float_key(knots);
        let keys = keys.unless(knots.ne(f64::NEG_INFINITY), keys - 1);
        let segment = self.array_op(ArrayOp::Search, &[keys, float_key(x)]);
        let (starts, ends) = self.both_ends(knots);
        let start = self.array_op(ArrayOp::Take(Some(0)), &[starts, segment]);
        let interpolate = |values| {
            let (slopes, levels) = lines(starts, ends, self.both_ends(values));
            let slope = self.array_op(ArrayOp::Take(Some(0)), &[slopes, segment]);
            let level = self.array_op(ArrayOp::Take(Some(0)), &[levels, segment]);
            let line = slope * (x - start) + level;
            let y = line.unless(x.eq(start) | slope.eq(0.0), level);
            // The short cut has the line's value, but not its derivatives.
            self.notes.define(y, "interp", &[line], Derivative::Slope(|line, _| line.like(1.0)));
            y
        };
        let mut y = map_parts(values, interpolate);

        let is_right = segment.eq(count) & x.gt(start);
        for (key, is_beyond) in [("left", x.lt(start)), ("right", is_right)] {
            if let Some(fill) = call.operand(key, operands) {
                let fill = self.convert(fill, dtype)?;
                let one_number = ArrayOp::Rank(0, "`left` and `right` must be single numbers");
                y = y.unless(is_beyond, self.array_op(one_number, &[fill]));
            }
        }
        // With one knot, NumPy gives its value even for a NaN.
        let nan = convert(x, DType::F64, dtype);
        Ok(strong(y.unless(x.unary(Opcode::IsNan) & count.ne(1), nan), dtype))
    }

    /// `xp` and `fp`, as vectors of one length.
    fn knots(&mut self, xp: Term, fp: Term, dtype: DType) -> Lowers<(Expr<'s>, Expr<'s>)> {
        let vector = ArrayOp::Rank(1, "`xp` and `fp` must have one axis");
        let (xp, fp) = (self.convert(xp, DType::F64)?, self.convert(fp, dtype)?);
        let [xp, fp] = [xp, fp].map(|table| self.array_op(vector.clone(), &[table]));
        let differ = self.size(xp).ne(self.size(fp));
        self.fail_if(differ, "`xp` and `fp` must have the same length");
        // So that no look-up is out of range before that is reported.
        let xp = self.array_op(ArrayOp::Broadcast, &[xp, fp]);
        Ok((xp, self.array_op(ArrayOp::Broadcast, &[fp, xp])))
    }

    /// A table's entry at the start of each segment, and at its end. Each outer segment has its one
    /// knot at both. Zeros follow, so that even an empty table has a segment to look up.
    fn both_ends(&mut self, table: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
        let (first, last) = (self.slice(table, None, Some(1)), self.slice(table, Some(-1), None));
        let zero = self.array_op(ArrayOp::Reshape(vec![1]), &[self.scope.constant(Type::F64, 0.0)]);
        let padded = self.array_op(ArrayOp::Concatenate(0), &[first, table, last, zero, zero]);
        self.neighbours(padded)
    }
}

/// The slope and the level of each segment.
///
/// Where the line from its start gives NaN, NumPy tries that from its end, and then the value of
/// both ends if they agree. That happens only with an infinity at an end, or with no width, and
/// then all the points inside have one value. So a step of 1 into the segment stands for any, and
/// the segment becomes flat.
fn lines<'s>(x0: Expr<'s>, x1: Expr<'s>, (y0, y1): (Expr<'s>, Expr<'s>)) -> (Expr<'s>, Expr<'s>) {
    let is_nan = |x: Expr<'s>| x.unary(Opcode::IsNan);
    let step_from = |end: Expr<'s>| end.like(1.0).unless(end.unary(Opcode::IsInf), f64::INFINITY);
    let slope = (y1 - y0) / (x1 - x0);
    let from_end = y1 - slope * step_from(x1);
    let inside = from_end.unless(is_nan(from_end) & y0.eq(y1), y0);
    let fails = is_nan(slope * step_from(x0) + y0);
    let is_flat = fails & !is_nan(inside);
    (slope.unless(fails, f64::NAN).unless(is_flat, 0.0), y0.unless(is_flat, inside))
}
