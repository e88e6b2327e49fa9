//! Random inputs, aimed at thresholds and at the hardest arguments for reduction.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2, SQRT_2};
use std::sync::LazyLock;

use estrin_eval::Interpreter;
use estrin_ir::{Flags, Scalar, Type, two_to};
use estrin_math::{HardCases, Interval, Spec};
use estrin_testing::functions::{alone, between, draw, intervals, rounded, spacing};
use fastrand::Rng;
use num_bigint::BigUint;

/// The arguments. Those that a function does not take are zero.
pub type Point = [f64; 3];

/// f32 or f64, whose values are all kept as f64s.
#[derive(Clone, Copy)]
pub struct Format(pub Type);

impl Format {
    fn is_single(self) -> bool {
        self.0 == Type::F32
    }

    fn round(self, x: f64) -> f64 {
        rounded(self.0, x)
    }

    fn precision(self) -> i32 {
        if self.is_single() { 24 } else { 53 }
    }

    /// The exponent at which it overflows.
    fn top(self) -> i32 {
        if self.is_single() { 128 } else { 1024 }
    }

    /// Every combination of special values.
    pub fn special_points(self, arity: usize) -> Vec<Point> {
        let (least, normal) = (spacing(self.0, 0.0), two_to(2 - self.top()));
        let largest = if self.is_single() { f32::MAX.into() } else { f64::MAX };
        let sizes = [0.0, least, normal, 0.5, 1.0, 2.0, 3.0, largest, f64::INFINITY, f64::NAN];
        let values = || sizes.into_iter().flat_map(|size| [size, -size]);
        (0..arity).fold(vec![[0.0; 3]], |points, _| {
            points.iter().flat_map(|&[x, y, _]| values().map(move |new| [new, x, y])).collect()
        })
    }

    pub fn point(self, spec: &Spec, crossings: &[f64], rng: &mut Rng) -> Point {
        if spec.hard_cases == HardCases::Quantiles && rng.bool() {
            return self.quantile(spec, rng);
        }
        let [x, y] = self.pair(spec, crossings, rng);
        [x, y, if spec.arity() == 3 { self.one(spec, 2, rng) } else { 0.0 }]
    }

    /// Shapes, and a point whose logarithm, or whose odds' logarithm, is some deviations from the centre.
    fn quantile(self, spec: &Spec, rng: &mut Rng) -> Point {
        let [a, b] = [0, 1].map(|place| match rng.u8(..8) {
            0 => self.one(spec, place, rng).abs(),
            1 => self.round(between(&(-50.0..=50.0), rng).exp2()),
            _ => self.round(between(&(-5.0..=11.0), rng).exp2()),
        });
        let reach = [1.0, 1.0, 5.0, 40.0, 400.0][rng.usize(..5)];
        let deviations = between(&(-reach..=reach), rng);
        let (left, right) = (a.max(1.0), b.max(1.0));
        if spec.arity() == 2 {
            return [a, self.round(left * (deviations / left.sqrt()).exp()), 0.0];
        }
        let odds = left / right * (deviations * (1.0 / left + 1.0 / right).sqrt()).exp();
        [a, b, self.round(odds / (1.0 + odds))]
    }

    fn pair(self, spec: &Spec, crossings: &[f64], rng: &mut Rng) -> [f64; 2] {
        if !crossings.is_empty() && rng.u8(..6) == 0 {
            return [self.near(crossings[rng.usize(..crossings.len())], rng), 0.0];
        }
        let x = self.one(spec, 0, rng);
        if spec.arity() == 1 {
            return [x, 0.0];
        }
        let y = match (spec.hard_cases, rng.u8(..4)) {
            (_, 0) => return [0, 1].map(|place| self.round(draw(spec, place, rng))),
            (_, 1) => self.one(spec, 1, rng),
            (HardCases::Powers, _) => {
                // The result crosses its whole range, and a negative base needs a whole exponent.
                let y = between(&(-1.2..=1.05), rng) * f64::from(self.top()) / x.abs().log2();
                if x < 0.0 { y.round() } else { y }
            }
            (HardCases::Complements, 2) => self.near((-x.exp_m1()).ln(), rng),
            (_, 2) => x * sign(rng) * between(&(-2.0..=2.0), rng).exp2(),
            _ => x * sign(rng) * between(&(-64.0..=64.0), rng).exp2(),
        };
        [x, self.round(y)]
    }

    fn one(self, spec: &Spec, place: usize, rng: &mut Rng) -> f64 {
        let (top, sign) = (f64::from(self.top()), sign(rng));
        self.round(match rng.u8(..20) {
            // Adding zero quiets a signalling NaN, which C treats apart.
            0..3 if self.is_single() => f64::from(f32::from_bits(rng.u32(..))) + 0.0,
            0..3 => f64::from_bits(rng.u64(..)) + 0.0,
            3..9 => draw(spec, place, rng),
            9..11 => between(&(-1.1 * top..=1.1 * top), rng),
            11..13 => sign * between(&(-6.0..=3.0), rng).exp2(),
            13..15 => sign * between(&(-60.0..=60.0), rng).exp2(),
            15 if spec.hard_cases == HardCases::Angles => {
                sign * HARDEST_ANGLES[rng.usize(..HARDEST_ANGLES.len())]
            }
            16..18 if spec.hard_cases == HardCases::Angles => {
                self.near(sign * FRAC_PI_2 / 2.0 * between(&(0.0..=50.0), rng).exp2().floor(), rng)
            }
            _ => self.near(sign * self.threshold(rng), rng),
        })
    }

