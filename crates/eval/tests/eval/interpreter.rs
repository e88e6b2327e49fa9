//! Functions over single elements and over arrays.

use estrin_eval::Interpreter;
use estrin_ir::{
    Builder, Float, Function, Imm, MathFeatures, Opcode, Scalar, Signature, Type, Value, Values,
};

fn interpreter(
    inputs: &[Type],
    outputs: &[Type],
    body: impl FnOnce(&mut Builder, &[Value]) -> Values,
) -> Interpreter {
    let mut function = Function::new("f", Signature::new(inputs.into(), outputs.into()));
    let (block, arguments) = (function.body(), function.arguments().to_vec());
    let mut builder = Builder::new(&mut function.ir, block);
    let results = body(&mut builder, &arguments);
    builder.terminate(Opcode::Return, &results);
    Interpreter::new(&function).unwrap()
}

#[test]
fn arrays_have_the_layout_of_the_abi() {
    let complex = Type::Complex(Float::F32);
    let conjugate_if = interpreter(&[Type::I1, complex], &[complex], |builder, arguments| {
        let conjugate = builder.op(Opcode::ComplexConj, &arguments[1..]);
        [builder.op(Opcode::Select, &[arguments[0], conjugate, arguments[1]])].into_iter().collect()
    });
    let bytes = |numbers: [f32; 4]| numbers.map(f32::to_ne_bytes).concat();
    let mut results = [0xEE; 17];
    conjugate_if.map(&[&[0, 0x80], &bytes([1.0, 2.0, 3.0, 4.0])], &mut [&mut results], 2);
    assert_eq!((&results[..16], results[16]), (&bytes([1.0, 2.0, 3.0, -4.0])[..], 0xEE));
}

#[test]
fn a_rare_case_replaces_the_usual_value() {
    let function = interpreter(&[Type::I32], &[Type::I32], |builder, arguments| {
        builder.express(MathFeatures::default(), |scope| {
            let x = scope.expr(arguments[0]);
            [(x + 1).rarely(x.lt(0), || x * 10).value()].into_iter().collect()
        })
    });
    let call = |x: i64| function.call(&[Scalar::new(Type::I32, x as u64)])[0].signed();
    assert_eq!([call(4), call(-4)], [5, -40]);
}

#[test]
fn deep_nesting_fits_a_small_stack() {
    fn nest(builder: &mut Builder, depth: usize, condition: Value) -> Values {
        let one = builder.constant(Scalar::new(Type::I32, 1));
        if depth == 0 {
            return Values::from_slice(&[one]);
        }
        let deeper = builder.region(&[], Opcode::Yield, |builder, _| {
            let inner = estrin_ir::deeper(|| nest(builder, depth - 1, condition))[0];
            Values::from_slice(&[builder.op_with(Opcode::AddI, Imm::None, &[inner, one])])
        });
        let other = builder.region(&[], Opcode::Yield, |_, _| Values::from_slice(&[one]));
        builder.control(Opcode::If, &[condition], &[deeper, other])
    }
    let run = || {
        let function =
            interpreter(&[Type::I1], &[Type::I32], |builder, x| nest(builder, 5000, x[0]));
        function.call(&[Scalar::new(Type::I1, 1)])[0].bits
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap();
    assert_eq!(thread.join().unwrap(), 5001);
}
