//! A row for each function: its names, how its operands are promoted, and its method by kind.

use estrin_derive::number::map_parts;
use estrin_ir::IntPredicate::{Uge, Ugt, Ule, Ult};
use estrin_ir::Opcode::{self, *};
use estrin_ir::{Expr, Type};
use estrin_math::{Derivative, SPECS, Spec};

use super::Method::{By, Op, Widened};
use super::Promotion::{
    Choice, Common, Comparison, Digits, Double, Exponent, Inexact, Numeric, Quotient, Replacement,
    Truth,
};
use super::{Method, Row, complex, float, gamma, integer, scaling, slopes};
use crate::DType;
use crate::Kind::{self, Bool, Complex, Float, Signed, Unsigned};

const BOOL: &[Kind] = &[Bool];
const SIGNED: &[Kind] = &[Signed];
const UNSIGNED: &[Kind] = &[Unsigned];
const NATURAL: &[Kind] = &[Bool, Unsigned];
const INTEGER: &[Kind] = &[Signed, Unsigned];
const BITS: &[Kind] = &[Bool, Signed, Unsigned];
const FLOAT: &[Kind] = &[Float];
const COMPLEX: &[Kind] = &[Complex];
const INEXACT: &[Kind] = &[Float, Complex];
const REAL: &[Kind] = &[Bool, Signed, Unsigned, Float];
const ORDERED: &[Kind] = &[Signed, Float];
const NUMBER: &[Kind] = &[Signed, Unsigned, Float, Complex];
const ANY: &[Kind] = &[Bool, Signed, Unsigned, Float, Complex];

const ITSELF: Method = By(|x| x[0]);

const BRACKETS: &str = "put each comparison in brackets, as in `(x > 0) & (y < 1)`";

/// A Gaussian convolved with a Lorentzian. Where the first is far the narrower, only the second is left.
const VOIGT_PROFILE: &str = "f(x, sigma, gamma) =
    width = sigma * sqrt(2)
    both = real(wofz(complex(x / width, gamma / width))) / width / sqrt(pi)
    r = hypot(x * 1.0, gamma)
    is_narrow = (sigma == 0) | (sigma > 0) & (gamma >= 0) & (sigma < r * 1e-9 < inf)
    where(is_narrow, where(r == 0, inf, gamma / r / r / pi), both)";

fn truth<'s>(like: Expr<'s>, holds: bool) -> Expr<'s> {
    like.scope().bits(Type::I1, holds.into())
}

/// A function that is one op on floats.
const fn real(names: &'static [&'static str], opcode: Opcode) -> Row {
    let arity = opcode.info().relation.arity().unwrap();
    Row::new(names, arity, Inexact).on(FLOAT, Op(opcode))
}

const fn rounding(names: &'static [&'static str], opcode: Opcode) -> Row {
    Row::new(names, 1, Common).on(BITS, ITSELF).on(FLOAT, Op(opcode))
}

const fn extreme(names: &'static [&'static str], [signed, unsigned, float]: [Opcode; 3]) -> Row {
    Row::new(names, 2, Common).on(SIGNED, Op(signed)).on(NATURAL, Op(unsigned)).on(FLOAT, Op(float))
}

/// A math function, with what it does on other kinds than floats.
const fn math(spec: &Spec) -> Row {
    let row = real(spec.names, spec.opcode);
    let on_complex = match spec.opcode {
        PowF => {
            return Row { promotion: Numeric, ..row }
                .folds(|x| x[0].checked_pow(x[1].try_into().ok()?))
                .on(SIGNED, Op(IPowI))
                .on(UNSIGNED, By(integer::unsigned_power))
                .on(COMPLEX, By(complex::power));
        }
        Exp => Op(ComplexExp),
        Exp2 => Op(ComplexExp2),
        Expm1 => Op(ComplexExpm1),
        Log => Op(ComplexLog),
        Log2 => By(complex::log2),
        Log10 => By(complex::log10),
        Log1p => Op(ComplexLog1p),
        Rsqrt => Op(ComplexRsqrt),
        Sin => Op(ComplexSin),
        Cos => Op(ComplexCos),
        Tan => Op(ComplexTan),
        Sinh => By(complex::sinh),
        Cosh => By(complex::cosh),
        Tanh => Op(ComplexTanh),
        Asin => Op(ComplexAsin),
        Acos => Op(ComplexAcos),
        Atan => Op(ComplexAtan),
        Asinh => Op(ComplexAsinh),
        Acosh => Op(ComplexAcosh),
        Atanh => Op(ComplexAtanh),
        _ => return row,
    };
    row.on(COMPLEX, on_complex)
}

