//! Reductions, with NumPy's types and its answers for NaNs and for empty axes.

use estrin_derive::number::{self, map_parts, parts};
use estrin_ir::{ArrayOp, Axes, Expr, Opcode, Reduction, Signedness, Type};

use super::super::convert::convert;
use super::super::{Lowering, Lowers, Term};
use super::strong;
use crate::array::{End, Setting, Statistic};
use crate::{ArrayCall, DType, DTypeExt, Kind};

/// The elements that a reduction combines.
#[derive(Clone)]
struct Sample<'s> {
    x: Expr<'s>,
    dtype: DType,
    /// Those that it leaves out.
    skipped: Option<Expr<'s>>,
    axes: Axes,
    keep_axes: bool,
}

/// The type in which values of `dtype` are added or multiplied.
pub(super) fn accumulator(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool => DType::Bool,
        Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        Kind::Float | Kind::Complex => dtype.promote(DType::F32),
    }
}

/// The type of a mean.
fn inexact(dtype: DType) -> DType {
    if dtype.kind().is_inexact() { dtype } else { DType::F64 }
}

impl<'s> Sample<'s> {
    fn to(&self, dtype: DType) -> Sample<'s> {
        self.of(convert(self.x, self.dtype, dtype), dtype)
    }

    /// Other elements in the same places.
    fn of(&self, x: Expr<'s>, dtype: DType) -> Sample<'s> {
        Sample { x, dtype, ..self.clone() }
    }

    /// The elements, with `neutral` for those that are left out.
    fn filled(&self, neutral: f64) -> Expr<'s> {
        let neutral =
            || convert(self.x.scope().constant(Type::F64, neutral), DType::F64, self.dtype);
        self.skipped.map_or(self.x, |skipped| self.x.unless(skipped, neutral()))
    }
}

impl<'s> Lowering<'s> {
    pub(super) fn statistic(
        &mut self,
        statistic: Statistic,
        skips_nan: bool,
        call: &ArrayCall,
        operands: &[Term],
    ) -> Lowers<Term> {
        let sample = self.sample(call, operands[0], skips_nan)?;
        let given = sample.dtype;
        // The result, the type that it was worked out in, and the type that it is to have.
        let (result, from, to) = match statistic {
            Statistic::Sum | Statistic::Product => {
                let natural = match given.kind() {
                    Kind::Bool => DType::I64,
                    kind if kind.is_integer() => accumulator(given),
                    _ => given,
                };
                let dtype = call.dtype().unwrap_or(natural);
                let sample = sample.to(dtype).to(accumulator(dtype));
                let total = match statistic {
                    Statistic::Sum => self.sum(&sample),
                    _ => self.multiply(&sample),
                };
                (total, sample.dtype, dtype)
            }
            Statistic::Mean => {
                let dtype = self.inexact_result(call, inexact(given))?;
                let sample = sample.to(dtype).to(accumulator(dtype));
                (self.mean(&sample), sample.dtype, dtype)
            }
            Statistic::Variance | Statistic::Deviation => {
                let dtype = self.inexact_result(call, inexact(given).part())?;
                let sample = sample.to(accumulator(inexact(given)).promote(dtype.part()));
                let variance = self.variance(&sample, call.operand("ddof", operands))?;
                let is_root = statistic == Statistic::Deviation;
                (if is_root { variance.sqrt() } else { variance }, sample.dtype.part(), dtype)
            }
            Statistic::Extreme(end) => {
                let sample = self.ordered(call, &sample)?;
                (self.extreme(&sample, end), sample.dtype, given)
            }
            Statistic::Range if given == DType::Bool => return Err(self.wrong_type(call, given)),
            Statistic::Range => {
                let sample = self.ordered(call, &sample)?;
                let greatest = self.extreme(&sample, End::Greatest);
                (greatest - self.extreme(&sample, End::Least), sample.dtype, given)
            }
            Statistic::PlaceOf(end) => {
                let sample = self.ordered(call, &sample)?;
                (self.place_of(&sample, end), DType::I64, DType::I64)
            }
            Statistic::Any => (self.sum(&sample.to(DType::Bool)), DType::Bool, DType::Bool),
            Statistic::All => (self.multiply(&sample.to(DType::Bool)), DType::Bool, DType::Bool),
            Statistic::Count => {
                (self.sum(&sample.to(DType::Bool).to(DType::I64)), DType::I64, DType::I64)
            }
        };
        Ok(strong(convert(result, from, to), to))
    }

