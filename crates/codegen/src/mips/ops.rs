//! The MIPS op table: release 2 of MIPS32 and MIPS64.

use estrin_ir::Type;

use crate::machine::machine_ops;
use crate::risc::row::{Format, Row, row, signed, sized, unsigned};

const RS: u32 = 1 << 21;
const RT: u32 = 1 << 16;
const RD: u32 = 1 << 11;
const FT: u32 = RT;
const FS: u32 = RD;
const FD: u32 = 1 << 6;

const NONE: &Format = &Format::registers("", &[]);
const R: &Format = &Format::registers("{r0}, {r1}, {r2}", &[RD, RS, RT]);
const FROM_ZERO: &Format = &Format::registers("{r0}, $0, {r1}", &[RD, RT]);
const SHIFT_BY: &Format = &Format::registers("{r0}, {r1}, {r2}", &[RD, RT, RS]);
const PRODUCT: &Format = &Format::registers("{r0}, {r1}", &[RS, RT]);
const QUOTIENT: &Format = &Format::registers("$0, {r0}, {r1}", &[RS, RT]);
const RESULT: &Format = &Format::registers("{r0}", &[RD]);
const COUNT: &Format = &Format::registers("{r0}, {r1}", &[RD | RT, RS]);
const LOW_WORD: &Format = &Format::registers("{r0}, {r1}, 0, 32", &[RT, RS]);
const ON_FLAG: &Format = &Format::registers("{r0}, {r1}, $fcc0", &[RD, RS]);
const F2: &Format = &Format::registers("{f0}, {f1}", &[FD, FS]);
const F3: &Format = &Format::registers("{f0}, {f1}, {f2}", &[FD, FS, FT]);
const COMPARE: &Format = &Format::registers("{f0}, {f1}", &[FS, FT]);
const F_ON_FLAG: &Format = &Format::registers("{f0}, {f1}, $fcc0", &[FD, FS]);
const F_ON_R: &Format = &Format::registers("{f0}, {f1}, {r2}", &[FD, FS, RT]);
const R_F: &Format = &Format::registers("{r0}, {f1}", &[RT, FS]);
const F_R: &Format = &Format::registers("{r1}, {f0}", &[FS, RT]);

const I: &Format = &Format {
    syntax: "{r0}, {r1}, {i}",
    fields: &[RT, RS],
    immediate: |value, _| signed(value, 16),
};
const LOGIC: &Format = &Format { immediate: |value, _| unsigned(value, 16), ..*I };
const UPPER: &Format = &Format { syntax: "{r0}, {i}", fields: &[RT], ..*LOGIC };
const MEMORY: &Format = &Format { syntax: "{r0}, {i}({r1})", ..*I };
const F_MEMORY: &Format = &Format { syntax: "{f0}, {i}({r1})", ..*I };
/// An amount from 32 up takes the next opcode but three.
const SHIFT: &Format = &Format {
    syntax: "{r0}, {r1}, {i}",
    fields: &[RD, RT],
    immediate: |amount, wide| {
        unsigned(amount, 5 + u32::from(wide)).map(|bits| (bits & 31) << 6 | bits >> 5 << 2)
    },
};
/// Distances count from the delay slot.
const B2: &Format = &Format {
    syntax: "{r0}, {r1}, {l}",
    fields: &[RS, RT],
    immediate: |bytes, _| signed((bytes - 4) >> 2, 16).filter(|_| bytes % 4 == 0),
};
const B1: &Format = &Format { syntax: "{r0}, {l}", fields: &[RS], ..*B2 };
const B0: &Format = &Format { syntax: "{l}", fields: &[], ..*B2 };

const fn float(name: &'static str, format: &'static Format, function: u32) -> Row {
    sized(name, format, 0x4600_0000 | function, 0x4620_0000 | function)
}

