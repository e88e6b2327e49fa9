//! What a target can do, as the target-independent passes need to know it.

use crate::{CoreModel, Imm, Opcode, Type};

/// A level of accuracy. Each math function states its error bound in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tier {
    #[default]
    Precise,
    Fast,
    /// Correctly rounded. Only some functions have it, and not in f64.
    Correct,
}

impl Tier {
    pub const ALL: [Tier; 3] = [Tier::Precise, Tier::Fast, Tier::Correct];
    /// Those that every function has in every type, with a bound of its own.
    pub const BOUNDED: [Tier; 2] = [Tier::Precise, Tier::Fast];

    /// As `--accuracy` spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Tier::Precise => "precise",
            Tier::Fast => "fast",
            Tier::Correct => "correct",
        }
    }
}

/// All that a recipe's choice of algorithm, and so its bits, may depend on. It is the same for a
/// target's scalar and SIMD code. The default gives the same bits everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MathFeatures {
    /// `Fma` is one instruction.
    pub fma: bool,
    /// The relative error of `RsqrtEstimate` on f32 is below 2^-this; 0 if there is no such op.
    /// At 11 it is at most 3/4 of that, as x86 promises. From 14 up, it holds for f64 and for subnormals too.
    pub rsqrt_estimate_bits: u32,
    /// `Scale`, `ExponentOf` and `MantissaOf` are one instruction each.
    pub scale: bool,
    /// So is a `Lookup` in 128 bytes.
    pub tables: bool,
    /// So is a `Lookup` of one of two floats, and one of eight takes at most four instructions.
    pub pairs: bool,
    /// Two neighbouring entries of a table of any size are looked up together, with one load a lane.
    pub rows: bool,
    /// A division can start as often as a dozen multiplications can, and runs beside them.
    pub quick_division: bool,
}

impl Default for MathFeatures {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl MathFeatures {
    pub const PLAIN: Self = MathFeatures {
        fma: false,
        rsqrt_estimate_bits: 0,
        scale: false,
        tables: false,
        pairs: false,
        rows: false,
        quick_division: false,
    };
    pub const WITH_FMA: Self = MathFeatures { fma: true, ..Self::PLAIN };
}

/// What decides whether an op is one of a target's own. The types are those of a single lane.
#[derive(Clone, Copy, Debug)]
pub struct OpShape {
    pub opcode: Opcode,
    pub imm: Imm,
    /// The type of the first operand.
    pub operand: Type,
    pub result: Type,
    pub last_operand_is_constant: bool,
}

/// How a SIMD loop computes the elements that are left after its last whole batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailPolicy {
    /// It copies them to buffers on the stack, and runs once more on those. This needs no
    /// instruction that loads or stores only some lanes.
    Buffer,
    /// It computes them a register at a time, by `MaskedLoad` and `MaskedStore`. That takes a second
    /// copy of the function, so a long one falls back on `Buffer`.
    Mask,
}

/// One way to run code on a target: as scalars, or in SIMD registers.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub math: MathFeatures,
    /// The width of a SIMD register; 0 for scalar code.
    pub vector_bits: u32,
    /// How many registers can hold floats, which bounds the interleave.
    pub float_registers: u32,
    /// What SIMD code is tuned for.
    pub core: &'static CoreModel,
    pub tail: TailPolicy,
    /// `i32` or `i64`.
    pub pointer: Type,
    /// The widest integer in a register. If that is `i32`, `legalize` splits each `i64` in two.
    pub word: Type,
    /// Whether the high word of such a pair comes first in memory.
    pub big_endian: bool,
    /// Whether `DivF` is correctly rounded. If not, no expansion of an exact op may rest on it.
    pub rounds_quotients: bool,
    /// Whether the target lowers this op itself. `legalize` asks about every op that it could
    /// expand, and the target lowers all the others: docs/internals/backends.md lists them.
    pub is_native: fn(OpShape) -> bool,
}

impl Features {
    /// Of a little-endian target with no SIMD and no FMA, whose pointers are words.
    pub const fn scalar(word: Type, is_native: fn(OpShape) -> bool) -> Features {
        Features {
            math: MathFeatures::PLAIN,
            vector_bits: 0,
            float_registers: 32,
            core: &CoreModel::ZEN_3,
            tail: TailPolicy::Buffer,
            pointer: word,
            word,
            big_endian: false,
            rounds_quotients: true,
            is_native,
        }
    }
}
