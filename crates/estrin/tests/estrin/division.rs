//! What SPIR-V promises to be exact, on a device that divides as badly as Vulkan allows.

use estrin::{DType, Format, Options, Program};
use estrin_eval::Interpreter;
use estrin_formula::DTypeExt;
use estrin_ir::{Builder, Features, Function, MathFeatures, Opcode, Scalar, Type, Values, rewrite};
use estrin_passes::{inline, legalize::legalize};
use estrin_spirv::binary::{Buffers, Flavor, FloatControls};
use fastrand::Rng;

/// Vulkan allows an f32 quotient 2.5 ULP, and asks no more of an f64 one. This is 2.5 to 5 ULP.
const ERROR: f64 = 2.5 * f32::EPSILON as f64;

fn shader() -> Features {
    Flavor::Vulkan { buffers: Buffers::Separate, controls: FloatControls::default() }.features()
}

fn function(formula: &str, dtype: DType) -> Function {
    let program = Program::from_formula(formula).unwrap();
    let text = program.emit(Format::Mlir, &[dtype; 2], "", &Options::default()).unwrap();
    let module = estrin_mlir::parse(str::from_utf8(&text).unwrap()).unwrap();
    inline::extract(&module, module.functions().next().unwrap()).unwrap()
}

/// Legal, with each quotient off by the share `error`. Vulkan bounds none whose divisor is outside
/// [2^-126, 2^126], so those are 0.
fn on_device(mut function: Function, features: &Features, error: f64) -> Interpreter {
    legalize(&mut function, features);
    let mut is_replacement = false;
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        let (Opcode::DivF, &[x, y]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
            return None;
        };
        // The division within each replacement is offered next.
        is_replacement = !is_replacement;
        is_replacement.then(|| {
            builder.express(MathFeatures::default(), |scope| {
                let (x, y) = (scope.expr(x), scope.expr(y));
                let is_unbounded = y.abs().lt(2f64.powi(-126)) | y.abs().gt(2f64.powi(126));
                Values::from_slice(&[(x / y * (1.0 + error)).unless(is_unbounded, 0.0).value()])
            })
        })
    });
    Interpreter::new(&function).unwrap()
}

fn float(ty: Type, value: f64) -> Scalar {
    Scalar::from_f64(ty, value).unwrap()
}

/// Whole multiples and their neighbours, with quotients of at most 2^`bits`.
fn multiples(ty: Type, bits: u32) -> Vec<[Scalar; 2]> {
    let rng = &mut Rng::with_seed(1);
    let near = |divisor: u32| {
        let times = rng.u32(1..=1 << bits) >> rng.u32(..bits);
        let multiple = float(ty, f64::from(times.max(1)) * f64::from(divisor));
        let divisor = float(ty, f64::from(divisor) * if rng.bool() { 1.0 } else { -1.0 });
        [-1, 0, 1].map(|step| [Scalar::new(ty, multiple.bits.wrapping_add_signed(step)), divisor])
    };
    (1..100).flat_map(near).collect()
}

/// Every pair of special values, and random bits.
fn anything(ty: Type) -> Vec<[Scalar; 2]> {
    let (rng, top) = (&mut Rng::with_seed(2), 1 << (ty.bits() - 1));
    let infinity = Scalar::from_f64(ty, f64::INFINITY).map_or(top - 2, |it| it.bits);
    let special = [0, 1, 3, infinity - 1, infinity, infinity + 1, top, top + 7, !0];
    let pairs = special.into_iter().flat_map(|x| special.map(|y| [x, y]));
    let random = (0..300).map(|_| [(); 2].map(|()| rng.u64(..) >> (rng.u32(..64) * rng.u32(..2))));
    pairs.chain(random).map(|pair| pair.map(|bits| Scalar::new(ty, bits))).collect()
}

fn check(formula: &str, dtype: DType, rows: &[[Scalar; 2]]) {
    let function = function(formula, dtype);
    let right = Interpreter::new(&function).unwrap();
    let comparable = |results: Vec<Scalar>| -> Vec<_> {
        results.into_iter().map(|x| (!x.to_f64().is_some_and(f64::is_nan)).then_some(x)).collect()
    };
    for features in [shader(), Flavor::OpenCl.features()] {
        for error in [-ERROR, ERROR] {
            let device = on_device(function.clone(), &features, error);
            for row in rows {
                let [got, right] = [&device, &right].map(|it| comparable(it.call(row)));
                assert_eq!(got, right, "{formula} of {row:x?}, with quotients off by {error:e}");
            }
        }
    }
}

#[test]
fn remainders_are_exact() {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        let rows = [multiples(dtype.ir(), 9), multiples(dtype.ir(), 24), anything(dtype.ir())];
        check("x % y, fmod(x, y), x % 49", dtype, &rows.concat());
    }
}

#[test]
fn floored_quotients_are_exact_up_to_a_million() {
    for dtype in [DType::F32, DType::F64] {
        check("x // y", dtype, &multiples(dtype.ir(), 20));
    }
}

#[test]
fn integer_division_is_exact() {
    for dtype in DType::all().filter(|dtype| dtype.kind().is_integer()) {
        let equal = (1..100).map(|bits| [Scalar::new(dtype.ir(), bits); 2]);
        let rows: Vec<_> = anything(dtype.ir()).into_iter().chain(equal).collect();
        check("x // y, x % y, fmod(x, y), x // 7", dtype, &rows);
    }
}

#[test]
fn such_a_device_would_break_the_expansion_that_cpus_take() {
    let features = Features { rounds_quotients: true, ..shader() };
    let device = on_device(function("fmod(x, y)", DType::F64), &features, -ERROR);
    assert_eq!(device.call(&[float(Type::F64, 49.0); 2]), [float(Type::F64, 49.0)]);
}
