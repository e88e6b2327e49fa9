//! The loong64 op table: the base instruction set, with floats.

use estrin_ir::Type;

use crate::machine::machine_ops;
use crate::risc::row::{Format, Row, row, signed, sized, unsigned};

const D: u32 = 1;
const J: u32 = 1 << 5;
const K: u32 = 1 << 10;
const A: u32 = 1 << 15;

const R2: &Format = &Format::registers("{r0}, {r1}", &[D, J]);
const R3: &Format = &Format::registers("{r0}, {r1}, {r2}", &[D, J, K]);
const FROM_ZERO: &Format = &Format::registers("{r0}, $r0, {r1}", &[D, K]);
const LOW_WORD: &Format = &Format::registers("{r0}, {r1}, 31, 0", &[D, J]);
const F2: &Format = &Format::registers("{f0}, {f1}", &[D, J]);
const F3: &Format = &Format::registers("{f0}, {f1}, {f2}", &[D, J, K]);
const F4: &Format = &Format::registers("{f0}, {f1}, {f2}, {f3}", &[D, J, K, A]);
const F_R: &Format = &Format::registers("{f0}, {r1}", &[D, J]);
const R_F: &Format = &Format::registers("{r0}, {f1}", &[D, J]);
const COMPARE: &Format = &Format::registers("$fcc0, {f0}, {f1}", &[J, K]);
const SELECT: &Format = &Format::registers("{f0}, {f1}, {f2}, $fcc0", &[D, J, K]);

const SI12: &Format = &Format {
    syntax: "{r0}, {r1}, {i}",
    fields: &[D, J],
    immediate: |value, _| Some(signed(value, 12)? << 10),
};
const F_SI12: &Format = &Format { syntax: "{f0}, {r1}, {i}", ..*SI12 };
const UI12: &Format = &Format { immediate: |value, _| Some(unsigned(value, 12)? << 10), ..*SI12 };
const SHIFT: &Format = &Format {
    immediate: |amount, wide| Some(unsigned(amount, 5 + u32::from(wide))? << 10),
    ..*SI12
};
const SI20: &Format = &Format {
    syntax: "{r0}, {i}",
    fields: &[D],
    immediate: |upper, _| Some(signed(upper, 20)? << 5),
};
const B16: &Format =
    &Format { syntax: "{r0}, {r1}, {l}", fields: &[J, D], immediate: |far, _| distance(far, 16) };
const B21: &Format =
    &Format { syntax: "{r0}, {l}", fields: &[J], immediate: |far, _| distance(far, 21) };
const B_FLAG: &Format = &Format { syntax: "$fcc0, {l}", fields: &[], ..*B21 };
const B26: &Format = &Format { syntax: "{l}", fields: &[], immediate: |far, _| distance(far, 26) };

/// In words, with the bits above the low sixteen at the bottom of the instruction.
fn distance(bytes: i64, bits: u32) -> Option<u32> {
    let words = signed(bytes >> 2, bits).filter(|_| bytes % 4 == 0)?;
    Some((words & 0xFFFF) << 10 | words >> 16)
}

const fn compare(name: &'static str, condition: u32) -> Row {
    sized(name, COMPARE, 0x0C10_0000 | condition << 15, 0x0C20_0000 | condition << 15).sets_flags()
}

