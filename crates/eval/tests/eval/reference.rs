//! The real functions are correctly rounded.

use estrin_ir::Opcode::{self, *};
use estrin_ir::Type;
use fastrand::Rng;

use crate::{INF, NAN, assert_real, is_same, on_floats};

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

fn agree(opcode: Opcode, arity: usize, single: fn([f32; 2]) -> f32, double: fn([f64; 2]) -> f64) {
    let mut rng = Rng::with_seed(opcode as u64);
    for ty in [Type::F32, Type::F64] {
        let (xs, mut ys) = (samples(ty, &mut rng), samples(ty, &mut rng));
        let grid = xs[..20].iter().flat_map(|&x| xs[..20].iter().map(move |&y| [x, y]));
        rng.shuffle(&mut ys);
        for pair in xs.iter().zip(ys).map(|(&x, y)| [x, y]).chain(grid) {
            let want =
                if ty == Type::F32 { single(pair.map(|x| x as f32)).into() } else { double(pair) };
            let got = on_floats(opcode, ty, &pair[..arity])[0];
            assert!(is_same(got, want), "{opcode:?} {ty:?} {pair:?}: {got:e}, not {want:e}");
        }
    }
}

macro_rules! agree_with_core_math {
    ($($opcode:ident: $single:ident $double:ident [$($place:literal),*],)*) => {$(
        #[test]
        fn $double() {
            let arity = [$($place),*].len();
            agree($opcode, arity, |x| core_math::$single($(x[$place]),*), |x| core_math::$double($(x[$place]),*));
        }
    )*};
}
agree_with_core_math! {
    Exp: expf exp [0], Exp2: exp2f exp2 [0], Exp10: exp10f exp10 [0], Expm1: expm1f expm1 [0],
    Log: logf log [0], Log2: log2f log2 [0], Log10: log10f log10 [0], Log1p: log1pf log1p [0],
    Sin: sinf sin [0], Cos: cosf cos [0], Tan: tanf tan [0],
    Asin: asinf asin [0], Acos: acosf acos [0], Atan: atanf atan [0],
    Sinh: sinhf sinh [0], Cosh: coshf cosh [0], Tanh: tanhf tanh [0],
    Asinh: asinhf asinh [0], Acosh: acoshf acosh [0], Atanh: atanhf atanh [0],
    Erf: erff erf [0], Erfc: erfcf erfc [0], Cbrt: cbrtf cbrt [0], Rsqrt: rsqrtf rsqrt [0],
    Atan2: atan2f atan2 [0, 1], Hypot: hypotf hypot [0, 1], PowF: powf pow [0, 1],
}

/// The values are mpmath's, at 5,000 bits.
#[test]
fn functions_that_core_math_lacks() {
    assert_real(
        Type::F64,
        &[
            (Ndtr, &[-37.5], 4.605353009581955e-308),
            (Ndtr, &[-38.4], 6.4e-323),
            (Ndtr, &[0.3], 0.6179114221889527),
            (Expit, &[-720.0], 2.0322308024e-313),
            (Expit, &[2.5], 0.9241418199787564),
            (Softplus, &[-40.0], 4.248354255291589e-18),
            (Softplus, &[0.1], 0.7443966600735709),
            (LogAddExp, &[1000.0, 999.0], 1000.3132616875182),
            (LogAddExp, &[-0.5, -0.9327521295671886], 4.964190929818499e-18),
            (Ndtr, &[-INF], 0.0),
            (Ndtr, &[0.0], 0.5),
            (Expit, &[-1e300], 0.0),
            (Expit, &[INF], 1.0),
            (Softplus, &[-INF], 0.0),
            (Softplus, &[1e300], 1e300),
            (LogAddExp, &[-INF, -INF], -INF),
            (LogAddExp, &[INF, -INF], INF),
            (LogAddExp, &[INF, NAN], NAN),
        ],
    );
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
