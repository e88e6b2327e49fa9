//! A target says which ops it keeps in one place, and how to lower them in another. They must agree.

use estrin_ir::{
    Builder, Flags, FloatPredicate, Imm, IntPredicate, OpShape, Opcode, Relation, Scalar,
    Signature, Table, Traits, Type, Values,
};
use estrin_passes::legalize::is_core;

use super::*;

const TYPES: [Type; 5] = [Type::I1, Type::I32, Type::I64, Type::F32, Type::F64];

/// A function of that one op, if the shape is one that the IR allows.
fn function_of(shape: OpShape) -> Option<Function> {
    let OpShape { opcode, imm, operand, result, last_operand_is_constant } = shape;
    let relation = opcode.info().relation;
    let mut inputs = vec![operand; relation.arity()?];
    let outputs = match relation {
        Relation::Pair(..) => vec![result; 2],
        Relation::Carry => vec![result, Type::I1],
        _ => vec![result],
    };
    if opcode == Opcode::Select {
        inputs = vec![operand, result, result];
    }
    let constant = inputs.pop_if(|_| last_operand_is_constant);
    let mut function = Function::new("f", Signature::new(inputs, outputs.clone()));
    let (body, mut operands) = (function.body(), Values::from_slice(function.arguments()));
    let builder = &mut Builder::new(&mut function.ir, body);
    operands.extend(constant.map(|ty| builder.constant(Scalar::new(ty, 3))));
    builder.cursor.flags = Flags::IN_RANGE & opcode.info().flags;
    let op = builder.typed(opcode, imm, &operands, &outputs);
    builder.terminate(Opcode::Return, &builder.ir.results(op).collect::<Values>());
    function.verify().is_ok().then_some(function)
}

/// Each op that could come to `legalize`, or from it, in each way that it can be typed.
fn shapes() -> Vec<(OpShape, Function)> {
    use Opcode::*;
    static ENTRIES: [u64; 64] = [7; 64];
    static TABLES: [Table; 2] = [Table(ENTRIES.split_at(4).0), Table(&ENTRIES)];
    let mut shapes = Vec::new();
    for &opcode in Opcode::ALL.iter().filter(|opcode| !opcode.is(Traits::APPROXIMATE)) {
        let imms: Vec<Imm> = match opcode {
            CmpI => IntPredicate::ALL.iter().map(|&predicate| predicate.into()).collect(),
            CmpF => FloatPredicate::ALL.iter().map(|&predicate| predicate.into()).collect(),
            Lookup => TABLES.iter().map(Imm::from).collect(),
            _ => vec![Imm::None],
        };
        for (operand, result) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
            // What the op table says of these in words, and the verifier does not check.
            let is_meant = match opcode {
                Lookup => operand.bits() == result.bits() && operand != Type::I1,
                MulWide => operand == Type::I64,
                FromHalf | ToHalf => operand.bits() == 32,
                Bitcast => operand != result,
                // Only the splitting of an `i64` and the vectorizer make these, after `is_native`.
                LowWord | HighWord | Splat | AnyLane | HighHalf | JoinHalves => false,
                EvenLanes | OddLanes | ZipLow | ZipHigh | MaskOfBits | VectorFma => false,
                _ => true,
            };
            let has_two = opcode.info().relation.arity() >= Some(2);
            for &imm in imms.iter().filter(|_| is_meant) {
                for last_operand_is_constant in
                    [false, true].into_iter().take(1 + usize::from(has_two))
                {
                    let shape = OpShape { opcode, imm, operand, result, last_operand_is_constant };
                    shapes.extend(function_of(shape).map(|function| (shape, function)));
                }
            }
        }
    }
    shapes
}

#[test]
fn every_shape_that_a_target_accepts_has_a_rule() {
    let (shapes, mut unlowered) = (shapes(), Vec::new());
    assert!(shapes.len() > 400, "only {} shapes", shapes.len());
    for target in crate::target::tests::all() {
        let backend = target.backend().unwrap();
        for (shape, function) in &shapes {
            let accepts = |simd| (backend.features(simd).is_native)(*shape);
            if !(is_core(*shape) || accepts(false) || accepts(true)) {
                continue;
            }
            let export = Export::Elementwise {
                function: function.clone(),
                returns_unsigned: false,
                entries: Entries::Plain,
            };
            let emit = std::panic::AssertUnwindSafe(|| backend.emit(vec![export], Form::Object));
            if !matches!(std::panic::catch_unwind(emit), Ok(Ok(_))) {
                unlowered.push(format!("{target:?} {shape:?}"));
            }
        }
    }
    assert!(unlowered.is_empty(), "{}", unlowered.join("\n"));
}
