//! Value range analysis: forward abstract interpretation, with an interval for each f32 and f64 and a
//! bit for whether it may be a NaN.
//!
//! ```text
//! v0 = Tanh x               [-1, 1], or NaN
//! v1 = MulF v0, v0          [0, 1], or NaN
//! v2 = CmpF ogt, v1, 2.0    always false
//! v3 = Exp v1               [1/4, 8], or NaN; its recipe needs no rare case
//! ```
//!
//! Invariants:
//!
//! - A range holds what the op computes, not the real number that it stands for. Rounding is monotonic,
//!   so an exact op's bounds are the op on its operands' bounds, rounded as it rounds. A math function's
//!   come from its `Spec`.
//! - A range holds for every input. Fastmath flags are not believed here.
//! - Arguments, loop-carried values and the results of regions may be anything. So one pass in order
//!   is enough, and there is no fixed point to find.

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    Bounds, Builder, FloatPredicate, Imm, Ir, Op, Opcode, Region, Scalar, Type, Value, Values,
    rewrite,
};
use estrin_math::Spec;

const INFINITY: f64 = f64::INFINITY;

/// A zero bound admits zeros of both signs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    pub nan: bool,
}

impl Default for Range {
    fn default() -> Self {
        Range { low: -INFINITY, high: INFINITY, nan: true }
    }
}

impl Range {
    pub fn may_be_infinite(self) -> bool {
        self.low == -INFINITY || self.high == INFINITY
    }

    fn bounds(self) -> Bounds {
        Bounds { low: self.low, high: self.high }
    }

    fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    /// The answer of a comparison, if it is always the same. `same` says that both are one value.
    pub fn compare(self, predicate: FloatPredicate, other: Range, same: bool) -> Option<bool> {
        use FloatPredicate::*;
        let outcomes = [
            (
                self.low < other.high && !same,
                matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
            ),
            (
                self.high > other.low && !same,
                matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
            ),
            (
                self.low <= other.high && self.high >= other.low,
                matches!(predicate, Oeq | Ole | Oge | Ord | Ueq | Ule | Uge | True),
            ),
            (
                self.nan || other.nan,
                matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
            ),
        ];
        let mut answers = outcomes.iter().filter(|outcome| outcome.0).map(|outcome| outcome.1);
        answers.next().filter(|&first| answers.all(|answer| answer == first))
    }

    fn between(self, low: f64, high: f64) -> Range {
        Range { low, high, ..self }
    }

    fn or_nan(self, nan: bool) -> Range {
        Range { nan: self.nan || nan, ..self }
    }

    /// The image under a function that never decreases.
    fn map(self, f: impl Fn(f64) -> f64) -> Range {
        self.between(f(self.low), f(self.high))
    }

    /// Takes in an error of a few units in the last place of an f32, but no change of sign.
    fn loosened(self) -> Range {
        const SLACK: f64 = 1.0 + 1.0 / (1 << 20) as f64;
        let tiny = f64::from(f32::MIN_POSITIVE);
        let up = |x: f64| {
            if x > 0.0 { x * SLACK + tiny } else { (x.max(f64::MIN) / SLACK + tiny).min(0.0) }
        };
        self.between(-up(-self.low), up(self.high))
    }

    fn hull(self, other: Range) -> Range {
        self.between(self.low.min(other.low), self.high.max(other.high)).or_nan(other.nan)
    }

    fn neg(self) -> Range {
        self.between(-self.high, -self.low)
    }

