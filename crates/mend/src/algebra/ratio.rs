//! Small exact fractions.

use std::ops;

use num_integer::Integer;

/// In lowest terms. Both parts are exact as f64s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ratio {
    pub numerator: i64,
    /// Zero for what outgrew that or was divided by zero. Like a NaN, it spreads to each result.
    pub denominator: i64,
}

impl Ratio {
    pub const ZERO: Ratio = Ratio::whole(0);
    pub const ONE: Ratio = Ratio::whole(1);

    pub const fn whole(numerator: i64) -> Ratio {
        Ratio { numerator, denominator: 1 }
    }

    pub fn new(numerator: i128, denominator: i128) -> Ratio {
        let divisor = numerator.gcd(&denominator).max(1) * if denominator < 0 { -1 } else { 1 };
        let (numerator, denominator) = (numerator / divisor, denominator / divisor);
        match denominator == 0 || numerator.abs().max(denominator) > 1 << 53 {
            true => Ratio { numerator: 1, denominator: 0 },
            false => Ratio { numerator: numerator as i64, denominator: denominator as i64 },
        }
    }

    /// A float of few bits. The fraction of one such as 0.1 would only be in the way.
    pub fn of(number: f64) -> Option<Ratio> {
        let scaled = number * 256.0;
        (scaled.fract() == 0.0 && number.abs() < 1e6).then(|| Ratio::new(scaled as i128, 256))
    }

    fn parts(self) -> (i128, i128) {
        (self.numerator.into(), self.denominator.into())
    }

    pub fn is_whole(self) -> bool {
        self.denominator == 1
    }

    pub fn is_negative(self) -> bool {
        self.numerator < 0
    }

    pub fn abs(self) -> Ratio {
        Ratio { numerator: self.numerator.abs(), ..self }
    }

    pub fn sign(self) -> Ratio {
        Ratio::whole(self.numerator.signum())
    }

    pub fn lesser(self, other: Ratio) -> Ratio {
        if (self - other).is_negative() { self } else { other }
    }

    /// The largest fraction of small parts that divides both.
    pub fn common_factor(self, other: Ratio) -> Ratio {
        Ratio::new(
            self.numerator.gcd(&other.numerator).into(),
            self.denominator.gcd(&other.denominator).into(),
        )
    }

    /// `None` unless the result is a fraction too. An odd root keeps the sign.
    pub fn pow(self, power: Ratio) -> Option<Ratio> {
        let degree =
            u32::try_from(power.denominator).ok().filter(|degree| (1..64).contains(degree))?;
        let count = u32::try_from(power.numerator.abs()).ok()?;
        let part = |whole: i64| {
            let root = i128::from(num_integer::nth_root(whole.abs(), degree) * whole.signum());
            (root.checked_pow(degree)? == whole.into()).then(|| root.checked_pow(count))?
        };
        let (above, below) = (part(self.numerator)?, part(self.denominator)?);
        let result =
            if power.is_negative() { Ratio::new(below, above) } else { Ratio::new(above, below) };
        (result.denominator != 0).then_some(result)
    }
}

impl ops::Add for Ratio {
    type Output = Ratio;

    fn add(self, other: Ratio) -> Ratio {
        let ((a, b), (c, d)) = (self.parts(), other.parts());
        Ratio::new(a * d + c * b, b * d)
    }
}

impl ops::Neg for Ratio {
    type Output = Ratio;

    fn neg(self) -> Ratio {
        Ratio { numerator: -self.numerator, ..self }
    }
}

impl ops::Sub for Ratio {
    type Output = Ratio;

    fn sub(self, other: Ratio) -> Ratio {
        self + -other
    }
}

impl ops::Mul for Ratio {
    type Output = Ratio;

    fn mul(self, other: Ratio) -> Ratio {
        let ((a, b), (c, d)) = (self.parts(), other.parts());
        Ratio::new(a * c, b * d)
    }
}

impl ops::Div for Ratio {
    type Output = Ratio;

    fn div(self, other: Ratio) -> Ratio {
        let ((a, b), (c, d)) = (self.parts(), other.parts());
        if d == 0 { other } else { Ratio::new(a * d, b * c) }
    }
}
