//! The complex functions, with the branch cuts and special values of C17's Annex G. Where that
//! leaves a sign open, it is the one that the recipes give, so that folding changes none.

use super::number::{Mantissa, Real};
use super::power::repeat;

#[derive(Clone)]
pub struct Complex<'p, M> {
    pub re: Real<'p, M>,
    pub im: Real<'p, M>,
}

fn complex<'p, M>(re: Real<'p, M>, im: Real<'p, M>) -> Complex<'p, M> {
    Complex { re, im }
}

impl<'p, M: Mantissa> Complex<'p, M> {
    pub fn parts(self) -> [Real<'p, M>; 2] {
        [self.re, self.im]
    }

    fn special(&self, value: f64) -> Real<'p, M> {
        self.re.precision.special(value)
    }

    fn one(&self) -> Self {
        complex(self.re.precision.integer(1), self.special(0.0))
    }

    fn is_zero(&self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }

    fn is_infinite(&self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    fn is_finite(&self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn map(&self, part: impl Fn(&Real<'p, M>) -> Real<'p, M>) -> Self {
        complex(part(&self.re), part(&self.im))
    }

    fn times_i(&self) -> Self {
        complex(-&self.im, self.re.clone())
    }

    fn over_i(self) -> Self {
        complex(self.im, -self.re)
    }

    fn swapped(&self) -> Self {
        complex(self.im.clone(), self.re.clone())
    }

    pub fn neg(&self) -> Self {
        self.map(|part| -part)
    }

    pub fn conj(&self) -> Self {
        complex(self.re.clone(), -&self.im)
    }

    pub fn abs(&self) -> Real<'p, M> {
        self.re.hypot(&self.im)
    }

    pub fn angle(&self) -> Real<'p, M> {
        self.im.atan2(&self.re)
    }

    pub fn add(&self, other: &Self) -> Self {
        complex(&self.re + &other.re, &self.im + &other.im)
    }

    pub fn mul(&self, other: &Self) -> Self {
        let (Complex { re: a, im: b }, Complex { re: c, im: d }) = (self, other);
        complex(a * c - b * d, b * c + a * d)
    }

    pub fn div(&self, other: &Self) -> Self {
        let norm = other.re.square() + other.im.square();
        let quotient = self.mul(&other.conj()).map(|part| part / &norm);
        let infinity = self.special(f64::INFINITY);
        if !(quotient.re.is_nan() && quotient.im.is_nan()) {
            quotient
        } else if other.is_zero() {
            self.map(|part| infinity.copysign(&other.re) * part)
        } else if self.is_infinite() && other.is_finite() {
            self.direction().mul(&other.conj()).map(|part| part * &infinity)
        } else if other.is_infinite() && self.is_finite() {
            self.mul(&other.direction().conj()).map(|part| part * self.special(0.0))
        } else {
            quotient
        }
    }

    /// Of an infinity: ±1 for each infinite part, and ±0 for the other.
    fn direction(&self) -> Self {
        self.map(|part| part.precision.integer(part.is_infinite().into()).copysign(part))
    }

    pub fn sign(&self) -> Self {
        let size = self.abs();
        if self.is_zero() { self.clone() } else { self.map(|part| part / &size) }
    }

    pub fn sqrt(&self) -> Self {
        let Complex { re: x, im: y } = self;
        if y.is_infinite() || self.is_zero() {
            return complex(y.abs(), y.clone());
        }
        let larger = (self.abs() + x.abs()).scaled(-1).sqrt();
        let smaller = (y / &larger).scaled(-1);
        match x.estimate().is_sign_negative() {
            true => complex(smaller.abs(), larger.copysign(y)),
            false => complex(larger, smaller),
        }
    }

    pub fn rsqrt(&self) -> Self {
        if self.is_zero() {
            complex(self.special(f64::INFINITY), self.special(f64::NAN))
        } else if self.is_infinite() {
            complex(self.special(0.0), -self.special(0.0).copysign(&self.im))
        } else {
            let size = self.abs();
            self.sqrt().conj().map(|part| part / &size)
        }
    }

    pub fn exp(&self) -> Self {
        Self::polar(self.re.exp(), &self.im)
    }

    pub fn exp2(&self) -> Self {
        Self::polar(self.re.exp2(), &(&self.im * self.im.precision.ln_2()))
    }

    /// `size * e^(iy)`
    fn polar(size: Real<'p, M>, y: &Real<'p, M>) -> Self {
        if y.is_zero() {
            complex(size, y.clone())
        } else if !y.is_finite() && size.is_zero() {
            complex(size.clone(), size)
        } else if !y.is_finite() && size.is_infinite() {
            complex(size, y.precision.special(f64::NAN))
        } else {
            complex(&size * y.cos(), size * y.sin())
        }
    }

    pub fn expm1(&self) -> Self {
        let (Complex { re: x, im: y }, exp) = (self, self.exp());
        let re = match x.estimate().abs() < 1.0 {
            true => x.expm1() * y.cos() - y.clone().scaled(-1).sin().square().scaled(1),
            false => exp.re - 1,
        };
        complex(re, exp.im)
    }

    pub fn log(&self) -> Self {
        let Complex { re: x, im: y } = self;
        let size = self.abs();
        let re = if (0.7..1.4).contains(&size.estimate()) {
            let (larger, smaller) = if x.size() > y.size() { (x, y) } else { (y, x) };
            ((larger - 1) * (larger + 1) + smaller.square()).log1p().scaled(-1)
        } else {
            size.log()
        };
        complex(re, self.angle())
    }

    pub fn log1p(&self) -> Self {
        let Complex { re: x, im: y } = self;
        let shifted = complex(x + 1, y.clone());
        if y.is_zero() && x.estimate() > -0.5 {
            // The real part is log |1 + z|, and log 1 is +0 whichever zero `x` is.
            complex(x.log1p() + self.special(0.0), y.clone())
        } else if self.abs().estimate() < 0.5 {
            complex((x * (x + 2) + y.square()).log1p().scaled(-1), shifted.angle())
        } else {
            shifted.log()
        }
    }

    fn sinh(&self) -> Self {
        let Complex { re: x, im: y } = self;
        if y.is_zero() {
            complex(x.sinh(), y.clone())
        } else if !y.is_finite() && x.special().is_some() {
            complex(x.clone(), self.special(f64::NAN))
        } else {
            complex(x.sinh() * y.cos(), x.cosh() * y.sin())
        }
    }

    fn cosh(&self) -> Self {
        let Complex { re: x, im: y } = self;
        if y.is_zero() {
            complex(x.cosh(), y * self.one().re.copysign(x))
        } else if !y.is_finite() && x.is_zero() {
            complex(self.special(f64::NAN), x.clone())
        } else if !y.is_finite() && x.is_infinite() {
            complex(x.abs(), self.special(f64::NAN))
        } else {
            complex(x.cosh() * y.cos(), x.sinh() * y.sin())
        }
    }

    pub fn tanh(&self) -> Self {
        let Complex { re: x, im: y } = self;
        if y.is_zero() {
            return complex(x.tanh(), y.clone());
        } else if !y.is_finite() && x.is_infinite() {
            return complex(x.tanh(), self.special(0.0).copysign(y));
        } else if !y.is_finite() && x.is_zero() {
            return complex(x.clone(), self.special(f64::NAN));
        }
        // (sinh 2x + i sin 2y) / (cosh 2x + cos 2y), all times 2 exp(-2|x|).
        let exponent = -x.abs().scaled(1);
        let (decay, shortfall, cos) = (exponent.exp(), exponent.expm1(), y.cos());
        let denominator = shortfall.square() + (&decay * cos.square()).scaled(2);
        let re = (-shortfall * (&decay + 1)).negated_if(x.estimate().is_sign_negative());
        complex(re, (decay * y.sin() * cos).scaled(2)).map(|part| part / &denominator)
    }

    pub fn sin(&self) -> Self {
        self.times_i().sinh().over_i()
    }

    pub fn cos(&self) -> Self {
        self.times_i().cosh()
    }

    pub fn tan(&self) -> Self {
        self.times_i().tanh().over_i()
    }

    /// `cos u cosh v` and `|v|`, where `u + iv` is the arcsine. In the first quadrant both are sums
    /// of positive products of the parts of `sqrt(1 - z)` and `sqrt(1 + z)`.
    fn arcsine_terms(&self) -> [Real<'p, M>; 2] {
        let Complex { re: x, im: y } = self.map(Real::abs);
        if !self.is_finite() {
            return [if x.is_zero() { self.one().re } else { y }, self.abs()];
        }
        let (below, above) = (complex(-&x + 1, y.clone()).sqrt(), complex(x + 1, y).sqrt());
        let sinh = &below.re * &above.im + &below.im * &above.re;
        [below.re * above.re + below.im * above.im, sinh.asinh()]
    }

    pub fn asin(&self) -> Self {
        let [leg, height] = self.arcsine_terms();
        complex(self.re.atan2(&leg), height.copysign(&self.im))
    }

    pub fn acos(&self) -> Self {
        let [leg, height] = self.arcsine_terms();
        complex(leg.atan2(&self.re), -height.copysign(&self.im))
    }

    pub fn asinh(&self) -> Self {
        self.swapped().asin().swapped()
    }

    pub fn acosh(&self) -> Self {
        let Complex { re: angle, im: height } = self.acos();
        complex(height.abs(), angle.copysign(&self.im))
    }

    pub fn atanh(&self) -> Self {
        let Complex { re: x, im: y } = self.map(Real::abs);
        let (re, im) = if self.is_infinite() {
            (self.special(0.0), if y.is_nan() { y } else { y.precision.pi() })
        } else if x.is_zero() {
            (x, y.atan().scaled(1))
        } else {
            let gap = -&x + 1;
            let excess = x.clone().scaled(2) / (gap.square() + y.square());
            (excess.log1p(), y.clone().scaled(1).atan2(&(gap * (x + 1) - y.square())))
        };
        complex(re.scaled(-2).copysign(&self.re), im.scaled(-1).copysign(&self.im))
    }

    pub fn atan(&self) -> Self {
        self.swapped().atanh().swapped()
    }

    /// A whole power, in the order of NumPy's products, which decides the signs of zeros.
    fn whole_power(&self, count: i128) -> Self {
        if (1..=3).contains(&count) {
            return self.powi(count);
        }
        let (mut power, mut square) = (self.one(), self.clone());
        for bit in 0..=count.unsigned_abs().ilog2() {
            if count.unsigned_abs() >> bit & 1 == 1 {
                power = power.mul(&square);
            }
            square = square.mul(&square);
        }
        if count < 0 { self.one().div(&power) } else { power }
    }

    pub fn powi(&self, count: i128) -> Self {
        let power = repeat(self, count.unsigned_abs(), Self::mul).unwrap_or_else(|| self.one());
        if count < 0 { self.one().div(&power) } else { power }
    }

    pub fn pow(&self, exponent: &Self) -> Self {
        if exponent.is_zero() {
            return self.one();
        } else if self.is_zero() && exponent.re.class().is_some_and(|class| class > 0.0) {
            return complex(self.special(0.0), self.special(0.0));
        }
        match exponent.re.as_small_fraction() {
            // A part that is exactly zero, as in i^2, would leave a logarithm's sign in doubt.
            Some((count, roots))
                if exponent.im.is_zero() && self.is_finite() && !self.is_zero() =>
            {
                if roots == 0 {
                    return self.whole_power(count);
                }
                let power = (0..roots).fold(self.clone(), |z, _| z.sqrt()).powi(count);
                // On the positive axis the angle is a zero, whose sign is that of the formula.
                match self.im.is_zero() && self.re.class() == Some(1.0) {
                    true => complex(power.re, exponent.mul(&self.log()).im),
                    false => power,
                }
            }
            Some((count @ 1.., 0)) if exponent.im.is_zero() && self.is_infinite() => {
                let power = self.whole_power(count);
                let is_number = !power.re.is_nan() && !power.im.is_nan();
                if is_number { power } else { exponent.mul(&self.log()).exp() }
            }
            _ => exponent.mul(&self.log()).exp(),
        }
    }

    /// `-i log((x + iy) / sqrt(x^2 + y^2))`, where `y` is `self`.
    pub fn atan2(&self, x: &Self) -> Self {
        if self.im.is_zero() && x.im.is_zero() {
            return complex(self.re.atan2(&x.re), self.special(0.0));
        }
        let turned = self.times_i();
        let (forward, backward) = (x.add(&turned), x.add(&turned.neg()));
        forward.div(&forward.mul(&backward).sqrt()).log().over_i()
    }
}