    fn abs(self) -> Range {
        self.between(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    /// NaN if either is.
    fn max(self, other: Range) -> Range {
        self.between(self.low.max(other.low), self.high.max(other.high)).or_nan(other.nan)
    }

    /// NaN only if both are.
    fn max_number(self, other: Range) -> Range {
        let mut range = self.max(other);
        for (a, b) in [(self, other), (other, self)] {
            range = if a.nan { range.hull(b) } else { range };
        }
        Range { nan: self.nan && other.nan, ..range }
    }

    fn add(self, other: Range) -> Range {
        let cancel = (self.high + other.low).is_nan() || (self.low + other.high).is_nan();
        // `max` and `min` turn the NaN of opposite infinities into no bound.
        self.between((self.low + other.low).max(-INFINITY), (self.high + other.high).min(INFINITY))
            .or_nan(other.nan || cancel)
    }

    /// The hull of `f` at the corners, where a NaN stands for the zero that is nearby.
    fn corners(self, other: Range, f: impl Fn(f64, f64) -> f64) -> Range {
        let at = |a, b| Some(f(a, b)).filter(|y| !y.is_nan()).unwrap_or(0.0);
        let [a, b] = [self.low, self.high].map(|x| [at(x, other.low), at(x, other.high)]);
        self.between(a[0].min(a[1]).min(b[0]).min(b[1]), a[0].max(a[1]).max(b[0]).max(b[1]))
            .or_nan(other.nan)
    }

    fn mul(self, other: Range) -> Range {
        let invalid = |a: Range, b: Range| a.may_be_zero() && b.may_be_infinite();
        self.corners(other, |a, b| a * b).or_nan(invalid(self, other) || invalid(other, self))
    }

    fn div(self, other: Range) -> Range {
        if other.may_be_zero() {
            return Range::default();
        }
        self.corners(other, |a, b| a / b).or_nan(self.may_be_infinite() && other.may_be_infinite())
    }
}

/// Replaces each op that has a recipe, telling it the bounds of its first operand, and decides the
/// comparisons in recipes that ranges can.
///
/// What is known of a math function's result cannot be seen in its steps, so this is the last moment
/// at which the cosine of a `tanh` can lose its test for huge arguments.
pub fn expand_with_ranges(
    ir: &mut Ir,
    region: Region,
    recipe: impl Fn(&mut Builder, Op, Bounds) -> Option<Values>,
) {
    let mut ranges = Ranges::default();
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        ranges.learn(builder.ir, op);
        if let (Imm::Float(predicate), &[x, y]) = (builder.ir[op].imm, builder.ir.operands(op)) {
            let answer = ranges.of(x).compare(predicate, ranges.of(y), x == y);
            let answer = answer.filter(|_| builder.cursor.shape == Type::I1)?;
            return Some([builder.constant(Scalar::new(Type::I1, answer.into()))][..].into());
        }
        let bounds = ranges.of(*builder.ir.operands(op).first()?).bounds();
        let values = recipe(builder, op, bounds)?;
        for (old, &new) in builder.ir.results(op).zip(&values) {
            ranges.narrow(new, ranges.of(old));
        }
        Some(values)
    });
}

#[derive(Default)]
pub struct Ranges(SecondaryMap<Value, Range>);

impl Ranges {
    pub fn of(&self, value: Value) -> Range {
        self.0[value]
    }

    /// Notes the ranges of the op's results, from those of its operands.
    pub fn learn(&mut self, ir: &Ir, op: Op) {
        let Some(result) = ir.results(op).next() else { return };
        let range = match ir.ty(result) {
            _ if ir[op].opcode == Opcode::Const => {
                let number = ir.constant(result).and_then(|constant| constant.to_f64());
                number.filter(|x| !x.is_nan()).map(|x| Range { low: x, high: x, nan: false })
            }
            Type::F32 => self.compute(ir, op).map(|range| range.map(|x| f64::from(x as f32))),
            Type::F64 => self.compute(ir, op),
            _ => None,
        };
        if let Some(range) = range.filter(|&range| range != Range::default()) {
            ir.results(op).for_each(|result| self.narrow(result, range));
        }
    }

    /// Adds to what is known of `value`.
    pub fn narrow(&mut self, value: Value, to: Range) {
        let Range { low, high, nan } = self.0[value];
        self.0[value] = Range { low: low.max(to.low), high: high.min(to.high), nan: nan && to.nan };
    }

