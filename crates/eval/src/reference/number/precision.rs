//! Working precisions, their constants, and the climb from one to the next.

use std::cell::{Cell, OnceCell, RefCell};

use num_bigint::BigInt;

use super::ball::Ball;
use super::mantissa::NARROW_WIDTH;
use super::{Kind, Magnitude, Mantissa, Real};

/// π * 2^118, ln 2 * 2^120 and Euler's γ * 2^120, rounded down.
const NARROW_PI: (i128, i64) = (0xC9_0FDA_A221_68C2_34C4_C662_8B80_DC1C, -118);
const NARROW_LN_2: (i128, i64) = (0xB1_7217_F7D1_CF79_ABC9_E3B3_9803_F2F6, -120);
const NARROW_EULER: (i128, i64) = (0x93_C467_E37D_B0C7_A4D1_BE3F_8101_52CB, -120);

/// The widths that are tried once 120 bits have failed.
const WIDE_WIDTHS: [i64; 6] = [256, 512, 1280, 2560, 5120, 10240];

/// No format has a number with a larger exponent than this, so none is reduced modulo π/2.
const LARGEST_ANGLE_EXPONENT: i64 = 1 << 14;

pub struct Precision<M> {
    /// The bits that arithmetic keeps.
    pub width: i64,
    /// The bits that a series or a continued fraction is taken to.
    pub goal: i64,
    /// How many results and terms of series have been worked out, as a measure of time.
    operations: Cell<u64>,
    pi: OnceCell<Kind<M>>,
    ln_2: OnceCell<Kind<M>>,
    euler: OnceCell<Kind<M>>,
    /// For the reduction of large angles.
    wider: RefCell<Option<Box<Precision<BigInt>>>>,
}

impl<M: Mantissa> Precision<M> {
    pub fn new(width: i64, goal: i64) -> Self {
        let (operations, pi, ln_2, euler, wider) = Default::default();
        Precision { width, goal: goal.min(width), operations, pi, ln_2, euler, wider }
    }

    #[inline]
    pub(super) fn count_operation(&self) {
        self.operations.update(|count| count + 1);
    }

    /// The time of the operations since this was last asked, in that of one at the narrow width.
    pub fn take_effort(&self) -> u64 {
        let limbs = self.width as u64 / 64;
        let each = if self.width > NARROW_WIDTH { 6 + limbs * limbs.isqrt() / 3 } else { 1 };
        self.operations.take() * each
    }

    pub fn pi(&self) -> Real<'_, M> {
        // Machin's formula.
        let arccot = |n| self.integer(n).recip().small_atan();
        self.constant(&self.pi, NARROW_PI, || arccot(5).scaled(4) - arccot(239).scaled(2))
    }

    pub fn ln_2(&self) -> Real<'_, M> {
        self.constant(&self.ln_2, NARROW_LN_2, || self.integer(3).recip().small_atanh().scaled(1))
    }

    pub fn euler(&self) -> Real<'_, M> {
        self.constant(&self.euler, NARROW_EULER, || {
            self.integer(self.width * 3 / 8).euler_from_k0()
        })
    }

    fn constant<'p>(
        &'p self,
        cell: &OnceCell<Kind<M>>,
        (mantissa, exponent): (i128, i64),
        compute: impl FnOnce() -> Real<'p, M>,
    ) -> Real<'p, M> {
        if self.width > NARROW_WIDTH {
            // The effort of a run must not depend on the runs before it.
            let uncounted = || {
                let (before, kind) = (self.operations.get(), compute().kind);
                self.operations.set(before);
                kind
            };
            return Real { precision: self, kind: cell.get_or_init(uncounted).clone() };
        }
        let radius = Magnitude::power_of_two(exponent);
        self.ball(Ball { mantissa: mantissa.into(), exponent, radius })
    }

    pub fn big_integer(&self, value: &BigInt) -> Real<'_, M> {
        self.ball(Ball::exact(value.clone(), 0).convert(self.width))
    }

    pub fn adopt<N: Mantissa>(&self, number: &Real<N>) -> Real<'_, M> {
        match &number.kind {
            Kind::Special(value) => self.special(*value),
            Kind::Ball(ball) => self.ball(ball.convert(self.width)),
            Kind::Unknown => self.unknown(),
        }
    }
}

impl<M: Mantissa> Real<'_, M> {
    /// The nearest whole number of quarter turns, modulo 4, and the angle that is left over.
    pub fn quarter_turns(&self) -> (u32, Self) {
        fn reduce<'p, N: Mantissa>(angle: &Real<'p, N>) -> (u32, Real<'p, N>) {
            let quarter = angle.precision.pi().scaled(-1);
            let turns = (angle / &quarter).nearest();
            (turns.modulo_4(), angle - turns * quarter)
        }
        let (precision, exponent) = (self.precision, self.size().exponent());
        match exponent {
            ..-1 => (0, self.clone()),
            -1..24 => reduce(self),
            24..=LARGEST_ANGLE_EXPONENT => {
                let width = (precision.width + exponent + 511) & !255;
                let mut wider = precision.wider.borrow_mut();
                wider.take_if(|wider| wider.width < width);
                let wider = wider.get_or_insert_with(|| Precision::new(width, width).into());
                let (turns, rest) = reduce(&wider.adopt(self));
                (turns, precision.adopt(&rest))
            }
            _ => (0, precision.unknown()),
        }
    }
}

/// A computation that may find its precision too low.
pub trait Attempt {
    type Output;

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, is_last: bool) -> Option<Self::Output>;
}

/// Ziv's strategy: precisions to try in turn, which keep their constants between climbs.
pub struct Ladder {
    narrow: [Precision<i128>; 2],
    wide: Vec<Precision<BigInt>>,
}

impl Ladder {
    /// A ladder whose first rung aims at `goal` bits.
    pub fn new(goal: i64) -> Ladder {
        let narrow = [goal, NARROW_WIDTH].map(|goal| Precision::new(NARROW_WIDTH, goal));
        Ladder { narrow, wide: Vec::new() }
    }

    /// Goes no higher than `highest` bits.
    pub fn climb<A: Attempt>(&mut self, highest: i64, attempt: &mut A) -> Option<A::Output> {
        self.narrow.iter().find_map(|precision| attempt.at(precision, false)).or_else(|| {
            if self.wide.is_empty() {
                self.wide.extend(WIDE_WIDTHS.map(|width| Precision::new(width, width)));
            }
            let count = WIDE_WIDTHS.partition_point(|&width| width <= highest);
            let mut rungs = self.wide[..count].iter().enumerate();
            rungs.find_map(|(rung, precision)| attempt.at(precision, rung + 1 == count))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_constants_agree_with_their_series() {
        let (narrow, wide) = (Precision::<i128>::new(120, 120), Precision::<BigInt>::new(256, 256));
        let stored = [narrow.pi(), narrow.ln_2(), narrow.euler()];
        for (stored, summed) in stored.into_iter().zip([wide.pi(), wide.ln_2(), wide.euler()]) {
            assert!((wide.adopt(&stored) - summed).size() < stored.radius());
        }
    }
}
