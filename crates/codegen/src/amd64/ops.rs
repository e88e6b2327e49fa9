//! The amd64 op table.

use super::frame::{RAX, RDX};
use super::row::Form::*;
use super::row::{Output, Row, Scheme, W, evex, float, legacy, mask, packed, sse, vex};
use crate::machine::machine_ops;

machine_ops! {
    Row;

    // General registers
    ADD = legacy("add", Binary, &[0x03]).commutes();
    SUB = legacy("sub", Binary, &[0x2B]);
    AND = legacy("and", Binary, &[0x23]).commutes();
    OR = legacy("or", Binary, &[0x0B]).commutes();
    XOR = legacy("xor", Binary, &[0x33]).commutes();
    IMUL = legacy("imul", Binary, &[0x0F, 0xAF]).commutes();
    ADDI = legacy("add", Extended(0), &[0x81]).imm32();
    ORI = legacy("or", Extended(1), &[0x81]).imm32();
    ANDI = legacy("and", Extended(4), &[0x81]).imm32();
    XORI = legacy("xor", Extended(6), &[0x81]).imm32();
    NOT = legacy("not", Extended(2), &[0xF7]);
    NEG = legacy("neg", Extended(3), &[0xF7]);
    SHLI = legacy("shl", Extended(4), &[0xC1]).imm8();
    SHRI = legacy("shr", Extended(5), &[0xC1]).imm8();
    SARI = legacy("sar", Extended(7), &[0xC1]).imm8();
    SHL = legacy("shl", ShiftByCl(4), &[0xD3]);
    SHR = legacy("shr", ShiftByCl(5), &[0xD3]);
    SAR = legacy("sar", ShiftByCl(7), &[0xD3]);
    DIV = legacy("div", Divide { signed: false, from: RAX }, &[0xF7]);
    IDIV = legacy("idiv", Divide { signed: true, from: RAX }, &[0xF7]);
    REM = legacy("div", Divide { signed: false, from: RDX }, &[0xF7]);
    IREM = legacy("idiv", Divide { signed: true, from: RDX }, &[0xF7]);
    POPCNT = legacy("popcnt", Unary, &[0xF3, 0x0F, 0xB8]);
    TZCNT = legacy("tzcnt", Unary, &[0xF3, 0x0F, 0xBC]);
    LZCNT = legacy("lzcnt", Unary, &[0xF3, 0x0F, 0xBD]);
    MOVL = legacy("mov", Unary, &[0x8B]).w(W::Zero);
    MOVSXD = legacy("movsxd", Unary, &[0x63]).w(W::One);
    CMP = legacy("cmp", Compare, &[0x3B]);
    CMPI = legacy("cmp", CompareExtended(7), &[0x81]).imm32();
    TEST = legacy("test", Compare, &[0x85]).registers_only();
    CMOV = legacy("cmov%", ConditionalMove, &[0x0F, 0x40]);
    SET = legacy("set%", Set, &[0x0F, 0x90]).w(W::Zero);
    JCC = legacy("j%", Branch, &[0x0F, 0x80]).w(W::Zero);
    LEA = legacy("lea", Load, &[0x8D]);
    LOAD = legacy("mov", Load, &[0x8B]);
    LOADB = legacy("movzx", Load, &[0x0F, 0xB6]);
    LOADW = legacy("movzx", Load, &[0x0F, 0xB7]);
    LOADAT = legacy("mov", Indexed, &[0x8B]);
    STORE = legacy("mov", Store, &[0x89]);
    STOREB = legacy("mov", Store, &[0x88]).w(W::Zero);
    STOREW = legacy("mov", Store, &[0x66, 0x89]).w(W::Zero);

    // Floats
    FADD = float("add*", Binary, 0x58).commutes();
    FMUL = float("mul*", Binary, 0x59).commutes();
    FSUB = float("sub*", Binary, 0x5C);
    FDIV = float("div*", Binary, 0x5E);
    /// `a < b ? a : b`
    FMIN = float("min*", Binary, 0x5D);
    FMAX = float("max*", Binary, 0x5F);
    FSQRT = float("sqrt*", Merging, 0x51);
    FCMP = float("cmp*", Binary, 0xC2).imm8();
    RSQRT = float("rsqrt*", Merging, 0x52);
    RSQRT14 = evex("rsqrt14*", Merging, &[0x66, 0x0F, 0x38, 0x4E]).scalar_step(1);
    ROUND = sse("round*|rndscale*", Merging, &[0x66, 0x0F, 0x3A, 0x08]).wide(0x09).scalar_step(2).imm8();
    SCALEF = evex("scalef*", Binary, &[0x66, 0x0F, 0x38, 0x2C]).scalar_step(1);
    GETEXP = evex("getexp*", Merging, &[0x66, 0x0F, 0x38, 0x42]).scalar_step(1);
    GETMANT = evex("getmant*", Merging, &[0x66, 0x0F, 0x3A, 0x26]).scalar_step(1).imm8();
    FMADD = vex("fmadd?*", Fused, &[0x66, 0x0F, 0x38, 0x98]).scalar_step(1);
    FMSUB = vex("fmsub?*", Fused, &[0x66, 0x0F, 0x38, 0x9A]).scalar_step(1);
    FNMADD = vex("fnmadd?*", Fused, &[0x66, 0x0F, 0x38, 0x9C]).scalar_step(1);
    FNMSUB = vex("fnmsub?*", Fused, &[0x66, 0x0F, 0x38, 0x9E]).scalar_step(1);
    MADD = packed("add*", Masked, 0x58).scheme(Scheme::Evex);
    MMUL = packed("mul*", Masked, 0x59).scheme(Scheme::Evex);
    MSUB = packed("sub*", Masked, 0x5C).scheme(Scheme::Evex);
    FAND = packed("and*", Binary, 0x54).commutes();
    FANDN = packed("andn*", Binary, 0x55);
    FOR = packed("or*", Binary, 0x56).commutes();
    FXOR = packed("xor*", Binary, 0x57).commutes();

    // Integer lanes
    PADD = sse("padd#", Binary, &[0x66, 0x0F, 0xFE]).wide(0xD4).commutes();
    PSUB = sse("psub#", Binary, &[0x66, 0x0F, 0xFA]).wide(0xFB);
    PMULL = sse("pmull#", Binary, &[0x66, 0x0F, 0x38, 0x40]).commutes();
    PMULUDQ = sse("pmuludq", Binary, &[0x66, 0x0F, 0xF4]).w(W::OneInEvex).commutes();
    PAND = sse("pand|pand#", Binary, &[0x66, 0x0F, 0xDB]).commutes();
    PANDN = sse("pandn|pandn#", Binary, &[0x66, 0x0F, 0xDF]);
    POR = sse("por|por#", Binary, &[0x66, 0x0F, 0xEB]).commutes();
    PXOR = sse("pxor|pxor#", Binary, &[0x66, 0x0F, 0xEF]).commutes();
    TERNLOG = evex("pternlog#", Logic, &[0x66, 0x0F, 0x3A, 0x25]).imm8();
    PCMPEQD = sse("pcmpeqd", Binary, &[0x66, 0x0F, 0x76]).commutes();
    PCMPEQQ = sse("pcmpeqq", Binary, &[0x66, 0x0F, 0x38, 0x29]).commutes();
    PCMPGTD = sse("pcmpgtd", Binary, &[0x66, 0x0F, 0x66]);
    PCMPGTQ = sse("pcmpgtq", Binary, &[0x66, 0x0F, 0x38, 0x37]);
    PMINS = sse("pmins#", Binary, &[0x66, 0x0F, 0x38, 0x39]).commutes();
    PMINU = sse("pminu#", Binary, &[0x66, 0x0F, 0x38, 0x3B]).commutes();
    PMAXS = sse("pmaxs#", Binary, &[0x66, 0x0F, 0x38, 0x3D]).commutes();
    PMAXU = sse("pmaxu#", Binary, &[0x66, 0x0F, 0x38, 0x3F]).commutes();
    PABS = sse("pabs#", Unary, &[0x66, 0x0F, 0x38, 0x1E]).wide(0x1F);
    PLZCNT = evex("plzcnt#", Unary, &[0x66, 0x0F, 0x38, 0x44]);
    PSLLI = sse("psll#", Extended(6), &[0x66, 0x0F, 0x72]).wide(0x73).imm8();
    PSRLI = sse("psrl#", Extended(2), &[0x66, 0x0F, 0x72]).wide(0x73).imm8();
    PSRAI = sse("psra#", Extended(4), &[0x66, 0x0F, 0x72]).imm8();
    PSLLV = vex("psllv#", Binary, &[0x66, 0x0F, 0x38, 0x47]);
    PSRLV = vex("psrlv#", Binary, &[0x66, 0x0F, 0x38, 0x45]);
    PSRAV = vex("psrav#", Binary, &[0x66, 0x0F, 0x38, 0x46]);

    // Conversions. The type of FCVT and CVTTS2S is their operand's.
    FCVT = float("cvtps2pd|cvtpd2ps|cvtss2sd|cvtsd2ss", Merging, 0x5A);
    CVTSL2S = float("cvtsi2*", Merging, 0x2A).w(W::Zero);
    CVTSQ2S = float("cvtsi2*", Merging, 0x2A).w(W::One);
    CVTTS2SL = float("cvtt*2si", Unary, 0x2C).w(W::Zero).gives(Output::Int);
    CVTTS2SQ = float("cvtt*2si", Unary, 0x2C).w(W::One).gives(Output::Int);
    CVTDQ2PS = sse("cvtdq2ps", Unary, &[0x0F, 0x5B]).w(W::Zero);
    CVTDQ2PD = sse("cvtdq2pd", Unary, &[0xF3, 0x0F, 0xE6]).w(W::Zero);
    CVTQQ2PS = evex("cvtqq2ps", Unary, &[0x0F, 0x5B]).w(W::One);
    CVTQQ2PD = evex("cvtqq2pd", Unary, &[0xF3, 0x0F, 0xE6]).w(W::One);
    CVTUDQ2PS = evex("cvtudq2ps", Unary, &[0xF2, 0x0F, 0x7A]).w(W::Zero);
    CVTUDQ2PD = evex("cvtudq2pd", Unary, &[0xF3, 0x0F, 0x7A]).w(W::Zero);
    CVTUQQ2PS = evex("cvtuqq2ps", Unary, &[0xF2, 0x0F, 0x7A]).w(W::One);
    CVTUQQ2PD = evex("cvtuqq2pd", Unary, &[0xF3, 0x0F, 0x7A]).w(W::One);
    CVTTPS2DQ = sse("cvttps2dq", Unary, &[0xF3, 0x0F, 0x5B]).w(W::Zero);
    CVTTPD2DQ = sse("cvttpd2dq", Unary, &[0x66, 0x0F, 0xE6]).w(W::OneInEvex);
    CVTTPS2QQ = evex("cvttps2qq", Unary, &[0x66, 0x0F, 0x7A]).w(W::Zero);
    CVTTPD2QQ = evex("cvttpd2qq", Unary, &[0x66, 0x0F, 0x7A]).w(W::One);
    CVTTPS2UDQ = evex("cvttps2udq", Unary, &[0x0F, 0x78]).w(W::Zero);
    CVTTPD2UDQ = evex("cvttpd2udq", Unary, &[0x0F, 0x78]).w(W::One);
    CVTTPS2UQQ = evex("cvttps2uqq", Unary, &[0x66, 0x0F, 0x78]).w(W::Zero);
    CVTTPD2UQQ = evex("cvttpd2uqq", Unary, &[0x66, 0x0F, 0x78]).w(W::One);
    CVTPH2PS = vex("cvtph2ps", Unary, &[0x66, 0x0F, 0x38, 0x13]).w(W::Zero).gives(Output::Vector);
    CVTPS2PH = vex("cvtps2ph", Extract, &[0x66, 0x0F, 0x3A, 0x1D]).w(W::Zero).imm8().gives(Output::Vector);
    PMOVSXDQ = sse("pmovsxdq", Unary, &[0x66, 0x0F, 0x38, 0x25]).w(W::Zero);
    PMOVZXDQ = sse("pmovzxdq", Unary, &[0x66, 0x0F, 0x38, 0x35]).w(W::Zero);
    PMOVZXWD = sse("pmovzxwd", Unary, &[0x66, 0x0F, 0x38, 0x33]).w(W::Zero);
    PMOVQD = evex("pmovqd", Extract, &[0xF3, 0x0F, 0x38, 0x35]).w(W::Zero);
    PMOVDW = evex("pmovdw", Extract, &[0xF3, 0x0F, 0x38, 0x33]).w(W::Zero);

    // Moving lanes
    MOVA = packed("mova*", Unary, 0x28);
    TOXMM = sse("mov#", Unary, &[0x66, 0x0F, 0x6E]).w(W::ByWidth).length(16).gives(Output::Vector);
    FROMXMM = sse("mov#", Extract, &[0x66, 0x0F, 0x7E]).w(W::ByWidth).length(16).gives(Output::Int);
    MOVMSK = packed("movmsk*", Unary, 0x50).registers_only().gives(Output::Int);
    PBROADCAST = sse("pbroadcast#", Unary, &[0x66, 0x0F, 0x38, 0x58]).wide(0x59).scheme(Scheme::Vex);
    BLENDV0 = legacy("blendv*", Blend, &[0x66, 0x0F, 0x38, 0x14]).wide(0x15).w(W::Zero);
    BLENDV = vex("blendv*", Blend, &[0x66, 0x0F, 0x3A, 0x4A]).wide(0x4B).w(W::Zero).imm8();
    BLENDM = evex("blendm*", Blend, &[0x66, 0x0F, 0x38, 0x65]);
    BLENDPS = sse("blendps", Binary, &[0x66, 0x0F, 0x3A, 0x0C]).imm8();
    UNPCKL = packed("unpckl*", Binary, 0x14);
    UNPCKH = packed("unpckh*", Binary, 0x15);
    SHUFPS = sse("shufps", Binary, &[0x0F, 0xC6]).w(W::Zero).imm8();
    PSHUFD = sse("pshufd", Unary, &[0x66, 0x0F, 0x70]).w(W::Zero).imm8();
    PSHUFB = sse("pshufb", Binary, &[0x66, 0x0F, 0x38, 0x00]).w(W::Zero);
    /// `(table, indices)`, within each 16 bytes.
    PERMILPS = vex("permilps", Binary, &[0x66, 0x0F, 0x38, 0x0C]).w(W::Zero);
    PERMILPD = vex("permilpd", Binary, &[0x66, 0x0F, 0x38, 0x0D]).w(W::OneInEvex);
    /// `(indices, table)`
    PERMPS = vex("permps", Binary, &[0x66, 0x0F, 0x38, 0x16]).w(W::Zero);
    PERM = evex("perm*", Binary, &[0x66, 0x0F, 0x38, 0x16]);
    /// `(indices, lower table, upper table)`
    PERMI2 = evex("permi2*", Permute, &[0x66, 0x0F, 0x38, 0x77]);
    PERMQ = vex("permq", Unary, &[0x66, 0x0F, 0x3A, 0x00]).w(W::One).imm8();
    PERM2F128 = vex("perm2f128", Binary, &[0x66, 0x0F, 0x3A, 0x06]).w(W::Zero).imm8();
    INSERT128 = vex("insertf128", Binary, &[0x66, 0x0F, 0x3A, 0x18]).w(W::Zero).imm8();
    EXTRACT128 = vex("extractf128", Extract, &[0x66, 0x0F, 0x3A, 0x19]).w(W::Zero).imm8();
    INSERT256 = evex("insertf64x4", Binary, &[0x66, 0x0F, 0x3A, 0x1A]).w(W::One).imm8();
    EXTRACT256 = evex("extractf64x4", Extract, &[0x66, 0x0F, 0x3A, 0x1B]).w(W::One).imm8();
    PEXTR = legacy("pextr#", Extract, &[0x66, 0x0F, 0x3A, 0x16]).imm8().gives(Output::Int);
    PINSR = legacy("pinsr#", Binary, &[0x66, 0x0F, 0x3A, 0x22]).imm8().gives(Output::Vector);

    // Floats and lanes in memory
    FLOAD = float("movu*|mov*", Load, 0x10);
    FLOADAT = float("mov*", Indexed, 0x10);
    PLOADB = sse("pmovzxbd", Load, &[0x66, 0x0F, 0x38, 0x31]);
    PLOADW = sse("pmovzxwd", Load, &[0x66, 0x0F, 0x38, 0x33]);
    /// The 32 bits that lie so many bytes into a vector.
    LOAD_LANE = legacy("mov", Lane, &[0x8B]).w(W::Zero);
    /// The 16 bytes from an entry on.
    LOAD_ROW = sse("movups", Indexed, &[0x0F, 0x10]).w(W::Zero).length(16);
    INSERT_ROW = vex("insertf128", InsertIndexed, &[0x66, 0x0F, 0x3A, 0x18]).w(W::Zero).imm8();
    INSERT_ROW4 = evex("insertf32x4", InsertIndexed, &[0x66, 0x0F, 0x3A, 0x18]).w(W::Zero).imm8();
    GATHERD = vex("gatherdps", Gather, &[0x66, 0x0F, 0x38, 0x92]).w(W::Zero);
    GATHERQ = vex("gatherqpd", Gather, &[0x66, 0x0F, 0x38, 0x93]).w(W::One);
    FSTORE = float("movu*|mov*", Store, 0x11);
    STORE128 = sse("movups", Store, &[0x0F, 0x11]).w(W::Zero).length(16);
    PSTOREB = evex("pmovdb", Store, &[0xF3, 0x0F, 0x38, 0x31]).w(W::Zero);
    PSTOREW = evex("pmovdw", Store, &[0xF3, 0x0F, 0x38, 0x33]).w(W::Zero);
    MLOAD = packed("movu*", MaskedLoad, 0x10).scheme(Scheme::Evex);
    MLOADB = evex("pmovzxbd", MaskedLoad, &[0x66, 0x0F, 0x38, 0x31]).w(W::Zero);
    MLOADW = evex("pmovzxwd", MaskedLoad, &[0x66, 0x0F, 0x38, 0x33]).w(W::Zero);
    MSTORE = packed("movu*", MaskedStore, 0x11).scheme(Scheme::Evex);
    MSTOREB = evex("pmovdb", MaskedStore, &[0xF3, 0x0F, 0x38, 0x31]).w(W::Zero);
    MSTOREW = evex("pmovdw", MaskedStore, &[0xF3, 0x0F, 0x38, 0x33]).w(W::Zero);

    // Mask registers
    KFCMP = float("cmp*", Binary, 0xC2).imm8().scheme(Scheme::Evex).gives(Output::Mask);
    KCMP = evex("pcmp#", Binary, &[0x66, 0x0F, 0x3A, 0x1F]).imm8().gives(Output::Mask);
    KCMPU = evex("pcmpu#", Binary, &[0x66, 0x0F, 0x3A, 0x1E]).imm8().gives(Output::Mask);
    KTESTM = evex("ptestm#", Binary, &[0x66, 0x0F, 0x38, 0x27]).commutes().gives(Output::Mask);
    KTESTNM = evex("ptestnm#", Binary, &[0xF3, 0x0F, 0x38, 0x27]).commutes().gives(Output::Mask);
    KAND = mask("kandw|kandb", Binary, 0x41);
    KANDN = mask("kandnw|kandnb", Binary, 0x42);
    KOR = mask("korw|korb", Binary, 0x45);
    KXNOR = mask("kxnorw|kxnorb", Binary, 0x46);
    KXOR = mask("kxorw|kxorb", Binary, 0x47);
    KNOT = mask("knotw|knotb", Unary, 0x44);
    KORTEST = mask("kortestw|kortestb", Compare, 0x98);
    TOMASK = mask("kmovw|kmovb", Unary, 0x92);
    KLOAD = mask("kmovw|kmovb", Load, 0x90);
    KSTORE = mask("kmovw|kmovb", Store, 0x91);
    /// `(upper, lower)`
    KUNPCK = vex("kunpckbw", Binary, &[0x66, 0x0F, 0x4B]).w(W::Zero).length(32).registers_only();
    KSHIFTR = vex("kshiftrw", Unary, &[0x66, 0x0F, 0x3A, 0x30]).w(W::One).length(16).imm8().registers_only();
}
