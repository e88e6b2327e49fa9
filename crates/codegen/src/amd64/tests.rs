//! Every row, in each width and scheme that it has, against an independent disassembler.

use estrin_ir::Type;
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::bytes::{Bytes, Fields, Index, Rm};
use super::ops::*;
use super::row::{Form, Output, Prefix, Row, Scheme, W};
use super::{Amd64, Level};
use crate::lower::types::{F32, F64, I32, I64, VF32, VF64};
use crate::machine::MachineOp;

const SSE: Amd64 = Amd64 { level: Level::V2, vector_bytes: 16 };
const AVX2: Amd64 = Amd64 { level: Level::V3, vector_bytes: 32 };
const AVX512: Amd64 = Amd64 { level: Level::V4, vector_bytes: 64 };

/// Rows that AVX-512 replaces with others.
const NOT_IN_EVEX: &[MachineOp] = &[
    FCMP, RSQRT, PCMPEQD, PCMPEQQ, PCMPGTD, PCMPGTQ, MOVMSK, BLENDV, BLENDPS, PERM2F128, INSERT128,
    EXTRACT128, INSERT_ROW,
];
/// Rows whose 64-bit variant only AVX-512 has.
const WIDE_ONLY_IN_EVEX: &[MachineOp] = &[PMULL, PMINS, PMINU, PMAXS, PMAXU, PABS, PSRAI, PSRAV];
const NEVER_WIDE: &[MachineOp] = &[RSQRT, PLOADB, PLOADW];

fn has_variant(op: MachineOp, row: &Row, isa: Amd64, ty: Type) -> bool {
    let (wide, evex) = (ty.bits() == 64, isa.has_masks());
    let has_scheme = match row.scheme {
        Scheme::Legacy | Scheme::Sse => true,
        Scheme::Vex => isa.has_vex(),
        Scheme::Evex => evex,
    };
    let has_type = match ty {
        I32 | I64 => row.scheme == Scheme::Legacy,
        F32 | F64 => row.is_scalar(ty),
        _ => row.scheme != Scheme::Legacy && !is_only_scalar(op),
    };
    has_scheme
        && has_type
        && !(evex && NOT_IN_EVEX.contains(&op))
        && !(wide && (NEVER_WIDE.contains(&op) || !evex && WIDE_ONLY_IN_EVEX.contains(&op)))
}

fn is_only_scalar(op: MachineOp) -> bool {
    [CVTSL2S, CVTSQ2S, CVTTS2SL, CVTTS2SQ, FLOADAT].contains(&op)
}

fn names(row: &Row, ty: Type) -> Vec<String> {
    let wide = usize::from(ty.bits() == 64);
    let float = [["ps", "pd"], ["ss", "sd"]][usize::from(row.is_scalar(ty))][wide];
    let spell = |name: &str| {
        let name = name.replace('*', float).replace('#', ["d", "q"][wide]);
        name.replace('?', "132").replace('%', "o")
    };
    row.name.split('|').map(spell).collect()
}

fn number_and_size(reg: Register) -> (u8, usize) {
    use Register::*;
    // ah to bh come between the first four byte registers and the others.
    let families =
        [(K0, 0), (ZMM0, 64), (YMM0, 32), (XMM0, 16), (RAX, 8), (EAX, 4), (AX, 2), (AH, 1)];
    let family = families.into_iter().find(|&(first, _)| first <= reg);
    let (first, size) = family.unwrap_or(if reg == None { (None, 0) } else { (AL, 1) });
    (reg as u8 - first as u8, size)
}

fn number(reg: Register) -> u8 {
    number_and_size(reg).0
}

fn decode(isa: Amd64, op: MachineOp, ty: Type, fields: Fields) -> Instruction {
    let mut bytes = Bytes { isa, code: Vec::new(), pool_references: Vec::new() };
    bytes.put(op, ty, fields);
    let instruction = Decoder::new(64, &bytes.code, DecoderOptions::NONE).decode();
    let what = (super::row(op).name, ty, isa, &bytes.code);
    assert!(!instruction.is_invalid(), "{what:x?}");
    assert_eq!(instruction.len(), bytes.code.len(), "{what:x?}");
    instruction
}

/// Distinct registers, as high as the row can name, in each way that its `r/m` can be.
fn samples(row: &Row, isa: Amd64, ty: Type) -> Vec<Fields> {
    let is_mask_op = row.name.starts_with('k');
    let general = ["cvtsi", "cvtt*", "mov#"].iter().any(|name| row.name.starts_with(name));
    let (reg, vvvv, rm) = match row.scheme {
        _ if is_mask_op => (1, 2, 3),
        Scheme::Sse | Scheme::Vex | Scheme::Evex if isa.has_masks() && !general => (25, 18, 27),
        _ => (9, 2, 11),
    };
    let reg = match row.form {
        Form::Extended(extension) | Form::CompareExtended(extension) => extension,
        Form::ShiftByCl(extension) => extension,
        Form::Divide { signed, .. } => 6 + u8::from(signed),
        Form::Set => 0,
        _ if row.output == Output::Mask => 1,
        _ => reg,
    };
    let gathers = row.form == Form::Gather;
    let has_vvvv = match row.form {
        Form::Binary | Form::Fused | Form::Blend | Form::Extended(_) => true,
        Form::Logic | Form::Permute | Form::InsertIndexed | Form::Masked => true,
        Form::Merging => row.is_scalar(ty),
        _ => gathers && !isa.has_masks(),
    };
    let index = Some(Index { reg: if gathers { rm } else { 10 }, shift: 2 });
    let mut operands = vec![Rm::Memory { base: 13, index, offset: -300 }];
    if !gathers {
        operands.extend([Rm::at(4, 64), Rm::at(5, 0), Rm::at(8, 0)]);
    }
    match row.form {
        Form::Load | Form::Store | Form::MaskedLoad | Form::MaskedStore => {}
        Form::Indexed | Form::InsertIndexed | Form::Gather | Form::Lane => {}
        _ if row.constraints(ty, true).memory == 0 => operands = vec![Rm::Reg(rm)],
        _ => operands.push(Rm::Reg(rm)),
    }
    let is_masked = matches!(row.form, Form::Masked | Form::MaskedLoad | Form::MaskedStore);
    let mask =
        if isa.has_masks() && (gathers || is_masked || row.name == "blendm*") { 5 } else { 0 };
    let vvvv = if has_vvvv { vvvv } else { 0 };
    let fields = |rm| Fields { mask, ..Fields::new(reg, vvvv, rm).with(0x30) };
    operands.into_iter().map(fields).collect()
}

