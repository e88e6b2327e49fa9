//! What the checks of each op on its own do not reach: constant, uniform and extreme exponents.

use estrin_ir::{Builder, Function, Op, Opcode, Scalar, Type, Values, rewrite};

use crate::accuracy::check;
use crate::variant::Variant;

/// Both sides of each limit between methods, with odd, even and fractional exponents.
const EXPONENTS: [f64; 19] = [
    0.0, 0.4167, -0.99, -1.0, 1.25, -2.0, -2.5, 2.99, 3.0, 3.99, 5.0, 6.0, -7.99, -23.0, 31.9,
    32.0, 33.0, 40.0, -127.0,
];

#[test]
fn constant_and_uniform_exponents_keep_the_bound_and_the_special_values() {
    for variant in Variant::all(Opcode::PowF, &[Type::F32, Type::F64]) {
        let uniform = variant.expanded_for_uniform();
        for exponent in EXPONENTS {
            let y = Scalar::from_f64(variant.ty, exponent).unwrap();
            let function = with_exponent(variant.unexpanded(), y);
            let specials = [0.0, 1.0, f64::INFINITY, f64::NAN, f64::from(f32::MAX), 1e-42];
            let bases = specials.into_iter().chain(logarithms(variant.ty, 60).map(|z| {
                let base = (z / exponent).exp2();
                if base.is_normal() { base } else { z.exp2() }
            }));
            let arguments = bases.flat_map(|x| [[x, exponent], [-x, exponent]]);
            let expansions = [(variant, variant.expand(function)), (variant, uniform.clone())];
            check(&expansions, &numbers(variant.ty, arguments));
        }
    }
}

#[test]
fn great_exponents_of_bases_near_one_keep_the_bound() {
    let mut random = fastrand::Rng::with_seed(1);
    for variant in Variant::all(Opcode::PowF, &[Type::F32, Type::F64]) {
        let arguments = logarithms(variant.ty, 2000).map(|z| {
            // The hardest are at the edges of the cell around 1, whatever its width.
            let nearness = if random.bool() { 0.0 } else { 10.0 * random.f64() };
            let base = 1.0 + (0.75 * random.f64() - 0.3) * (-nearness).exp2();
            [base, z / base.log2()]
        });
        check(&[(variant, variant.expanded())], &numbers(variant.ty, arguments));
    }
}

/// `function`, with `y` in place of the exponent of its power.
pub fn with_exponent(mut function: Function, y: Scalar) -> Function {
    let power = function.ir.ops(function.body())[0];
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op: Op| {
        (op == power).then(|| {
            let operands = [b.ir.operands(op)[0], b.constant(y)];
            Values::from_slice(&[b.op(Opcode::PowF, &operands)])
        })
    });
    function
}

/// Binary logarithms of results, from underflow to overflow.
fn logarithms(ty: Type, count: u32) -> impl Iterator<Item = f64> {
    let format = ty.format().unwrap();
    let reach = f64::from(format.bias()) + f64::from(format.mantissa_bits()) + 3.0;
    let mut random = fastrand::Rng::with_seed(0);
    (0..count).map(move |_| reach * (2.0 * random.f64() - 1.0))
}

fn numbers(ty: Type, pairs: impl Iterator<Item = [f64; 2]>) -> Vec<Vec<Scalar>> {
    pairs
        .map(move |pair| pair.map(|number| Scalar::from_f64(ty, number).unwrap()).to_vec())
        .collect()
}