    /// A size at which some function overflows, saturates or changes its method.
    fn threshold(self, rng: &mut Rng) -> f64 {
        let (top, precision) = (self.top(), self.precision());
        let exponents = [top, top + 1, top - 2, top + precision - 3, precision, precision + 1];
        let exponent = f64::from(exponents[rng.usize(..exponents.len())]);
        let exponential = exponent * LN_2;
        match rng.u8(..8) {
            0 => [exponent, exponent * LOG10_2, exponential, exponential / 2.0][rng.usize(..4)],
            1 => between(&(0.97..=1.0), rng) * (exponential * f64::from(rng.u8(1..=2))).sqrt(),
            2 => f64::from(rng.u8(1..64)) * LN_2 / 2.0,
            3 => f64::from(rng.u8(1..=128)) / 16.0,
            4 => two_to(rng.i32(2 - top..top)),
            5 => two_to(rng.i32(-2..3)) * SQRT_2,
            _ => 1.0,
        }
    }

    /// At any distance from `centre`, from one step to a quarter of it.
    pub fn near(self, centre: f64, rng: &mut Rng) -> f64 {
        let steps = rng.i64(-1 << 53..1 << 53) >> rng.i32(55 - self.precision()..54);
        self.round(self.round(centre) + steps as f64 * spacing(self.0, centre) / 2.0)
    }
}

/// The arguments in its intervals at which a function of one crosses a power of two. To one side,
/// the same error is twice as many ULPs. If there are more than `most`, some are taken evenly.
pub fn crossings(spec: &Spec, most: usize) -> Vec<f64> {
    const STEPS: u32 = 4096;
    if spec.arity() > 1 {
        return Vec::new();
    }
    let reference = Interpreter::new(&alone(spec.opcode, Type::F64, Flags::empty()));
    let reference = reference.expect("the function is one op");
    let binade = |x: f64| reference.call(&[Scalar::new(Type::F64, x.to_bits())])[0].bits << 1 >> 53;
    let at = |interval: &Interval, step: u32| {
        interval.start() + (interval.end() - interval.start()) * f64::from(step) / f64::from(STEPS)
    };
    let bisect = |[mut left, mut right]: [f64; 2]| {
        let on_the_left = binade(left);
        for _ in 0..64 {
            match left.midpoint(right) {
                middle if binade(middle) == on_the_left => left = middle,
                middle => right = middle,
            }
        }
        left
    };
    let within = |interval| {
        let points: Vec<_> =
            (0..=STEPS).map(|it| at(interval, it)).map(|x| (x, binade(x))).collect();
        let gaps = points.windows(2).filter(|ends| ends[0].1 != ends[1].1);
        gaps.map(|ends| [ends[0].0, ends[1].0]).collect::<Vec<_>>()
    };
    let gaps: Vec<_> = intervals(spec, 0).flat_map(within).collect();
    gaps.iter().copied().step_by(gaps.len().div_ceil(most).max(1)).map(bisect).collect()
}

fn sign(rng: &mut Rng) -> f64 {
    if rng.bool() { 1.0 } else { -1.0 }
}

/// For each exponent, the f64s nearest to multiples of π/2. They are `q * 2^e`, where `q` is the
/// denominator of a convergent of `2^e * 2/π` (Kahan and McDonald).
static HARDEST_ANGLES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    const BITS: i32 = 1280;
    let arccot = |n: u32| {
        let powers =
            std::iter::successors(Some((BigUint::from(1u8) << BITS) / n), |it| Some(it / (n * n)));
        let terms: Vec<_> =
            (0..BITS as u32 / 4).zip(powers).map(|(k, power)| power / (2 * k + 1)).collect();
        terms.chunks(2).map(|pair| &pair[0] - &pair[1]).sum::<BigUint>()
    };
    let quarter_turn = arccot(5) * 8u8 - arccot(239) * 2u8;
    let mut angles = Vec::new();
    for exponent in -52..=971 {
        let (mut a, mut b) =
            (quarter_turn.clone(), (BigUint::from(1u8) << (BITS + exponent)) % &quarter_turn);
        let (mut previous, mut denominator) = (BigUint::ZERO, BigUint::from(1u8));
        while denominator.bits() <= 53 {
            if denominator.bits() > 44 {
                angles.push(
                    u64::try_from(&denominator).expect("it has 53 bits") as f64 * two_to(exponent),
                );
            }
            (denominator, previous) = (&a / &b * &denominator + previous, denominator);
            (a, b) = (b.clone(), a % b);
        }
    }
    angles
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossings_are_found() {
        let found = crossings(Spec::named("expm1").unwrap(), usize::MAX);
        for wanted in [0.75f64.ln(), 1.5f64.ln(), 65f64.ln()] {
            assert!(found.iter().any(|x| (x - wanted).abs() < 1e-14), "{wanted}");
        }
    }

    #[test]
    fn the_hardest_angle_of_all_is_found() {
        assert!(HARDEST_ANGLES.contains(&(6_381_956_970_095_103.0 * two_to(797))));
    }
}
