//! The verifiers of machine IR catch what they are there for.

use estrin_ir::{Builder, Function, Opcode, Scalar, Signature, Type};

use super::Step;
use crate::machine::{Class, Kind, Place, Reg};
use crate::{Allocated, Platform, Selected};

/// `a = x; b = y; while a < y: a, b = b, a * 3`, and then `a - x`. The swap needs moves.
fn selected() -> Selected {
    let signature = Signature::new(vec![Type::F64; 2], vec![Type::F64]);
    let mut function = Function::new("f", signature);
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let builder = &mut Builder::new(&mut function.ir, body);
    let test = builder.region(&[Type::F64; 2], Opcode::Condition, |builder, carried| {
        let operands = [carried[0], arguments[1]];
        let is_less = builder.op_with(Opcode::CmpF, estrin_ir::FloatPredicate::Olt, &operands);
        [is_less, carried[0], carried[1]].into_iter().collect()
    });
    let step = builder.region(&[Type::F64; 2], Opcode::Yield, |builder, carried| {
        let three = builder.constant(Scalar::new(Type::F64, 3f64.to_bits()));
        [carried[1], builder.op(Opcode::MulF, &[carried[0], three])].into_iter().collect()
    });
    let last = builder.control(Opcode::While, &arguments, &[test, step]);
    let result = builder.op(Opcode::SubF, &[last[0], arguments[0]]);
    builder.terminate(Opcode::Return, &[result]);
    Platform::LOONG64_ELF.generator().unwrap().select(&function)
}

fn allocated() -> Allocated {
    selected().allocate()
}

#[test]
fn no_instruction_can_go_missing_or_move_up() {
    assert_eq!(selected().verify(), Ok(()));
    for position in 0..selected().body.insts.len() {
        let mut broken = selected();
        broken.body.insts.remove(position);
        assert!(broken.verify().is_err(), "{position} of\n{}", selected());
    }
    // The product is computed between the comparison and the branch that reads its flags.
    let mut broken = selected();
    let is_test = |inst: &crate::machine::Inst| matches!(inst.kind, Kind::While { .. });
    let test = broken.body.insts.iter().position(is_test).unwrap();
    broken.body.insts.swap(test, test + 1);
    assert!(broken.verify().unwrap_err().message.contains("flags"), "{broken}");
}

#[test]
fn no_move_can_go_missing_and_no_register_can_change() {
    assert_eq!(allocated().verify(), Ok(()));
    let (other, mut moves) = (Reg::new(Class::Float, 20), 0);
    for (index, step) in allocated().allocation.steps.into_iter().enumerate() {
        let changed = match step {
            Step::Move { .. } => Step::AlignLoop,
            Step::Op(mut placed) => {
                placed.operands[0] = Place::Reg(other);
                Step::Op(placed)
            }
            _ => continue,
        };
        moves += usize::from(matches!(changed, Step::AlignLoop));
        let mut broken = allocated();
        broken.allocation.steps[index] = changed;
        assert!(broken.verify().is_err(), "{index} of\n{}", allocated());
    }
    assert!(moves >= 4, "{}", allocated());
}

#[test]
fn a_preserved_register_must_be_saved() {
    let mut broken = allocated();
    let [to, from] = [24, 0].map(|number| Place::Reg(Reg::new(Class::Float, number)));
    broken.allocation.steps.insert(0, Step::Move { to, from, ty: Type::F64 });
    assert!(broken.verify().unwrap_err().message.contains("overwrites f24"), "{broken}");
}
