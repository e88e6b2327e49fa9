//! `Function`s, which are printed for `--emit mlir` and verified between passes.

use estrin_ir::{Builder, Function, Imm, Lane, Opcode, Signature, Type, Value};
use estrin_mlir::print_functions;

/// A function of one argument, whose result `body` makes.
fn function(name: &str, input: Type, body: fn(&mut Builder, Value) -> Value) -> Function {
    let mut function = Function::new(name, Signature::new(vec![input], vec![]));
    let (block, argument) = (function.body(), function.arguments()[0]);
    let builder = &mut Builder::new(&mut function.ir, block);
    let result = body(builder, argument);
    builder.terminate(Opcode::Return, &[result]);
    function
}

#[test]
fn functions_print_as_one_module() {
    let functions = [
        function("square", Type::F32, |b, x| b.op(Opcode::MulF, &[x, x])),
        function("no \"name\"", Type::I8, |b, x| b.cast(Opcode::SIToFP, x, Type::F64)),
    ];
    let expected = r#"module {
  func.func @square(%arg0: f32) -> f32 {
    %0 = arith.mulf %arg0, %arg0 : f32
    return %0 : f32
  }
  func.func @"no \22name\22"(%arg0: i8) -> f64 {
    %0 = arith.sitofp %arg0 : i8 to f64
    return %0 : f64
  }
}
"#;
    assert_eq!(print_functions(&functions), expected);
}

#[test]
fn the_verifier_knows_simd_types() {
    let widened = function("f", Type::Simd(Lane::F32), |b, x| {
        let mask = b.op(Opcode::IsNan, &[x]);
        let mask = b.value(Opcode::ExtSI, Imm::None, &[mask], Type::Simd(Lane::M64));
        let wide = b.value(Opcode::ExtF, Imm::None, &[x], Type::Simd(Lane::F64));
        b.op(Opcode::Select, &[mask, wide, wide])
    });
    assert_eq!(widened.verify(), Ok(()));

    let mismatched = function("f", Type::Simd(Lane::F32), |b, x| {
        let mask = b.op(Opcode::IsNan, &[x]);
        let wide = b.value(Opcode::ExtF, Imm::None, &[x], Type::Simd(Lane::F64));
        b.op(Opcode::Select, &[mask, wide, wide])
    });
    let message = "'arith.select' needs 'i1' in the shape of 'simd<F64>', not 'simd<M32>'";
    assert_eq!(mismatched.verify().unwrap_err().message, message);
}

#[test]
fn the_verifier_finds_what_a_careless_pass_leaves() {
    let escaped = function("f", Type::I1, |b, condition| {
        let mut inner = condition;
        let region = b.region(&[], Opcode::Yield, |b, _| {
            inner = b.op(Opcode::XorI, &[condition, condition]);
            [inner].into_iter().collect()
        });
        b.control(Opcode::Rare, &[condition, condition], &[region]);
        inner
    });
    let message = "'func.return' uses operand #0 where its definition does not dominate";
    assert_eq!(escaped.verify().unwrap_err().message, message);

    let stray_bits =
        function("f", Type::I8, |b, _| b.value(Opcode::Const, Imm::Bits(256), &[], Type::I8));
    let message = "'arith.constant' has bits 0x100 that are no 'i8'";
    assert_eq!(stray_bits.verify().unwrap_err().message, message);
}
