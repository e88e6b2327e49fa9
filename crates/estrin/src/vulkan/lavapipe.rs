//! Mesa's driver for the CPU has two limits past which it silently gives wrong results.

use estrin_ir::{Builder, Function, IntPredicate, Opcode, Scalar, Type, Values};
use estrin_spirv::binary::nesting;
use smallvec::smallvec;

use crate::Error;

/// It follows 80 levels of branches. The test of the length is one, and a loop's exit another.
const MAX_NESTING: usize = 78;
const CANARY_TRIPS: u32 = 2;

pub(super) fn check_nesting(function: &Function) -> Result<(), Error> {
    if nesting(&function.ir, function.region) > MAX_NESTING {
        return Err(Error::device(format!("`{}` nests too deeply for lavapipe", function.name))
            .with_help(format!("the limit is {MAX_NESTING} regions; use the target `native`")));
    }
    Ok(())
}

/// After 65,535 trips in all, it ends every loop early. So a function that has loops gets a last
/// one, whose count of trips is a further result for [`check_canary`]. Tells whether it got one.
pub(super) fn add_canary(function: &mut Function) -> bool {
    let (body, mut results) = (function.body(), Values::from_slice(function.returned()));
    let ir = &mut function.ir;
    if !ir.has_op(function.region, Opcode::While) {
        return false;
    }
    let old_return = ir.ops_mut(body).pop().expect("the body ends in a return");
    ir.erase(old_return);
    let mut builder = Builder::new(ir, body);
    let [zero, one, trips] =
        [0, 1, CANARY_TRIPS].map(|number| builder.constant(Scalar::new(Type::I32, number.into())));
    let test = builder.region(&[Type::I32], Opcode::Condition, |builder, count| {
        smallvec![builder.op_with(Opcode::CmpI, IntPredicate::Slt, &[count[0], trips]), count[0]]
    });
    let step = builder.region(&[Type::I32], Opcode::Yield, |builder, count| {
        smallvec![builder.op(Opcode::AddI, &[count[0], one])]
    });
    results.extend(builder.control(Opcode::While, &[zero], &[test, step]));
    builder.terminate(Opcode::Return, &results);
    function.signature.outputs.push(Type::I32);
    true
}

pub(super) fn check_canary(results: &[u8]) -> Result<(), Error> {
    if results.as_chunks().0.iter().any(|&count| u32::from_ne_bytes(count) != CANARY_TRIPS) {
        return Err(Error::device("lavapipe ended a loop early, as it does after 65,535 trips")
            .with_help("use another device, or the target `native`"));
    }
    Ok(())
}
