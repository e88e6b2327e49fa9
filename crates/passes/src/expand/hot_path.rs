//! A function without its cold code, for a caller that can compute an element again in another way.
//!
//! Each `Rare` of the function's own block gives way to its usual values. One more result, an `i64`,
//! is 0 wherever the others are right. It is 1 if a rare case was needed, and also if a result is a
//! NaN, whose sign and payload depend on the rewrites that a function has been through.
//!
//! ```text
//! r = Rare c y { ... }               nan = CmpF [uno] y y
//! Return r                    =>     Return y (ExtUI (OrI c nan))
//! ```
//!
//! The ops after a rare case may meet values that are wrong, so a loop among them might not end.

use estrin_ir::{
    Builder, FloatPredicate, Function, Ir, Op, Opcode, Scalar, Type, Value, Values, remove_dead,
    rewrite,
};

pub fn flag_rare_cases(function: &mut Function) {
    let (body, mut conditions) = (function.body(), Vec::new());
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
        match b.ir[op].opcode {
            Opcode::Rare if b.cursor.block == body => {
                let (&condition, usual) = b.ir.operands(op).split_first()?;
                conditions.push(condition);
                return Some(usual.into());
            }
            Opcode::Return => {
                let mut results = Values::from_slice(b.ir.operands(op));
                results.iter().for_each(|&result| conditions.extend(nan_test(b, result)));
                let any = conditions.drain(..).reduce(|x, y| b.op(Opcode::OrI, &[x, y]));
                let any = any.unwrap_or_else(|| b.constant(Scalar::new(Type::I1, 0)));
                results.push(b.cast(Opcode::ExtUI, any, Type::I64));
                b.ir.set_operands(op, &results);
            }
            _ => {}
        }
        None
    });
    // A narrower flag would bring 32-bit lanes, and so twice the registers, to a function of f64.
    function.signature.outputs.push(Type::I64);
    remove_dead(&mut function.ir, function.region);
}

fn nan_test(b: &mut Builder, value: Value) -> Option<Value> {
    let parts = match b.ir.ty(value) {
        Type::Float(_) => [value; 2],
        Type::Complex(_) => [Opcode::ComplexRe, Opcode::ComplexIm].map(|it| b.op(it, &[value])),
        _ => return None,
    };
    Some(b.op_with(Opcode::CmpF, FloatPredicate::Uno, &parts))
}

/// Leaves the `Rare` itself, so that later recipes know no more of its results than they would have.
pub(super) fn clear_cold_code(ir: &mut Ir, rare: Op) {
    let (cold, usual) =
        (ir.entry_block(ir.regions(rare)[0]), Values::from_slice(&ir.operands(rare)[1..]));
    std::mem::take(ir.ops_mut(cold)).into_iter().for_each(|op| ir.erase(op));
    Builder::new(ir, cold).terminate(Opcode::Yield, &usual);
}
