//! Made-up targets, the check that a function is legal on one, and a way to run it.

use estrin_eval::Interpreter;
use estrin_ir::{Features, Flags, Function, OpShape, Opcode, Relation, Scalar, Type};
use estrin_passes::legalize::is_core;

pub static TARGETS: [(&str, Features); 7] = [
    ("nothing", Features::scalar(Type::I64, |_| false)),
    ("everything", Features::scalar(Type::I64, |_| true)),
    ("one half", Features::scalar(Type::I64, coin)),
    ("the other half", Features::scalar(Type::I64, |shape| !coin(shape))),
    ("nothing in 32 bits", Features::scalar(Type::I32, |_| false)),
    ("everything in 32 bits", Features::scalar(Type::I32, |_| true)),
    ("loose quotients", Features { rounds_quotients: false, ..Features::scalar(Type::I64, coin) }),
];

fn coin(shape: OpShape) -> bool {
    let key = (shape.opcode as u32) << 16 | shape.operand.bits() << 8 | shape.result.bits();
    fastrand::Rng::with_seed(key.into()).bool()
}

/// The results for each row. The interpreter knows nothing of split words, so this splits them.
pub fn run(mut legal: Function, features: &Features, rows: &[Vec<Scalar>]) -> Vec<Vec<Scalar>> {
    let is_split = |ty: Type| features.word == Type::I32 && ty.is_int() && ty.bits() == 64;
    let legal_types = |&ty: &Type| match ty {
        Type::Complex(format) => vec![Type::Float(format); 2],
        _ if is_split(ty) => vec![Type::I32; 2],
        _ => vec![ty],
    };
    let outputs = legal.signature.outputs.clone();
    for types in [&mut legal.signature.inputs, &mut legal.signature.outputs] {
        *types = types.iter().flat_map(legal_types).collect();
    }
    let split = |&x: &Scalar| match is_split(x.ty) {
        true => vec![Scalar::new(Type::I32, x.bits), Scalar::new(Type::I32, x.bits >> 32)],
        false => vec![x],
    };
    let interpreter = Interpreter::new(&legal).unwrap();
    let call = |row: &Vec<Scalar>| {
        let arguments: Vec<_> = row.iter().flat_map(split).collect();
        let mut results = interpreter.call(&arguments).into_iter();
        let join =
            |ty: &Type| match results.by_ref().take(legal_types(ty).len()).collect::<Vec<_>>() {
                words if is_split(*ty) => {
                    vec![Scalar::new(*ty, words[0].bits | words[1].bits << 32)]
                }
                parts => parts,
            };
        outputs.iter().flat_map(join).collect()
    };
    rows.iter().map(call).collect()
}

pub fn assert_legal(function: &Function, features: &Features) {
    use Opcode::*;
    let ir = &function.ir;
    function.verify().unwrap_or_else(|error| panic!("{error:?} in {function}"));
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