    pub(super) fn norm(&mut self, call: &ArrayCall, x: Term) -> Lowers<Term> {
        const NO_MATRIX: &str = "`norm` takes `ord` only for a vector, or along one axis";
        let sample = self.sample(call, x, false)?;
        let dtype = inexact(sample.dtype);
        let mut sample = sample.to(accumulator(dtype));
        let order = call.get("ord").filter(|&order| *order != Setting::None);
        match (&sample.axes, order) {
            (Axes::Listed(axes), None) if !matches!(axes.len(), 1 | 2) => {
                return Err(self.error("`norm` takes one axis or two"));
            }
            (Axes::Listed(axes), Some(_)) if axes.len() != 1 => return Err(self.error(NO_MATRIX)),
            (Axes::All, Some(_)) => {
                sample.x = self.array_op(ArrayOp::Rank(1, NO_MATRIX), &[sample.x]);
            }
            _ => {}
        }
        let (x, part) = (sample.x, sample.dtype.part());
        let size = || if part == sample.dtype { x.abs() } else { x.unary(Opcode::ComplexAbs) };
        let norm = match order {
            Some(Setting::Integer(1)) => self.sum(&sample.of(size(), part)),
            Some(Setting::Word(_)) => self.extreme(&sample.of(size(), part), End::Greatest),
            _ => self.sum(&sample.of(squared_size(x), part)).sqrt(),
        };
        Ok(strong(convert(norm, part, dtype.part()), dtype.part()))
    }

