//! The rows of the spirv dialect.
//!
//! No pass looks into these ops, so in the IR each is an `Unknown` op with its row's name. It keeps
//! the fastmath flags of the op that it stands for, which are never printed.

use crate::{AttrData, Ir, Op, Scalar};

/// What stands for an instruction in a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// An opcode.
    Core(u32),
    /// An instruction of the extended set `GLSL.std.450`, which needs `Shader`.
    Gl(u32),
    /// An instruction of the extended set `OpenCL.std`, which needs `Kernel`.
    Cl(u32),
}

/// The types of an instruction's operands and of its one result. Its syntax follows from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `() -> T`, with the property `value`.
    Constant,
    /// So many `T`s `-> T`.
    Same(usize),
    /// So many `T`s `-> i1`, in the shape of `T`.
    Test(usize),
    /// `(T, an integer) -> T`
    Shift,
    /// `(condition, T, T) -> T`
    Select,
    /// `T -> U`
    Cast,
    /// `(T, T) -> !spirv.struct<(T, T)>`, which is an opaque type.
    Pair,
    /// Its members `->` a composite.
    Construct,
    /// A composite `->` its member at the property `indices`.
    Extract,
}

macro_rules! instructions {
    ($($instruction:ident $name:literal: $number:expr, $form:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Instruction { $($instruction,)* }

        static ROWS: [(&str, Number, Form); Instruction::ALL.len()] = {
            use {Form::*, Number::*};
            [$(($name, $number, $form),)*]
        };

        impl Instruction {
            pub const ALL: &[Instruction] = &[$(Instruction::$instruction,)*];

            pub fn from_name(name: &str) -> Option<Instruction> {
                match name {
                    $($name => Some(Instruction::$instruction),)*
                    _ => None,
                }
            }
        }
    };
}

instructions! {
    Constant "spirv.Constant": Core(43), Constant;
    CompositeConstruct "spirv.CompositeConstruct": Core(80), Construct;
    CompositeExtract "spirv.CompositeExtract": Core(81), Extract;
    ConvertFToU "spirv.ConvertFToU": Core(109), Cast;
    ConvertFToS "spirv.ConvertFToS": Core(110), Cast;
    ConvertSToF "spirv.ConvertSToF": Core(111), Cast;
    ConvertUToF "spirv.ConvertUToF": Core(112), Cast;
    UConvert "spirv.UConvert": Core(113), Cast;
    SConvert "spirv.SConvert": Core(114), Cast;
    FConvert "spirv.FConvert": Core(115), Cast;
    Bitcast "spirv.Bitcast": Core(124), Cast;
    SNegate "spirv.SNegate": Core(126), Same(1);
    FNegate "spirv.FNegate": Core(127), Same(1);
    IAdd "spirv.IAdd": Core(128), Same(2);
    FAdd "spirv.FAdd": Core(129), Same(2);
    ISub "spirv.ISub": Core(130), Same(2);
    FSub "spirv.FSub": Core(131), Same(2);
    IMul "spirv.IMul": Core(132), Same(2);
    FMul "spirv.FMul": Core(133), Same(2);
    UDiv "spirv.UDiv": Core(134), Same(2);
    SDiv "spirv.SDiv": Core(135), Same(2);
    FDiv "spirv.FDiv": Core(136), Same(2);
    UMod "spirv.UMod": Core(137), Same(2);
    SRem "spirv.SRem": Core(138), Same(2);
    SMod "spirv.SMod": Core(139), Same(2);
    FRem "spirv.FRem": Core(140), Same(2);
    FMod "spirv.FMod": Core(141), Same(2);
    IAddCarry "spirv.IAddCarry": Core(149), Pair;
    ISubBorrow "spirv.ISubBorrow": Core(150), Pair;
    UMulExtended "spirv.UMulExtended": Core(151), Pair;
    SMulExtended "spirv.SMulExtended": Core(152), Pair;
    IsNan "spirv.IsNan": Core(156), Test(1);
    IsInf "spirv.IsInf": Core(157), Test(1);
    IsFinite "spirv.IsFinite": Core(158), Test(1);
    Ordered "spirv.Ordered": Core(162), Test(2);
    Unordered "spirv.Unordered": Core(163), Test(2);
    LogicalEqual "spirv.LogicalEqual": Core(164), Same(2);
    LogicalNotEqual "spirv.LogicalNotEqual": Core(165), Same(2);
    LogicalOr "spirv.LogicalOr": Core(166), Same(2);
    LogicalAnd "spirv.LogicalAnd": Core(167), Same(2);
    LogicalNot "spirv.LogicalNot": Core(168), Same(1);
    Select "spirv.Select": Core(169), Select;
    IEqual "spirv.IEqual": Core(170), Test(2);
    INotEqual "spirv.INotEqual": Core(171), Test(2);
    UGreaterThan "spirv.UGreaterThan": Core(172), Test(2);
    SGreaterThan "spirv.SGreaterThan": Core(173), Test(2);
    UGreaterThanEqual "spirv.UGreaterThanEqual": Core(174), Test(2);
    SGreaterThanEqual "spirv.SGreaterThanEqual": Core(175), Test(2);
    ULessThan "spirv.ULessThan": Core(176), Test(2);
    SLessThan "spirv.SLessThan": Core(177), Test(2);
    ULessThanEqual "spirv.ULessThanEqual": Core(178), Test(2);
    SLessThanEqual "spirv.SLessThanEqual": Core(179), Test(2);
    FOrdEqual "spirv.FOrdEqual": Core(180), Test(2);
    FUnordEqual "spirv.FUnordEqual": Core(181), Test(2);
    FOrdNotEqual "spirv.FOrdNotEqual": Core(182), Test(2);
    FUnordNotEqual "spirv.FUnordNotEqual": Core(183), Test(2);
    FOrdLessThan "spirv.FOrdLessThan": Core(184), Test(2);
    FUnordLessThan "spirv.FUnordLessThan": Core(185), Test(2);
    FOrdGreaterThan "spirv.FOrdGreaterThan": Core(186), Test(2);
    FUnordGreaterThan "spirv.FUnordGreaterThan": Core(187), Test(2);
    FOrdLessThanEqual "spirv.FOrdLessThanEqual": Core(188), Test(2);
    FUnordLessThanEqual "spirv.FUnordLessThanEqual": Core(189), Test(2);
    FOrdGreaterThanEqual "spirv.FOrdGreaterThanEqual": Core(190), Test(2);
    FUnordGreaterThanEqual "spirv.FUnordGreaterThanEqual": Core(191), Test(2);
    ShiftRightLogical "spirv.ShiftRightLogical": Core(194), Shift;
    ShiftRightArithmetic "spirv.ShiftRightArithmetic": Core(195), Shift;
    ShiftLeftLogical "spirv.ShiftLeftLogical": Core(196), Shift;
    BitwiseOr "spirv.BitwiseOr": Core(197), Same(2);
    BitwiseXor "spirv.BitwiseXor": Core(198), Same(2);
    BitwiseAnd "spirv.BitwiseAnd": Core(199), Same(2);
    Not "spirv.Not": Core(200), Same(1);
    BitReverse "spirv.BitReverse": Core(204), Same(1);
    BitCount "spirv.BitCount": Core(205), Same(1);

    GlRound "spirv.GL.Round": Gl(1), Same(1);
    GlRoundEven "spirv.GL.RoundEven": Gl(2), Same(1);
    GlFAbs "spirv.GL.FAbs": Gl(4), Same(1);
    GlSAbs "spirv.GL.SAbs": Gl(5), Same(1);
    GlFSign "spirv.GL.FSign": Gl(6), Same(1);
    GlSSign "spirv.GL.SSign": Gl(7), Same(1);
    GlFloor "spirv.GL.Floor": Gl(8), Same(1);
    GlCeil "spirv.GL.Ceil": Gl(9), Same(1);
    GlSin "spirv.GL.Sin": Gl(13), Same(1);
    GlCos "spirv.GL.Cos": Gl(14), Same(1);
    GlTan "spirv.GL.Tan": Gl(15), Same(1);
    GlAsin "spirv.GL.Asin": Gl(16), Same(1);
    GlAcos "spirv.GL.Acos": Gl(17), Same(1);
    GlAtan "spirv.GL.Atan": Gl(18), Same(1);
    GlSinh "spirv.GL.Sinh": Gl(19), Same(1);
    GlCosh "spirv.GL.Cosh": Gl(20), Same(1);
    GlTanh "spirv.GL.Tanh": Gl(21), Same(1);
    GlAsinh "spirv.GL.Asinh": Gl(22), Same(1);
    GlAcosh "spirv.GL.Acosh": Gl(23), Same(1);
    GlAtanh "spirv.GL.Atanh": Gl(24), Same(1);
    GlPow "spirv.GL.Pow": Gl(26), Same(2);
    GlExp "spirv.GL.Exp": Gl(27), Same(1);
    GlLog "spirv.GL.Log": Gl(28), Same(1);
    GlExp2 "spirv.GL.Exp2": Gl(29), Same(1);
    GlLog2 "spirv.GL.Log2": Gl(30), Same(1);
    GlSqrt "spirv.GL.Sqrt": Gl(31), Same(1);
    GlInverseSqrt "spirv.GL.InverseSqrt": Gl(32), Same(1);
    GlFMin "spirv.GL.FMin": Gl(37), Same(2);
    GlUMin "spirv.GL.UMin": Gl(38), Same(2);
    GlSMin "spirv.GL.SMin": Gl(39), Same(2);
    GlFMax "spirv.GL.FMax": Gl(40), Same(2);
    GlUMax "spirv.GL.UMax": Gl(41), Same(2);
    GlSMax "spirv.GL.SMax": Gl(42), Same(2);
    GlFma "spirv.GL.Fma": Gl(50), Same(3);
    GlFindILsb "spirv.GL.FindILsb": Gl(73), Same(1);
    GlFindUMsb "spirv.GL.FindUMsb": Gl(75), Same(1);

    ClAcos "spirv.CL.acos": Cl(0), Same(1);
    ClAcosh "spirv.CL.acosh": Cl(1), Same(1);
    ClAsin "spirv.CL.asin": Cl(3), Same(1);
    ClAsinh "spirv.CL.asinh": Cl(4), Same(1);
    ClAtan "spirv.CL.atan": Cl(6), Same(1);
    ClAtan2 "spirv.CL.atan2": Cl(7), Same(2);
    ClAtanh "spirv.CL.atanh": Cl(8), Same(1);
    ClCeil "spirv.CL.ceil": Cl(12), Same(1);
    ClCos "spirv.CL.cos": Cl(14), Same(1);
    ClCosh "spirv.CL.cosh": Cl(15), Same(1);
    ClErf "spirv.CL.erf": Cl(18), Same(1);
    ClExp "spirv.CL.exp": Cl(19), Same(1);
    ClFabs "spirv.CL.fabs": Cl(23), Same(1);
    ClFloor "spirv.CL.floor": Cl(25), Same(1);
    ClFma "spirv.CL.fma": Cl(26), Same(3);
    ClFmax "spirv.CL.fmax": Cl(27), Same(2);
    ClFmin "spirv.CL.fmin": Cl(28), Same(2);
    ClLog "spirv.CL.log": Cl(37), Same(1);
    ClPow "spirv.CL.pow": Cl(48), Same(2);
    ClRint "spirv.CL.rint": Cl(53), Same(1);
    ClRound "spirv.CL.round": Cl(55), Same(1);
    ClRsqrt "spirv.CL.rsqrt": Cl(56), Same(1);
    ClSin "spirv.CL.sin": Cl(57), Same(1);
    ClSinh "spirv.CL.sinh": Cl(59), Same(1);
    ClSqrt "spirv.CL.sqrt": Cl(61), Same(1);
    ClTan "spirv.CL.tan": Cl(62), Same(1);
    ClTanh "spirv.CL.tanh": Cl(63), Same(1);
    ClSAbs "spirv.CL.s_abs": Cl(141), Same(1);
    ClSMax "spirv.CL.s_max": Cl(156), Same(2);
    ClUMax "spirv.CL.u_max": Cl(157), Same(2);
    ClSMin "spirv.CL.s_min": Cl(158), Same(2);
    ClUMin "spirv.CL.u_min": Cl(159), Same(2);
}

impl Instruction {
    pub fn of(ir: &Ir, op: Op) -> Option<Instruction> {
        Instruction::from_name(ir[op].details.as_ref()?.name.as_deref()?)
    }

    /// Its name in MLIR.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].0
    }

    pub const fn number(self) -> Number {
        ROWS[self as usize].1
    }

    pub const fn form(self) -> Form {
        ROWS[self as usize].2
    }
}

/// The value of a `spirv.Constant` of scalar type.
pub fn constant(ir: &Ir, op: Op) -> Option<Scalar> {
    match ir.property(op, "value")? {
        AttrData::Int { ty, words } => Some(Scalar::new(*ty, words[0])),
        AttrData::Float { ty, bits } => Some(Scalar::new(*ty, *bits as u64)),
        _ => None,
    }
}

/// The position that a `spirv.CompositeExtract` reads, if it is just one level deep.
pub fn index(ir: &Ir, op: Op) -> Option<u32> {
    let AttrData::Array(indices) = ir.property(op, "indices")? else { return None };
    let &[index] = &**indices else { return None };
    ir.int_value(index)?.try_into().ok()
}
