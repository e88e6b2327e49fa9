//! The riscv64 op table: RV64G, without compressed instructions.

use estrin_ir::Type;

use crate::machine::machine_ops;
use crate::risc::row::{Format, Row, row, signed, sized, unsigned};

const RD: u32 = 1 << 7;
const RS1: u32 = 1 << 15;
const RS2: u32 = 1 << 20;
const RS3: u32 = 1 << 27;

const R: &Format = &Format::registers("{x0}, {x1}, {x2}", &[RD, RS1, RS2]);
const FROM_ZERO: &Format = &Format::registers("{x0}, zero, {x1}", &[RD, RS2]);
const F2: &Format = &Format::registers("{f0}, {f1}", &[RD, RS1]);
const F_TWICE: &Format = &Format::registers("{f0}, {f1}", &[RD, RS1 | RS2]);
const F3: &Format = &Format::registers("{f0}, {f1}, {f2}", &[RD, RS1, RS2]);
const F4: &Format = &Format::registers("{f0}, {f1}, {f2}, {f3}", &[RD, RS1, RS2, RS3]);
const X_FF: &Format = &Format::registers("{x0}, {f1}, {f2}", &[RD, RS1, RS2]);
const X_F: &Format = &Format::registers("{x0}, {f1}", &[RD, RS1]);
const TRUNCATE: &Format = &Format::registers("{x0}, {f1}, rtz", &[RD, RS1]);
const F_X: &Format = &Format::registers("{f0}, {x1}", &[RD, RS1]);

const I: &Format = &Format { syntax: "{x0}, {x1}, {i}", fields: &[RD, RS1], immediate: i_type };
const LOAD_X: &Format = &Format { syntax: "{x0}, {i}({x1})", ..*I };
const LOAD_F: &Format = &Format { syntax: "{f0}, {i}({x1})", ..*I };
const SHIFT: &Format =
    &Format { immediate: |amount, wide| Some(unsigned(amount, 5 + u32::from(wide))? << 20), ..*I };
const STORE_X: &Format = &Format {
    syntax: "{x0}, {i}({x1})",
    fields: &[RS2, RS1],
    immediate: |offset, _| signed(offset, 12).map(|bits| bits >> 5 << 25 | (bits & 31) << 7),
};
const STORE_F: &Format = &Format { syntax: "{f0}, {i}({x1})", ..*STORE_X };
const U: &Format = &Format {
    syntax: "{x0}, {i}",
    fields: &[RD],
    immediate: |upper, _| Some(unsigned(upper, 20)? << 12),
};
const B: &Format = &Format { syntax: "{x0}, {x1}, {l}", fields: &[RS1, RS2], immediate: b_type };
const B_ZERO: &Format = &Format { syntax: "{x0}, {l}", fields: &[RS1], ..*B };
const J: &Format = &Format { syntax: "{l}", fields: &[], immediate: j_type };

fn i_type(value: i64, _: bool) -> Option<u32> {
    Some(signed(value, 12)? << 20)
}

fn b_type(distance: i64, _: bool) -> Option<u32> {
    let bits = signed(distance, 13).filter(|bits| bits % 2 == 0)?;
    Some(bits >> 12 << 31 | (bits >> 5 & 63) << 25 | (bits & 30) << 7 | (bits >> 11 & 1) << 7)
}

fn j_type(distance: i64, _: bool) -> Option<u32> {
    let bits = signed(distance, 21).filter(|bits| bits % 2 == 0)?;
    Some(bits >> 20 << 31 | (bits & 0x7FE) << 20 | (bits >> 11 & 1) << 20 | bits & 0xF_F000)
}

/// `bits` are those of the 64-bit instruction; the `w` form sets one more.
const fn int(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits | 8, bits)
}

const fn float(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits, bits | 1 << 25)
}