    fn compute(&self, ir: &Ir, op: Op) -> Option<Range> {
        use Opcode::*;
        let operands = ir.operands(op);
        let (x, at) = (self.of(*operands.first()?), |index: usize| self.of(operands[index]));
        Some(match ir[op].opcode {
            ExtF => x,
            TruncF if ir[op].imm == Imm::None => x,
            NegF => x.neg(),
            AbsF => x.abs(),
            CopySign => x.hull(x.neg()),
            AddF => x.add(at(1)),
            SubF => x.add(at(1).neg()),
            MulF => self.product(ir, operands[0], operands[1]),
            DivF => x.div(at(1)),
            Fma => self.product(ir, operands[0], operands[1]).loosened().add(at(2)).loosened(),
            Sqrt => x.map(|x| x.max(0.0).sqrt()).or_nan(x.low < 0.0),
            MaximumF => x.max(at(1)),
            MinimumF => x.neg().max(at(1).neg()).neg(),
            MaxNumF => x.max_number(at(1)),
            MinNumF => x.neg().max_number(at(1).neg()).neg(),
            ClampF => x.neg().max(at(2).neg()).neg().max(at(1)),
            Floor | Ceil | Trunc | Round | RoundEven => x.between(x.low.floor(), x.high.ceil()),
            Select => self.select(ir, operands[0], operands[1], operands[2]),
            opcode @ (SIToFP | UIToFP) => {
                let high =
                    1u128.checked_shl(ir.ty(operands[0]).bits()).filter(|&n| n < 1 << 99)? as f64;
                Range { low: if opcode == SIToFP { -high } else { 0.0 }, high, nan: false }
            }
            // One range serves both results.
            SinCos => self
                .function(Spec::of(Sin)?, operands)
                .hull(self.function(Spec::of(Cos)?, operands)),
            opcode => self.function(Spec::of(opcode)?, operands),
        })
    }

    /// The range of a math function, which its recipe keeps to.
    fn function(&self, spec: &Spec, operands: &[Value]) -> Range {
        let ranges = || operands.iter().map(|&operand| self.of(operand));
        let in_domain = ranges()
            .zip(spec.domain)
            .all(|(x, domain)| domain.contains(&x.low) && domain.contains(&x.high));
        let Bounds { low, high } = spec.result_bounds(self.of(operands[0]).bounds());
        Range { low, high, nan: !in_domain || ranges().any(|x| x.nan) }
    }

    /// A value times a known multiple of itself has a known sign.
    fn product(&self, ir: &Ir, x: Value, y: Value) -> Range {
        let factor = |multiple: Value, of: Value| {
            let op = ir.defining_op(multiple)?;
            match (ir[op].opcode, ir.operands(op)) {
                (Opcode::NegF, &[a]) if a == of => Some(-1.0),
                (Opcode::MulF, &[a, b]) if a == of => ir.constant(b)?.to_f64(),
                _ => None,
            }
        };
        let range = self.of(x).mul(self.of(y));
        match (x == y).then_some(1.0).or_else(|| factor(x, y)).or_else(|| factor(y, x)) {
            Some(0.0..) => range.map(|bound| bound.max(0.0)),
            Some(..0.0) => range.map(|bound| bound.min(0.0)),
            _ => range,
        }
    }

    /// A select of the lesser or the greater of its operands has the tighter of their bounds.
    fn select(&self, ir: &Ir, condition: Value, chosen: Value, other: Value) -> Range {
        let (x, y) = (self.of(chosen), self.of(other));
        let predicate =
            ir.defining_op(condition).and_then(|op| match (ir[op].imm, ir.operands(op)) {
                (Imm::Float(predicate), &[a, b]) if (a, b) == (chosen, other) => Some(predicate),
                (Imm::Float(predicate), &[a, b]) if (b, a) == (chosen, other) => {
                    Some(predicate.swapped())
                }
                _ => None,
            });
        match predicate.filter(|_| !x.nan) {
            Some(FloatPredicate::Olt | FloatPredicate::Ole) => x.neg().max(y.neg()).neg(),
            Some(FloatPredicate::Ogt | FloatPredicate::Oge) => x.max(y),
            _ => x.hull(y),
        }
    }
}
