//! A kernel that estimates errors, by computing a function of narrow floats again in f64.
//!
//! It is a thousand times faster than the oracle, which then judges only the worst inputs.

use estrin_ir::{
    Builder, Expr, Flags, Function, MathFeatures, Opcode, Scalar, Signature, Type, Value, Values,
    rewrite,
};
use estrin_passes::inline::Cloner;

use super::Search;
use crate::program::Typed;
use crate::{DType, Error, Kernel, Options};

/// Maps the function's arguments and then its computed results to an error in ULPs, as an f32.
/// `None` if f64 is no more precise than the function, or would change its meaning.
pub(super) fn screen(search: &Search) -> Result<Option<Kernel>, Error> {
    let Signature { inputs, outputs, .. } = &search.function.signature;
    let is_wide = |ty: &Type| *ty == Type::F64 || ty.is_complex();
    let Some(wide) = widened(search.function).filter(|_| !outputs.iter().any(is_wide)) else {
        return Ok(None);
    };
    let signature = Signature::new([&inputs[..], outputs].concat(), vec![Type::F32]);
    let mut function = Function::new("screen", signature);
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let (arguments, results) = arguments.split_at(inputs.len());
    let mut builder = Builder::new(&mut function.ir, body);

    let arguments: Values = arguments.iter().map(|&x| extend(&mut builder, x)).collect();
    let wanted = Cloner::new(&wide.ir).block(&mut builder, wide.body(), &arguments);
    let worst = builder.express(MathFeatures::default(), |scope| {
        let errors = results
            .iter()
            .zip(wanted)
            .map(|(&got, want)| error(search, scope.expr(got), scope.expr(want), &arguments));
        let worst = errors.reduce(at_least).expect("the function has a result");
        worst.cast(Opcode::TruncF, Type::F32).value()
    });
    builder.terminate(Opcode::Return, &[worst]);

    let dtypes = [search.kernel.inputs(), search.kernel.outputs()].concat();
    let names = vec![String::new(); dtypes.len()];
    let typed = Typed::plain(function, names, Some((dtypes, vec![DType::F32])));
    Kernel::new(typed, &Options::default()).map(Some)
}

fn extend(builder: &mut Builder, value: Value) -> Value {
    match builder.ir.ty(value) {
        Type::F16 | Type::BF16 | Type::F32 => builder.cast(Opcode::ExtF, value, Type::F64),
        _ => value,
    }
}

/// The function with every float an f64, and no fastmath flags. Its signature is left behind.
fn widened(function: &Function) -> Option<Function> {
    let mut wide = function.clone();
    let (ir, region) = (&mut wide.ir, wide.region);
    let mut values = function.arguments().to_vec();
    for op in ir.all_ops(region) {
        if matches!(ir[op].opcode, Opcode::Bitcast | Opcode::IsNormal) || ir[op].opcode.is_complex()
        {
            return None;
        }
        let constant = ir.results(op).next().and_then(|result| ir.constant(result));
        if let Some(number) = constant.and_then(Scalar::to_f64) {
            ir[op].imm = Scalar::from_f64(Type::F64, number)?.into();
        }
        ir[op].flags -= Flags::FAST;
        values.extend(ir.results(op));
        values.extend(ir.regions(op).iter().flat_map(|&inner| ir.arguments(ir.entry_block(inner))));
    }
    for value in values {
        if ir.ty(value).is_float() {
            ir.set_type(value, Type::F64);
        }
    }
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        let is_conversion = matches!(builder.ir[op].opcode, Opcode::ExtF | Opcode::TruncF);
        is_conversion.then(|| Values::from_slice(builder.ir.operands(op)))
    });
    Some(wide)
}

/// As the oracle measures it, or more. It is never NaN.
fn error<'s>(search: &Search, narrow: Expr<'s>, want: Expr<'s>, arguments: &[Value]) -> Expr<'s> {
    let scope = narrow.scope();
    let [zero, infinity] = [0.0, f64::INFINITY].map(|number| scope.constant(Type::F64, number));
    let Some(format) = narrow.ty().format() else { return narrow.eq(want).select(zero, infinity) };
    let got = narrow.cast(Opcode::ExtF, Type::F64);
    let top = 2f64.powi(format.bias() + 1);

    // An infinite result is right for anything beyond `top`.
    let overflows = want.abs().ge(top) & got.eq(infinity.copysign(want));
    let distance = (got - want).abs().unless(overflows, 0.0);
    // The true value may lie just below a power of two, where floats are twice as dense.
    let size = want.abs() * (1.0 - 4.0 * f64::EPSILON);
    let size = at_most(at_least(size, want.like(4.0 / top)), want.like(top / 2.0));
    let exponent = size.to_bits() & (0x7FF_u64 << 52);
    let per_ulp = exponent.like(u64::from(2046 + format.mantissa_bits()) << 52) - exponent;
    let mut ulps = at_most(distance * per_ulp.from_bits(), infinity);

    ulps = ulps.unless(got.is_nan(), infinity).unless(got.is_nan() & want.is_nan(), 0.0);
    let numbers = arguments.iter().map(|&x| scope.expr(x)).filter(|x| x.ty().is_float());
    for number in numbers.chain([want]) {
        if search.flags.contains(Flags::NNAN) {
            ulps = ulps.unless(number.is_nan(), 0.0);
        }
        if search.flags.contains(Flags::NINF) {
            ulps = ulps.unless(number.abs().ge(top), 0.0);
        }
    }
    ulps
}

/// `limit` if `x` is larger, or NaN.
fn at_most<'s>(x: Expr<'s>, limit: Expr<'s>) -> Expr<'s> {
    x.lt(limit).select(x, limit)
}

fn at_least<'s>(x: Expr<'s>, limit: Expr<'s>) -> Expr<'s> {
    x.gt(limit).select(x, limit)
}
