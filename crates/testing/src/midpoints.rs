//! The arguments at which a function is hardest to round correctly, and how to measure so finely.

use estrin_eval::Oracle;
use estrin_ir::{Builder, Function, Opcode, Scalar, Signature, Type};
use estrin_math::Spec;

use crate::functions::spacing;

/// Rows of `NAME TYPE ARGUMENT...`, with the arguments as bits. The sweep writes them.
const HARDEST: &str = include_str!("hardest.txt");

/// Arguments at which the true value is on a midpoint of `ty`, or very near one.
pub fn hard_to_round(spec: &Spec, ty: Type) -> Vec<Vec<Scalar>> {
    let start = format!("{} {ty} ", spec.name());
    let argument =
        |word| Scalar::new(ty, u64::from_str_radix(word, 16).expect("it is hexadecimal"));
    let found = HARDEST.lines().filter_map(|line| line.strip_prefix(&start));
    let found = found.map(|words| words.split(' ').map(argument).collect());
    let number = |&x: &f64| Scalar::from_f64(ty, x).expect("the type is a float");
    let ties = ties(spec.opcode, ty).into_iter();
    found.chain(ties.map(|x| x[..spec.arity()].iter().map(number).collect())).collect()
}

/// Arguments whose result is a midpoint or nearly so by construction, with the exact results beside them.
fn ties(opcode: Opcode, ty: Type) -> Vec<[f64; 2]> {
    let format = ty.format().expect("the type is a float");
    let (digits, least) = (format.mantissa_bits() as i32 + 1, spacing(ty, 0.0));
    // The odd numbers from here to twice this are midpoints.
    let first = 2f64.powi(digits);
    // Times this, a small odd number is a midpoint of subnormals.
    let (half_least, lowest) = (least / 2.0, least.log2() - 1.0);
    let overflow = f64::from(format.bias() + 1);
    let mut pairs = Vec::new();
    match opcode {
        Opcode::Exp2 => pairs.extend([lowest, lowest + 1.0, overflow].map(|x| [x, 0.0])),
        Opcode::PowF => {
            for k in [1.0, 2.0, 3.0, 5.0, -1.0, -2.0, 0.5] {
                pairs.extend([lowest, overflow].map(|exponent| [f64::exp2(k), exponent / k]));
            }
            // (r^d)^(n/d) = r^n, for the odd r around the first whose power is a midpoint.
            for (n, d) in
                (2..=16).flat_map(|n| [1, 2, 4, 8].map(|d| (n, d))).filter(|it| it.0 > it.1)
            {
                let (y, root) =
                    (f64::from(n) / f64::from(d), first.powf(1.0 / f64::from(n)) as u32 | 1);
                let scale = (-f64::from(d * (digits / n))).exp2();
                pairs.extend([root, root + 2].map(|r| [f64::from(r).powi(d) * scale, y]));
                pairs.push([-f64::from(root + 2).powi(d) * scale, y]);
                // A power that is 3^n times half the least subnormal.
                pairs.push([3f64.powi(d) * (lowest / y).exp2(), y]);
            }
        }
        Opcode::Hypot => {
            // Euclid's triples, whose odd hypotenuse m^2 + n^2 has one bit too many. Their legs may not.
            let m = (first * 0.75).sqrt().floor();
            let legs = (0..12)
                .map(|step| (m * 0.7).floor() + f64::from(step))
                .map(|n| [m * m - n * n, 2.0 * m * n]);
            pairs.extend(legs);
            // The root of n^2 + n lies just below n + 1/2, among normal and subnormal numbers.
            let side = (first / 2.0).sqrt().ceil();
            for (k, scale) in [(side, 1.0), (side + 1.0, 1.0), (side - 1.0, least), (3.0, least)] {
                pairs.extend([0.0, 1.0].map(|less| [(k * k - less) * scale, k * scale]));
            }
        }
        Opcode::Atan2 => {
            // The quotient is a midpoint of subnormals, and the angle is a little less.
            for (odd, x) in
                [1.0, 3.0, 5.0, 7.0].into_iter().flat_map(|it| [2.0, 6.0, 1024.0].map(|x| (it, x)))
            {
                pairs.extend([odd, -odd].map(|odd| [odd * half_least * x, x]));
            }
        }
        _ => {}
    }
    pairs
}

/// The midpoint of `ty` that is nearest to `y`, which is finite.
pub fn nearest_midpoint(ty: Type, y: f64) -> f64 {
    let step = spacing(ty, y);
    (((y.abs() / step).floor() + 0.5) * step).copysign(y)
}

/// Measures how far a double word is from a function's true value.
pub struct Gauge(Oracle);

impl Gauge {
    pub fn new(spec: &Spec) -> Gauge {
        let signature = Signature::new(vec![Type::F64; spec.arity() + 2], vec![Type::F64]);
        let mut function = Function::new("misfit", signature);
        let (body, arguments) = (function.body(), function.arguments().to_vec());
        let (x, words) = arguments.split_at(spec.arity());
        let mut b = Builder::new(&mut function.ir, body);
        let truth = b.op(spec.opcode, x);
        let misfit = words.iter().fold(truth, |rest, &word| b.op(Opcode::SubF, &[rest, word]));
        b.terminate(Opcode::Return, &[misfit]);
        Gauge(Oracle::new(&function).expect("the function has no control flow"))
    }

    /// The relative error of `hi + lo` as the value at `x`, to a few digits.
    pub fn error(&mut self, x: &[f64], [hi, lo]: [f64; 2]) -> f64 {
        let number = |x: &f64| Scalar::new(Type::F64, x.to_bits());
        let arguments: Vec<_> = x.iter().chain(&[hi, lo]).map(number).collect();
        let verdict = self.0.judge(&arguments, &[number(&0.0)]).expect("the oracle decides");
        (verdict.truth / hi).abs()
    }
}
