//! The one place where the signedness of a function's types shows.

use estrin_ir::{Builder, Function, Opcode, Type};

/// Makes a function whose only result is a `uint8_t` or a `uint16_t` return it as an `i32`.
///
/// C conventions extend a narrow result to 32 bits according to its type. Integers in the IR have no
/// sign, and `legalize` would extend this one as if it were signed. A `uint32_t` needs nothing: the
/// 64-bit conventions that extend it at all do so by its top bit.
pub fn zero_extend_result(function: &mut Function) {
    let ([Type::I8 | Type::I16], &[result]) =
        (&function.signature.outputs[..], function.returned())
    else {
        return;
    };
    let body = function.body();
    let terminator = function.ir.ops_mut(body).pop().expect("a block has a terminator");
    function.ir.erase(terminator);
    let builder = &mut Builder::new(&mut function.ir, body);
    let extended = builder.cast(Opcode::ExtUI, result, Type::I32);
    builder.terminate(Opcode::Return, &[extended]);
    function.signature.outputs = vec![Type::I32];
}
