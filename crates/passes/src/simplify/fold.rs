//! Rewrites that hold for whole classes of ops, and so are not written as rules.

use estrin_ir::{AttrData, Imm, Ir, Op, Opcode, Scalar, Traits, Type};

use super::context::{Context, Replacement, ScalarFacts};

/// Computes an op whose operands are constants.
pub fn constants(cx: &mut Context, op: Op) -> Option<Replacement> {
    let operands = cx.ir().operands(op);
    if operands.is_empty() || !operands.iter().all(|&operand| cx.is_constant(operand)) {
        return None;
    }
    // Only the machine knows its own estimate.
    if cx.ir()[op].opcode == Opcode::RsqrtEstimate {
        return None;
    }
    let builder = &mut cx.builder;
    let immediates = estrin_eval::fold(builder.ir, op)?;
    // An invalid root is left to the machine, whose NaN may not be ours.
    let element = builder.ir.element_type(builder.cursor.shape);
    if builder.ir[op].opcode == Opcode::Sqrt && holds_nan(builder.ir, immediates[0], element) {
        return None;
    }
    let constants = builder.ir.results(op).zip(immediates).map(|(result, imm)| {
        let ty = builder.ir.ty(result);
        builder.value(
            if ty.is_complex() { Opcode::ComplexConst } else { Opcode::Const },
            imm,
            &[],
            ty,
        )
    });
    Some(Replacement(constants.collect()))
}

fn holds_nan(ir: &Ir, imm: Imm, element: Type) -> bool {
    match imm {
        Imm::Bits(bits) => Scalar::new(element, bits).is_nan(),
        Imm::Attr(attr) => match ir.attr_data(attr) {
            AttrData::Float { bits, .. } => Scalar::new(element, *bits as u64).is_nan(),
            AttrData::Dense { elements, .. } => {
                elements.iter().any(|&x| holds_nan(ir, x.into(), element))
            }
            _ => false,
        },
        _ => false,
    }
}

/// Puts a constant second where the order is free. The op is changed in place, to keep all its flags.
pub fn constant_last(cx: &mut Context, op: Op) -> Option<Replacement> {
    let opcode = cx.ir()[op].opcode;
    if (opcode.is(Traits::COMMUTES) || opcode == Opcode::CmpI)
        && let &[first, second, ref rest @ ..] = cx.ir().operands(op)
        && cx.is_constant(first)
        && !cx.is_constant(second)
    {
        let (operands, ir) = ([&[second, first], rest].concat(), &mut cx.builder.ir);
        ir.set_operands(op, &operands);
        if let Imm::Int(predicate) = &mut ir[op].imm {
            *predicate = predicate.swapped();
        }
    }
    None
}

#[test]
fn a_root_is_folded_but_not_its_estimate() {
    use estrin_ir::{Builder, Function, Signature};
    let mut function = Function::new("f", Signature::new(Vec::new(), vec![Type::F32; 2]));
    let body = function.body();
    let b = &mut Builder::new(&mut function.ir, body);
    let four = b.constant(Scalar::from_f64(Type::F32, 4.0).unwrap());
    let results = [Opcode::Sqrt, Opcode::RsqrtEstimate].map(|opcode| b.op(opcode, &[four]));
    b.terminate(Opcode::Return, &results);
    super::clean_up(&mut function);
    let folded = function.returned().iter().map(|&it| function.ir.constant(it)?.to_f64());
    assert_eq!(Vec::from_iter(folded), [Some(2.0), None]);
}
