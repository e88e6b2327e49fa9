//! The true result of a whole function, rounded once.

use estrin_ir::{Scalar, Type};

use super::{HIGHEST_PRECISION, MOST_STEPS, Oracle, run};
use crate::exact::encoding::Encoding;
use crate::reference::number::{Attempt, Mantissa, Precision};
use crate::reference::{Ideal, Value};
use crate::tape::Tape;

impl Oracle {
    /// The float nearest to the true value of the first result, if that is a float and has one.
    pub fn rounded(&mut self, arguments: &[Scalar]) -> Option<Scalar> {
        let Oracle { tape, outputs, ladder, .. } = self;
        let ty = outputs.first().copied().filter(|ty| ty.is_float())?;
        ladder.climb(HIGHEST_PRECISION, &mut Rounding { tape, ty, arguments })
    }
}

struct Rounding<'a> {
    tape: &'a Tape,
    ty: Type,
    arguments: &'a [Scalar],
}

impl Attempt for Rounding<'_> {
    type Output = Scalar;

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, _: bool) -> Option<Scalar> {
        let mut ideal = Ideal { precision, steps_left: MOST_STEPS };
        let (slots, returned) = run(self.tape, &mut ideal, self.arguments)?;
        let Value::Real(truth) = &slots[returned[0] as usize] else { return None };
        Some(Scalar::new(self.ty, truth.round(Encoding::of(self.ty.format()?)?)? as u64))
    }
}
