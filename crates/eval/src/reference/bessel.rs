//! Bessel functions of orders 0 and 1: by their power series, and further out by Hankel's expansions
//! and a continued fraction.

use std::f64::consts::LOG2_E;

use super::number::{Magnitude, Mantissa, Real};

/// Whether the power series alternate, as for J and Y, or not, as for I and K.
#[derive(Clone, Copy, PartialEq)]
enum Equation {
    Ordinary,
    Modified,
}

impl<M: Mantissa> Real<'_, M> {
    pub fn bessel_j(&self, order: u32) -> Self {
        self.with_parity(order, |x| match x.is_asymptotic() {
            true => x.wave(order, 1),
            false => x.first_kind(order, Equation::Ordinary),
        })
    }

    pub fn bessel_y(&self, order: u32) -> Self {
        self.past_pole(f64::NEG_INFINITY, |x| match x.is_asymptotic() {
            true => x.wave(order, 0),
            false => x.second_kind(order, Equation::Ordinary).scaled(1) / x.precision.pi(),
        })
    }

    pub fn bessel_i(&self, order: u32) -> Self {
        self.with_parity(order, |x| match x.is_asymptotic() {
            _ if x.is_infinite() => x.clone(),
            true => x.asymptotic_scaled_i(order) * x.exp(),
            false => x.first_kind(order, Equation::Modified),
        })
    }

    /// `exp(-|x|) I(x)`
    pub fn scaled_bessel_i(&self, order: u32) -> Self {
        self.with_parity(order, |x| match x.is_asymptotic() {
            true => x.asymptotic_scaled_i(order),
            false => x.first_kind(order, Equation::Modified) * (-x).exp(),
        })
    }

    pub fn bessel_k(&self, order: u32) -> Self {
        self.past_pole(f64::INFINITY, |x| match x.is_past_k_series() {
            true => x.scaled_k_by_wronskian(order) * (-x).exp(),
            false => x.second_kind(order, Equation::Modified).negated_if(order == 0),
        })
    }

    /// `exp(x) K(x)`
    pub fn scaled_bessel_k(&self, order: u32) -> Self {
        self.past_pole(f64::INFINITY, |x| match x.is_past_k_series() {
            true => x.scaled_k_by_wronskian(order),
            false => x.bessel_k(order) * x.exp(),
        })
    }

    /// `function`, which need only be good for arguments that are not negative, made even or odd.
    fn with_parity(&self, order: u32, function: impl FnOnce(&Self) -> Self) -> Self {
        match order {
            1 => self.odd(function),
            _ if self.is_nan() || self.is_unknown() => self.clone(),
            _ => function(&self.abs()),
        }
    }

    /// A function of the second kind: `pole` at 0, `function` beyond it, and 0 at infinity.
    fn past_pole(&self, pole: f64, function: impl FnOnce(&Self) -> Self) -> Self {
        match self.class() {
            None => self.precision.unknown(),
            Some(1.0) => function(self),
            Some(0.0) => self.precision.special(pole),
            Some(f64::INFINITY) => self.precision.special(0.0),
            Some(_) => self.precision.special(f64::NAN),
        }
    }

    /// `(x/2)^order` times the sum of the terms `t(k) = (±x^2 / 4)^k / (k! (k + order)!)`.
    fn first_kind(&self, order: u32, equation: Equation) -> Self {
        let growth = (self.estimate() * LOG2_E) as i64 + 2;
        let sum = self.quarter_square(equation).series(growth, |k| (1, k * (k + order)));
        if order == 0 { sum } else { (sum * self).scaled(-1) }
    }

    /// `π/2 Y`, or `(-1)^(order + 1) K`.
    fn second_kind(&self, order: u32, equation: Equation) -> Self {
        let start = self.clone().scaled(-1).log() + self.precision.euler();
        let [plain, weighted] = self.harmonic_sums(order, equation);
        let sum = start * plain - weighted;
        match order {
            0 => sum,
            _ => (sum * self).scaled(-1) + self.recip().negated_if(equation == Equation::Ordinary),
        }
    }

    /// The sums of `t(k)` and of `t(k) (H(k) + H(k + order)) / 2`, where H is a harmonic number.
    fn harmonic_sums(&self, order: u32, equation: Equation) -> [Self; 2] {
        let (precision, order) = (self.precision, i64::from(order));
        let ratio = self.quarter_square(equation);
        let largest_ratio = (ratio.size() + ratio.radius()).to_f64();
        if largest_ratio > (precision.width * precision.width) as f64 {
            return [precision.unknown(), precision.unknown()];
        }
        // K is about e^-x, so it needs these sums to that many more places.
        let lost = if equation == Equation::Modified { self.estimate() * LOG2_E } else { 0.0 };
        let negligible = Magnitude::power_of_two(-precision.goal - lost as i64 - 8);
        let (mut term, mut weight) = (precision.integer(1), precision.integer(order).scaled(-1));
        let (mut plain, mut weighted) = (term.clone(), weight.clone());
        for k in 1.. {
            let inverse = precision.integer(k * (k + order)).recip();
            term = term * &ratio * &inverse;
            weight = weight + (inverse * (2 * k + order)).scaled(-1);
            (plain, weighted) = (plain + &term, weighted + &term * &weight);
            // Once each term is under a quarter of the one before, all the rest is less than the last.
            let last = (term.size() + term.radius()) * weight.size();
            if last <= negligible && largest_ratio * 4.0 < (k * k) as f64 {
                return [plain, weighted].map(|sum| sum.widened(last));
            }
        }
        unreachable!("the terms fall to nothing")
    }

    /// Euler's constant to within e^-2x or so, after Brent and McMillan: beside I0, K0 is as good as 0.
    pub(super) fn euler_from_k0(&self) -> Self {
        let [plain, weighted] = self.harmonic_sums(0, Equation::Modified);
        // K0 / I0 < π e^-2x
        let left_out = Magnitude::power_of_two(3 - (2.0 * LOG2_E * self.estimate()) as i64);
        (weighted / plain - self.clone().scaled(-1).log()).widened(left_out)
    }

    fn quarter_square(&self, equation: Equation) -> Self {
        self.square().scaled(-2).negated_if(equation == Equation::Ordinary)
    }

    /// Whether Hankel's expansions reach the goal. Their least term is about e^-2x.
    fn is_asymptotic(&self) -> bool {
        2.0 * LOG2_E * self.estimate() > (self.precision.goal + 16) as f64
    }

    /// The terms of Hankel's expansion of K, summed apart by their index modulo 4. Each sum is widened
    /// by a bound on what any of the expansions leaves out.
    ///
    /// For J and Y that is less than the first term left out. For I it is under 8 (k + 2) times the last
    /// term taken, by Olver's bounds, and a second expansion with the factor e^-2x is left out too.
    fn hankel_sums(&self, order: u32) -> [Self; 4] {
        let (precision, order) = (self.precision, i64::from(order));
        let (mut term, ratio) = (precision.integer(1), self.recip().scaled(-3));
        let mut sums = [1, 0, 0, 0].map(|start| precision.integer(start));
        let mut last = Magnitude::ZERO;
        for k in 1..precision.goal / 2 + 8 {
            term = term * &ratio * (4 * order - (2 * k - 1) * (2 * k - 1)) / k;
            sums[k as usize % 4] = &sums[k as usize % 4] + &term;
            last = (term.size() + term.radius()) * Magnitude::new((8 * k + 16) as f64, 0);
            if last <= Magnitude::power_of_two(-precision.goal - 4) {
                break;
            }
        }
        let left_out = last + Magnitude::power_of_two(-precision.goal - 12);
        let [first, second, third, fourth] = sums;
        [first.widened(left_out), second.widened(left_out), third, fourth]
    }

    /// Y, or with one quadrant ahead J: `sqrt(2 / (π x)) (P sin θ + Q cos θ)`, where
    /// `θ = x - (2 order + 1) π/4 + ahead π/2`.
    fn wave(&self, order: u32, ahead: u32) -> Self {
        if self.is_infinite() {
            return self.precision.special(0.0);
        }
        let [first, second, third, fourth] = self.hankel_sums(order);
        let (turns, rest) = self.quarter_turns();
        let (sin, cos) = (rest.sin(), rest.cos());
        // These are √2 times the sines of `rest - π/4`, and of a quadrant more.
        let pair = [&sin - &cos, sin + cos];
        let sine = |turns: u32| pair[turns as usize % 2].clone().negated_if(turns % 4 >= 2);
        let turns = turns + ahead + 4 - order;
        let sum = (first - third) * sine(turns) + (second - fourth) * sine(turns + 1);
        sum / (self.precision.pi() * self).sqrt()
    }

    fn asymptotic_scaled_i(&self, order: u32) -> Self {
        if self.is_infinite() {
            return self.precision.special(0.0);
        }
        let [first, second, third, fourth] = self.hankel_sums(order);
        (first - second + third - fourth) / (self.precision.pi() * self).scaled(1).sqrt()
    }

    /// Whether the series of K, which loses 2.9 bits for each unit of x, would lose too many.
    fn is_past_k_series(&self) -> bool {
        self.estimate() > (self.precision.goal / 8) as f64
    }

    /// From `I0 K1 + I1 K0 = 1 / x`.
    fn scaled_k_by_wronskian(&self, order: u32) -> Self {
        let ratio = self.k_ratio();
        let k0 = ((self.scaled_bessel_i(0) * &ratio + self.scaled_bessel_i(1)) * self).recip();
        if order == 0 { k0 } else { k0 * ratio }
    }

    /// `K1 / K0 = 1 + 2w / (1 + w / (1 + 3w / (1 + 3w / (1 + 5w / ...))))` with `w = 1 / (4x)`. All
    /// its terms are positive, so it lies between any two convergents that follow each other.
    fn k_ratio(&self) -> Self {
        let (precision, w) = (self.precision, self.recip().scaled(-2));
        let (one, first) = (precision.integer(1), w.clone().scaled(1));
        // Each is the earlier and the later of two convergents'.
        let (mut above, mut below) = ([one.clone(), &first + 1], [one.clone(), one]);
        let mut determinant = first.size() + first.radius();
        for k in 1..=precision.goal {
            let term = &w * (k | 1);
            for [earlier, later] in [&mut above, &mut below] {
                let next = &*later + &*earlier * &term;
                *earlier = std::mem::replace(later, next);
            }
            determinant = determinant * (term.size() + term.radius());
            // The factor 2 allows for the radii of the denominators.
            let gap = (determinant / (below[0].size() * below[1].size())).scaled(1);
            if gap <= Magnitude::power_of_two(-precision.goal - 4) {
                return (&above[1] / &below[1]).widened(gap);
            }
        }
        precision.unknown()
    }
}
