//! The true result of a whole function, rounded once.

use estrin_ir::{Scalar, Type};

use super::{HIGHEST_PRECISION, Oracle, run_counted};
use crate::exact::encoding::Encoding;
use crate::reference::Value;
use crate::reference::number::{Attempt, Magnitude, Mantissa, Precision};
use crate::tape::Tape;

/// An estimate is within 2^this ULP of the true value before it is rounded.
const TOLERANCE_EXPONENT: i64 = -8;

impl Oracle {
    /// The float nearest to the true value of the first result, if that is a float and has one.
    pub fn rounded(&mut self, arguments: &[Scalar]) -> Option<Scalar> {
        self.round(arguments, false)
    }

    /// As `rounded`, but either neighbour will do for a value that is all but midway between them. So
    /// it also has an answer for a tie, and for a zero that is reached by cancellation.
    pub fn estimate(&mut self, arguments: &[Scalar]) -> Option<f64> {
        self.round(arguments, true)?.to_f64()
    }

    fn round(&mut self, arguments: &[Scalar], is_estimate: bool) -> Option<Scalar> {
        let Oracle { tape, outputs, ladder, effort, .. } = self;
        let ty = outputs.first().copied().filter(|ty| ty.is_float())?;
        ladder.climb(HIGHEST_PRECISION, &mut Rounding { tape, ty, arguments, is_estimate, effort })
    }
}

struct Rounding<'a> {
    tape: &'a Tape,
    ty: Type,
    arguments: &'a [Scalar],
    is_estimate: bool,
    effort: &'a mut u64,
}

impl Attempt for Rounding<'_> {
    type Output = Scalar;

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, _: bool) -> Option<Scalar> {
        let (slots, returned) = run_counted(self.tape, precision, self.arguments, self.effort)?;
        let Value::Real(truth) = &slots[returned[0] as usize] else { return None };
        let encoding = Encoding::of(self.ty.format()?)?;
        let least = Magnitude::power_of_two(encoding.least_exponent());
        let ulp = truth.size().scaled(-i64::from(encoding.precision())).max(least);
        let is_near = !truth.is_unknown() && truth.radius() <= ulp.scaled(TOLERANCE_EXPONENT);
        let bits = match self.is_estimate && is_near {
            true => truth.round_midpoint(encoding),
            false => truth.round(encoding)?,
        };
        Some(Scalar::new(self.ty, bits as u64))
    }
}
