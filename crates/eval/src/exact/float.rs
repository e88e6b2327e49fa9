//! Exact ops on floats of one format, and on complex numbers made of them.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use estrin_ir::{FloatPredicate, Imm, Opcode};
use rustc_apfloat::Round::{
    NearestTiesToAway, NearestTiesToEven, TowardNegative, TowardPositive, TowardZero,
};

use super::arithmetic::Arithmetic;
use super::convert;
use super::encoding::Unpacked;
use crate::Bits;

/// `None` if the op is not one of these. The exponent of `FPowI` is sign-extended.
#[inline]
pub fn real<F: Arithmetic>(opcode: Opcode, imm: Imm, [a, b, c, _]: [Bits; 4]) -> Option<Bits> {
    use Opcode::*;
    let (x, y, z) = (F::decode(a), F::decode(b), F::decode(c));
    let encoding = F::encoding();
    let sign = encoding.sign_bit();
    let computed = match opcode {
        AddF => x.add(y),
        SubF => x.sub(y),
        MulF => x.mul(y),
        DivF => x.div(y),
        RemF => x.rem(y),
        Fma | VectorFma => x.fma(y, z),
        Sqrt => x.sqrt(),
        Ceil => x.to_integral(TowardPositive),
        Floor => x.to_integral(TowardNegative),
        Trunc => x.to_integral(TowardZero),
        Round => x.to_integral(NearestTiesToAway),
        RoundEven => x.to_integral(NearestTiesToEven),
        MaximumF => extreme(Greater, x, y),
        MinimumF => extreme(Less, x, y),
        MaxNumF => extreme_number(Greater, x, y),
        MinNumF => extreme_number(Less, x, y),
        ClampF => extreme(Greater, extreme(Less, x, z), y),
        FPowI => power(x, b as i128),
        Scale => scale(x, y),
        ExponentOf => exponent_and_mantissa(x).0,
        MantissaOf => exponent_and_mantissa(x).1,
        RsqrtEstimate => F::decode(encoding.one()).div(x.sqrt()),

        NegF => return Some(a ^ sign),
        AbsF => return Some(a & !sign),
        CopySign => return Some(a & !sign | b & sign),
        CmpF => {
            let Imm::Float(predicate) = imm else { return None };
            return Some(holds(predicate, x.partial_cmp(&y)).into());
        }
        IsNan | IsInf | IsFinite | IsNormal => {
            let class = match encoding.unpack(a) {
                Unpacked::Nan => opcode == IsNan,
                Unpacked::Infinite { .. } => opcode == IsInf,
                Unpacked::Finite { mantissa, .. } => {
                    let is_normal = mantissa >> (encoding.precision() - 1) != 0;
                    opcode == IsFinite || opcode == IsNormal && is_normal
                }
            };
            return Some(class.into());
        }
        _ => return None,
    };
    Some(computed.canonical())
}

/// `None` if the op is not one of these. A real result comes first, beside a zero.
pub fn complex<F: Arithmetic>(opcode: Opcode, operands: [Bits; 4]) -> Option<[Bits; 2]> {
    use Opcode::*;
    let [re, im, ..] = operands;
    let [a, b, c, d] = operands.map(F::decode);
    let sign = F::encoding().sign_bit();
    Some(match opcode {
        ComplexCreate => [re, im],
        ComplexRe => [re, 0],
        ComplexIm => [im, 0],
        ComplexNeg => [re ^ sign, im ^ sign],
        ComplexConj => [re, im ^ sign],
        ComplexEq => [(a == c && b == d).into(), 0],
        ComplexNeq => [(a != c || b != d).into(), 0],
        ComplexAdd => [a.add(c), b.add(d)].map(F::canonical),
        ComplexSub => [a.sub(c), b.sub(d)].map(F::canonical),
        ComplexMul => [a.mul(c).sub(b.mul(d)), b.mul(c).add(a.mul(d))].map(F::canonical),
        _ => return None,
    })
}

/// Whether `predicate` holds of two floats that compare as `order`, which is `None` beside a NaN.
pub fn holds(predicate: FloatPredicate, order: Option<Ordering>) -> bool {
    use FloatPredicate::*;
    let Some(order) = order else {
        return matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True);
    };
    match predicate {
        False | Uno => false,
        True | Ord => true,
        Oeq | Ueq => order.is_eq(),
        One | Une => order.is_ne(),
        Ogt | Ugt => order.is_gt(),
        Oge | Uge => order.is_ge(),
        Olt | Ult => order.is_lt(),
        Ole | Ule => order.is_le(),
    }
}

/// The greater or the lesser, with -0 below +0; NaN if either is.
fn extreme<F: Arithmetic>(wanted: Ordering, x: F, y: F) -> F {
    let order = match x.partial_cmp(&y) {
        None => return if x.is_nan() { x } else { y },
        Some(Equal) => y.encode().cmp(&x.encode()),
        Some(order) => order,
    };
    if order == wanted { x } else { y }
}

/// As [`extreme`], but NaN only if both are.
fn extreme_number<F: Arithmetic>(wanted: Ordering, x: F, y: F) -> F {
    match (x.is_nan(), y.is_nan()) {
        (true, _) => y,
        (_, true) => x,
        _ => extreme(wanted, x, y),
    }
}

/// Square and multiply from the lowest bit, with the reciprocal taken last.
fn power<F: Arithmetic>(mut base: F, exponent: i128) -> F {
    let one = F::decode(F::encoding().one());
    let (mut product, mut remaining) = (one, exponent.unsigned_abs());
    while remaining != 0 {
        if remaining & 1 == 1 {
            product = product.mul(base);
        }
        base = base.mul(base);
        remaining >>= 1;
    }
    if exponent < 0 { one.div(product) } else { product }
}

fn scale<F: Arithmetic>(x: F, power: F) -> F {
    use Unpacked::*;
    let encoding = F::encoding();
    let scaled = match (encoding.unpack(x.encode()), encoding.unpack(power.encode())) {
        (_, Nan) | (Infinite { .. }, Infinite { negative: true }) => Nan,
        (Nan, Infinite { negative: true }) => Finite { negative: false, mantissa: 0, exponent: 0 },
        (Nan, Infinite { negative: false }) => Infinite { negative: false },
        (Finite { negative, mantissa, exponent }, power) => {
            let power = convert::to_integer(power, true, 32) as i32;
            Finite { negative, mantissa, exponent: exponent + i64::from(power) }
        }
        (x, _) => x,
    };
    F::decode(encoding.pack(scaled))
}

fn exponent_and_mantissa<F: Arithmetic>(x: F) -> (F, F) {
    use Unpacked::*;
    let encoding = F::encoding();
    let one = Finite { negative: false, mantissa: 1, exponent: 0 };
    let (exponent, mantissa) = match encoding.unpack(x.encode()) {
        Nan => (Nan, Nan),
        Infinite { negative } => (Infinite { negative: false }, if negative { Nan } else { one }),
        Finite { mantissa: 0, .. } => (Infinite { negative: true }, one),
        Finite { negative, mantissa, exponent } => {
            let width = i64::from(mantissa.ilog2());
            let log = exponent + width;
            (
                Finite { negative: log < 0, mantissa: log.unsigned_abs().into(), exponent: 0 },
                if negative { Nan } else { Finite { negative, mantissa, exponent: -width } },
            )
        }
    };
    (F::decode(encoding.pack(exponent)), F::decode(encoding.pack(mantissa)))
}
