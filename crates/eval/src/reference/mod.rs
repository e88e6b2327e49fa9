//! What the ops on floats would give with no rounding, to any precision and with no host library.

mod bessel;
mod complex;
mod elementary;
mod faddeeva;
mod gamma;
mod gamma_ratios;
mod gaussian;
mod ideal;
mod incomplete;
mod integral;
pub mod number;
mod power;
mod special;

use estrin_ir::Opcode;

pub use ideal::{Ideal, Value};

use self::complex::Complex;
use self::number::{Attempt, Ladder, Mantissa, Precision, Real};
use crate::Bits;
use crate::exact::convert::sign_extend;
use crate::exact::encoding::Encoding;
use crate::operation::Operation;

/// With this many bits to spare, about one result in 10,000 needs a second attempt.
const GUARD_BITS: i64 = 18;

/// The results of an approximate op, each rounded once.
pub fn correctly_rounded(operation: &Operation, operands: [Bits; 4]) -> Option<[Bits; 2]> {
    let encoding = Encoding::of(operation.operand.format()?)?;
    let mut ladder = Ladder::new(i64::from(encoding.precision()) + GUARD_BITS);
    ladder.climb(i64::MAX, &mut Rounding { operation, encoding, operands })
}

struct Rounding<'a> {
    operation: &'a Operation,
    encoding: Encoding,
    operands: [Bits; 4],
}

impl Attempt for Rounding<'_> {
    type Output = [Bits; 2];

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, is_last: bool) -> Option<[Bits; 2]> {
        let operands = self.operands.map(|bits| precision.exactly(self.encoding.unpack(bits)));
        let count = sign_extend(self.operands[2], self.operation.last_width);
        let [first, second] = unrounded(self.operation.opcode, operands, count)?.map(|result| {
            // Only a complex power or arctangent can be a tie or a zero without showing it.
            let undecided = || is_last.then(|| result.round_midpoint(self.encoding));
            result.round(self.encoding).or_else(undecided)
        });
        Some([first?, second?])
    }
}

