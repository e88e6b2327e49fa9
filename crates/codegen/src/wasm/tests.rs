//! WABT validates the text of every row, and must assemble it to the bytes that we encode.

use std::io::Write;
use std::process::{Command, Stdio};

use estrin_ir::Type;

use super::ops::*;
use super::row::{Immediate, SHAPES, ValueType, row};
use super::*;
use crate::machine::MachineOp;

fn assert_assembles(funcs: Vec<Func>, pool: Pool) {
    let module = Module { funcs, pool, heap_base: 70_000 };
    let mut assembler = Command::new("wat2wasm")
        .args(["-", "--output=/dev/stdout"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("wat2wasm is installed");
    assembler.stdin.take().unwrap().write_all(module.text().as_bytes()).unwrap();
    let (theirs, ours) = (assembler.wait_with_output().unwrap(), module.binary().unwrap());
    assert!(theirs.status.success(), "{}", module.text());
    let same = ours.iter().zip(&theirs.stdout).take_while(|(a, b)| a == b).count();
    assert!(
        ours == theirs.stdout,
        "they differ after {:02x?}",
        &ours[same.saturating_sub(16)..same]
    );
}

fn untyped(op: MachineOp, imm: i64) -> Operation {
    Operation { op, ty: Type::I32, imm }
}

/// After a branch, the validator grants whatever operands an instruction takes.
fn using(operation: Operation) -> Func {
    let code = match operation.op {
        BLOCK | LOOP | IF => vec![operation, untyped(END, 0)],
        ELSE => vec![untyped(IF, 0), operation, untyped(BR, 0), untyped(END, 0)],
        END => vec![untyped(BLOCK, 0), operation],
        GET => vec![operation, untyped(DROP, 0)],
        _ => vec![operation],
    };
    let code = [&[untyped(LOOP, 0), untyped(BR, 0)], &code[..]].concat();
    let result = row(operation.op).constraints(operation.ty).result.map(ValueType::of);
    // Storing the result in a local checks its type.
    let end = result.map(|_| untyped(SET, 0)).into_iter().chain([untyped(END, 0)]);
    let locals = vec![result.unwrap_or(ValueType::I32), ValueType::I32];
    Func { locals, code: code.into_iter().chain(end).collect(), ..Func::default() }
}

fn samples(immediate: Immediate) -> &'static [i64] {
    match immediate {
        Immediate::None | Immediate::Block => &[0],
        Immediate::Index => &[0, 1],
        // Zeros, subnormals, ordinary values, infinities and NaNs, as f32 or as f64.
        Immediate::Bits => &[
            0,
            -1,
            i64::MIN,
            0x0000_0001_0000_0001,
            0x3FB9_999A_3FB9_999A,
            0x7F80_0000_7F80_0000,
            0x7FA0_0001_7FA0_0001,
            0x7FF0_0000_0000_0000,
        ],
        Immediate::Offset => &[0, 70_000],
        Immediate::OffsetAndLane => &[0, 1 << 32 | 200],
        Immediate::Words => &[0x0415, 0x7632],
    }
}

#[test]
fn every_row_is_valid_and_encodes_as_its_name() {
    let mut funcs = Vec::new();
    for (op, row) in (0..).map(MachineOp).zip(ROWS) {
        let before = funcs.len();
        for (ty, _) in SHAPES.into_iter().filter(|shape| row.opcode(shape.0).is_some()) {
            let fits =
                |imm: i64| op != CONST || ty.bits() == 64 || imm as i32 == (imm >> 32) as i32;
            for &imm in samples(row.immediate).iter().filter(|&&imm| fits(imm)) {
                let name = format!("f{}", funcs.len());
                funcs.push(Func { name, ..using(Operation { op, ty, imm }) });
            }
        }
        assert!(funcs.len() > before, "{row:?} has no opcode");
    }
    assert_assembles(funcs, Pool::new(false));
}

#[test]
fn signatures_and_tables_encode_as_their_text() {
    let mut pool = Pool::new(false);
    pool.intern(8, 0..=255);
    let func = Func {
        name: "second".into(),
        parameters: vec![ValueType::F32, ValueType::I64],
        results: vec![ValueType::I64],
        locals: vec![ValueType::V128, ValueType::V128, ValueType::F64],
        code: vec![untyped(GET, 1)],
    };
    assert_assembles(vec![func], pool);
}

#[test]
fn what_no_engine_would_load_is_refused() {
    let func = |locals, constants| Func {
        locals: vec![ValueType::V128; locals],
        code: vec![Operation { op: CONST, ty: SHAPES[4].0, imm: 0 }; constants],
        ..Func::default()
    };
    assert!(func(MAX_LOCALS, 0).check().is_ok());
    assert!(func(MAX_LOCALS + 1, 0).check().unwrap_err().message.contains("50001 locals"));
    let funcs = vec![func(0, MAX_BODY_BYTES / 18 + 1)];
    let module = Module { funcs, pool: Pool::new(false), heap_base: POOL_ADDRESS };
    assert!(module.binary().unwrap_err().message.contains("bytes of code"));
}
