//! The exact ops, against Rust's own integers and casts, and against rustc_apfloat.

use estrin_eval::evaluate;
use estrin_ir::Opcode::{self, *};
use estrin_ir::{Float, Imm, IntPredicate, Scalar, Type};
use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round as Mode};

use crate::{INF, NAN, assert_real};

fn bits(opcode: Opcode, imm: Imm, ty: Type, operands: &[u64], result: Type) -> Vec<u64> {
    let operands: Vec<_> = operands.iter().map(|&bits| Scalar::new(ty, bits)).collect();
    evaluate(opcode, imm, &operands, result).unwrap().iter().map(|result| result.bits).collect()
}

macro_rules! integers_agree_with_rust {
    ($($name:ident: $signed:ident $unsigned:ident),*) => {$(
        #[test]
        fn $name() {
            let ty = Type::Int($signed::BITS);
            let mut rng = Rng::with_seed(1);
            let edges = [0, 1, -1, 2, -2, 7, $signed::MIN, $signed::MAX, $signed::MIN + 1];
            let numbers: Vec<$signed> = edges.into_iter().chain((0..30).map(|_| rng.$signed(..) >> rng.u32(..$signed::BITS))).collect();
            for (a, b) in numbers.iter().flat_map(|&a| numbers.iter().map(move |&b| (a, b))) {
                let (x, y) = (a as $unsigned, b as $unsigned);
                let divided = |quotient: fn(i128, i128) -> i128, a: i128, b: i128| if b == 0 { 0 } else { quotient(a, b) };
                let floor = |a: i128, b: i128| (a * b.signum()).div_euclid(b.abs());
                let rows: &[(Opcode, &[i128])] = &[
                    (AddI, &[a.wrapping_add(b).into()]),
                    (SubI, &[a.wrapping_sub(b).into()]),
                    (MulI, &[a.wrapping_mul(b).into()]),
                    (AddUIExtended, &[x.wrapping_add(y).into(), x.overflowing_add(y).1.into()]),
                    (MulSIExtended, &[a.wrapping_mul(b).into(), (a as i128 * b as i128) >> $signed::BITS]),
                    (MulUIExtended, &[x.wrapping_mul(y).into(), x.carrying_mul(y, 0).1.into()]),
                    (DivSI, &[divided(|a, b| a / b, a.into(), b.into())]),
                    (RemSI, &[divided(|a, b| a % b, a.into(), b.into())]),
                    (DivUI, &[x.checked_div(y).unwrap_or(0).into()]),
                    (RemUI, &[x.checked_rem(y).unwrap_or(0).into()]),
                    (FloorDivSI, &[divided(floor, a.into(), b.into())]),
                    (CeilDivSI, &[-divided(floor, -i128::from(a), b.into())]),
                    (CeilDivUI, &[if y == 0 { 0 } else { x.div_ceil(y).into() }]),
                    (ShlI, &[a.wrapping_shl(y as u32).into()]),
                    (ShrSI, &[a.wrapping_shr(y as u32).into()]),
                    (ShrUI, &[x.wrapping_shr(y as u32).into()]),
                    (XorI, &[(a ^ b).into()]),
                    (MaxSI, &[a.max(b).into()]),
                    (MinUI, &[x.min(y).into()]),
                    (AbsI, &[a.wrapping_abs().into()]),
                    (Ctlz, &[a.leading_zeros().into()]),
                    (Cttz, &[a.trailing_zeros().into()]),
                    (Ctpop, &[a.count_ones().into()]),
                ];
                for &(opcode, want) in rows {
                    let operands = &[x.into(), y.into()][..opcode.info().relation.arity().unwrap()];
                    let want: Vec<u64> = want.iter().map(|&number| (number as $unsigned).into()).collect();
                    assert_eq!(bits(opcode, Imm::None, ty, operands, ty), want, "{opcode:?} {a} {b}");
                }
                let compare = |predicate: IntPredicate| bits(CmpI, predicate.into(), ty, &[x.into(), y.into()], Type::I1)[0] == 1;
                assert_eq!([IntPredicate::Slt, IntPredicate::Uge].map(compare), [a < b, x >= y]);
                let power = bits(IPowI, Imm::None, ty, &[x.into(), (y % 100).into()], ty);
                assert_eq!(power, [x.wrapping_pow((y % 100) as u32).into()]);
            }
        }
    )*};
}
integers_agree_with_rust!(bytes_agree_with_rust: i8 u8, words_agree_with_rust: i64 u64);

#[test]
fn conversions_between_integers_and_floats_agree_with_rust() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let n = (rng.i64(..) >> rng.u32(..64) << rng.u32(..40)) as u64 | u64::from(rng.bool());
        let cast = |opcode, from, bits_in, to| bits(opcode, Imm::None, from, &[bits_in], to)[0];
        assert_eq!(cast(SIToFP, Type::I64, n, Type::F32), (n as i64 as f32).to_bits().into());
        assert_eq!(cast(UIToFP, Type::I64, n, Type::F64), (n as f64).to_bits());
        let x = [f64::from_bits(n), n as i64 as f64 / 3.0, NAN, -INF][rng.usize(..4)];
        assert_eq!(cast(FPToSI, Type::F64, x.to_bits(), Type::I32), (x as i32 as u32).into());
        assert_eq!(cast(FPToUI, Type::F64, x.to_bits(), Type::I64), x as u64);
    }
}

