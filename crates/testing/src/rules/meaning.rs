//! Whether two straight-line functions agree, as far as the first one's flags demand.

use estrin_ir::{
    AttrData, Dialect, Flags, Function, Imm, Ir, Op, Opcode, Scalar, Traits, Type, Value,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

const INPUTS: usize = 32;

pub fn edge_value(ty: Type, rng: &mut Rng) -> Scalar {
    let (sign, random) = (1 << (ty.bits() - 1), rng.u64(..));
    let Some(format) = ty.format() else {
        let width = u64::from(ty.bits());
        let bits = [0, 1, 2, 3, 8, width / 2, width - 1, width, sign - 1, sign, !0, !1, random];
        return Scalar::new(ty, bits[rng.usize(..bits.len())]);
    };
    let number = |x| Scalar::from_f64(ty, x).unwrap().bits;
    let (infinity, normal) = (number(f64::INFINITY), 1 << format.mantissa_bits());
    let plain = [0.0, 0.0, 0.1, 0.5, 1.0, 2.0, 3.0, 4.4, 49.0, 128.0, rng.f64() * 3.0];
    let extreme = [
        1,
        normal - 1,
        normal,
        infinity - normal,
        infinity - 1,
        infinity,
        infinity,
        number(f64::NAN),
        random,
    ];
    let bits = if rng.bool() {
        number(plain[rng.usize(..plain.len())])
    } else {
        extreme[rng.usize(..extreme.len())]
    };
    Scalar::new(ty, bits ^ if rng.bool() { sign } else { 0 })
}

/// The number of inputs that could be compared, or a counterexample.
pub fn compare(before: &Function, after: &Function, rng: &mut Rng) -> Result<usize, String> {
    let ops = || before.ir.ops(before.body()).iter().map(|&op| &before.ir[op]);
    let flags = ops().fold(Flags::empty(), |flags, op| flags | op.flags);
    let approximate = ops()
        .any(|op| op.opcode.is(Traits::APPROXIMATE) && op.opcode.dialect() != Dialect::Complex);
    let reassociates =
        flags.intersects(Flags::INEXACT - Flags::AFN) || flags.contains(Flags::AFN) && !approximate;
    let ulps = if flags.intersects(Flags::INEXACT) { 3 } else { u64::from(approximate) };
    let mut compared = 0;
    for _ in 0..INPUTS {
        // A change of rounding is only small away from overflow, underflow and cancellation.
        let mut part = |ty| match Scalar::from_f64(ty, 0.5 + rng.f64()).filter(|_| reassociates) {
            Some(moderate) => moderate,
            None => edge_value(ty, rng),
        };
        let input = |&argument| match before.ir.ty(argument) {
            Type::Complex(format) => vec![part(Type::Float(format)), part(Type::Float(format))],
            ty => vec![part(ty)],
        };
        let inputs: Vec<_> = before.arguments().iter().map(input).collect();
        let Some((wanted, largest)) = run(before, &inputs) else { continue };
        let got = run(after, &inputs).map(|outcome| outcome.0);
        let agree = |(want, got): (&Scalar, &Scalar)| match (want.to_f64(), got.to_f64()) {
            (Some(a), Some(b)) if a.is_nan() || b.is_nan() => a.is_nan() && b.is_nan(),
            (Some(0.0), Some(0.0)) => want == got || flags.contains(Flags::NSZ),
            (Some(a), Some(b)) => {
                want.bits.abs_diff(got.bits) <= ulps
                    || reassociates && (a - b).abs() <= largest / 32.0
            }
            _ => want == got,
        };
        let overflowed = reassociates && !largest.is_finite();
        if !overflowed && !got.as_ref().is_some_and(|got| wanted.iter().zip(got).all(agree)) {
            return Err(format!("{got:x?} is not {wanted:x?} for inputs {inputs:x?}"));
        }
        compared += 1;
    }
    Ok(compared)
}

/// The results and the largest magnitude on the way, or `None` if a flag's promise is broken.
pub fn run(function: &Function, inputs: &[Vec<Scalar>]) -> Option<(Vec<Scalar>, f64)> {
    let ir = &function.ir;
    let mut values: FxHashMap<Value, Vec<Scalar>> =
        function.arguments().iter().copied().zip(inputs.to_vec()).collect();
    let mut largest = 0f64;
    for &op in ir.ops(function.body()) {
        let operands: Vec<_> =
            ir.operands(op).iter().flat_map(|operand| values[operand].clone()).collect();
        if ir[op].opcode == Opcode::Return {
            return Some((operands, largest));
        }
        let results = evaluate(ir, op, &operands);
        for number in operands.iter().chain(&results).filter_map(|scalar| scalar.to_f64()) {
            let banned = if number.is_nan() { Flags::NNAN } else { Flags::NINF };
            (number.is_finite() || !ir[op].flags.contains(banned)).then_some(())?;
            largest = largest.max(number.abs());
        }
        (!is_poison(ir, op, &operands)).then_some(())?;
        let parts = results.chunks(results.len() / ir.results(op).len());
        values.extend(ir.results(op).zip(parts.map(<[_]>::to_vec)));
    }
    unreachable!("a function ends with `Return`")
}

fn evaluate(ir: &Ir, op: Op, operands: &[Scalar]) -> Vec<Scalar> {
    let (result, imm) = (ir.result(op), ir[op].imm);
    let part = |&part| match *ir.attr_data(part) {
        AttrData::Float { ty, bits } => Scalar::new(ty, bits as u64),
        _ => unreachable!("the parts of a complex constant are floats"),
    };
    match imm {
        Imm::Bits(_) => Vec::from_iter(ir.constant(result)),
        Imm::Attr(attr) if let AttrData::Array(parts) = ir.attr_data(attr) => {
            parts.iter().map(part).collect()
        }
        _ => estrin_eval::evaluate(ir[op].opcode, imm, operands, ir.ty(result))
            .unwrap_or_else(|| panic!("{:?} has no meaning for {operands:?}", ir[op].opcode))
            .to_vec(),
    }
}

/// A product that breaks its promise not to wrap, or such a product divided by 0.
fn is_poison(ir: &Ir, op: Op, operands: &[Scalar]) -> bool {
    let &[x, y] = operands else { return false };
    if matches!(ir[op].opcode, Opcode::DivSI | Opcode::DivUI) {
        let dividend = ir.defining_op(ir.operands(op)[0]);
        return y.bits == 0
            && dividend.is_some_and(|op| ir[op].flags.intersects(Flags::NSW | Flags::NUW));
    }
    let wrapped = Scalar::new(x.ty, x.bits.wrapping_mul(y.bits));
    let flags = if ir[op].opcode == Opcode::MulI { ir[op].flags } else { Flags::empty() };
    flags.contains(Flags::NSW) && x.signed().checked_mul(y.signed()) != Some(wrapped.signed())
        || flags.contains(Flags::NUW) && x.bits.checked_mul(y.bits) != Some(wrapped.bits)
}
