//! The op table: a row for every op that estrin knows.

use super::Class::{Any, Complex, Float, Int, IntOrFloat, IntOrIndex};
use super::Relation::*;
use super::Width::{self, Equal, Index, Narrower, Wider};
use super::{Dialect, OpInfo, Traits};
use crate::Flags;

macro_rules! ops {
    ($(
        $(#[$doc:meta])*
        $opcode:ident $name:literal: $relation:expr $(, is $($traits:ident)|+)? $(, carries $($flags:ident)|+)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($(#[$doc])* $opcode,)* }

        static ROWS: [OpInfo; Opcode::ALL.len()] = [$(OpInfo {
            name: $name,
            dialect: Dialect::of($name),
            relation: $relation,
            traits: Traits::empty()$($(.union(Traits::$traits))+)?,
            flags: Flags::empty()$($(.union(Flags::$flags))+)?,
        },)*];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];

            pub const fn info(self) -> &'static OpInfo {
                &ROWS[self as usize]
            }

            pub fn from_name(name: &str) -> Option<Opcode> {
                match name {
                    $($name => Some(Opcode::$opcode),)*
                    _ => None,
                }
            }
        }
    };
}

ops! {
    // arith
    Const "arith.constant": Constant(Any), is PURE;
    AddI "arith.addi": Same(2, IntOrIndex), is PURE | COMMUTES, carries NSW | NUW;
    SubI "arith.subi": Same(2, IntOrIndex), is PURE, carries NSW | NUW;
    MulI "arith.muli": Same(2, IntOrIndex), is PURE | COMMUTES, carries NSW | NUW;
    AddUIExtended "arith.addui_extended": Carry, is PURE | COMMUTES;
    MulSIExtended "arith.mulsi_extended": Pair(2, IntOrIndex), is PURE | COMMUTES;
    MulUIExtended "arith.mului_extended": Pair(2, IntOrIndex), is PURE | COMMUTES;
    DivSI "arith.divsi": Same(2, IntOrIndex), is PURE, carries EXACT | IN_RANGE;
    DivUI "arith.divui": Same(2, IntOrIndex), is PURE, carries EXACT | IN_RANGE;
    RemSI "arith.remsi": Same(2, IntOrIndex), is PURE, carries IN_RANGE;
    RemUI "arith.remui": Same(2, IntOrIndex), is PURE, carries IN_RANGE;
    CeilDivSI "arith.ceildivsi": Same(2, IntOrIndex), is PURE;
    CeilDivUI "arith.ceildivui": Same(2, IntOrIndex), is PURE;
    FloorDivSI "arith.floordivsi": Same(2, IntOrIndex), is PURE;
    AndI "arith.andi": Same(2, IntOrIndex), is PURE | COMMUTES;
    OrI "arith.ori": Same(2, IntOrIndex), is PURE | COMMUTES;
    XorI "arith.xori": Same(2, IntOrIndex), is PURE | COMMUTES;
    MaxSI "arith.maxsi": Same(2, IntOrIndex), is PURE | COMMUTES;
    MaxUI "arith.maxui": Same(2, IntOrIndex), is PURE | COMMUTES;
    MinSI "arith.minsi": Same(2, IntOrIndex), is PURE | COMMUTES;
    MinUI "arith.minui": Same(2, IntOrIndex), is PURE | COMMUTES;
    ShlI "arith.shli": Same(2, IntOrIndex), is PURE, carries NSW | NUW | IN_RANGE;
    ShrSI "arith.shrsi": Same(2, IntOrIndex), is PURE, carries EXACT | IN_RANGE;
    ShrUI "arith.shrui": Same(2, IntOrIndex), is PURE, carries EXACT | IN_RANGE;
    NegF "arith.negf": Same(1, Float), is PURE, carries FAST;
    AddF "arith.addf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    SubF "arith.subf": Same(2, Float), is PURE, carries FAST;
    MulF "arith.mulf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    DivF "arith.divf": Same(2, Float), is PURE, carries FAST;
    RemF "arith.remf": Same(2, Float), is PURE, carries FAST;
    MaximumF "arith.maximumf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    MinimumF "arith.minimumf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    MaxNumF "arith.maxnumf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    MinNumF "arith.minnumf": Same(2, Float), is PURE | COMMUTES, carries FAST;
    CmpI "arith.cmpi": Compare(IntOrIndex), is PURE;
    CmpF "arith.cmpf": Compare(Float), is PURE, carries FAST;
    Select "arith.select": Select, is PURE;
    ExtSI "arith.extsi": Cast(Int, Int, Wider), is PURE;
    ExtUI "arith.extui": Cast(Int, Int, Wider), is PURE;
    TruncI "arith.trunci": Cast(Int, Int, Narrower), is PURE, carries NSW | NUW;
    ExtF "arith.extf": Cast(Float, Float, Wider), is PURE, carries FAST;
    /// A rounding mode, if it has one, is its immediate, numbered as in MLIR.
    TruncF "arith.truncf": Cast(Float, Float, Narrower), is PURE, carries FAST;
    SIToFP "arith.sitofp": Cast(Int, Float, Width::Any), is PURE;
    UIToFP "arith.uitofp": Cast(Int, Float, Width::Any), is PURE;
    FPToSI "arith.fptosi": Cast(Float, Int, Width::Any), is PURE, carries IN_RANGE;
    FPToUI "arith.fptoui": Cast(Float, Int, Width::Any), is PURE, carries IN_RANGE;
    IndexCast "arith.index_cast": Cast(IntOrIndex, IntOrIndex, Index), is PURE;
    IndexCastUI "arith.index_castui": Cast(IntOrIndex, IntOrIndex, Index), is PURE;
    Bitcast "arith.bitcast": Cast(IntOrFloat, IntOrFloat, Equal), is PURE;
    ScalingExtF "arith.scaling_extf": ScaledCast(Wider), is PURE, carries FAST;
    ScalingTruncF "arith.scaling_truncf": ScaledCast(Narrower), is PURE, carries FAST;

    // math, exact
    AbsI "math.absi": Same(1, IntOrIndex), is PURE;
    Ctlz "math.ctlz": Same(1, IntOrIndex), is PURE;
    Cttz "math.cttz": Same(1, IntOrIndex), is PURE;
    Ctpop "math.ctpop": Same(1, IntOrIndex), is PURE;
    IPowI "math.ipowi": Same(2, IntOrIndex), is PURE;
    FPowI "math.fpowi": Power(Float), is PURE, carries FAST;
    AbsF "math.absf": Same(1, Float), is PURE, carries FAST;
    Sqrt "math.sqrt": Same(1, Float), is PURE, carries FAST;
    Ceil "math.ceil": Same(1, Float), is PURE, carries FAST;
    Floor "math.floor": Same(1, Float), is PURE, carries FAST;
    Round "math.round": Same(1, Float), is PURE, carries FAST;
    RoundEven "math.roundeven": Same(1, Float), is PURE, carries FAST;
    Trunc "math.trunc": Same(1, Float), is PURE, carries FAST;
    CopySign "math.copysign": Same(2, Float), is PURE, carries FAST;
    Fma "math.fma": Same(3, Float), is PURE | COMMUTES, carries FAST;
    ClampF "math.clampf": Same(3, Float), is PURE, carries FAST;
    IsNan "math.isnan": Test(1, Float), is PURE, carries FAST;
    IsInf "math.isinf": Test(1, Float), is PURE, carries FAST;
    IsFinite "math.isfinite": Test(1, Float), is PURE, carries FAST;
    IsNormal "math.isnormal": Test(1, Float), is PURE, carries FAST;

    // math, within a bound
    Exp "math.exp": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Exp2 "math.exp2": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Expm1 "math.expm1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Log "math.log": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Log2 "math.log2": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Log10 "math.log10": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Log1p "math.log1p": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Sin "math.sin": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Cos "math.cos": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Tan "math.tan": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Asin "math.asin": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Acos "math.acos": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Atan "math.atan": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Sinh "math.sinh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Cosh "math.cosh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Tanh "math.tanh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Asinh "math.asinh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Acosh "math.acosh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Atanh "math.atanh": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Erf "math.erf": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Erfc "math.erfc": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Cbrt "math.cbrt": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Rsqrt "math.rsqrt": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    SinCos "math.sincos": Pair(1, Float), is PURE | APPROXIMATE, carries FAST;
    Atan2 "math.atan2": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    PowF "math.powf": Same(2, Float), is PURE | APPROXIMATE, carries FAST;

    // Functions that only formulas have
    Exp10 "estrin.exp10": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Softplus "estrin.softplus": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Expit "estrin.expit": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Ndtr "estrin.ndtr": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Hypot "estrin.hypot": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    LogAddExp "estrin.logaddexp": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    LogAddExp2 "estrin.logaddexp2": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    SinPi "estrin.sinpi": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    CosPi "estrin.cospi": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Exprel "estrin.exprel": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Cosm1 "estrin.cosm1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Logit "estrin.logit": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    LogExpit "estrin.log_expit": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Entr "estrin.entr": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    RelEntr "estrin.rel_entr": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    XLogY "estrin.xlogy": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    XLog1pY "estrin.xlog1py": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    BesselJ0 "estrin.j0": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselJ1 "estrin.j1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselY0 "estrin.y0": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselY1 "estrin.y1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselI0 "estrin.i0": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselI1 "estrin.i1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselI0e "estrin.i0e": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselI1e "estrin.i1e": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselK0 "estrin.k0": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselK1 "estrin.k1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselK0e "estrin.k0e": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BesselK1e "estrin.k1e": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    BoxCox "estrin.boxcox": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    BoxCox1p "estrin.boxcox1p": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    Exp1 "estrin.exp1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Expi "estrin.expi": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    LambertW "estrin.lambertw": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    LambertWm1 "estrin.lambertwm1": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Dawsn "estrin.dawsn": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Erfcx "estrin.erfcx": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    LogNdtr "estrin.log_ndtr": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    ErfInv "estrin.erfinv": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    ErfcInv "estrin.erfcinv": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Ndtri "estrin.ndtri": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Gamma "estrin.gamma": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    GammaLn "estrin.gammaln": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    RGamma "estrin.rgamma": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Digamma "estrin.digamma": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Trigamma "estrin.trigamma": Same(1, Float), is PURE | APPROXIMATE, carries FAST;
    Poch "estrin.poch": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    Beta "estrin.beta": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    BetaLn "estrin.betaln": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    GammaInc "estrin.gammainc": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    GammaIncC "estrin.gammaincc": Same(2, Float), is PURE | APPROXIMATE, carries FAST;
    BetaInc "estrin.betainc": Same(3, Float), is PURE | APPROXIMATE, carries FAST;
    Stdtr "estrin.stdtr": Same(2, Float), is PURE | APPROXIMATE, carries FAST;

    // complex
    /// Its immediate is an array of the two parts.
    ComplexConst "complex.constant": Constant(Complex), is PURE | SCALAR;
    ComplexCreate "complex.create": Compose, is PURE | SCALAR;
    ComplexBitcast "complex.bitcast": Cast(Any, Any, Equal), is PURE | SCALAR;
    ComplexRe "complex.re": Part, is PURE | SCALAR, carries FAST;
    ComplexIm "complex.im": Part, is PURE | SCALAR, carries FAST;
    ComplexAbs "complex.abs": Part, is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAngle "complex.angle": Part, is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexEq "complex.eq": Test(2, Complex), is PURE | SCALAR | COMMUTES;
    ComplexNeq "complex.neq": Test(2, Complex), is PURE | SCALAR | COMMUTES;
    ComplexNeg "complex.neg": Same(1, Complex), is PURE | SCALAR, carries FAST;
    ComplexConj "complex.conj": Same(1, Complex), is PURE | SCALAR, carries FAST;
    ComplexSign "complex.sign": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexSqrt "complex.sqrt": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexRsqrt "complex.rsqrt": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexExp "complex.exp": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexExpm1 "complex.expm1": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexLog "complex.log": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexLog1p "complex.log1p": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexSin "complex.sin": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexCos "complex.cos": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexTan "complex.tan": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexTanh "complex.tanh": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAdd "complex.add": Same(2, Complex), is PURE | SCALAR | COMMUTES, carries FAST;
    ComplexSub "complex.sub": Same(2, Complex), is PURE | SCALAR, carries FAST;
    ComplexMul "complex.mul": Same(2, Complex), is PURE | SCALAR | COMMUTES, carries FAST;
    ComplexDiv "complex.div": Same(2, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexPow "complex.pow": Same(2, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAtan2 "complex.atan2": Same(2, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexPowI "complex.powi": Power(Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;

    // Complex functions that only formulas have
    ComplexExp2 "estrin.cexp2": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAsin "estrin.casin": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAcos "estrin.cacos": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAtan "estrin.catan": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAsinh "estrin.casinh": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAcosh "estrin.cacosh": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexAtanh "estrin.catanh": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;
    ComplexWofz "estrin.wofz": Same(1, Complex), is PURE | SCALAR | APPROXIMATE, carries FAST;

    // Structure
    Module "builtin.module": Own, is ISOLATED;
    UnrealizedCast "builtin.unrealized_conversion_cast": Own, is PURE;
    Poison "ub.poison": Own, is PURE;
    Func "func.func": Own, is ISOLATED;
    /// Its immediate is the callee's symbol.
    Call "func.call": Own;
    Return "func.return": Own, is PURE | TERMINATOR;
    /// `(condition)`, with a then and an else region. In a `Function` neither is empty.
    If "scf.if": Own, is PURE;
    /// `(lower, upper, step, initial...)`; its region takes `(counter, carried...)`. The
    /// immediate is `Ult` if the bounds are unsigned.
    For "scf.for": Own, is PURE;
    /// `(initial...)`, with a region that ends in `Condition` and one that ends in `Yield`.
    While "scf.while": Own, is PURE;
    Condition "scf.condition": Own, is PURE | TERMINATOR;
    Yield "scf.yield": Own, is PURE | TERMINATOR;
    Br "cf.br": Own, is PURE | TERMINATOR;
    CondBr "cf.cond_br": Own, is PURE | TERMINATOR;
    /// Another dialect's op, which passes through untouched.
    Unknown "estrin.unknown": Own;

    // vector
    VectorBroadcast "vector.broadcast": Own, is PURE;
    VectorExtract "vector.extract": Own, is PURE;
    VectorInsert "vector.insert": Own, is PURE;
    VectorShapeCast "vector.shape_cast": Own, is PURE;
    VectorFromElements "vector.from_elements": Own, is PURE;
    VectorFma "vector.fma": Same(3, Float), is PURE | COMMUTES;
    VectorPrint "vector.print": Own;

    // The array graph
    /// Its immediate is the number of an `ArrayOp`. The planner leaves none for the later passes.
    Array "estrin.array": Own, is PURE;

    // Steps of recipes and of `legalize`. Each has an expansion for targets that lack it.
    /// `(condition, usual...)`: the usual values, or what its region yields if the condition holds.
    /// The region is cold code, and is safe to run whatever the condition.
    Rare "estrin.rare": Own, is PURE;
    /// The entry of the immediate table at the operand modulo the table's length. The operand is
    /// as wide as the entry, except on a target that has no i64.
    Lookup "estrin.lookup": Cast(Int, IntOrFloat, Width::Any), is PURE;
    /// `x * 2^n`, rounded once. `|x|` is in [1/4, 4], or NaN; `n` is a whole number of at most twice
    /// the exponent bias less 8 in magnitude, or NaN if `x` is. Otherwise the result is any value.
    /// Where it is one instruction, `x` may be any positive number or NaN, and `n` may have any size.
    /// A NaN `n` then gives a NaN, and an infinite one gives 0 or infinity, even if `x` is a NaN.
    Scale "estrin.scale": Same(2, Float), is PURE;
    /// `floor(log2 |x|)`, of subnormals too. It is -inf at a zero, and +inf at either infinity.
    ExponentOf "estrin.exponent_of": Same(1, Float), is PURE;
    /// `x / 2^ExponentOf(x)`, in [1, 2). It is 1 at a zero and at +inf, and a NaN below zero.
    MantissaOf "estrin.mantissa_of": Same(1, Float), is PURE;
    /// `1 / sqrt(x)` for a positive normal `x`, as precisely as `MathFeatures` says. It is exact for
    /// zeros, infinities and NaNs, and a NaN below zero. A subnormal may count as a zero.
    RsqrtEstimate "estrin.rsqrt_estimate": Same(1, Float), is PURE;
    /// The i64 product of the unsigned low halves of two i64s.
    MulWide "estrin.mul_wide": Same(2, Int), is PURE | COMMUTES;
    /// The f32 value of the f16 whose bits, extended with zeros, are an i32.
    FromHalf "estrin.from_half": Cast(Int, Float, Equal), is PURE;
    /// The bits of an f32 rounded to f16, extended with zeros to an i32.
    ToHalf "estrin.to_half": Cast(Float, Int, Equal), is PURE;
    /// `(low, high)`: the f64 whose bits are two i32s, on a target that has no i64.
    JoinWords "estrin.join_words": Own, is PURE;
    LowWord "estrin.low_word": Cast(Float, Int, Narrower), is PURE;
    HighWord "estrin.high_word": Cast(Float, Int, Narrower), is PURE;

    /// The byte by which a caller stops a kernel, as an i32. It may change at any time.
    StopFlag "estrin.stop_flag": Own;

    // Between the vectorizer's passes. No back end sees these.
    /// A value that is computed before the loop: the result of the setup that its immediate numbers.
    Invariant "estrin.invariant": Own, is PURE;
    /// `(mask)`: the function's results may be wrong in the lanes where it is set.
    GuardMask "estrin.guard_mask": Own;
    /// `(key, bound)`, with a predicate: a `GuardMask` of their comparison. The bound is a constant,
    /// and the predicate is `ogt`, `olt` or `sgt`.
    GuardBound "estrin.guard_bound": Own;
    /// Its operand, an argument of a widened body, which needs no register before this point. The
    /// loop makes a load of it. Those with the same immediate share one address computation.
    Fetch "estrin.fetch": Same(1, Any), is PURE;

    // Memory and lanes, in the entry points that the vectorizer makes
    /// `(address)`, with an `Access`.
    Load "estrin.load": Own;
    /// `(address, value)`, with an `Access`.
    Store "estrin.store": Own;
    /// `(address, mask, otherwise)`: a `Load` of the lanes that are set. No other lane's memory is touched.
    MaskedLoad "estrin.masked_load": Own;
    /// `(address, mask, value)`: a `Store` of the lanes that are set.
    MaskedStore "estrin.masked_store": Own;
    /// The mask whose lanes are the low bits of a scalar integer.
    MaskOfBits "estrin.mask_of_bits": Cast(Int, Any, Width::Any), is PURE;
    /// The address of as many bytes of stack as its immediate says, aligned for a SIMD register.
    StackSlot "estrin.stack_slot": Own;
    /// An i32 or i64 in every lane.
    Splat "estrin.splat": Cast(Any, Any, Equal), is PURE;
    /// Whether any lane of a mask is set. Until a function is widened, its masks are `i1`s.
    AnyLane "estrin.any_lane": Cast(Any, Int, Width::Any), is PURE;
    /// The upper half of the 32-bit lanes, moved down. A conversion to 64-bit lanes reads the
    /// lower half of its operand, and one to 32-bit lanes fills the lower half of its result.
    HighHalf "estrin.high_half": Same(1, Any), is PURE;
    /// The lower halves of two registers of 32-bit lanes, one after the other.
    JoinHalves "estrin.join_halves": Same(2, Any), is PURE;
    /// Lanes 0, 2, 4... of the two operands laid end to end.
    EvenLanes "estrin.even_lanes": Same(2, Any), is PURE;
    OddLanes "estrin.odd_lanes": Same(2, Any), is PURE;
    /// The lanes of the lower halves of the two operands, taking turns.
    ZipLow "estrin.zip_low": Same(2, Any), is PURE;
    ZipHigh "estrin.zip_high": Same(2, Any), is PURE;
}