/// The flat results of an op that takes and gives floats. `count` is the exponent of an integer
/// power.
fn unrounded<M: Mantissa>(
    opcode: Opcode,
    [x, y, u, v]: [Real<'_, M>; 4],
    count: i128,
) -> Option<[Real<'_, M>; 2]> {
    let zero = x.precision.special(0.0);
    match opcode {
        Opcode::SinCos => Some([x.sin(), x.cos()]),
        _ if opcode.is_complex() => {
            on_complex(opcode, Complex { re: x, im: y }, &Complex { re: u, im: v }, count)
        }
        _ => Some([on_reals(opcode, x, &y, &u, count)?, zero]),
    }
}

fn on_reals<'p, M: Mantissa>(
    opcode: Opcode,
    x: Real<'p, M>,
    y: &Real<'p, M>,
    z: &Real<'p, M>,
    count: i128,
) -> Option<Real<'p, M>> {
    use Opcode::*;
    Some(match opcode {
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Exp10 => x.precision.integer(10).pow(&x),
        Expm1 => x.expm1(),
        Log => x.log(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1p => x.log1p(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        SinPi => x.sinpi(),
        CosPi => x.cospi(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Atan2 => x.atan2(y),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Erf => x.erf(),
        Erfc => x.erfc(),
        Ndtr => x.ndtr(),
        Cbrt => x.cbrt(),
        Rsqrt => x.sqrt().recip(),
        Hypot => x.hypot(y),
        PowF => x.pow(y),
        Expit => x.expit(),
        Softplus => x.log_add_exp(&x.precision.special(0.0)),
        LogAddExp => x.log_add_exp(y),
        LogAddExp2 => x.log_add_exp2(y),
        Exprel => x.exprel(),
        Cosm1 => x.cosm1(),
        Logit => x.logit(),
        LogExpit => -(-&x).log_add_exp(&x.precision.special(0.0)),
        Entr => x.entr(),
        RelEntr => x.rel_entr(y),
        XLogY => x.weighing(y, Real::log),
        XLog1pY => x.weighing(y, Real::log1p),
        BesselJ0 => x.bessel_j(0),
        BesselJ1 => x.bessel_j(1),
        BesselY0 => x.bessel_y(0),
        BesselY1 => x.bessel_y(1),
        BesselI0 => x.bessel_i(0),
        BesselI1 => x.bessel_i(1),
        BesselI0e => x.scaled_bessel_i(0),
        BesselI1e => x.scaled_bessel_i(1),
        BesselK0 => x.bessel_k(0),
        BesselK1 => x.bessel_k(1),
        BesselK0e => x.scaled_bessel_k(0),
        BesselK1e => x.scaled_bessel_k(1),
        BoxCox => x.log().box_cox(y),
        BoxCox1p => x.log1p().box_cox(y),
        Exp1 => x.exp1(),
        Expi => x.expi(),
        LambertW => x.lambertw(),
        LambertWm1 => x.lambertwm1(),
        Dawsn => x.dawsn(),
        Erfcx => x.erfcx(),
        LogNdtr => x.log_ndtr(),
        ErfInv => x.erfinv(),
        ErfcInv => x.erfcinv(),
        Ndtri => -x.clone().scaled(1).erfcinv() * x.precision.integer(2).sqrt(),
        Gamma => x.gamma(),
        GammaLn => x.log_gamma(),
        RGamma => x.rgamma(),
        Digamma => x.digamma(),
        Trigamma => x.trigamma(),
        Poch => x.poch(y),
        Beta => x.beta(y),
        BetaLn => x.log_beta(y),
        GammaInc => x.incomplete_gamma(y, false),
        GammaIncC => x.incomplete_gamma(y, true),
        BetaInc => x.incomplete_beta(y, z),
        Stdtr => x.stdtr(y),

        AddF => x + y,
        SubF => x - y,
        MulF => x * y,
        DivF => x / y,
        Fma | VectorFma => x * y + z,
        NegF => -x,
        AbsF => x.abs(),
        CopySign => x.copysign(y),
        Sqrt => x.sqrt(),
        FPowI => x.powi(count),
        ExtF | TruncF => x,
        Floor => x.floor(),
        Ceil => -(-x).floor(),
        Trunc => x.trunc(),
        Round => x.round_half_away(),
        RoundEven => x.round_half_even(),
        RemF => x.remainder(y),
        _ => return None,
    })
}

fn on_complex<'p, M: Mantissa>(
    opcode: Opcode,
    z: Complex<'p, M>,
    w: &Complex<'p, M>,
    count: i128,
) -> Option<[Real<'p, M>; 2]> {
    use Opcode::*;
    let zero = z.re.precision.special(0.0);
    let result = match opcode {
        ComplexRe => return Some([z.re, zero]),
        ComplexIm => return Some([z.im, zero]),
        ComplexAbs => return Some([z.abs(), zero]),
        ComplexAngle => return Some([z.angle(), zero]),
        ComplexNeg => z.neg(),
        ComplexConj => z.conj(),
        ComplexSign => z.sign(),
        ComplexAdd => z.add(w),
        ComplexSub => z.add(&w.neg()),
        ComplexMul => z.mul(w),
        ComplexDiv => z.div(w),
        ComplexSqrt => z.sqrt(),
        ComplexRsqrt => z.rsqrt(),
        ComplexExp => z.exp(),
        ComplexExp2 => z.exp2(),
        ComplexExpm1 => z.expm1(),
        ComplexLog => z.log(),
        ComplexLog1p => z.log1p(),
        ComplexSin => z.sin(),
        ComplexCos => z.cos(),
        ComplexTan => z.tan(),
        ComplexTanh => z.tanh(),
        ComplexAsin => z.asin(),
        ComplexAcos => z.acos(),
        ComplexAtan => z.atan(),
        ComplexAsinh => z.asinh(),
        ComplexAcosh => z.acosh(),
        ComplexAtanh => z.atanh(),
        ComplexWofz => z.wofz(),
        ComplexPow => z.pow(w),
        ComplexPowI => z.powi(count),
        ComplexAtan2 => z.atan2(w),
        _ => return None,
    };
    Some(result.parts())
}

#[cfg(test)]
mod tests {
    use estrin_ir::Traits;
    use num_bigint::BigInt;

    use super::*;

    /// Rounding seldom needs the higher precisions, so comparisons with CORE-MATH hardly reach them.
    #[test]
    fn more_precision_gives_more_digits_of_the_same_number() {
        fn at<M: Mantissa>(precision: &Precision<M>, opcode: Opcode, x: f64) -> Real<'_, M> {
            let exactly = |x: f64| precision.exactly(Encoding::F64.unpack(x.to_bits().into()));
            let [first, _] = unrounded(opcode, [x, 0.7, -1.3, 0.2].map(exactly), 3).unwrap();
            first
        }
        let narrow = Precision::<i128>::new(120, 120);
        for width in [256, 512, 1280, 2560] {
            let wide = Precision::<BigInt>::new(width, width);
            for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is(Traits::APPROXIMATE)) {
                for x in [-30.0, -0.9, 1e-9, 0.4, 3.0, 7.5, 12.0, 17.5, 21.2, 40.0, 1e9] {
                    let (rough, fine) = (at(&narrow, opcode, x), at(&wide, opcode, x));
                    let is_fine =
                        !fine.is_unknown() && fine.radius() <= fine.size().scaled(-width / 2);
                    assert!(is_fine, "{opcode:?}({x}) at {width} bits");
                    let distance = (wide.adopt(&rough) - fine).size();
                    assert!(
                        rough.radius().is_zero() || distance <= rough.radius(),
                        "{opcode:?}({x})"
                    );
                }
            }
        }
    }
}