#[test]
fn narrowing_agrees_with_apfloat_in_every_mode() {
    fn agrees<T: rustc_apfloat::Float>(format: Float)
    where
        Double: FloatConvert<T>,
    {
        let modes = [
            Mode::NearestTiesToEven,
            Mode::TowardNegative,
            Mode::TowardPositive,
            Mode::TowardZero,
            Mode::NearestTiesToAway,
        ];
        let mut rng = Rng::with_seed(3);
        for (number, mode) in (0..).zip(modes).cycle().take(20_000) {
            let exponent = rng.i32(T::MIN_EXP - T::PRECISION as i32 - 3..T::MAX_EXP + 3);
            let digits = rng.i64(..) >> rng.u32(11..63);
            let x =
                digits as f64 * 2f64.powi(exponent - digits.unsigned_abs().max(1).ilog2() as i32);
            if format == Float::F8E4M3FN && (-512.0..-448.0).contains(&x) {
                // Where these round down to an overflow, rustc_apfloat gives -448.
                continue;
            }
            let want: T = Double::from_bits(x.to_bits().into()).convert_r(mode, &mut false).value;
            let got =
                bits(TruncF, Imm::Number(number), Type::F64, &[x.to_bits()], Type::Float(format));
            assert_eq!(got, [want.to_bits() as u64], "{x:e} to {format:?}, {mode:?}");
        }
    }
    agrees::<Single>(Float::F32);
    agrees::<Half>(Float::F16);
    agrees::<BFloat>(Float::BF16);
    agrees::<Float8E5M2>(Float::F8E5M2);
    agrees::<Float8E4M3FN>(Float::F8E4M3FN);
}

#[test]
fn every_half_has_its_square_root_and_comes_back_from_f32() {
    for half in 0..0x7C01 {
        let x = Scalar::new(Type::F16, half).to_f64().unwrap();
        let want = Scalar::from_f64(Type::F16, x.sqrt()).unwrap().bits;
        assert_eq!(bits(Sqrt, Imm::None, Type::F16, &[half], Type::F16), [want]);
        let single = bits(FromHalf, Imm::None, Type::I32, &[half], Type::F32);
        assert_eq!(single, [(x as f32).to_bits().into()]);
        assert_eq!(bits(ToHalf, Imm::None, Type::F32, &single, Type::I32), [half]);
    }
}

#[test]
fn zeros_and_nans_are_ordered_alike_in_hardware_and_software() {
    for ty in [Type::F32, Type::BF16] {
        assert_real(
            ty,
            &[
                (MaximumF, &[-0.0, 0.0], 0.0),
                (MinimumF, &[0.0, -0.0], -0.0),
                (MaximumF, &[1.0, NAN], NAN),
                (MaxNumF, &[NAN, -2.0], -2.0),
                (MinNumF, &[0.0, -0.0], -0.0),
                (ClampF, &[5.0, -1.0, 2.0], 2.0),
                (RemF, &[-6.0, 3.0], -0.0),
                (Round, &[-2.5], -3.0),
                (RoundEven, &[-0.5], -0.0),
                (CopySign, &[INF, -0.0], -INF),
            ],
        );
    }
}

#[test]
fn a_computed_nan_is_the_same_on_every_host() {
    assert_eq!(bits(DivF, Imm::None, Type::F32, &[0, 0], Type::F32), [0x7FC0_0000]);
    assert_eq!(bits(AddF, Imm::None, Type::F16, &[0xFD01, 0], Type::F16), [0x7E00]);
}

#[test]
fn a_scale_rounds_once() {
    assert_real(Type::F64, &[(Scale, &[1.5, -1074.0], 1e-323), (Scale, &[0.5, 1025.0], INF)]);
}

#[test]
fn a_scale_saturates() {
    for (x, n, scaled) in [
        (1.5, 1e300, INF),
        (1.5, -1e300, 0.0),
        (1.5, -INF, 0.0),
        (1.5, f64::NAN, f64::NAN),
        (f64::NAN, 1e300, f64::NAN),
        (f64::NAN, INF, INF),
        (f64::NAN, -INF, 0.0),
    ] {
        assert_real(Type::F64, &[(Scale, &[x, n], scaled)]);
    }
}

#[test]
fn a_float_comes_apart_into_exponent_and_mantissa() {
    for (x, exponent, mantissa) in [
        (12.0, 3.0, 1.5),
        (1.0, 0.0, 1.0),
        (1.5e-323, -1073.0, 1.5),
        (-0.0, -INF, 1.0),
        (INF, INF, 1.0),
        (-0.75, -1.0, f64::NAN),
        (-INF, INF, f64::NAN),
    ] {
        assert_real(Type::F64, &[(ExponentOf, &[x], exponent), (MantissaOf, &[x], mantissa)]);
    }
}
