//! The inverse circular functions give the float nearest to a well-known angle, though their bound allows another.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use estrin_ir::{Opcode, Scalar, Type};

use crate::variant::Variant;

const INF: f64 = f64::INFINITY;

#[test]
fn the_ends_and_the_middles_of_the_domains() {
    check(Opcode::Asin, &[([1.0], FRAC_PI_2), ([-1.0], -FRAC_PI_2)]);
    check(Opcode::Acos, &[([0.0], FRAC_PI_2), ([-0.0], FRAC_PI_2), ([-1.0], PI)]);
    check(Opcode::Atan, &[([1.0], FRAC_PI_4), ([INF], FRAC_PI_2)]);
    check(Opcode::Atan2, &[([INF, INF], FRAC_PI_4), ([INF, -INF], 3.0 * FRAC_PI_4)]);
}

#[test]
fn points_on_the_axes() {
    let mut random = fastrand::Rng::with_seed(1);
    let distances = (0..100).map(|_| (40.0 * random.f64() - 20.0).exp2()).chain([INF]);
    let on_axes = |it| [([it, 0.0], FRAC_PI_2), ([-it, -0.0], -FRAC_PI_2), ([0.0, -it], PI)];
    check(Opcode::Atan2, &distances.flat_map(on_axes).collect::<Vec<_>>());
}

fn check<const N: usize>(opcode: Opcode, cases: &[([f64; N], f64)]) {
    for variant in Variant::all(opcode, &[Type::F32, Type::F64]) {
        let interpreter = variant.interpreter();
        let rounded = |number| Scalar::from_f64(variant.ty, number).unwrap();
        for &(x, angle) in cases {
            assert_eq!(
                interpreter.call(&x.map(rounded))[0],
                rounded(angle),
                "{variant:?} at {x:?}"
            );
        }
    }
}
