//! The op table. The type of a comparison is that of its operands; of a conversion, its result's.

use super::row::Immediate::{Bits, Block, Index, OffsetAndLane, Words};
use super::row::{Gives, NONE, Row, comparison, control, load, named, store};
use crate::machine::machine_ops;

machine_ops! { Row;
    // ---- Control and locals
    BLOCK = control("block", 0x02).with(Block);
    LOOP = control("loop", 0x03).with(Block);
    IF = control("if", 0x04).with(Block);
    ELSE = control("else", 0x05);
    END = control("end", 0x0B);
    BR = control("br", 0x0C).with(Index);
    BR_IF = control("br_if", 0x0D).with(Index);
    DROP = control("drop", 0x1A);
    GET = control("local.get", 0x20).with(Index);
    SET = control("local.set", 0x21).with(Index);
    SELECT = named("select").ints(0x1B, 0x1B).floats(0x1B, 0x1B);
    CONST = named(".const").ints(0x41, 0x42).floats(0x43, 0x44).whole(0x0C).with(Bits);

    // ---- Memory
    LOAD = load(".load").ints(0x28, 0x29).floats(0x2A, 0x2B).whole(0x00);
    LOAD8 = load(".load8_u").ints(0x2D, NONE);
    LOAD16 = load(".load16_u").ints(0x2F, NONE);
    LOAD16X4 = load(".load16x4_u").whole(0x04);
    LOAD32_ZERO = load(".load32_zero").whole(0x5C);
    LOAD64_ZERO = load(".load64_zero").whole(0x5D);
    LOAD32_LANE = load(".load32_lane").whole(0x56).with(OffsetAndLane);
    LOAD64_LANE = load(".load64_lane").whole(0x57).with(OffsetAndLane);
    STORE = store(".store").ints(0x36, 0x37).floats(0x38, 0x39).whole(0x0B);
    STORE8 = store(".store8").ints(0x3A, NONE);
    STORE16 = store(".store16").ints(0x3B, NONE);
    STORE32_LANE = store(".store32_lane").whole(0x5A).with(OffsetAndLane);
    STORE64_LANE = store(".store64_lane").whole(0x5B).with(OffsetAndLane);

    // ---- Comparisons
    EQZ = comparison(".eqz").ints(0x45, 0x50);
    EQ = comparison(".eq").ints(0x46, 0x51).floats(0x5B, 0x61).int_lanes(0x37, 0xD6).float_lanes(0x41, 0x47);
    NE = comparison(".ne").ints(0x47, 0x52).floats(0x5C, 0x62).int_lanes(0x38, 0xD7).float_lanes(0x42, 0x48);
    LT_S = comparison(".lt_s").ints(0x48, 0x53).int_lanes(0x39, 0xD8);
    LT_U = comparison(".lt_u").ints(0x49, 0x54).int_lanes(0x3A, NONE);
    GT_S = comparison(".gt_s").ints(0x4A, 0x55).int_lanes(0x3B, 0xD9);
    GT_U = comparison(".gt_u").ints(0x4B, 0x56).int_lanes(0x3C, NONE);
    LE_S = comparison(".le_s").ints(0x4C, 0x57).int_lanes(0x3D, 0xDA);
    LE_U = comparison(".le_u").ints(0x4D, 0x58).int_lanes(0x3E, NONE);
    GE_S = comparison(".ge_s").ints(0x4E, 0x59).int_lanes(0x3F, 0xDB);
    GE_U = comparison(".ge_u").ints(0x4F, 0x5A).int_lanes(0x40, NONE);
    LT = comparison(".lt").floats(0x5D, 0x63).float_lanes(0x43, 0x49);
    GT = comparison(".gt").floats(0x5E, 0x64).float_lanes(0x44, 0x4A);
    LE = comparison(".le").floats(0x5F, 0x65).float_lanes(0x45, 0x4B);
    GE = comparison(".ge").floats(0x60, 0x66).float_lanes(0x46, 0x4C);

    // ---- Arithmetic
    ADD = named(".add").ints(0x6A, 0x7C).floats(0x92, 0xA0).int_lanes(0xAE, 0xCE).float_lanes(0xE4, 0xF0);
    SUB = named(".sub").ints(0x6B, 0x7D).floats(0x93, 0xA1).int_lanes(0xB1, 0xD1).float_lanes(0xE5, 0xF1);
    MUL = named(".mul").ints(0x6C, 0x7E).floats(0x94, 0xA2).int_lanes(0xB5, 0xD5).float_lanes(0xE6, 0xF2);
    ABS = named(".abs").floats(0x8B, 0x99).int_lanes(0xA0, 0xC0).float_lanes(0xE0, 0xEC);
    NEG = named(".neg").floats(0x8C, 0x9A).int_lanes(0xA1, 0xC1).float_lanes(0xE1, 0xED);
    DIV_S = named(".div_s").ints(0x6D, 0x7F);
    DIV_U = named(".div_u").ints(0x6E, 0x80);
    REM_S = named(".rem_s").ints(0x6F, 0x81);
    REM_U = named(".rem_u").ints(0x70, 0x82);
    MIN_S = named(".min_s").int_lanes(0xB6, NONE);
    MIN_U = named(".min_u").int_lanes(0xB7, NONE);
    MAX_S = named(".max_s").int_lanes(0xB8, NONE);
    MAX_U = named(".max_u").int_lanes(0xB9, NONE);
    EXTMUL_LOW_U = named(".extmul_low_i32x4_u").int_lanes(NONE, 0xDE);
    CEIL = named(".ceil").floats(0x8D, 0x9B).float_lanes(0x67, 0x74);
    FLOOR = named(".floor").floats(0x8E, 0x9C).float_lanes(0x68, 0x75);
    TRUNC = named(".trunc").floats(0x8F, 0x9D).float_lanes(0x69, 0x7A);
    NEAREST = named(".nearest").floats(0x90, 0x9E).float_lanes(0x6A, 0x94);
    SQRT = named(".sqrt").floats(0x91, 0x9F).float_lanes(0xE3, 0xEF);
    DIV = named(".div").floats(0x95, 0xA3).float_lanes(0xE7, 0xF3);
    MIN = named(".min").floats(0x96, 0xA4).float_lanes(0xE8, 0xF4);
    MAX = named(".max").floats(0x97, 0xA5).float_lanes(0xE9, 0xF5);
    /// `b < a ? b : a`
    PMIN = named(".pmin").float_lanes(0xEA, 0xF6);
    /// `b > a ? b : a`
    PMAX = named(".pmax").float_lanes(0xEB, 0xF7);
    COPYSIGN = named(".copysign").floats(0x98, 0xA6);

    // ---- Bits
    CLZ = named(".clz").ints(0x67, 0x79);
    CTZ = named(".ctz").ints(0x68, 0x7A);
    POPCNT = named(".popcnt").ints(0x69, 0x7B);
    POPCNT8 = named("i8x16.popcnt").whole(0x62);
    ADD_PAIRS8 = named("i16x8.extadd_pairwise_i8x16_u").whole(0x7D);
    ADD_PAIRS16 = named("i32x4.extadd_pairwise_i16x8_u").whole(0x7F);
    AND = named(".and").ints(0x71, 0x83).whole(0x4E);
    OR = named(".or").ints(0x72, 0x84).whole(0x50);
    XOR = named(".xor").ints(0x73, 0x85).whole(0x51);
    NOT = named(".not").whole(0x4D);
    /// `a & !b`
    ANDNOT = named(".andnot").whole(0x4F);
    /// `c ? a : b`, bit by bit.
    BITSELECT = named(".bitselect").whole(0x52);
    ANY_TRUE = named(".any_true").whole(0x53).gives(Gives::I32);
    /// All lanes are shifted by one `i32`.
    SHL = named(".shl").ints(0x74, 0x86).int_lanes(0xAB, 0xCB);
    SHR_S = named(".shr_s").ints(0x75, 0x87).int_lanes(0xAC, 0xCC);
    SHR_U = named(".shr_u").ints(0x76, 0x88).int_lanes(0xAD, 0xCD);

    // ---- Conversions of scalars
    WRAP = named(".wrap_i64").ints(0xA7, NONE);
    EXTEND_S = named(".extend_i32_s").ints(NONE, 0xAC);
    EXTEND_U = named(".extend_i32_u").ints(NONE, 0xAD);
    FROM_I32_S = named(".convert_i32_s").floats(0xB2, 0xB7);
    FROM_I32_U = named(".convert_i32_u").floats(0xB3, 0xB8);
    FROM_I64_S = named(".convert_i64_s").floats(0xB4, 0xB9);
    FROM_I64_U = named(".convert_i64_u").floats(0xB5, 0xBA);
    FROM_F32_S = named(".trunc_sat_f32_s").ints(0xFC00, 0xFC04);
    FROM_F32_U = named(".trunc_sat_f32_u").ints(0xFC01, 0xFC05);
    FROM_F64_S = named(".trunc_sat_f64_s").ints(0xFC02, 0xFC06);
    FROM_F64_U = named(".trunc_sat_f64_u").ints(0xFC03, 0xFC07);
    DEMOTE = named(".demote_f64").floats(0xB6, NONE);
    PROMOTE = named(".promote_f32").floats(NONE, 0xBB);
    BITS_OF_F32 = named(".reinterpret_f32").ints(0xBC, NONE);
    BITS_OF_F64 = named(".reinterpret_f64").ints(NONE, 0xBD);
    BITS_OF_I32 = named(".reinterpret_i32").floats(0xBE, NONE);
    BITS_OF_I64 = named(".reinterpret_i64").floats(NONE, 0xBF);

    // ---- Conversions of lanes
    WIDEN8 = named("i16x8.extend_low_i8x16_u").whole(0x89);
    WIDEN16 = named("i32x4.extend_low_i16x8_u").whole(0xA9);
    EXTEND_LOW_S = named(".extend_low_i32x4_s").int_lanes(NONE, 0xC7);
    EXTEND_HIGH_S = named(".extend_high_i32x4_s").int_lanes(NONE, 0xC8);
    EXTEND_LOW_U = named(".extend_low_i32x4_u").int_lanes(NONE, 0xC9);
    EXTEND_HIGH_U = named(".extend_high_i32x4_u").int_lanes(NONE, 0xCA);
    FROM_I32X4_S = named(".convert_i32x4_s").float_lanes(0xFA, NONE);
    FROM_I32X4_U = named(".convert_i32x4_u").float_lanes(0xFB, NONE);
    FROM_LOW_S = named(".convert_low_i32x4_s").float_lanes(NONE, 0xFE);
    FROM_LOW_U = named(".convert_low_i32x4_u").float_lanes(NONE, 0xFF);
    FROM_F32X4_S = named(".trunc_sat_f32x4_s").int_lanes(0xF8, NONE);
    FROM_F32X4_U = named(".trunc_sat_f32x4_u").int_lanes(0xF9, NONE);
    FROM_F64X2_S = named(".trunc_sat_f64x2_s_zero").int_lanes(0xFC, NONE);
    FROM_F64X2_U = named(".trunc_sat_f64x2_u_zero").int_lanes(0xFD, NONE);
    DEMOTE_LANES = named(".demote_f64x2_zero").float_lanes(0x5E, NONE);
    PROMOTE_LANES = named(".promote_low_f32x4").float_lanes(NONE, 0x5F);

    // ---- Moving lanes
    SPLAT = named(".splat").int_lanes(0x11, 0x12);
    EXTRACT = named(".extract_lane").int_lanes(0x1B, NONE).with(Index).gives(Gives::I32);
    SHUFFLE = named("i8x16.shuffle").whole(0x0D).with(Words);
    /// The bytes of `a` that those of `b` name; zero where one is 16 or more.
    SWIZZLE = named("i8x16.swizzle").whole(0x0E);
}
