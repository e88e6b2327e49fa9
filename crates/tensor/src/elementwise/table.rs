//! A row for each elementwise function, with the names of the ops that compute it.

use estrin_formula::{Builtin, Kind};
use estrin_ir::Opcode::{Ctlz, Ctpop, Expit, Expm1, Round};

use super::Method::{self, Formula, NumPy, Select, Steps};
use super::{Row, methods};

const fn row(method: Method, names: &'static [&'static str]) -> Row {
    Row { names, method }
}

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Arithmetic
    row(NumPy("add"), &["stablehlo.add", "chlo.broadcast_add", "tf.Add", "tf.AddV2"]),
    row(NumPy("subtract"), &["stablehlo.subtract", "chlo.broadcast_subtract", "tf.Sub"]),
    row(NumPy("multiply"), &["stablehlo.multiply", "chlo.broadcast_multiply", "tf.Mul"]),
    row(Steps(2, methods::divide), &["stablehlo.divide", "chlo.broadcast_divide", "tf.Div", "tf.RealDiv"]),
    row(Steps(2, methods::remainder), &["stablehlo.remainder", "chlo.broadcast_remainder", "tf.Mod", "tf.TruncateMod"]),
    row(Steps(2, |c| c.numpy_of("trunc", &[methods::divide(c)?])), &["tf.TruncateDiv"]),
    row(Steps(2, methods::floor_divide), &["tf.FloorDiv"]),
    row(NumPy("remainder"), &["tf.FloorMod"]),
    row(NumPy("power"), &["stablehlo.power", "chlo.broadcast_power", "tf.Pow"]),
    row(NumPy("negative"), &["stablehlo.negate", "tf.Neg"]),
    row(NumPy("absolute"), &["stablehlo.abs", "tf.Abs", "tf.ComplexAbs"]),
    row(Steps(1, methods::sign), &["stablehlo.sign"]),
    row(NumPy("sign"), &["tf.Sign"]),
    row(NumPy("square"), &["chlo.square", "tf.Square"]),
    row(NumPy("reciprocal"), &["tf.Reciprocal", "tf.Inv"]),
    row(Steps(2, methods::squared_difference), &["tf.SquaredDifference"]),
    row(Steps(2, |c| methods::zero_with(c, 1, "divide")), &["tf.DivNoNan"]),
    row(Steps(2, |c| methods::zero_with(c, 1, "multiply")), &["tf.MulNoNan"]),
    row(Steps(2, |c| methods::zero_with(c, 0, "divide")), &["tf.Xdivy"]),
    row(Steps(2, |c| methods::zero_with(c, 0, "xlogy")), &["tf.Xlogy"]),
    row(Steps(2, |c| methods::zero_with(c, 0, "xlog1py")), &["tf.Xlog1py"]),
    row(Steps(1, |c| Some(c.x[0])), &["tf.Identity", "tf.StopGradient", "tf.Snapshot"]),
    row(Steps(1, |c| Some(methods::whole(c, 0))), &["tf.ZerosLike"]),
    row(Steps(1, |c| Some(methods::whole(c, 1))), &["tf.OnesLike"]),

    // Rounding and limits
    row(NumPy("floor"), &["stablehlo.floor", "tf.Floor"]),
    row(NumPy("ceil"), &["stablehlo.ceil", "tf.Ceil"]),
    row(NumPy("round"), &["stablehlo.round_nearest_even", "tf.Round", "tf.Rint"]),
    row(Steps(1, |c| c.from.ty.is_float().then(|| c.x[0].unary(Round))), &["stablehlo.round_nearest_afz"]),
    row(NumPy("minimum"), &["stablehlo.minimum", "chlo.broadcast_minimum", "tf.Minimum"]),
    row(NumPy("maximum"), &["stablehlo.maximum", "chlo.broadcast_maximum", "tf.Maximum"]),
    row(Steps(3, |c| c.numpy_of("clip", &[c.x[1], c.x[0], c.x[2]])), &["stablehlo.clamp"]),
    row(Steps(3, methods::clip_by_value), &["tf.ClipByValue"]),
    row(NumPy("nextafter"), &["chlo.next_after", "chlo.broadcast_next_after", "tf.NextAfter"]),
    row(Steps(1, methods::reduce_precision), &["stablehlo.reduce_precision"]),

    // Conversions
    row(Steps(1, methods::convert), &["stablehlo.convert", "tf.Cast"]),
    row(Steps(1, methods::bitcast), &["stablehlo.bitcast_convert", "tf.Bitcast"]),

    // Conditions
    row(Select, &["stablehlo.select", "chlo.broadcast_select", "tf.Select", "tf.SelectV2"]),
    row(Steps(2, methods::compare), &["stablehlo.compare", "chlo.broadcast_compare"]),
    row(NumPy("equal"), &["tf.Equal"]),
    row(NumPy("not_equal"), &["tf.NotEqual"]),
    row(NumPy("less"), &["tf.Less"]),
    row(NumPy("less_equal"), &["tf.LessEqual"]),
    row(NumPy("greater"), &["tf.Greater"]),
    row(NumPy("greater_equal"), &["tf.GreaterEqual"]),
    row(NumPy("logical_and"), &["tf.LogicalAnd"]),
    row(NumPy("logical_or"), &["tf.LogicalOr"]),
    row(NumPy("logical_not"), &["tf.LogicalNot"]),
    row(NumPy("isfinite"), &["stablehlo.is_finite", "tf.IsFinite"]),
    row(NumPy("isinf"), &["chlo.is_inf", "tf.IsInf"]),
    row(NumPy("isnan"), &["tf.IsNan"]),
    row(Steps(1, |c| methods::is(c, f64::INFINITY)), &["chlo.is_pos_inf"]),
    row(Steps(1, |c| methods::is(c, f64::NEG_INFINITY)), &["chlo.is_neg_inf"]),

    // Bits
    row(NumPy("bitwise_and"), &["stablehlo.and", "chlo.broadcast_and", "tf.BitwiseAnd"]),
    row(NumPy("bitwise_or"), &["stablehlo.or", "chlo.broadcast_or", "tf.BitwiseOr"]),
    row(NumPy("bitwise_xor"), &["stablehlo.xor", "chlo.broadcast_xor", "tf.BitwiseXor"]),
    row(NumPy("invert"), &["stablehlo.not", "tf.Invert"]),
    row(NumPy("left_shift"), &["stablehlo.shift_left", "chlo.broadcast_shift_left", "tf.LeftShift"]),
    row(NumPy("right_shift"), &["tf.RightShift"]),
    row(Steps(2, |c| methods::shift_right(c, Kind::Signed)),
        &["stablehlo.shift_right_arithmetic", "chlo.broadcast_shift_right_arithmetic"]),
    row(Steps(2, |c| methods::shift_right(c, Kind::Unsigned)),
        &["stablehlo.shift_right_logical", "chlo.broadcast_shift_right_logical"]),
    row(Steps(1, |c| c.from.kind.is_integer().then(|| c.x[0].unary(Ctpop))), &["stablehlo.popcnt"]),
    row(Steps(1, |c| c.from.kind.is_integer().then(|| c.x[0].unary(Ctlz))), &["stablehlo.count_leading_zeros"]),

    // Complex numbers
    row(NumPy("complex"), &["stablehlo.complex", "chlo.broadcast_complex", "tf.Complex"]),
    row(NumPy("real"), &["stablehlo.real", "tf.Real"]),
    row(NumPy("imag"), &["stablehlo.imag", "tf.Imag"]),
    row(NumPy("conjugate"), &["chlo.conj", "tf.Conj"]),
    row(NumPy("angle"), &["tf.Angle"]),

    // Elementary functions
    row(NumPy("sqrt"), &["stablehlo.sqrt", "tf.Sqrt"]),
    row(NumPy("rsqrt"), &["stablehlo.rsqrt", "tf.Rsqrt"]),
    row(NumPy("cbrt"), &["stablehlo.cbrt"]),
    row(NumPy("exp"), &["stablehlo.exponential", "tf.Exp"]),
    row(NumPy("expm1"), &["stablehlo.exponential_minus_one", "tf.Expm1"]),
    row(NumPy("log"), &["stablehlo.log", "tf.Log"]),
    row(NumPy("log1p"), &["stablehlo.log_plus_one", "tf.Log1p"]),
    row(NumPy("sin"), &["stablehlo.sine", "tf.Sin"]),
    row(NumPy("cos"), &["stablehlo.cosine", "tf.Cos"]),
    row(NumPy("tan"), &["stablehlo.tan", "chlo.tan", "tf.Tan"]),
    row(NumPy("arcsin"), &["chlo.asin", "tf.Asin"]),
    row(NumPy("arccos"), &["chlo.acos", "tf.Acos"]),
    row(NumPy("arctan"), &["chlo.atan", "tf.Atan"]),
    row(Steps(2, methods::atan2), &["stablehlo.atan2", "chlo.broadcast_atan2", "tf.Atan2"]),
    row(NumPy("sinh"), &["chlo.sinh", "tf.Sinh"]),
    row(NumPy("cosh"), &["chlo.cosh", "tf.Cosh"]),
    row(NumPy("tanh"), &["stablehlo.tanh", "tf.Tanh"]),
    row(NumPy("arcsinh"), &["chlo.asinh", "tf.Asinh"]),
    row(NumPy("arccosh"), &["chlo.acosh", "tf.Acosh"]),
    row(NumPy("arctanh"), &["chlo.atanh", "tf.Atanh"]),

    // Special functions
    row(NumPy("erf"), &["chlo.erf", "tf.Erf"]),
    row(NumPy("erfc"), &["chlo.erfc", "tf.Erfc"]),
    row(NumPy("erfinv"), &["chlo.erf_inv", "tf.Erfinv"]),
    row(NumPy("ndtri"), &["tf.Ndtri"]),
    row(NumPy("gammaln"), &["chlo.lgamma", "tf.Lgamma"]),
    row(Steps(1, |c| c.from.ty.is_float().then(|| methods::digamma(c.x[0]))), &["chlo.digamma", "tf.Digamma"]),
    row(Steps(2, methods::polygamma), &["chlo.polygamma", "chlo.broadcast_polygamma", "tf.Polygamma"]),
    row(NumPy("gammainc"), &["tf.Igamma"]),
    row(NumPy("gammaincc"), &["tf.Igammac"]),
    row(NumPy("betainc"), &["tf.Betainc"]),
    row(NumPy("dawsn"), &["tf.Dawsn"]),
    row(Steps(1, |c| Some(c.numpy("expi")?.unless(c.x[0].lt(0.0), f64::NAN))), &["tf.Expint"]),
    row(NumPy("i0"), &["tf.BesselI0"]),
    row(NumPy("i1"), &["tf.BesselI1"]),
    row(NumPy("i0e"), &["tf.BesselI0e"]),
    row(NumPy("i1e"), &["chlo.bessel_i1e", "tf.BesselI1e"]),
    row(NumPy("j0"), &["tf.BesselJ0"]),
    row(NumPy("j1"), &["tf.BesselJ1"]),
    row(NumPy("k0"), &["tf.BesselK0"]),
    row(NumPy("k1"), &["tf.BesselK1"]),
    row(NumPy("k0e"), &["tf.BesselK0e"]),
    row(NumPy("k1e"), &["tf.BesselK1e"]),
    row(NumPy("y0"), &["tf.BesselY0"]),
    row(NumPy("y1"), &["tf.BesselY1"]),

    // Activations
    row(NumPy("expit"), &["stablehlo.logistic", "tf.Sigmoid"]),
    row(NumPy("softplus"), &["tf.Softplus"]),
    row(Formula(1, |x| Builtin::named("softsign").compute(Kind::Float, x).expect("it takes floats")), &["tf.Softsign"]),
    row(Steps(1, |c| c.numpy_of("maximum", &[c.x[0], methods::whole(c, 0)])), &["tf.Relu"]),
    row(Steps(1, |c| c.numpy_of("clip", &[c.x[0], methods::whole(c, 0), methods::whole(c, 6)])), &["tf.Relu6"]),
    row(Steps(1, methods::leaky_relu), &["tf.LeakyRelu"]),
    row(Formula(1, |x| x[0].lt(0.0).select(x[0].unary(Expm1), x[0])), &["tf.Elu"]),

    // Gradients that take the function's result `y`, and then the gradient `dy`.
    row(Formula(2, |x| { let (y, dy) = (x[0], x[1]); dy * 0.5 / y }), &["tf.SqrtGrad"]),
    row(Formula(2, |x| { let (y, dy) = (x[0], x[1]); dy * y * y * (y * -0.5) }), &["tf.RsqrtGrad"]),
    row(Formula(2, |x| { let (y, dy) = (x[0], x[1]); -dy * y * y }), &["tf.ReciprocalGrad", "tf.InvGrad"]),
    // `1 - y*y` would cancel where tanh is near 1.
    row(Formula(2, |x| { let (y, dy) = (x[0], x[1]); dy * ((1.0 - y) * (1.0 + y)) }), &["tf.TanhGrad"]),
    row(Formula(2, |x| { let (y, dy) = (x[0], x[1]); dy * (y * (1.0 - y)) }), &["tf.SigmoidGrad"]),

    // Gradients that take the gradient `dy`, and then the function's argument `x`.
    row(Formula(2, |x| { let (dy, x) = (x[0], x[1]); dy * x.unary(Expit) }), &["tf.SoftplusGrad"]),
    row(Formula(2, |x| { let (dy, d) = (x[0], 1.0 + x[1].abs()); dy / d / d }), &["tf.SoftsignGrad"]),
    row(Formula(2, |x| { let (dy, x) = (x[0], x[1]); x.gt(0.0).select(dy, 0.0) }), &["tf.ReluGrad"]),
];