machine_ops! {
    Row;

    ADD = int("add(w|)", R, 0x33);
    SUB = int("sub(w|)", R, 0x4000_0033);
    SLL = int("sll(w|)", R, 0x1033);
    SRL = int("srl(w|)", R, 0x5033);
    SRA = int("sra(w|)", R, 0x4000_5033);
    MUL = int("mul(w|)", R, 0x0200_0033);
    DIV = int("div(w|)", R, 0x0200_4033);
    DIVU = int("divu(w|)", R, 0x0200_5033);
    REM = int("rem(w|)", R, 0x0200_6033);
    REMU = int("remu(w|)", R, 0x0200_7033);
    SLT = row("slt", R, 0x2033);
    SLTU = row("sltu", R, 0x3033);
    SNEZ = row("sltu", FROM_ZERO, 0x3033);
    XOR = row("xor", R, 0x4033);
    OR = row("or", R, 0x6033);
    AND = row("and", R, 0x7033);
    ADDI = int("addi(w|)", I, 0x13);
    SLTI = row("slti", I, 0x2013);
    SLTUI = row("sltiu", I, 0x3013);
    XORI = row("xori", I, 0x4013);
    ORI = row("ori", I, 0x6013);
    ANDI = row("andi", I, 0x7013);
    SLLI = int("slli(w|)", SHIFT, 0x1013);
    SRLI = int("srli(w|)", SHIFT, 0x5013);
    SRAI = int("srai(w|)", SHIFT, 0x4000_5013);
    LUI = row("lui", U, 0x37);
    AUIPC = row("auipc", U, 0x17);

    LOAD = sized("l(w|d)", LOAD_X, 0x2003, 0x3003).loads();
    LOADB = row("lbu", LOAD_X, 0x4003).loads();
    LOADH = row("lhu", LOAD_X, 0x5003).loads();
    FLOAD = sized("fl(w|d)", LOAD_F, 0x2007, 0x3007).loads();
    STORE = sized("s(w|d)", STORE_X, 0x2023, 0x3023).stores();
    STOREB = row("sb", STORE_X, 0x23).stores();
    STOREH = row("sh", STORE_X, 0x1023).stores();
    FSTORE = sized("fs(w|d)", STORE_F, 0x2027, 0x3027).stores();

    BEQ = row("beq", B, 0x63).opposite_of(BNE);
    BNE = row("bne", B, 0x1063).opposite_of(BEQ);
    BLT = row("blt", B, 0x4063).opposite_of(BGE);
    BGE = row("bge", B, 0x5063).opposite_of(BLT);
    BLTU = row("bltu", B, 0x6063).opposite_of(BGEU);
    BGEU = row("bgeu", B, 0x7063).opposite_of(BLTU);
    BEQZ = row("beqz", B_ZERO, 0x63).opposite_of(BNEZ);
    BNEZ = row("bnez", B_ZERO, 0x1063).opposite_of(BEQZ);
    JUMP = row("j", J, 0x6F);
    JALR = row("jalr", LOAD_X, 0x67);
    /// `(kept, other, tested...)`: a move of `other`, which the branch row in the immediate skips.
    MOVUNLESS = row("mv", &Format::registers("{x0}, {x1}", &[RD, RS1]), 0x13).updates();

    FADD = float("fadd.(s|d)", F3, 0x7053);
    FSUB = float("fsub.(s|d)", F3, 0x0800_7053);
    FMUL = float("fmul.(s|d)", F3, 0x1000_7053);
    FDIV = float("fdiv.(s|d)", F3, 0x1800_7053);
    FSQRT = float("fsqrt.(s|d)", F2, 0x5800_7053);
    FSGNJ = float("fsgnj.(s|d)", F3, 0x2000_0053);
    FMOV = float("fmv.(s|d)", F_TWICE, 0x2000_0053);
    FNEG = float("fneg.(s|d)", F_TWICE, 0x2000_1053);
    FABS = float("fabs.(s|d)", F_TWICE, 0x2000_2053);
    FMIN = float("fmin.(s|d)", F3, 0x2800_0053);
    FMAX = float("fmax.(s|d)", F3, 0x2800_1053);
    FMADD = float("fmadd.(s|d)", F4, 0x7043);
    FMSUB = float("fmsub.(s|d)", F4, 0x7047);
    /// `-a * b + c`
    FNMSUB = float("fnmsub.(s|d)", F4, 0x704B);
    FNMADD = float("fnmadd.(s|d)", F4, 0x704F);
    FLE = float("fle.(s|d)", X_FF, 0xA000_0053).gives(Type::I1);
    FLT = float("flt.(s|d)", X_FF, 0xA000_1053).gives(Type::I1);
    FEQ = float("feq.(s|d)", X_FF, 0xA000_2053).gives(Type::I1);

    FCVT = sized("fcvt.(s.d|d.s)", F2, 0x4010_7053, 0x4200_0053);
    TOW = float("fcvt.w.(s|d)", TRUNCATE, 0xC000_1053).gives(Type::I32);
    TOWU = float("fcvt.wu.(s|d)", TRUNCATE, 0xC010_1053).gives(Type::I32);
    TOL = float("fcvt.l.(s|d)", TRUNCATE, 0xC020_1053).gives(Type::I64);
    TOLU = float("fcvt.lu.(s|d)", TRUNCATE, 0xC030_1053).gives(Type::I64);
    FROMW = sized("fcvt.(s|d).w", F_X, 0xD000_7053, 0xD200_0053);
    FROMWU = sized("fcvt.(s|d).wu", F_X, 0xD010_7053, 0xD210_0053);
    FROML = float("fcvt.(s|d).l", F_X, 0xD020_7053);
    FROMLU = float("fcvt.(s|d).lu", F_X, 0xD030_7053);
    FROMFLOAT = float("fmv.x.(w|d)", X_F, 0xE000_0053);
    TOFLOAT = float("fmv.(w|d).x", F_X, 0xF000_0053);
}
