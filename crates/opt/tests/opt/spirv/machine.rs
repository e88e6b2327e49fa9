//! Runs scalar instructions as SPIR-V defines them. What it leaves undefined comes out at random.

use estrin_eval::evaluate;
use estrin_ir::spirv::{self, Instruction, Instruction as I};
use estrin_ir::{FloatPredicate as F, Function, Imm, IntPredicate as P, Opcode, Scalar, Type};
use fastrand::Rng;
use rustc_hash::FxHashMap;

/// The function's results. A pair of results is a value of two scalars.
pub fn run(function: &Function, arguments: &[Scalar], rng: &mut Rng) -> Vec<Scalar> {
    let ir = &function.ir;
    let arguments = arguments.iter().map(|&argument| vec![argument]);
    let mut values: FxHashMap<_, _> = function.arguments().iter().copied().zip(arguments).collect();
    for &op in ir.ops(function.body()).split_last().unwrap().1 {
        let operands: Vec<Scalar> =
            ir.operands(op).iter().flat_map(|it| values[it].clone()).collect();
        let ty = ir.ty(ir.result(op));
        let value = match Instruction::of(ir, op) {
            Some(I::Constant) => vec![spirv::constant(ir, op).unwrap()],
            Some(I::CompositeExtract) => vec![operands[spirv::index(ir, op).unwrap() as usize]],
            Some(instruction) => execute(instruction, &operands, ty, rng),
            None => {
                assert_eq!(ir[op].opcode, Opcode::UnrealizedCast);
                let spare = rng.u64(..) << operands[0].ty.bits();
                vec![Scalar::new(ty, operands[0].bits | spare)]
            }
        };
        values.insert(ir.result(op), value);
    }
    function.returned().iter().map(|result| values[result][0]).collect()
}

fn execute(instruction: Instruction, operands: &[Scalar], ty: Type, rng: &mut Rng) -> Vec<Scalar> {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let [a, b] = [x, y].map(|operand| operand.to_f64().unwrap_or(1.0));
    let int = |bits: u64| vec![Scalar::new(ty, bits)];
    match instruction {
        I::GlFMax | I::GlFMin if a.is_nan() || b.is_nan() => vec![operands[rng.usize(..2)]],
        I::GlFMax | I::GlFMin | I::ClFmax | I::ClFmin if a == b => vec![operands[rng.usize(..2)]],
        I::GlPow if a < 0.0 || a == 0.0 && b <= 0.0 => int(rng.u64(..)),
        I::SNegate => int(x.bits.wrapping_neg()),
        I::LogicalNot => int(!x.bits),
        I::GlFindUMsb => int(x.bits.checked_ilog2().map_or(!0, u64::from)),
        I::GlFindILsb => int(if x.bits == 0 { !0 } else { x.bits.trailing_zeros().into() }),
        I::SConvert => int(x.signed() as u64),
        I::UConvert => int(x.bits),
        _ => {
            let (opcode, imm) = meaning(instruction);
            let is_pair = matches!(ty, Type::Interned(_));
            let ty = if is_pair { x.ty } else { ty };
            if is_undefined(opcode, operands, ty) {
                return int(rng.u64(..));
            }
            let results = evaluate(opcode, imm, operands, ty).unwrap();
            results.iter().map(|result| Scalar::new(ty, result.bits)).collect()
        }
    }
}

/// Whether MLIR and SPIR-V leave the result open.
pub fn is_undefined(opcode: Opcode, operands: &[Scalar], result: Type) -> bool {
    use Opcode::*;
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let range = 2f64.powi(result.bits() as i32);
    let whole = || x.to_f64().unwrap().trunc();
    match opcode {
        DivUI | CeilDivUI | RemUI | RemSI => y.bits == 0,
        DivSI | CeilDivSI | FloorDivSI => {
            y.bits == 0 || y.signed() == -1 && x.bits == 1 << (x.ty.bits() - 1)
        }
        ShlI | ShrSI | ShrUI => y.bits >= x.ty.bits().into(),
        FPToSI => !(-range / 2.0..range / 2.0).contains(&whole()),
        FPToUI => !(0.0..range).contains(&whole()),
        _ => false,
    }
}

