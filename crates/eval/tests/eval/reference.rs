//! The real functions are correctly rounded.

use estrin_ir::Opcode::*;
use estrin_ir::Type;
use estrin_math::{SPECS, Spec};
use estrin_testing::peers::{Peer, peer};
use fastrand::Rng;

use crate::{assert_real, on_floats};

const SAMPLES: usize = 6000;

/// Special values, any bit pattern, everyday numbers, every scale, and the neighbours of thresholds.
fn samples(ty: Type, rng: &mut Rng) -> Vec<f64> {
    let (least, largest) = match ty {
        Type::F32 => (f32::from_bits(1).into(), f32::MAX.into()),
        _ => (f64::from_bits(1), f64::MAX),
    };
    let special = [0.0, least, 0.5, 1.0, 2.0, 3.0, 10.0, largest, f64::INFINITY, f64::NAN];
    let mut random = || match rng.u8(..6) {
        0 if ty == Type::F32 => f32::from_bits(rng.u32(..)).into(),
        0 => f64::from_bits(rng.u64(..)),
        1 => rng.f64() * 8.0,
        2 => rng.f64() * largest.log2() * 1.1,
        3 => (rng.f64() * 70.0 - 60.0).exp2(),
        4 => f64::from(rng.u8(..40)) / 4.0,
        _ => {
            [1.0, std::f64::consts::FRAC_PI_2][rng.usize(..2)]
                + (-60.0 * rng.f64()).exp2() * (rng.f64() - 0.5)
        }
    };
    let sizes = special.into_iter().chain(std::iter::repeat_with(&mut random).take(SAMPLES / 2));
    // Adding zero quiets a signalling NaN, which C treats apart.
    let rounded = sizes.map(|x| if ty == Type::F32 { f64::from(x as f32) } else { x } + 0.0);
    rounded.flat_map(|x| [x, -x]).collect()
}

fn agree(spec: &Spec, peer: Peer, ty: Type) {
    let mut rng = Rng::with_seed(spec.opcode as u64);
    let (xs, mut ys) = (samples(ty, &mut rng), samples(ty, &mut rng));
    let grid = xs[..20].iter().flat_map(|&x| xs[..20].iter().map(move |&y| [x, y]));
    rng.shuffle(&mut ys);
    for pair in xs.iter().zip(ys).map(|(&x, y)| [x, y]).chain(grid) {
        let want = match ty {
            Type::F32 => (peer.f32)(pair.map(|x| x as f32)).into(),
            _ => (peer.f64)(pair),
        };
        assert_real(ty, &[(spec.opcode, &pair[..spec.arity()], want)]);
    }
}

fn agree_with_core_math(ty: Type) {
    for spec in SPECS {
        match peer(spec) {
            Some(peer) => agree(spec, peer, ty),
            None => assert!(!spec.known_values.is_empty(), "`{}` needs known values", spec.name()),
        }
    }
}

#[test]
fn f32_agrees_with_core_math() {
    agree_with_core_math(Type::F32);
}

#[test]
fn f64_agrees_with_core_math() {
    agree_with_core_math(Type::F64);
}

#[test]
fn known_values_are_met() {
    for spec in SPECS {
        for &(arguments, want) in spec.known_values {
            assert_real(Type::F64, &[(spec.opcode, arguments, want)]);
        }
    }
}

#[test]
fn exact_ties_round_to_even() {
    assert_real(
        Type::F64,
        &[(Exp2, &[-1075.0], 0.0), (Exp10, &[23.0], 1e23), (PowF, &[0.5, 1075.0], 0.0)],
    );
    assert_real(
        Type::F32,
        &[(PowF, &[4097.0, 2.0], 16_785_408.0), (PowF, &[66049.0, 1.5], 16_974_592.0)],
    );
    // 2053, which is no f16.
    assert_real(Type::F16, &[(Hypot, &[1428.0, 1475.0], 2052.0)]);
}

#[test]
fn narrow_formats_are_rounded_once() {
    for (ty, bits) in [Type::F16, Type::BF16]
        .into_iter()
        .flat_map(|ty| (0..0x7C00).step_by(7).map(move |bits| (ty, bits)))
    {
        let x = estrin_ir::Scalar::new(ty, bits).to_f64().unwrap();
        let narrow = |y| estrin_ir::Scalar::from_f64(ty, y).unwrap().to_f64().unwrap();
        let want = [core_math::sin(x), core_math::cos(x)].map(narrow);
        assert_eq!(on_floats(SinCos, ty, &[x]), want, "{ty:?} {x}");
    }
}