fn check_operands(row: &Row, fields: Fields, has_vvvv: bool, decoded: &Instruction) {
    let registers = (0..decoded.op_count()).filter(|&at| decoded.op_kind(at) == OpKind::Register);
    let mut found: Vec<_> = registers.map(|at| decoded.op_register(at)).collect();
    let rm = match fields.rm {
        Rm::Reg(rm) => Some(rm),
        Rm::Memory { base, index, offset } => {
            assert_eq!(number(decoded.memory_base()), base, "{decoded:?}");
            assert_eq!(decoded.memory_displacement32() as i32, offset, "{decoded:?}");
            let scaled = (number(decoded.memory_index()), decoded.memory_index_scale());
            assert_eq!(scaled, index.map_or((0, 1), |index| (index.reg, 4)), "{decoded:?}");
            None
        }
        Rm::Pool(_) => unreachable!("no sample is in the pool"),
    };
    let (reg, vvvv) = (Some(fields.reg), Some(fields.vvvv).filter(|&at| has_vvvv && at != 0));
    let expected = match row.form {
        Form::Extended(_) => [vvvv, rm, None],
        Form::CompareExtended(_) | Form::Divide { .. } | Form::Set => [rm, None, None],
        Form::ShiftByCl(_) => {
            assert_eq!(found.pop(), Some(Register::CL));
            [rm, None, None]
        }
        Form::Extract | Form::Store | Form::MaskedStore => [rm, reg, None],
        Form::Compare if row.name == "test" => [rm, reg, None],
        Form::Blend if row.scheme == Scheme::Vex => {
            assert_eq!(found.pop().map(number), Some(3));
            [reg, vvvv, rm]
        }
        _ => [reg, vvvv, rm],
    };
    let found: Vec<_> = found.into_iter().map(number).collect();
    assert_eq!(found, expected.into_iter().flatten().collect::<Vec<_>>(), "{decoded:?}");
    assert_eq!(number(decoded.op_mask()), fields.mask, "{decoded:?}");
}

/// The widest register that the instruction names, which shows its `W` or `L` bits.
fn check_width(row: &Row, isa: Amd64, ty: Type, decoded: &Instruction) {
    let registers = (0..decoded.op_count()).map(|at| decoded.op_register(at));
    let widest = registers.map(|reg| number_and_size(reg).1).max().unwrap_or(0);
    let expected = match row.scheme {
        _ if row.name.starts_with(['k', 'p']) && row.scheme == Scheme::Legacy => return,
        Scheme::Legacy if row.w == W::ByWidth && row.form != Form::CompareExtended(7) => {
            ty.bits() as usize / 8
        }
        Scheme::Legacy => return,
        _ if row.length.is_some() || row.name.starts_with("cvt") || row.is_scalar(ty) => return,
        _ => isa.vector_bytes.into(),
    };
    assert_eq!(widest, expected, "{decoded:?}");
}

#[test]
fn every_row_decodes_to_its_name_and_operands() {
    for (op, row) in (0..).map(MachineOp).zip(ROWS).filter(|(_, row)| row.form != Form::Branch) {
        let mut checked = 0;
        for isa in [SSE, AVX2, AVX512] {
            let types = [I32, I64, F32, F64, VF32, VF64].into_iter();
            for ty in types.filter(|&ty| has_variant(op, row, isa, ty)) {
                for fields in samples(row, isa, ty) {
                    let decoded = decode(isa, op, ty, fields);
                    let has_vex = row.scheme != Scheme::Legacy && isa.has_vex();
                    let mnemonic = format!("{:?}", decoded.mnemonic()).to_lowercase();
                    let plain = mnemonic.strip_prefix('v').unwrap_or(&mnemonic).to_owned();
                    assert!(names(row, ty).contains(&plain), "{} as {ty} is {mnemonic}", row.name);
                    check_operands(row, fields, has_vex, &decoded);
                    check_width(row, isa, ty, &decoded);
                    checked += 1;
                }
            }
        }
        assert!(checked > 0, "{} has no variant", row.name);
    }
}

#[test]
fn the_branch_row_is_a_near_jump() {
    let row = super::row(JCC);
    assert_eq!((row.map, row.prefix), (1, Prefix::Fixed(0)));
    let code = [0x0F, row.opcodes[0] + 5, 1, 0, 0, 0];
    let decoded = Decoder::new(64, &code, DecoderOptions::NONE).decode();
    assert_eq!((decoded.mnemonic(), decoded.near_branch64()), (iced_x86::Mnemonic::Jne, 7));
}