/// The op that gives the same result wherever both are defined.
fn meaning(instruction: Instruction) -> (Opcode, Imm) {
    use Opcode::*;
    let int = |predicate: P| (CmpI, predicate.into());
    let float = |predicate: F| (CmpF, predicate.into());
    let opcode = match instruction {
        I::IEqual | I::LogicalEqual => return int(P::Eq),
        I::INotEqual | I::LogicalNotEqual => return int(P::Ne),
        I::SLessThan => return int(P::Slt),
        I::SLessThanEqual => return int(P::Sle),
        I::SGreaterThan => return int(P::Sgt),
        I::SGreaterThanEqual => return int(P::Sge),
        I::ULessThan => return int(P::Ult),
        I::ULessThanEqual => return int(P::Ule),
        I::UGreaterThan => return int(P::Ugt),
        I::UGreaterThanEqual => return int(P::Uge),
        I::FOrdEqual => return float(F::Oeq),
        I::FOrdNotEqual => return float(F::One),
        I::FOrdLessThan => return float(F::Olt),
        I::FOrdLessThanEqual => return float(F::Ole),
        I::FOrdGreaterThan => return float(F::Ogt),
        I::FOrdGreaterThanEqual => return float(F::Oge),
        I::FUnordEqual => return float(F::Ueq),
        I::FUnordNotEqual => return float(F::Une),
        I::FUnordLessThan => return float(F::Ult),
        I::FUnordLessThanEqual => return float(F::Ule),
        I::FUnordGreaterThan => return float(F::Ugt),
        I::FUnordGreaterThanEqual => return float(F::Uge),
        I::Ordered => return float(F::Ord),
        I::Unordered => return float(F::Uno),
        I::IAdd => AddI,
        I::ISub => SubI,
        I::IMul => MulI,
        I::SDiv => DivSI,
        I::UDiv => DivUI,
        I::UMod => RemUI,
        I::IAddCarry => AddUIExtended,
        I::SMulExtended => MulSIExtended,
        I::UMulExtended => MulUIExtended,
        I::BitwiseAnd | I::LogicalAnd => AndI,
        I::BitwiseOr | I::LogicalOr => OrI,
        I::BitwiseXor => XorI,
        I::BitCount => Ctpop,
        I::ShiftLeftLogical => ShlI,
        I::ShiftRightArithmetic => ShrSI,
        I::ShiftRightLogical => ShrUI,
        I::GlSAbs | I::ClSAbs => AbsI,
        I::GlSMax | I::ClSMax => MaxSI,
        I::GlSMin | I::ClSMin => MinSI,
        I::GlUMax | I::ClUMax => MaxUI,
        I::GlUMin | I::ClUMin => MinUI,
        I::FNegate => NegF,
        I::FAdd => AddF,
        I::FSub => SubF,
        I::FMul => MulF,
        I::FDiv => DivF,
        I::FRem => RemF,
        I::FConvert => TruncF,
        I::ConvertSToF => SIToFP,
        I::ConvertUToF => UIToFP,
        I::ConvertFToS => FPToSI,
        I::ConvertFToU => FPToUI,
        I::GlFMax | I::ClFmax => MaxNumF,
        I::GlFMin | I::ClFmin => MinNumF,
        I::GlFAbs | I::ClFabs => AbsF,
        I::GlInverseSqrt => Rsqrt,
        I::GlPow | I::ClPow => PowF,
        I::ClRint => RoundEven,
        _ => {
            let name = instruction.name().rsplit('.').next().unwrap().to_lowercase();
            let in_dialect = |dialect| Opcode::from_name(&format!("{dialect}.{name}"));
            in_dialect("math").or(in_dialect("arith")).unwrap_or_else(|| panic!("{instruction:?}"))
        }
    };
    (opcode, Imm::None)
}
