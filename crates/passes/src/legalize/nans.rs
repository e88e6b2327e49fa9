//! NaN canonicalization, for `--reproducible`.
//!
//! IEEE 754 leaves open the sign and the payload of a NaN that arithmetic gives, and processors
//! differ: `0 * inf` is negative on amd64 and positive on arm64. That is harmless until `copysign` or
//! a bitcast turns those bits into a number. So a backward search finds the values whose bits such an
//! op can see, through the ops that only move bits, and each that was computed is made canonical:
//!
//! ```text
//! p = MulF x y                p = MulF x y
//! n = NegF p           =>     c = Select (CmpF une p p) NaN p
//! s = CopySign 1.0 n          n = NegF c
//!                             s = CopySign 1.0 n
//! ```
//!
//! Arguments and constants are left alone, so the sign of a NaN that was passed in is still seen.

use estrin_ir::{
    Builder, Expr, Flags, Function, Ir, MathFeatures, Op, Opcode, Relation, Type, Value, Values,
    rewrite,
};
use rustc_hash::FxHashSet;

/// Complex ops must have been expanded, since their recipes read signs. Real recipes read none
/// that a result other than a NaN depends on.
pub fn canonicalize_nans(function: &mut Function) {
    let readers = readers(function);
    if readers.is_empty() {
        return;
    }
    let arguments = Values::from_slice(function.arguments());
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        if !readers.contains(&op) {
            return None;
        }
        let mut operands = Values::from_slice(builder.ir.operands(op));
        let is_bitcast = is_bitcast(builder.ir[op].opcode);
        builder.cursor.flags = Flags::empty();
        for operand in &mut operands {
            let ty = builder.ir.ty(*operand);
            let change = match origin(builder.ir, *operand) {
                Origin::Computed if ty.is_float() => canonical,
                Origin::Moved if is_bitcast && ty == Type::F16 && !arguments.contains(operand) => {
                    without_payload
                }
                _ => continue,
            };
            builder.cursor.shape = ty;
            *operand = builder
                .express(MathFeatures::default(), |scope| change(scope.expr(*operand)).value());
        }
        builder.ir.set_operands(op, &operands);
        None
    });
}

fn canonical(x: Expr<'_>) -> Expr<'_> {
    x.unless(x.ne(x), f64::NAN)
}

/// An f16 is moved as an f32, and only some targets keep a NaN's payload on the way there and back.
fn without_payload(x: Expr<'_>) -> Expr<'_> {
    x.unless(x.ne(x), x.like(f64::NAN).copysign(x))
}

/// Where the bits of a NaN come from.
enum Origin {
    /// From an integer, or from the program's text.
    Given,
    /// From the caller or from the operands of an op, with at most the sign changed.
    Moved,
    /// From the processor.
    Computed,
}

fn origin(ir: &Ir, value: Value) -> Origin {
    use Opcode::*;
    match ir.defining_op(value).map(|op| ir[op].opcode) {
        Some(Const | ComplexConst | Bitcast | ComplexBitcast) => Origin::Given,
        None | Some(NegF | AbsF | CopySign | Select | ComplexCreate | ComplexRe | ComplexIm) => {
            Origin::Moved
        }
        Some(opcode) if is_control(opcode) => Origin::Moved,
        Some(_) => Origin::Computed,
    }
}

fn is_bitcast(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Bitcast | Opcode::ComplexBitcast)
}

fn is_control(opcode: Opcode) -> bool {
    opcode.info().relation == Relation::Own && opcode != Opcode::Return
}

/// The ops that look at the bits of their operands, or pass them on to one that does.
fn readers(function: &Function) -> FxHashSet<Op> {
    let ir = &function.ir;
    let (mut pending, mut control) = (Vec::new(), Vec::new());
    ir.walk(function.region, &mut |op| match ir[op].opcode {
        opcode if is_bitcast(opcode) || opcode == Opcode::CopySign => pending.push(op),
        opcode if is_control(opcode) => control.push(op),
        _ => {}
    });
    let mut readers = FxHashSet::default();
    while let Some(op) = pending.pop() {
        if !readers.insert(op) {
            continue;
        }
        for &operand in ir.operands(op) {
            if ir.ty(operand).format().is_none() || !matches!(origin(ir, operand), Origin::Moved) {
                continue;
            }
            match ir.defining_op(operand) {
                Some(source) if !is_control(ir[source].opcode) => pending.push(source),
                None if function.arguments().contains(&operand) => {}
                // A value that a branch or a loop carries is taken to come from any of them.
                _ => pending.append(&mut control),
            }
        }
    }
    readers
}
