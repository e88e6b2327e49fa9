//! Made-up targets, and the check that a function is legal on one.

use std::hash::{BuildHasher, BuildHasherDefault};

use estrin_ir::{Features, Flags, Function, MathFeatures, OpShape, Opcode, Relation, Type};
use estrin_passes::legalize::is_core;
use rustc_hash::FxHasher;

pub const MACHINES: [(&str, Features); 6] = [
    ("nothing", machine(Type::I64, |_| false)),
    ("everything", machine(Type::I64, |_| true)),
    ("one half", machine(Type::I64, coin)),
    ("the other half", machine(Type::I64, |shape| !coin(shape))),
    ("nothing in 32 bits", machine(Type::I32, |_| false)),
    ("everything in 32 bits", machine(Type::I32, |_| true)),
];

const fn machine(word: Type, is_native: fn(OpShape) -> bool) -> Features {
    let math = MathFeatures { fma: false, rsqrt_estimate_bits: 0 };
    Features { math, vector_bits: 0, float_registers: 16, pointer: word, word, is_native }
}

fn coin(shape: OpShape) -> bool {
    let key = (shape.opcode.name(), shape.operand, shape.result);
    BuildHasherDefault::<FxHasher>::default().hash_one(key).count_ones().is_multiple_of(2)
}

pub fn assert_legal(function: &Function, features: &Features) {
    use Opcode::*;
    let ir = &function.ir;
    let is_legal = |ty| [Type::I1, Type::I32, features.word, Type::F32, Type::F64].contains(&ty);
    for &value in function.arguments().iter().chain(function.returned()) {
        assert!(is_legal(ir.ty(value)) && ir.ty(value) != Type::I1, "{function}");
    }
    ir.walk(function.region, &mut |op| {
        let (opcode, imm, operands) = (ir[op].opcode, ir[op].imm, ir.operands(op));
        assert!(ir.results(op).all(|result| is_legal(ir.ty(result))), "{function}");
        assert_ne!(opcode, For);
        if matches!(opcode.info().relation, Relation::Own | Relation::Constant(_)) {
            return;
        }
        let (operand, result) = (ir.ty(operands[0]), ir.ty(ir.result(op)));
        let constant = ir.constant(operands[operands.len() - 1]);
        let last_operand_is_constant = constant.is_some();
        let shape = OpShape { opcode, imm, operand, result, last_operand_is_constant };
        let is_split_product = opcode == MulUIExtended && features.word == Type::I32;
        let is_lowered = is_core(shape) || (features.is_native)(shape) || is_split_product;
        let is_safe = match (opcode, constant) {
            (ShlI | ShrUI | ShrSI, Some(amount)) => amount.bits < result.bits().into(),
            (ShlI | ShrUI | ShrSI | DivSI | DivUI | RemSI | RemUI, _) => {
                constant.is_none() && ir[op].flags.contains(Flags::IN_RANGE)
            }
            (Select, _) => result != Type::I1,
            _ => operand != Type::I1 || matches!(opcode, AndI | OrI | XorI | ExtUI),
        };
        assert!(is_lowered && is_safe, "{shape:?} is left in {function}");
    });
}
