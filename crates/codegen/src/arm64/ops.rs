//! The arm64 op table: ARMv8.0 with NEON. A vector row is its scalar row's name after a `V`.

use estrin_ir::{Lane, Type};

use super::formats::*;
use crate::machine::{MachineOp, machine_ops};
use crate::risc::row::{Format, Row, row, sized};

const VECTOR: Type = Type::Simd(Lane::I32);

const fn int(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits, bits | 1 << 31)
}

/// For scalars and for vectors.
const fn float(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits, bits | 1 << 22)
}

const fn lanes(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits | 2 << 22, bits | 3 << 22)
}

const fn memory(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits, bits | 1 << 30)
}

/// These rows stand in the order of their conditions, in which opposites are neighbours.
const fn branch(name: &'static str, condition: u16) -> Row {
    let opposite = MachineOp(BEQ.0 + (condition ^ 1));
    row(name, ON_FLAGS, 0x5400_0000 | condition as u32).opposite_of(opposite)
}

machine_ops! {
    Row;

    // General registers
    ADD = int("add", R3, 0x0B00_0000);
    SUB = int("sub", R3, 0x4B00_0000);
    AND = int("and", R3, 0x0A00_0000);
    BIC = int("bic", R3, 0x0A20_0000);
    ORR = int("orr", R3, 0x2A00_0000);
    EOR = int("eor", R3, 0x4A00_0000);
    MOV = int("mov", FROM_ZERO, 0x2A00_03E0);
    MVN = int("mvn", FROM_ZERO, 0x2A20_03E0);
    NEG = int("neg", FROM_ZERO, 0x4B00_03E0);
    MUL = int("mul", R3, 0x1B00_7C00);
    /// `c - a * b`
    MSUB = int("msub", R4, 0x1B00_8000);
    UMULL = row("umull", &three("{x0}, {w1}, {w2}"), 0x9BA0_7C00);
    UDIV = int("udiv", R3, 0x1AC0_0800);
    SDIV = int("sdiv", R3, 0x1AC0_0C00);
    LSL = int("lsl", R3, 0x1AC0_2000);
    LSR = int("lsr", R3, 0x1AC0_2400);
    ASR = int("asr", R3, 0x1AC0_2800);
    CLZ = int("clz", R2, 0x5AC0_1000);
    RBIT = int("rbit", R2, 0x5AC0_0000);
    UXTW = row("mov", MOVE_WORD, 0x2A00_03E0);
    SXTW = row("sxtw", &two("{x0}, {w1}"), 0x9340_7C00);
    ADDI = int("add", IMM12, 0x1100_0000);
    SUBI = int("sub", IMM12, 0x5100_0000);
    /// The form that can add a register to sp.
    ADDX = row("add", &three("{p0}, {p1}, {x2}, uxtx"), 0x8B20_6000);
    ANDI = int("and", LOGICAL, 0x1200_0000);
    ORRI = int("orr", LOGICAL, 0x3200_0000);
    EORI = int("eor", LOGICAL, 0x5200_0000);
    LSLI = sized("lsl", LEFT, 0x5300_0000, 0xD340_0000);
    LSRI = sized("lsr", RIGHT, 0x5300_0000, 0xD340_0000);
    ASRI = sized("asr", RIGHT, 0x1300_0000, 0x9340_0000);
    MOVN = int("movn", IMM16, 0x1280_0000);
    MOVZ = int("movz", IMM16, 0x5280_0000);
    MOVK = int("movk", IMM16_HIGH, 0x72A0_0000);
    HERE = row("adr", &Format::registers("{x0}, #0", &[1]), 0x1000_0000);
    CMP = int("cmp", COMPARE, 0x6B00_001F).sets_flags();
    CMPI = int("cmp", COMPARE_IMM12, 0x7100_001F).sets_flags();
    CSEL = int("csel", SELECT, 0x1A80_0000);
    CSET = int("cset", SET, 0x1A9F_07E0);

    // Memory
    LDR = memory("ldr", MEMORY, 0xB940_0000).loads();
    LDRB = row("ldrb", BYTE, 0x3940_0000).loads();
    LDRH = row("ldrh", HALF, 0x7940_0000).loads();
    FLDR = memory("ldr", F_MEMORY, 0xBD40_0000).loads();
    VLDR = row("ldr", QUAD, 0x3DC0_0000).loads();
    /// The entry of a table that a 32-bit index picks.
    LDRAT = memory("ldr", &three("{r0}, [{p1}, {w2}, uxtw #{k0}]"), 0xB860_5800);
    FLDRAT = memory("ldr", &three("{f0}, [{p1}, {w2}, uxtw #{k0}]"), 0xBC60_5800);
    STR = memory("str", MEMORY, 0xB900_0000).stores();
    STRB = row("strb", BYTE, 0x3900_0000).stores();
    STRH = row("strh", HALF, 0x7900_0000).stores();
    FSTR = memory("str", F_MEMORY, 0xBD00_0000).stores();
    VSTR = row("str", QUAD, 0x3D80_0000).stores();

    // Branches
    BEQ = branch("b.eq", 0);
    BNE = branch("b.ne", 1);
    BHS = branch("b.hs", 2);
    BLO = branch("b.lo", 3);
    BMI = branch("b.mi", 4);
    BPL = branch("b.pl", 5);
    BVS = branch("b.vs", 6);
    BVC = branch("b.vc", 7);
    BHI = branch("b.hi", 8);
    BLS = branch("b.ls", 9);
    BGE = branch("b.ge", 10);
    BLT = branch("b.lt", 11);
    BGT = branch("b.gt", 12);
    BLE = branch("b.le", 13);
    CBZ = int("cbz", ON_ZERO, 0x3400_0000).opposite_of(CBNZ);
    CBNZ = int("cbnz", ON_ZERO, 0x3500_0000).opposite_of(CBZ);
    JUMP = row("b", ALWAYS, 0x1400_0000);
    /// `bti c`, in the spelling that assemblers for ARMv8.0 take. Older processors ignore it.
    BTI = row("hint", &Format::registers("#34", &[]), 0xD503_245F);
    RET = row("ret", &Format::registers("", &[]), 0xD65F_03C0);

    // Floats
    FMUL = float("fmul", F3, 0x1E20_0800);
    FDIV = float("fdiv", F3, 0x1E20_1800);
    FADD = float("fadd", F3, 0x1E20_2800);
    FSUB = float("fsub", F3, 0x1E20_3800);
    FMAX = float("fmax", F3, 0x1E20_4800);
    FMIN = float("fmin", F3, 0x1E20_5800);
    FMAXNM = float("fmaxnm", F3, 0x1E20_6800);
    FMINNM = float("fminnm", F3, 0x1E20_7800);
    FABS = float("fabs", F2, 0x1E20_C000);
    FNEG = float("fneg", F2, 0x1E21_4000);
    FSQRT = float("fsqrt", F2, 0x1E21_C000);
    FRINTN = float("frintn", F2, 0x1E24_4000);
    FRINTP = float("frintp", F2, 0x1E24_C000);
    FRINTM = float("frintm", F2, 0x1E25_4000);
    FRINTZ = float("frintz", F2, 0x1E25_C000);
    FRINTA = float("frinta", F2, 0x1E26_4000);
    FRSQRTE = float("frsqrte", F2, 0x7EA1_D800);
    FMADD = float("fmadd", F4, 0x1F00_0000);
    /// `c - a * b`
    FMSUB = float("fmsub", F4, 0x1F00_8000);
    FNMADD = float("fnmadd", F4, 0x1F20_0000);
    FNMSUB = float("fnmsub", F4, 0x1F20_8000);
    FCMP = float("fcmp", F_COMPARE, 0x1E20_2000).sets_flags();
    FCSEL = float("fcsel", F_SELECT, 0x1E20_0C00);
    FCVTDS = row("fcvt", &two("{d0}, {s1}"), 0x1E22_C000);
    FCVTSD = row("fcvt", &two("{s0}, {d1}"), 0x1E62_4000);
    FCVTHS = row("fcvt", &two("{h0}, {s1}"), 0x1E23_C000).gives(Type::F32);
    FCVTSH = row("fcvt", &two("{s0}, {h1}"), 0x1EE2_4000);
    SCVTFW = float("scvtf", &two("{f0}, {w1}"), 0x1E22_0000);
    UCVTFW = float("ucvtf", &two("{f0}, {w1}"), 0x1E23_0000);
    SCVTFX = float("scvtf", &two("{f0}, {x1}"), 0x9E22_0000);
    UCVTFX = float("ucvtf", &two("{f0}, {x1}"), 0x9E23_0000);
    FCVTZSW = float("fcvtzs", &two("{w0}, {f1}"), 0x1E38_0000).gives(Type::I32);
    FCVTZUW = float("fcvtzu", &two("{w0}, {f1}"), 0x1E39_0000).gives(Type::I32);
    FCVTZSX = float("fcvtzs", &two("{x0}, {f1}"), 0x9E38_0000).gives(Type::I64);
    FCVTZUX = float("fcvtzu", &two("{x0}, {f1}"), 0x9E39_0000).gives(Type::I64);
    FROMFLOAT = sized("fmov", &two("{r0}, {f1}"), 0x1E26_0000, 0x9E66_0000).gives(Type::I64);
    TOFLOAT = sized("fmov", &two("{f0}, {r1}"), 0x1E27_0000, 0x9E67_0000);

    // Float lanes
    VFADD = float("fadd", V3, 0x4E20_D400);
    VFSUB = float("fsub", V3, 0x4EA0_D400);
    VFMUL = float("fmul", V3, 0x6E20_DC00);
    VFDIV = float("fdiv", V3, 0x6E20_FC00);
    VFMAX = float("fmax", V3, 0x4E20_F400);
    VFMIN = float("fmin", V3, 0x4EA0_F400);
    VFMAXNM = float("fmaxnm", V3, 0x4E20_C400);
    VFMINNM = float("fminnm", V3, 0x4EA0_C400);
    VFMLA = float("fmla", V3, 0x4E20_CC00).updates();
    VFMLS = float("fmls", V3, 0x4EA0_CC00).updates();
    VFABS = float("fabs", V2, 0x4EA0_F800);
    VFNEG = float("fneg", V2, 0x6EA0_F800);
    VFSQRT = float("fsqrt", V2, 0x6EA1_F800);
    VFRINTN = float("frintn", V2, 0x4E21_8800);
    VFRINTP = float("frintp", V2, 0x4EA1_8800);
    VFRINTM = float("frintm", V2, 0x4E21_9800);
    VFRINTZ = float("frintz", V2, 0x4EA1_9800);
    VFRINTA = float("frinta", V2, 0x6E21_8800);
    VFRSQRTE = float("frsqrte", V2, 0x6EA1_D800);
    VFCMEQ = float("fcmeq", V3, 0x4E20_E400);
    VFCMGE = float("fcmge", V3, 0x6E20_E400);
    VFCMGT = float("fcmgt", V3, 0x6EA0_E400);
    VSCVTF = float("scvtf", V2, 0x4E21_D800);
    VUCVTF = float("ucvtf", V2, 0x6E21_D800);
    VFCVTZS = float("fcvtzs", V2, 0x4EA1_B800);
    VFCVTZU = float("fcvtzu", V2, 0x6EA1_B800);

    // Integer lanes
    VADD = lanes("add", V3, 0x4E20_8400);
    VSUB = lanes("sub", V3, 0x6E20_8400);
    VABS = lanes("abs", V2, 0x4E20_B800);
    VNEG = lanes("neg", V2, 0x6E20_B800);
    VCMEQ = lanes("cmeq", V3, 0x6E20_8C00);
    VCMTST = lanes("cmtst", V3, 0x4E20_8C00);
    VCMGT = lanes("cmgt", V3, 0x4E20_3400);
    VCMGE = lanes("cmge", V3, 0x4E20_3C00);
    VCMHI = lanes("cmhi", V3, 0x6E20_3400);
    VCMHS = lanes("cmhs", V3, 0x6E20_3C00);
    /// A negative amount shifts to the right.
    VSSHL = lanes("sshl", V3, 0x4E20_4400);
    VUSHL = lanes("ushl", V3, 0x6E20_4400);
    VSHL = row("shl", V_LEFT, 0x4F00_5400);
    VSSHR = row("sshr", V_RIGHT, 0x4F00_0400);
    VUSHR = row("ushr", V_RIGHT, 0x6F00_0400);
    VMUL = row("mul", S3, 0x4EA0_9C00);
    VSMAX = row("smax", S3, 0x4EA0_6400);
    VSMIN = row("smin", S3, 0x4EA0_6C00);
    VUMAX = row("umax", S3, 0x6EA0_6400);
    VUMIN = row("umin", S3, 0x6EA0_6C00);
    VUMAXP = row("umaxp", S3, 0x6EA0_A400).gives(VECTOR);
    VCLZ = row("clz", &two("{V0}.4s, {V1}.4s"), 0x6EA0_4800);
    VUMULL = row("umull", &three("{V0}.2d, {V1}.2s, {V2}.2s"), 0x2EA0_C000);
    VCNT = row("cnt", B2, 0x4E20_5800).gives(VECTOR);
    VSUMH = row("uaddlp", &two("{V0}.8h, {B1}"), 0x6E20_2800).gives(VECTOR);
    VSUMS = row("uaddlp", &two("{V0}.4s, {V1}.8h"), 0x6E60_2800).gives(VECTOR);
    VSUMD = row("uaddlp", &two("{V0}.2d, {V1}.4s"), 0x6EA0_2800).gives(VECTOR);
    VMOV = row("mov", MOVE_VECTOR, 0x4EA0_1C00);
    VAND = row("and", B3, 0x4E20_1C00);
    VBIC = row("bic", B3, 0x4E60_1C00);
    VORR = row("orr", B3, 0x4EA0_1C00);
    VEOR = row("eor", B3, 0x6E20_1C00);
    VMVN = row("mvn", B2, 0x6E20_5800);
    /// `(mask, chosen, other)`. It becomes `VBIF` or `VBIT` if it overwrites another operand.
    VBSL = row("bsl", B3, 0x6E60_1C00).updates();
    VBIT = row("bit", B3, 0x6EA0_1C00).updates();
    VBIF = row("bif", B3, 0x6EE0_1C00).updates();

    // Changing widths. The last letter is that of the lanes that come out.
    VSXTLD = row("sxtl", &two("{V0}.2d, {V1}.2s"), 0x0F20_A400);
    VUXTLD = row("uxtl", &two("{V0}.2d, {V1}.2s"), 0x2F20_A400);
    VUXTLS = row("uxtl", &two("{V0}.4s, {V1}.4h"), 0x2F10_A400);
    VUXTLH = row("uxtl", &two("{V0}.8h, {V1}.8b"), 0x2F08_A400);
    VXTNS = row("xtn", &two("{V0}.2s, {V1}.2d"), 0x0EA1_2800);
    VXTNH = row("xtn", &two("{V0}.4h, {V1}.4s"), 0x0E61_2800);
    VXTNB = row("xtn", &two("{V0}.8b, {V1}.8h"), 0x0E21_2800);
    VSQXTNS = row("sqxtn", &two("{V0}.2s, {V1}.2d"), 0x0EA1_4800);
    VUQXTNS = row("uqxtn", &two("{V0}.2s, {V1}.2d"), 0x2EA1_4800);
    VFCVTLD = row("fcvtl", &two("{V0}.2d, {V1}.2s"), 0x0E61_7800);
    VFCVTL2D = row("fcvtl2", &two("{V0}.2d, {V1}.4s"), 0x4E61_7800);
    VFCVTLS = row("fcvtl", &two("{V0}.4s, {V1}.4h"), 0x0E21_7800);
    VFCVTNS = row("fcvtn", &two("{V0}.2s, {V1}.2d"), 0x0E61_6800);
    VFCVTNH = row("fcvtn", &two("{V0}.4h, {V1}.4s"), 0x0E21_6800);

    // Moving lanes
    VUZP1 = lanes("uzp1", V3, 0x4E00_1800);
    VUZP2 = lanes("uzp2", V3, 0x4E00_5800);
    VZIP1 = lanes("zip1", V3, 0x4E00_3800);
    VZIP2 = lanes("zip2", V3, 0x4E00_7800);
    VDUP = sized("dup", &two("{v0}, {r1}"), 0x4E04_0C00, 0x4E08_0C00);
    VUMOV = sized("umov", FROM_LANE, 0x0E04_3C00, 0x4E08_3C00).gives(Type::I64);
    VINS = sized("ins", TO_LANE, 0x4E04_1C00, 0x4E08_1C00).updates();
}
