//! What the checks of each op on its own do not reach: constant and extreme exponents, and other
//! vendors' estimates.

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{
    Builder, Function, MathFeatures, Op, Opcode, Scalar, Type, Value, Values, rewrite,
};

use crate::accuracy::bound;
use crate::functions::FUNCTIONS;
use crate::inputs::inputs;
use crate::variant::Variant;

/// Both sides of each limit between methods, with odd, even and fractional exponents.
const EXPONENTS: [f64; 13] =
    [0.0, 5.0 / 12.0, -0.99, -1.0, -2.0, 2.99, 3.0, 5.0, 6.0, -23.0, 31.9, 32.0, 33.0];

#[test]
fn constant_exponents_keep_the_bound_and_the_special_values() {
    for variant in Variant::all(Opcode::PowF, &[Type::F32, Type::F64]) {
        for exponent in EXPONENTS {
            let y = Scalar::from_f64(variant.ty, exponent).unwrap();
            let function =
                replace(variant.unexpanded(), Opcode::PowF, |b, x| power_of_constant(b, x, y));
            let specials = [0.0, 1.0, f64::INFINITY, f64::NAN, f64::from(f32::MAX), 1e-42];
            let bases = specials.into_iter().chain(logarithms(variant.ty, 60).map(|z| {
                let base = (z / exponent).exp2();
                if base.is_normal() { base } else { z.exp2() }
            }));
            let arguments = bases.flat_map(|x| [[x, exponent], [-x, exponent]]);
            check(variant, &variant.expand(function), numbers(variant.ty, arguments));
        }
    }
}

#[test]
fn great_exponents_of_bases_near_one_keep_the_bound() {
    let mut random = fastrand::Rng::with_seed(1);
    for variant in Variant::all(Opcode::PowF, &[Type::F32, Type::F64]) {
        let arguments = logarithms(variant.ty, 2000).map(|z| {
            let base = 0.7 + 0.75 * random.f64();
            [base, z / base.log2()]
        });
        check(variant, &variant.expanded(), numbers(variant.ty, arguments));
    }
}

#[test]
fn rsqrt_keeps_its_bound_with_the_worst_estimates_allowed() {
    let rsqrt = FUNCTIONS.iter().find(|function| function.opcode == Opcode::Rsqrt).unwrap();
    let inputs = inputs(rsqrt, Type::F32);
    for variant in Variant::all(Opcode::Rsqrt, &[Type::F32]) {
        if variant.features.rsqrt_estimate_bits > 0 {
            continue;
        }
        for (bits, sign) in [(8, 1.0), (8, -1.0), (11, 1.0), (11, -1.0)] {
            let features = MathFeatures { rsqrt_estimate_bits: bits, ..variant.features };
            let variant = Variant { features, ..variant };
            check(variant, &with_estimates_off(variant, sign), inputs.iter().cloned());
        }
    }
}

#[test]
fn functions_with_a_root_keep_their_bounds_with_the_worst_estimates_allowed() {
    for opcode in [Opcode::Asin, Opcode::Acos, Opcode::Asinh, Opcode::Acosh] {
        let real = FUNCTIONS.iter().find(|function| function.opcode == opcode).unwrap();
        let mut variants = Variant::all(opcode, &[Type::F32, Type::F64]);
        variants.retain(|variant| variant.features.rsqrt_estimate_bits == 14);
        assert_eq!(variants.len(), 4);
        for (variant, sign) in variants.iter().flat_map(|&it| [(it, 1.0), (it, -1.0)]) {
            check(
                variant,
                &with_estimates_off(variant, sign),
                inputs(real, variant.ty).into_iter(),
            );
        }
    }
}

/// The recipe, with estimates that err all they may in the direction of `sign`.
fn with_estimates_off(variant: Variant, sign: f64) -> Function {
    let factor = 1.0 + sign * 0.999 / f64::from(1 << variant.features.rsqrt_estimate_bits);
    replace(variant.expanded(), Opcode::RsqrtEstimate, |b, x| {
        b.express(variant.features, |scope| (factor / scope.expr(x).sqrt()).value())
    })
}

fn power_of_constant(b: &mut Builder, x: Value, y: Scalar) -> Value {
    let y = b.constant(y);
    b.op(Opcode::PowF, &[x, y])
}

/// `function`, with each op of this kind rebuilt from its first operand.
fn replace(
    mut function: Function,
    opcode: Opcode,
    build: impl Fn(&mut Builder, Value) -> Value,
) -> Function {
    let mut originals = Vec::new();
    function.ir.walk(function.region, &mut |op| originals.push(op));
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op: Op| {
        (b.ir[op].opcode == opcode && originals.contains(&op)).then(|| {
            let x = b.ir.operands(op)[0];
            Values::from_slice(&[build(b, x)])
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

fn numbers(ty: Type, pairs: impl Iterator<Item = [f64; 2]>) -> impl Iterator<Item = Vec<Scalar>> {
    pairs.map(move |pair| pair.map(|number| Scalar::from_f64(ty, number).unwrap()).to_vec())
}

fn check(variant: Variant, expanded: &Function, inputs: impl Iterator<Item = Vec<Scalar>>) {
    let interpreter = Interpreter::new(expanded).unwrap();
    let exact = Interpreter::new(&variant.unexpanded()).unwrap();
    let mut oracle = Oracle::new(&variant.unexpanded()).unwrap();
    for arguments in inputs {
        let result = interpreter.call(&arguments);
        let [got, want] = [result[0], exact.call(&arguments)[0]].map(|y| y.to_f64().unwrap());
        let place = || format!("{variant:?} at {arguments:x?} gave {got:?}, not {want:?}");
        assert_eq!(got.is_nan(), want.is_nan(), "{}", place());
        if !want.is_nan() {
            assert_eq!(got.is_sign_negative(), want.is_sign_negative(), "{}", place());
            let ulps = oracle.judge(&arguments, &result).expect("the oracle decides").ulps;
            assert!(ulps <= bound(variant), "{ulps} ULP: {}", place());
        }
    }
}
