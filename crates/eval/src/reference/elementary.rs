//! The real functions, with the special values of C17's Annex F.
//!
//! Balls make any true formula right. These are chosen to avoid cancellation, so that the first
//! precision nearly always decides, and to be exact wherever a result can be a tie.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, SQRT_2};

use super::number::{Kind, Magnitude, Mantissa, Real};

/// An exponential of anything larger is far outside every format.
const LARGEST_POWER: f64 = (1u64 << 40) as f64;

impl<M: Mantissa> Real<'_, M> {
    /// `function`, which need only be good for arguments that are not negative, made odd.
    pub(super) fn odd(&self, function: impl FnOnce(&Self) -> Self) -> Self {
        if self.is_zero() || self.is_nan() || self.is_unknown() {
            return self.clone();
        }
        function(&self.abs()).negated_if(self.estimate().is_sign_negative())
    }

    pub fn exp(&self) -> Self {
        self.exponential(|x| {
            let twos = (x.estimate() / LN_2).round() as i64;
            (x - x.precision.ln_2() * twos).series(1, |k| (1, k)).scaled(twos)
        })
    }

    pub fn exp2(&self) -> Self {
        self.exponential(|x| {
            let twos = x.estimate().round() as i64;
            ((x - twos) * x.precision.ln_2()).series(1, |k| (1, k)).scaled(twos)
        })
    }

    /// What every exponential gives at the ends of its range, and `moderate` between them.
    fn exponential(&self, moderate: impl FnOnce(&Self) -> Self) -> Self {
        let (precision, x) = (self.precision, self.estimate());
        match self.kind {
            Kind::Special(f64::NEG_INFINITY) => precision.special(0.0),
            _ if !self.is_finite() => self.clone(),
            _ if x.abs() <= LARGEST_POWER => moderate(self),
            _ if self.class().is_some() => precision.far(x > 0.0),
            _ => precision.unknown(),
        }
    }

    pub fn expm1(&self) -> Self {
        if self.estimate().abs() < 0.35 {
            self * self.series(1, |k| (1, k + 1))
        } else {
            self.exp() - 1
        }
    }

    pub fn log(&self) -> Self {
        self.logarithm(|twos, rest| self.precision.ln_2() * twos + rest)
    }

    pub fn log2(&self) -> Self {
        self.logarithm(|twos, rest| rest / self.precision.ln_2() + twos)
    }

    pub fn log10(&self) -> Self {
        // ln 10 = 3 ln 2 + ln(5/4)
        let precision = self.precision;
        self.log() / (precision.ln_2() * 3 + precision.integer(9).recip().small_atanh().scaled(1))
    }

    /// Hands `combine` a power of two near `self`, and the natural logarithm of their quotient.
    fn logarithm(&self, combine: impl FnOnce(i64, Self) -> Self) -> Self {
        let precision = self.precision;
        match self.class() {
            Some(1.0) if !self.is_far() => {
                let twos = (self.size() * Magnitude::new(SQRT_2, 0)).exponent();
                let near_one = self.clone().scaled(-twos);
                combine(twos, ((&near_one - 1) / (near_one + 1)).small_atanh().scaled(1))
            }
            None | Some(1.0) => precision.unknown(),
            Some(0.0) => precision.special(f64::NEG_INFINITY),
            Some(f64::INFINITY) => self.clone(),
            Some(_) => precision.special(f64::NAN),
        }
    }

    pub fn log1p(&self) -> Self {
        if self.estimate().abs() < 0.3 {
            (self / (self + 2)).small_atanh().scaled(1)
        } else {
            (self + 1).log()
        }
    }

    pub fn sin(&self) -> Self {
        self.reduced(sine)
    }

    pub fn cos(&self) -> Self {
        self.reduced(|turns, rest| sine(turns + 1, rest))
    }

    pub fn tan(&self) -> Self {
        self.reduced(|turns, rest| sine(turns, rest) / sine(turns + 1, rest))
    }

    fn reduced(&self, function: impl FnOnce(u32, &Self) -> Self) -> Self {
        if !self.is_finite() {
            return self.precision.special(f64::NAN);
        }
        let (turns, rest) = self.quarter_turns();
        function(turns, &rest)
    }

    /// A zero has the sign of the argument.
    pub fn sinpi(&self) -> Self {
        self.odd(|x| x.sine_of_half_turns(0))
    }

    pub fn cospi(&self) -> Self {
        self.sine_of_half_turns(1)
    }

    /// `sin(π self)`, so many quarter turns `ahead`. A zero is +0.
    fn sine_of_half_turns(&self, ahead: u32) -> Self {
        let precision = self.precision;
        if !self.is_finite() {
            return precision.special(f64::NAN);
        }
        let turns = self.clone().scaled(1).nearest();
        let rest = (self - turns.clone().scaled(-1)) * precision.pi();
        sine(turns.modulo_4() + ahead, &rest) + precision.special(0.0)
    }

    pub fn atan(&self) -> Self {
        let pi = self.precision.pi();
        self.odd(|x| match x.estimate() {
            ..0.414 => x.small_atan(),
            0.414..2.414 => pi.scaled(-2) + ((x - 1) / (x + 1)).small_atan(),
            _ => pi.scaled(-1) - x.recip().small_atan(),
        })
    }

    /// The angle of the point (`x`, `self`).
    pub fn atan2(&self, x: &Self) -> Self {
        let (y, precision) = (self, self.precision);
        let unit = |like| precision.integer(1).copysign(like);
        if y.is_infinite() && x.is_infinite() {
            unit(y).atan2(&unit(x))
        } else if y.is_zero() && x.is_zero() {
            y.atan2(&unit(x))
        } else if y.is_infinite() || x.is_finite() && y.size() > x.size() {
            precision.pi().scaled(-1).copysign(y) - (x / y).atan()
        } else if x.estimate().is_sign_negative() {
            precision.pi().copysign(y) + (y / x).atan()
        } else {
            (y / x).atan()
        }
    }

    pub fn asin(&self) -> Self {
        self.atan2(&self.other_leg())
    }

    pub fn acos(&self) -> Self {
        self.other_leg().atan2(self)
    }

    /// `sqrt(1 - self^2)`
    fn other_leg(&self) -> Self {
        ((-self + 1) * (self + 1)).sqrt().abs()
    }

    pub fn sinh(&self) -> Self {
        self.odd(|x| {
            let grown = x.expm1();
            let shrunk =
                if x.estimate() < 1.0 { &grown / (&grown + 1) } else { -(&grown + 1).recip() + 1 };
            (grown + shrunk).scaled(-1)
        })
    }

    pub fn cosh(&self) -> Self {
        let grown = self.exp();
        (grown.recip() + grown).scaled(-1)
    }

    pub fn tanh(&self) -> Self {
        self.odd(|x| {
            let shrunk = (-x).scaled(1).expm1();
            -&shrunk / (shrunk + 2)
        })
    }

    pub fn asinh(&self) -> Self {
        self.odd(|x| match x.is_infinite() {
            true => x.clone(),
            false => (x + x.square() / ((x.square() + 1).sqrt() + 1)).log1p(),
        })
    }

    pub fn acosh(&self) -> Self {
        let excess = self - 1;
        (excess.sqrt() * (self + 1).sqrt() + excess).log1p()
    }

    pub fn atanh(&self) -> Self {
        self.odd(|x| (x / (-x + 1)).scaled(1).log1p().scaled(-1))
    }

    pub fn expit(&self) -> Self {
        ((-self).exp() + 1).recip()
    }

    pub fn log_add_exp(&self, other: &Self) -> Self {
        if self.is_infinite() && self.special() == other.special() {
            return self.clone();
        }
        let lead = self - other;
        let larger = if lead.estimate() < 0.0 { other } else { self };
        larger + (-lead.abs()).exp().log1p()
    }

    pub fn log_add_exp2(&self, other: &Self) -> Self {
        if self.compare(other) == Some(Some(Ordering::Equal)) {
            return self + 1;
        }
        let lead = self - other;
        let larger = if lead.estimate() < 0.0 { other } else { self };
        larger + (-lead.abs()).exp2().log1p() / self.precision.ln_2()
    }

    pub fn cbrt(&self) -> Self {
        self.odd(|x| (x.log() / 3).exp())
    }

    pub fn hypot(&self, other: &Self) -> Self {
        if self.is_infinite() || other.is_infinite() {
            return self.precision.special(f64::INFINITY);
        }
        (self.square() + other.square()).sqrt()
    }
}

/// The sine of so many quarter turns and `rest`, which is at most about an eighth of a turn.
fn sine<'p, M: Mantissa>(turns: u32, rest: &Real<'p, M>) -> Real<'p, M> {
    let ratio = -rest.square();
    let size = match turns % 2 {
        0 => rest * ratio.series(1, |k| (1, 2 * k * (2 * k + 1))),
        _ => ratio.series(1, |k| (1, 2 * k * (2 * k - 1))),
    };
    size.negated_if(turns % 4 >= 2)
}