machine_ops! {
    Row;

    ADD = sized("add.(w|d)", R3, 0x0010_0000, 0x0010_8000);
    SUB = sized("sub.(w|d)", R3, 0x0011_0000, 0x0011_8000);
    SLT = row("slt", R3, 0x0012_0000);
    SLTU = row("sltu", R3, 0x0012_8000);
    SNEZ = row("sltu", FROM_ZERO, 0x0012_8000);
    /// The first operand, or zero if the second is zero.
    MASKEQZ = row("maskeqz", R3, 0x0013_0000);
    MASKNEZ = row("masknez", R3, 0x0013_8000);
    NOT = row("nor", FROM_ZERO, 0x0014_0000);
    AND = row("and", R3, 0x0014_8000);
    OR = row("or", R3, 0x0015_0000);
    XOR = row("xor", R3, 0x0015_8000);
    SLL = sized("sll.(w|d)", R3, 0x0017_0000, 0x0018_8000);
    SRL = sized("srl.(w|d)", R3, 0x0017_8000, 0x0019_0000);
    SRA = sized("sra.(w|d)", R3, 0x0018_0000, 0x0019_8000);
    MUL = sized("mul.(w|d)", R3, 0x001C_0000, 0x001D_8000);
    MULWIDE = row("mulw.d.wu", R3, 0x001F_8000);
    DIV = sized("div.(w|d)", R3, 0x0020_0000, 0x0022_0000);
    MOD = sized("mod.(w|d)", R3, 0x0020_8000, 0x0022_8000);
    DIVU = sized("div.(w|d)u", R3, 0x0021_0000, 0x0023_0000);
    MODU = sized("mod.(w|d)u", R3, 0x0021_8000, 0x0023_8000);
    CLZ = sized("clz.(w|d)", R2, 0x1400, 0x2400);
    CTZ = sized("ctz.(w|d)", R2, 0x1C00, 0x2C00);
    ZEXT = row("bstrpick.d", LOW_WORD, 0x00DF_0000);
    SLLI = sized("slli.(w|d)", SHIFT, 0x0040_8000, 0x0041_0000);
    SRLI = sized("srli.(w|d)", SHIFT, 0x0044_8000, 0x0045_0000);
    SRAI = sized("srai.(w|d)", SHIFT, 0x0048_8000, 0x0049_0000);
    SLTI = row("slti", SI12, 0x0200_0000);
    SLTUI = row("sltui", SI12, 0x0240_0000);
    ADDI = sized("addi.(w|d)", SI12, 0x0280_0000, 0x02C0_0000);
    ANDI = row("andi", UI12, 0x0340_0000);
    ORI = row("ori", UI12, 0x0380_0000);
    XORI = row("xori", UI12, 0x03C0_0000);
    LU12I = row("lu12i.w", SI20, 0x1400_0000);
    PCADDU12I = row("pcaddu12i", SI20, 0x1C00_0000);

    LOAD = sized("ld.(w|d)", SI12, 0x2880_0000, 0x28C0_0000).loads();
    LOADB = row("ld.bu", SI12, 0x2A00_0000).loads();
    LOADH = row("ld.hu", SI12, 0x2A40_0000).loads();
    FLOAD = sized("fld.(s|d)", F_SI12, 0x2B00_0000, 0x2B80_0000).loads();
    STORE = sized("st.(w|d)", SI12, 0x2980_0000, 0x29C0_0000).stores();
    STOREB = row("st.b", SI12, 0x2900_0000).stores();
    STOREH = row("st.h", SI12, 0x2940_0000).stores();
    FSTORE = sized("fst.(s|d)", F_SI12, 0x2B40_0000, 0x2BC0_0000).stores();

    BEQZ = row("beqz", B21, 0x4000_0000).opposite_of(BNEZ);
    BNEZ = row("bnez", B21, 0x4400_0000).opposite_of(BEQZ);
    BNOFLAG = row("bceqz", B_FLAG, 0x4800_0000).opposite_of(BFLAG);
    BFLAG = row("bcnez", B_FLAG, 0x4800_0100).opposite_of(BNOFLAG);
    BEQ = row("beq", B16, 0x5800_0000).opposite_of(BNE);
    BNE = row("bne", B16, 0x5C00_0000).opposite_of(BEQ);
    BLT = row("blt", B16, 0x6000_0000).opposite_of(BGE);
    BGE = row("bge", B16, 0x6400_0000).opposite_of(BLT);
    BLTU = row("bltu", B16, 0x6800_0000).opposite_of(BGEU);
    BGEU = row("bgeu", B16, 0x6C00_0000).opposite_of(BLTU);
    JUMP = row("b", B26, 0x5000_0000);
    RET = row("ret", &Format::registers("", &[]), 0x4C00_0020);

    FADD = sized("fadd.(s|d)", F3, 0x0100_8000, 0x0101_0000);
    FSUB = sized("fsub.(s|d)", F3, 0x0102_8000, 0x0103_0000);
    FMUL = sized("fmul.(s|d)", F3, 0x0104_8000, 0x0105_0000);
    FDIV = sized("fdiv.(s|d)", F3, 0x0106_8000, 0x0107_0000);
    FCOPYSIGN = sized("fcopysign.(s|d)", F3, 0x0112_8000, 0x0113_0000);
    FABS = sized("fabs.(s|d)", F2, 0x0114_0400, 0x0114_0800);
    FNEG = sized("fneg.(s|d)", F2, 0x0114_1400, 0x0114_1800);
    FSQRT = sized("fsqrt.(s|d)", F2, 0x0114_4400, 0x0114_4800);
    FMOV = sized("fmov.(s|d)", F2, 0x0114_9400, 0x0114_9800);
    FRINT = sized("frint.(s|d)", F2, 0x011E_4400, 0x011E_4800);
    FMADD = sized("fmadd.(s|d)", F4, 0x0810_0000, 0x0820_0000);
    FMSUB = sized("fmsub.(s|d)", F4, 0x0850_0000, 0x0860_0000);
    CLT = compare("fcmp.clt.(s|d)", 0x2);
    CEQ = compare("fcmp.ceq.(s|d)", 0x4);
    CLE = compare("fcmp.cle.(s|d)", 0x6);
    CUN = compare("fcmp.cun.(s|d)", 0x8);
    /// The second operand if the flag is set, else the first.
    FSEL = row("fsel", SELECT, 0x0D00_0000);
    TOFLAG = row("movgr2cf", &Format::registers("$fcc0, {r0}", &[J]), 0x0114_D800).sets_flags();
    FROMFLAG = row("movcf2gr", &Format::registers("{r0}, $fcc0", &[D]), 0x0114_DC00);

    FCVT = sized("fcvt.(s.d|d.s)", F2, 0x0119_1800, 0x0119_2400);
    TOW = sized("ftintrz.w.(s|d)", F2, 0x011A_8400, 0x011A_8800).gives(Type::F32);
    TOL = sized("ftintrz.l.(s|d)", F2, 0x011A_A400, 0x011A_A800).gives(Type::F64);
    FROMW = sized("ffint.(s|d).w", F2, 0x011D_1000, 0x011D_2000);
    FROML = sized("ffint.(s|d).l", F2, 0x011D_1800, 0x011D_2800);
    TOFLOAT = sized("movgr2fr.(w|d)", F_R, 0x0114_A400, 0x0114_A800);
    FROMFLOAT = sized("movfr2gr.(s|d)", R_F, 0x0114_B400, 0x0114_B800);
}