/// The rows below, and then one for each [`Spec`].
pub(super) static ROWS: &[Row] = &{
    let (mut rows, mut index) = ([BASIC[0]; BASIC.len() + SPECS.len()], 0);
    while index < rows.len() {
        rows[index] = match index.checked_sub(BASIC.len()) {
            None => BASIC[index],
            Some(function) => math(SPECS[function]),
        };
        index += 1;
    }
    assert!(rows.len() <= 256, "a `Builtin` is one byte");
    rows
};

#[rustfmt::skip]
const BASIC: &[Row] = &[
    // Arithmetic
    Row::new(&["add"], 2, Common).folds(|x| x[0].checked_add(x[1]))
        .on(BOOL, Op(OrI)).on(INTEGER, Op(AddI)).on(FLOAT, Op(AddF)).on(COMPLEX, Op(ComplexAdd)),
    Row::new(&["subtract"], 2, Common).folds(|x| x[0].checked_sub(x[1]))
        .on(INTEGER, Op(SubI)).on(FLOAT, Op(SubF)).on(COMPLEX, Op(ComplexSub))
        .otherwise("use `^`, or cast first, as in `int8(a) - b`"),
    Row::new(&["multiply"], 2, Common).folds(|x| x[0].checked_mul(x[1]))
        .on(BOOL, Op(AndI)).on(INTEGER, Op(MulI)).on(FLOAT, Op(MulF)).on(COMPLEX, Op(ComplexMul)),
    Row::new(&["divide", "true_divide"], 2, Quotient)
        .on(FLOAT, Op(DivF)).on(COMPLEX, Op(ComplexDiv)),
    Row::new(&["floor_divide", "divmod[0]"], 2, Numeric).folds(integer::fold_floor_divide)
        .on(SIGNED, Op(FloorDivSI)).on(UNSIGNED, Op(DivUI)).on(FLOAT, Widened(float::floor_divide)),
    Row::new(&["remainder", "mod", "divmod[1]"], 2, Numeric).folds(integer::fold_remainder)
        .on(SIGNED, By(integer::remainder)).on(UNSIGNED, Op(RemUI))
        .on(FLOAT, Widened(float::remainder)).derives(slopes::REMAINDER),
    Row::new(&["fmod"], 2, Numeric)
        .on(SIGNED, Op(RemSI)).on(UNSIGNED, Op(RemUI)).on(FLOAT, Op(RemF)),
    Row::new(&["positive"], 1, Common).folds(|x| Some(x[0])).on(NUMBER, ITSELF),
    Row::new(&["negative"], 1, Common).folds(|x| x[0].checked_neg())
        .on(INTEGER, By(|x| -x[0])).on(FLOAT, Op(NegF)).on(COMPLEX, Op(ComplexNeg))
        .otherwise("write `~` to negate a condition"),
    Row::new(&["absolute", "abs"], 1, Common).folds(|x| x[0].checked_abs())
        .on(NATURAL, ITSELF).on(SIGNED, Op(AbsI)).on(FLOAT, Op(AbsF)).on(COMPLEX, Op(ComplexAbs)),
    Row::new(&["sign"], 1, Common)
        .on(SIGNED, By(|x| x[0].binary(MinSI, 1).binary(MaxSI, -1)))
        .on(UNSIGNED, By(|x| x[0].binary(MinUI, 1)))
        .on(FLOAT, By(float::sign)).on(COMPLEX, Op(ComplexSign)),
    Row::new(&["square"], 1, Numeric).folds(|x| x[0].checked_mul(x[0]))
        .on(&[Signed, Unsigned, Float], By(|x| x[0] * x[0]))
        .on(COMPLEX, By(|z| z[0].binary(ComplexMul, z[0]))),
    Row::new(&["reciprocal"], 1, Numeric)
        .on(SIGNED, By(|x| x[0].like(1) / x[0]))
        .on(UNSIGNED, By(|x| x[0].like(1).binary(DivUI, x[0])))
        .on(FLOAT, By(|x| 1.0 / x[0])).on(COMPLEX, By(|z| complex::reciprocal(z[0]))),
    Row::new(&["float_power"], 2, Double).on(FLOAT, Op(PowF)).on(COMPLEX, By(complex::power)),
    Row::new(&["gcd"], 2, Common)
        .on(SIGNED, By(|x| integer::gcd(x[0].abs(), x[1].abs())))
        .on(UNSIGNED, By(|x| integer::gcd(x[0], x[1]))),
    Row::new(&["lcm"], 2, Common)
        .on(SIGNED, By(|x| integer::lcm(x[0].abs(), x[1].abs())))
        .on(UNSIGNED, By(|x| integer::lcm(x[0], x[1]))),
    real(&["fabs"], AbsF),
    real(&["copysign"], CopySign),
    real(&["fma"], Fma),
    real(&["sqrt"], Sqrt).on(COMPLEX, Op(ComplexSqrt)),

    // Rounding and limits
    rounding(&["floor"], Floor),
    rounding(&["ceil"], Ceil),
    rounding(&["trunc", "fix"], Trunc),
    Row::new(&["round"], 1, Common)
        .on(INTEGER, ITSELF).on(FLOAT, Op(RoundEven)).on(COMPLEX, By(complex::round)),
    Row::new(&["around"], 2, Digits)
        .on(SIGNED, By(|x| scaling::round_integer(x[0], x[1], [SIToFP, FPToSI])))
        .on(UNSIGNED, By(|x| scaling::round_integer(x[0], x[1], [UIToFP, FPToUI])))
        .on(FLOAT, By(|x| scaling::round(x[0], x[1])))
        .on(COMPLEX, By(|z| map_parts(z[0], |part| scaling::round(part, z[1])))),
    real(&["rint"], RoundEven).on(COMPLEX, By(complex::round)),
    extreme(&["minimum", "min"], [MinSI, MinUI, MinimumF]).folds(|x| Some(x[0].min(x[1])))
        .on(COMPLEX, By(|z| complex::extreme(z, complex::is_at_most(z[0], z[1]), z[0]))),
    extreme(&["maximum", "max"], [MaxSI, MaxUI, MaximumF]).folds(|x| Some(x[0].max(x[1])))
        .on(COMPLEX, By(|z| complex::extreme(z, complex::is_at_most(z[1], z[0]), z[0]))),
    extreme(&["fmin"], [MinSI, MinUI, MinNumF])
        .on(COMPLEX, By(|z| complex::extreme(z, complex::is_at_most(z[0], z[1]), z[1]))),
    extreme(&["fmax"], [MaxSI, MaxUI, MaxNumF])
        .on(COMPLEX, By(|z| complex::extreme(z, complex::is_at_most(z[1], z[0]), z[1]))),
    Row::new(&["clip"], 3, Common)
        .on(SIGNED, By(|x| x[0].binary(MaxSI, x[1]).binary(MinSI, x[2])))
        .on(NATURAL, By(|x| x[0].binary(MaxUI, x[1]).binary(MinUI, x[2])))
        .on(FLOAT, By(|x| x[0].binary(MaximumF, x[1]).binary(MinimumF, x[2]))),
    Row::new(&["heaviside"], 2, Inexact).on(FLOAT, By(float::heaviside)),
    Row::new(&["nan_to_num"], 4, Replacement).on(BITS, ITSELF)
        .on(FLOAT, By(|x| float::replace_nonfinite(x[0], &x[1..])))
        .on(COMPLEX, By(|z| map_parts(z[0], |x| float::replace_nonfinite(x, &z[1..])))),
    Row::new(&["finfo.max"], 1, Inexact).on(INEXACT, By(|x| float::largest(x[0]))),
    Row::new(&["finfo.min"], 1, Inexact).on(INEXACT, By(|x| -float::largest(x[0]))),

    // The parts of a float
    Row::new(&["nextafter"], 2, Inexact).on(FLOAT, By(float::next_after)).derives(Derivative::None),
    Row::new(&["spacing"], 1, Inexact).on(FLOAT, By(float::spacing)).derives(Derivative::None),
    Row::new(&["ldexp"], 2, Exponent).on(FLOAT, Widened(|x| scaling::ldexp(x[0], x[1])))
        .derives(slopes::LDEXP),
    Row::new(&["frexp[0]"], 1, Inexact).on(FLOAT, Widened(|x| scaling::frexp(x[0])[0]))
        .derives(slopes::MANTISSA),
    Row::new(&["frexp[1]"], 1, Inexact).on(FLOAT, Widened(|x| scaling::frexp(x[0])[1]))
        .gives(DType::I32).derives(Derivative::None),
    Row::new(&["modf[0]"], 1, Inexact).on(FLOAT, By(float::fraction)).derives(slopes::ONE),
    real(&["modf[1]"], Trunc),

    // Conditions
    Row::new(&["where"], 3, Choice).on(ANY, Op(Select)),
    Row::new(&["equal"], 2, Comparison).on(REAL, By(|x| x[0].eq(x[1]))).on(COMPLEX, Op(ComplexEq)),
    Row::new(&["not_equal"], 2, Comparison)
        .on(REAL, By(|x| x[0].ne(x[1]))).on(COMPLEX, Op(ComplexNeq)),
    Row::new(&["less"], 2, Comparison)
        .on(ORDERED, By(|x| x[0].lt(x[1]))).on(NATURAL, By(|x| x[0].cmpi(Ult, x[1])))
        .on(COMPLEX, By(|z| complex::is_less(z[0], z[1]))),
    Row::new(&["less_equal"], 2, Comparison)
        .on(ORDERED, By(|x| x[0].le(x[1]))).on(NATURAL, By(|x| x[0].cmpi(Ule, x[1])))
        .on(COMPLEX, By(|z| complex::is_at_most(z[0], z[1]))),
    Row::new(&["greater"], 2, Comparison)
        .on(ORDERED, By(|x| x[0].gt(x[1]))).on(NATURAL, By(|x| x[0].cmpi(Ugt, x[1])))
        .on(COMPLEX, By(|z| complex::is_less(z[1], z[0]))),
    Row::new(&["greater_equal"], 2, Comparison)
        .on(ORDERED, By(|x| x[0].ge(x[1]))).on(NATURAL, By(|x| x[0].cmpi(Uge, x[1])))
        .on(COMPLEX, By(|z| complex::is_at_most(z[1], z[0]))),
    // `where` gives `b` an inexact type without touching its value.
    Row::defined(&["isclose"], 5, "f(a, b, rtol, atol, equal_nan) = y = where(True, b, 1.0)
        is_near = (abs(a - y) <= atol + rtol * abs(y)) & isfinite(y)
        is_near | (a == y) | logical_and(equal_nan, isnan(a) & isnan(y))"),
    Row::new(&["logical_and"], 2, Truth).on(BOOL, Op(AndI)),
    Row::new(&["logical_or"], 2, Truth).on(BOOL, Op(OrI)),
    Row::new(&["logical_xor"], 2, Truth).on(BOOL, Op(XorI)),
    Row::new(&["logical_not"], 1, Truth).on(BOOL, By(|x| !x[0])),
    Row::new(&["isnan"], 1, Common).on(BITS, By(|x| truth(x[0], false))).on(FLOAT, Op(IsNan))
        .on(COMPLEX, By(|z| complex::test_parts(z[0], IsNan, OrI))),
    Row::new(&["isinf"], 1, Common).on(BITS, By(|x| truth(x[0], false))).on(FLOAT, Op(IsInf))
        .on(COMPLEX, By(|z| complex::test_parts(z[0], IsInf, OrI))),
    Row::new(&["isfinite"], 1, Common).on(BITS, By(|x| truth(x[0], true))).on(FLOAT, Op(IsFinite))
        .on(COMPLEX, By(|z| complex::test_parts(z[0], IsFinite, AndI))),
    Row::new(&["signbit"], 1, Inexact).on(FLOAT, By(|x| x[0].to_bits().lt(0))),

    // Bits
    Row::new(&["bitwise_and"], 2, Common).folds(|x| Some(x[0] & x[1]))
        .on(BITS, Op(AndI)).otherwise(BRACKETS),
    Row::new(&["bitwise_or"], 2, Common).folds(|x| Some(x[0] | x[1]))
        .on(BITS, Op(OrI)).otherwise(BRACKETS),
    Row::new(&["bitwise_xor"], 2, Common).folds(|x| Some(x[0] ^ x[1]))
        .on(BITS, Op(XorI)).otherwise("`^` is exclusive or; write `**` for a power"),
    Row::new(&["invert", "bitwise_not", "bitwise_invert"], 1, Common).folds(|x| Some(!x[0]))
        .on(BITS, By(|x| !x[0])).otherwise("put the comparison in brackets, as in `~(x > 0)`"),
    Row::new(&["left_shift", "bitwise_left_shift"], 2, Numeric)
        .folds(|x| x[0].checked_mul(2_i128.checked_pow(x[1].try_into().ok()?)?))
        .on(INTEGER, By(|x| integer::shift_in_zeros(ShlI, x))),
    Row::new(&["right_shift", "bitwise_right_shift"], 2, Numeric)
        .folds(|x| x[0].checked_shr(x[1].try_into().ok()?))
        .on(SIGNED, By(integer::shift_in_sign))
        .on(UNSIGNED, By(|x| integer::shift_in_zeros(ShrUI, x))),
    Row::new(&["bitwise_count"], 1, Numeric).gives(DType::U8)
        .on(SIGNED, By(|x| integer::count_ones(x[0].abs())))
        .on(UNSIGNED, By(|x| integer::count_ones(x[0]))),

    // Complex numbers
    Row::new(&["real"], 1, Common).on(REAL, ITSELF).on(COMPLEX, Op(ComplexRe)),
    Row::new(&["imag"], 1, Common)
        .on(REAL, By(|x| x[0].scope().bits(x[0].ty(), 0))).on(COMPLEX, Op(ComplexIm)),
    Row::new(&["conjugate", "conj"], 1, Numeric).on(REAL, ITSELF).on(COMPLEX, Op(ComplexConj)),
    Row::new(&["angle"], 1, Inexact)
        .on(FLOAT, By(|x| x[0].like(0.0).binary(Atan2, x[0]))).on(COMPLEX, Op(ComplexAngle)),
    Row::new(&["complex"], 2, Quotient).on(FLOAT, By(complex::from_parts)),

    // On top of the gamma family
    Row::new(&["gammasgn"], 1, Inexact).on(FLOAT, By(gamma::sign)),
    Row::new(&["chdtr"], 2, Inexact).on(FLOAT, Widened(|x| gamma::chi_square(GammaInc, x)))
        .derives(slopes::CHDTR),
    Row::new(&["chdtrc"], 2, Inexact).on(FLOAT, Widened(|x| gamma::chi_square(GammaIncC, x)))
        .derives(slopes::CHDTRC),
    Row::new(&["pdtr"], 2, Inexact).on(FLOAT, Widened(|x| gamma::poisson(GammaIncC, x))),
    Row::new(&["pdtrc"], 2, Inexact).on(FLOAT, Widened(|x| gamma::poisson(GammaInc, x))),

    // Scalings
    Row::new(&["deg2rad", "radians"], 1, Inexact).on(FLOAT, Widened(float::deg2rad)),
    Row::new(&["rad2deg", "degrees"], 1, Inexact).on(FLOAT, Widened(float::rad2deg)),
    Row::new(&["softsign"], 1, Inexact).on(FLOAT, Widened(float::softsign))
        .derives(slopes::SOFTSIGN),
    Row::defined(&["sinc"], 1, "f(x) = y = pi * x; where(y == 0, 1, sin(y) / y)")
        .derives(slopes::SINC),

    // Spectral lines
    Row::new(&["wofz"], 1, Quotient).on(FLOAT, By(complex::real_wofz)).on(COMPLEX, Op(ComplexWofz)),
    Row::defined(&["voigt_profile"], 3, VOIGT_PROFILE),
];
