//! The reference's arithmetic at one high precision, for those that compute with true values.

use std::ops;

use estrin_ir::{Imm, Opcode, Type};
use num_bigint::BigInt;

use crate::exact::encoding::Encoding;
use crate::operation::Operation;
use crate::reference::number::{Precision, Real};
use crate::reference::{Ideal, Value};

/// A precision, with the constants that have been worked out to it.
pub struct Balls(Precision<BigInt>);

/// A midpoint and a radius, within which a true value lies. It may also be infinite, NaN or unknown.
#[derive(Clone)]
pub struct Ball<'p>(Real<'p, BigInt>);

impl Balls {
    pub fn new(bits: i64) -> Balls {
        Balls(Precision::new(bits, bits))
    }

    pub fn exactly(&self, number: f64) -> Ball<'_> {
        Ball(self.0.special(0.0)).like(number)
    }
}

impl<'p> Ball<'p> {
    /// An op on floats, without rounding.
    pub fn apply(opcode: Opcode, operands: &[Ball<'p>]) -> Option<Ball<'p>> {
        let operation =
            Operation::new(opcode, Imm::None, &[Type::F64; 4][..operands.len()], Type::F64)?;
        let operand = |place| {
            operands.get(place).map_or_else(Value::default, |it: &Ball| Value::Real(it.0.clone()))
        };
        let mut ideal = Ideal { precision: operands[0].0.precision, steps_left: 1 };
        match ideal.results(&operation, [0, 1, 2, 3].map(operand).each_ref()).ok()? {
            [Value::Real(result), _] => Some(Ball(result)),
            _ => None,
        }
    }

    /// Exactly `number`, at the same precision.
    pub fn like(&self, number: f64) -> Ball<'p> {
        Ball(self.0.precision.exactly(Encoding::F64.unpack(number.to_bits().into())))
    }

    /// Whether it is known, and of a size that is kept count of.
    pub fn is_finite(&self) -> bool {
        self.0.is_finite() && !self.0.is_unknown() && !self.0.is_far()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn may_be_zero(&self) -> bool {
        self.0.class().is_none_or(|class| class == 0.0)
    }

    pub fn is_negative(&self) -> bool {
        self.0.class().is_some_and(|class| class < 0.0)
    }

    /// The f64 that is nearest to the midpoint.
    pub fn to_f64(&self) -> f64 {
        f64::from_bits(self.0.round_midpoint(Encoding::F64) as u64)
    }

    pub fn midpoint(&self) -> Ball<'p> {
        Ball(self.0.centre())
    }

    /// Takes in the numbers that agree with it to so many bits.
    pub fn widened(&self, bits: i64) -> Ball<'p> {
        Ball(self.0.clone().widened(self.0.size().scaled(-bits)))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<'p> ops::$trait for &Ball<'p> {
            type Output = Ball<'p>;

            fn $method(self, other: &Ball<'p>) -> Ball<'p> {
                Ball((&self.0).$method(&other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<'p> ops::Neg for &Ball<'p> {
    type Output = Ball<'p>;

    fn neg(self) -> Ball<'p> {
        Ball(-&self.0)
    }
}