machine_ops! {
    Row;

    ADD = sized("(|d)addu", R, 0x21, 0x2D);
    SUB = sized("(|d)subu", R, 0x23, 0x2F);
    AND = row("and", R, 0x24);
    OR = row("or", R, 0x25);
    XOR = row("xor", R, 0x26);
    NOT = row("nor", FROM_ZERO, 0x27);
    SLT = row("slt", R, 0x2A);
    SLTU = row("sltu", R, 0x2B);
    SNEZ = row("sltu", FROM_ZERO, 0x2B);
    SLL = sized("(|d)sllv", SHIFT_BY, 0x04, 0x14);
    SRL = sized("(|d)srlv", SHIFT_BY, 0x06, 0x16);
    SRA = sized("(|d)srav", SHIFT_BY, 0x07, 0x17);
    SLLI = sized("(|d)sll", SHIFT, 0x00, 0x38);
    SRLI = sized("(|d)srl", SHIFT, 0x02, 0x3A);
    SRAI = sized("(|d)sra", SHIFT, 0x03, 0x3B);
    MUL = row("mul", R, 0x7000_0002);
    // `hi` and `lo` are treated as flags are.
    MULTU = sized("(|d)multu", PRODUCT, 0x19, 0x1D).sets_flags();
    DIV = sized("(|d)div", QUOTIENT, 0x1A, 0x1E).sets_flags();
    DIVU = sized("(|d)divu", QUOTIENT, 0x1B, 0x1F).sets_flags();
    MFHI = row("mfhi", RESULT, 0x10);
    MFLO = row("mflo", RESULT, 0x12);
    CLZ = sized("(|d)clz", COUNT, 0x7000_0020, 0x7000_0024);
    ZEXT = row("dext", LOW_WORD, 0x7C00_F803);
    MOVN = row("movn", R, 0x0B).updates();
    MOVT = row("movt", ON_FLAG, 0x0001_0001).updates();
    MOVF = row("movf", ON_FLAG, 0x0000_0001).updates();
    ADDI = sized("(|d)addiu", I, 0x2400_0000, 0x6400_0000);
    SLTI = row("slti", I, 0x2800_0000);
    SLTUI = row("sltiu", I, 0x2C00_0000);
    ANDI = row("andi", LOGIC, 0x3000_0000);
    ORI = row("ori", LOGIC, 0x3400_0000);
    XORI = row("xori", LOGIC, 0x3800_0000);
    LUI = row("lui", UPPER, 0x3C00_0000);

    LOAD = sized("l(w|d)", MEMORY, 0x8C00_0000, 0xDC00_0000).loads();
    LOADB = row("lbu", MEMORY, 0x9000_0000).loads();
    LOADH = row("lhu", MEMORY, 0x9400_0000).loads();
    FLOAD = sized("l(w|d)c1", F_MEMORY, 0xC400_0000, 0xD400_0000).loads();
    STORE = sized("s(w|d)", MEMORY, 0xAC00_0000, 0xFC00_0000).stores();
    STOREB = row("sb", MEMORY, 0xA000_0000).stores();
    STOREH = row("sh", MEMORY, 0xA400_0000).stores();
    FSTORE = sized("s(w|d)c1", F_MEMORY, 0xE400_0000, 0xF400_0000).stores();

    BEQ = row("beq", B2, 0x1000_0000).opposite_of(BNE);
    BNE = row("bne", B2, 0x1400_0000).opposite_of(BEQ);
    BEQZ = row("beqz", B1, 0x1000_0000).opposite_of(BNEZ);
    BNEZ = row("bnez", B1, 0x1400_0000).opposite_of(BEQZ);
    BNOFLAG = row("bc1f", B0, 0x4500_0000).opposite_of(BFLAG);
    BFLAG = row("bc1t", B0, 0x4501_0000).opposite_of(BNOFLAG);
    JUMP = row("b", B0, 0x1000_0000);
    BAL = row("bal", B0, 0x0411_0000);
    JR = row("jr", &Format::registers("{r0}", &[RS]), 0x08);
    NOP = row("nop", NONE, 0);

    FADD = float("add.(s|d)", F3, 0x00);
    FSUB = float("sub.(s|d)", F3, 0x01);
    FMUL = float("mul.(s|d)", F3, 0x02);
    FDIV = float("div.(s|d)", F3, 0x03);
    FSQRT = float("sqrt.(s|d)", F2, 0x04);
    FABS = float("abs.(s|d)", F2, 0x05);
    FMOV = float("mov.(s|d)", F2, 0x06);
    FNEG = float("neg.(s|d)", F2, 0x07);
    /// The second operand if the flag is set, else the first.
    FSEL = float("movt.(s|d)", F_ON_FLAG, 0x1_0011).updates();
    FMOVN = float("movn.(s|d)", F_ON_R, 0x13).updates();
    CUN = float("c.un.(s|d)", COMPARE, 0x31).sets_flags();
    CEQ = float("c.eq.(s|d)", COMPARE, 0x32).sets_flags();
    CLT = float("c.olt.(s|d)", COMPARE, 0x34).sets_flags();
    CLE = float("c.ole.(s|d)", COMPARE, 0x36).sets_flags();

    FCVT = sized("cvt.(s.d|d.s)", F2, 0x4620_0020, 0x4600_0021);
    TOL = float("trunc.l.(s|d)", F2, 0x09).gives(Type::F64);
    TOW = float("trunc.w.(s|d)", F2, 0x0D).gives(Type::F32);
    FROMW = sized("cvt.(s|d).w", F2, 0x4680_0020, 0x4680_0021);
    FROML = sized("cvt.(s|d).l", F2, 0x46A0_0020, 0x46A0_0021);
    FROMFLOAT = sized("(|d)mfc1", R_F, 0x4400_0000, 0x4420_0000);
    MFHC1 = row("mfhc1", R_F, 0x4460_0000);
    TOFLOAT = sized("(|d)mtc1", F_R, 0x4480_0000, 0x44A0_0000);
    MTC1 = row("mtc1", F_R, 0x4480_0000);
    MTHC1 = row("mthc1", F_R, 0x44E0_0000).updates();
}
