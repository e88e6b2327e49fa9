//! What rules ask of the constants that they match, and the numbers that they make constants of.

use estrin_ir::{FloatPredicate, IntPredicate, Scalar, Type};

#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
    Exact(Scalar),
}

impl Number {
    pub fn ty(self) -> Option<Type> {
        match self {
            Number::Exact(scalar) => Some(scalar.ty),
            _ => None,
        }
    }
}

macro_rules! numbers {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Number {
            fn from(number: $ty) -> Number {
                Number::$variant(number.into())
            }
        }
    )*};
}
numbers!(bool => Int, i32 => Int, u32 => Int, i64 => Int, f64 => Float, Scalar => Exact);

pub trait ScalarFacts: Copy {
    fn is_nan(self) -> bool;
    fn is_negative(self) -> bool;
    fn is_signed_min(self) -> bool;
    fn is_signed_max(self) -> bool;

    /// Whether the product of two such floats neither overflows nor underflows.
    fn is_moderate(self) -> bool;

    /// The position of an integer's one set bit.
    fn log2(self) -> Option<u32>;

    /// `1 / self`, rounded, if that is a normal number.
    fn recip(self) -> Option<Scalar>;

    /// `1 / self`, if that is a normal number and needs no rounding.
    fn exact_recip(self) -> Option<Scalar>;

    /// The comparison of an integer of `width` bits that answers as `predicate` does for the
    /// integer's exact value and this float.
    fn as_integer_bound(
        self,
        predicate: FloatPredicate,
        width: u32,
        signed: bool,
    ) -> Option<(IntPredicate, i64)>;
}

impl ScalarFacts for Scalar {
    fn is_nan(self) -> bool {
        self.to_f64().is_some_and(f64::is_nan)
    }

    fn is_negative(self) -> bool {
        self.signed() < 0
    }

    fn is_signed_min(self) -> bool {
        self.is_negative() && self.bits.is_power_of_two()
    }

    fn is_signed_max(self) -> bool {
        Scalar::new(self.ty, !self.bits).is_signed_min()
    }

    fn is_moderate(self) -> bool {
        let (Some(value), Some(format)) = (self.to_f64(), self.ty.format()) else { return false };
        let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
        exponent.abs() < format.bias() / 2
    }

    fn log2(self) -> Option<u32> {
        self.bits.is_power_of_two().then(|| self.bits.ilog2())
    }

    fn recip(self) -> Option<Scalar> {
        let recip = Scalar::from_f64(self.ty, self.to_f64()?.recip())?;
        let format = self.ty.format()?;
        let exponent = recip.bits >> format.mantissa_bits() & ((1 << format.exponent_bits()) - 1);
        (exponent != 0 && recip.to_f64()?.is_finite()).then_some(recip)
    }

    fn exact_recip(self) -> Option<Scalar> {
        let is_power_of_two = self.bits.trailing_zeros() >= self.ty.format()?.mantissa_bits();
        self.recip().filter(|_| is_power_of_two)
    }

    fn as_integer_bound(
        self,
        predicate: FloatPredicate,
        width: u32,
        signed: bool,
    ) -> Option<(IntPredicate, i64)> {
        use FloatPredicate::{Oge, Ogt, Ole, Olt, Uge, Ugt, Ule, Ult};
        let value = self.to_f64().filter(|value| !value.is_nan() && (1..64).contains(&width))?;
        // `bound` is the greatest integer on the lower side.
        let bound = match predicate {
            Ole | Ule | Ogt | Ugt => value.floor() as i64,
            Olt | Ult | Oge | Uge => (value.ceil() as i64).saturating_sub(1),
            _ => return None,
        };
        let least = if signed { -1 << (width - 1) } else { 0 };
        let greatest = least + (i64::MAX >> (63 - width));
        let lower = match (bound < least, signed) {
            (true, true) => IntPredicate::Slt,
            (true, false) => IntPredicate::Ult,
            (false, true) => IntPredicate::Sle,
            (false, false) => IntPredicate::Ule,
        };
        let asks_lower = matches!(predicate, Ole | Ule | Olt | Ult);
        Some((if asks_lower { lower } else { lower.negated() }, bound.clamp(least, greatest)))
    }
}
