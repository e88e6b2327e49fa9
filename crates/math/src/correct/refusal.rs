//! What the `correct` tier lacks.

use estrin_ir::{Diagnostic, Flags, Ir, Op, Opcode, Tier, Traits, Type};

use crate::Spec;

/// An error if `op` is a math function that would not be correctly rounded, and whose flags do not
/// allow that. Floats that no tier has are left to whatever else refuses them.
pub fn refuse_unless_correct(ir: &Ir, op: Op) -> Result<(), Diagnostic> {
    let (opcode, span) = (ir[op].opcode, ir[op].location.span);
    if !opcode.is(Traits::APPROXIMATE) || ir[op].flags.contains(Flags::AFN) {
        return Ok(());
    }
    let refusal = |what: String, fix: &str| {
        let message = format!("the accuracy `correct` has no {what}");
        Err(Diagnostic::at(span, message).with_help(format!("{fix}choose the accuracy `precise`")))
    };
    let ty = ir.element_type(ir.ty(ir.operands(op)[0]));
    match Spec::of(if opcode == Opcode::SinCos { Opcode::Sin } else { opcode }) {
        None => {
            let fix = match opcode {
                Opcode::ComplexAbs => "take `hypot` of the parts, or ",
                Opcode::ComplexAngle => "take `arctan2` of the parts, or ",
                _ => "",
            };
            refusal(format!("complex `{}`", opcode.short_name()), fix)
        }
        Some(spec) if !spec.has(Type::F32, Tier::Correct) => {
            refusal(format!("`{}`", spec.names[0]), "write it with elementary functions, or ")
        }
        Some(spec) if ty == Type::F64 => {
            refusal(format!("`{}` of f64", spec.name()), "compute it in f32, or ")
        }
        Some(_) => Ok(()),
    }
}