    fn sample(&mut self, call: &ArrayCall, term: Term, skips_nan: bool) -> Lowers<Sample<'s>> {
        let dtype = term.typing().dtype;
        let x = self.convert(term, dtype)?;
        let is_nan = || over_parts(x, |part| part.unary(Opcode::IsNan), |a, b| a | b);
        let skipped = (skips_nan && dtype.kind().is_inexact()).then(is_nan);
        Ok(Sample { x, dtype, skipped, axes: call.axes(), keep_axes: call.flag("keepdims") })
    }

    fn inexact_result(&self, call: &ArrayCall, natural: DType) -> Lowers<DType> {
        let dtype = call.dtype().unwrap_or(natural);
        if dtype.kind().is_inexact() {
            return Ok(dtype);
        }
        let error = self.error(format!("{call} cannot be computed in {dtype}"));
        Err(error.with_help("leave out `dtype`, and cast the result"))
    }

    /// The sample in a type that has a least and a greatest element.
    fn ordered(&self, call: &ArrayCall, sample: &Sample<'s>) -> Lowers<Sample<'s>> {
        Ok(match sample.dtype.kind() {
            Kind::Bool => sample.to(DType::U8),
            Kind::Signed | Kind::Unsigned => sample.clone(),
            Kind::Float => sample.to(accumulator(sample.dtype)),
            Kind::Complex => {
                let error = self.wrong_type(call, sample.dtype);
                return Err(error.with_help("complex numbers have no order: take `abs` or `real`"));
            }
        })
    }

    /// Combines `x` along the sample's axes.
    fn reduce(&mut self, reduction: Reduction, x: Expr<'s>, sample: &Sample) -> Expr<'s> {
        let (axes, keep_axes) = (sample.axes.clone(), sample.keep_axes);
        self.array_op(ArrayOp::Reduce { reduction, axes, keep_axes }, &[x])
    }

    fn sum(&mut self, sample: &Sample<'s>) -> Expr<'s> {
        let sum = if sample.dtype == DType::Bool { Reduction::Any } else { Reduction::Sum };
        self.reduce(sum, sample.filled(0.0), sample)
    }

    fn multiply(&mut self, sample: &Sample<'s>) -> Expr<'s> {
        let product = if sample.dtype == DType::Bool { Reduction::All } else { Reduction::Product };
        self.reduce(product, sample.filled(1.0), sample)
    }

    /// How many elements each result combines, as an `i64`.
    fn count(&mut self, sample: &Sample<'s>) -> Expr<'s> {
        let length = self.array_op(ArrayOp::Length(sample.axes.clone()), &[sample.x]);
        let Some(skipped) = sample.skipped else { return length };
        length - self.reduce(Reduction::Sum, convert(skipped, DType::Bool, DType::I64), sample)
    }

    fn mean(&mut self, sample: &Sample<'s>) -> Expr<'s> {
        let total = self.sum(sample);
        let count = convert(self.count(sample), DType::I64, sample.dtype.part());
        map_parts(total, |part| part / count)
    }

    /// In two passes: the mean, and then the squares of the differences from it.
    fn variance(&mut self, sample: &Sample<'s>, ddof: Option<Term>) -> Lowers<Expr<'s>> {
        let part = sample.dtype.part();
        let mean = self.mean(&Sample { keep_axes: true, ..sample.clone() });

        let squares = self.sum(&sample.of(squared_size(number::subtract(sample.x, mean)), part));
        let mut freedom = convert(self.count(sample), DType::I64, part);
        if let Some(ddof) = ddof {
            let ddof = self.convert(ddof, part)?;
            let ddof = self.array_op(ArrayOp::Rank(0, "`ddof` must be one number"), &[ddof]);
            freedom = (freedom - ddof).binary(Opcode::MaximumF, 0.0);
        }
        // With no degree of freedom, NumPy's `var` divides by zero and its `nanvar` gives NaN.
        if sample.skipped.is_some() {
            freedom = freedom.unless(freedom.eq(0.0), f64::NAN);
        }
        Ok(squares / freedom)
    }

    fn extreme(&mut self, sample: &Sample<'s>, end: End) -> Expr<'s> {
        let extreme = self.seek(sample, end, [Reduction::Min, Reduction::Max]);
        self.all_skipped(sample).map_or(extreme, |is_void| extreme.unless(is_void, f64::NAN))
    }

    fn place_of(&mut self, sample: &Sample<'s>, end: End) -> Expr<'s> {
        if let Some(is_void) = self.all_skipped(sample) {
            let is_void = self.anywhere(is_void);
            self.fail_if(is_void, "All-NaN slice encountered");
        }
        self.seek(sample, end, [Reduction::ArgMin, Reduction::ArgMax])
    }

    /// Applies the first reduction for the least element, or the second for the greatest.
    fn seek(
        &mut self,
        sample: &Sample<'s>,
        end: End,
        [least, greatest]: [fn(Signedness) -> Reduction; 2],
    ) -> Expr<'s> {
        let is_unsigned = sample.dtype.kind() == Kind::Unsigned;
        let signedness = if is_unsigned { Signedness::Unsigned } else { Signedness::Signed };
        match end {
            End::Least => self.reduce(least(signedness), sample.filled(f64::INFINITY), sample),
            End::Greatest => {
                self.reduce(greatest(signedness), sample.filled(f64::NEG_INFINITY), sample)
            }
        }
    }

    fn all_skipped(&mut self, sample: &Sample<'s>) -> Option<Expr<'s>> {
        Some(self.reduce(Reduction::All, sample.skipped?, sample))
    }
}

/// `of` a float, or `of` each part of a complex number and the two combined.
fn over_parts<'s>(
    x: Expr<'s>,
    of: fn(Expr<'s>) -> Expr<'s>,
    combine: fn(Expr<'s>, Expr<'s>) -> Expr<'s>,
) -> Expr<'s> {
    if !x.ty().is_complex() {
        return of(x);
    }
    let [real, imaginary] = parts(x).map(of);
    combine(real, imaginary)
}

fn squared_size(x: Expr) -> Expr {
    over_parts(x, |part| part * part, |a, b| a + b)
}
