//! `--arith-expand`.

use estrin_ir::{Builder, Diagnostic, Float, Imm, Ir, Op, Opcode, Type, Value, Values};
use estrin_passes::legalize::expand_op;

use crate::lower::{element, expand_all, express, is_common_float};
use crate::{Settings, small_floats};

const SCALE: Type = Type::Float(Float::F8E8M0FNU);
const F4: Type = Type::Float(Float::F4E2M1FN);

pub fn expand(ir: &mut Ir, top: Op, settings: &Settings) -> Result<(), Diagnostic> {
    let mut refusal = Ok(());
    expand_all(ir, top, |builder, op| {
        use Opcode::*;
        let from = element(builder.ir, op)?;
        match builder.ir[op].opcode {
            CeilDivSI | CeilDivUI | FloorDivSI | MaxSI | MaxUI | MinSI | MinUI => {
                expand_op(builder, op, &|_| true)
            }
            MaximumF | MinimumF | MaxNumF | MinNumF if is_common_float(from) => {
                expand_op(builder, op, &|_| true)
            }
            ScalingExtF | ScalingTruncF => {
                scale(builder, op).map_err(|error| refusal = Err(error)).ok()
            }
            ExtF | TruncF if builder.ir[op].imm == Imm::None => {
                conversion(builder, op, from, settings)
            }
            _ => None,
        }
    })?;
    refusal
}

fn conversion(builder: &mut Builder, op: Op, from: Type, settings: &Settings) -> Option<Values> {
    let to = builder.ir.element_type(builder.cursor.shape);
    let convert = match (from, to) {
        (Type::BF16, Type::F32) if settings.bf16 => small_floats::from_bf16,
        (Type::F32, Type::BF16) if settings.bf16 => small_floats::to_bf16,
        (SCALE, _) if settings.f8e8m0 && is_common_float(to) => small_floats::from_scale,
        (_, SCALE) if settings.f8e8m0 && is_common_float(from) => small_floats::to_scale,
        (F4, _) if settings.f4e2m1 && is_common_float(to) => small_floats::from_f4,
        (_, F4) if settings.f4e2m1 && is_common_float(from) => small_floats::to_f4,
        _ => return None,
    };
    Some(express(builder, op, |x| convert(x[0], to)))
}

/// A scaling conversion as plain ones and a multiply or a divide, in the wider of its two types.
fn scale(builder: &mut Builder, op: Op) -> Result<Values, Diagnostic> {
    let (extends, rounding) = (builder.ir[op].opcode == Opcode::ScalingExtF, builder.ir[op].imm);
    let (x, mut scale) = (builder.ir.operands(op)[0], builder.ir.operands(op)[1]);
    let element = |builder: &Builder, value: Value| builder.ir.element_type(builder.ir.ty(value));
    let result = builder.cursor.shape;
    let wide = if extends { builder.ir.element_type(result) } else { element(builder, x) };
    let given = element(builder, scale);
    if given != SCALE && given.bits() < 16 || wide.bits() <= SCALE.bits() {
        let message = format!("a scale of `{given}` cannot be applied in `{wide}`");
        let help = "it must be `f8E8M0FNU` or have at least 16 bits, and so must the wider side";
        return Err(Diagnostic::at(builder.ir[op].location.span, message).with_help(help));
    }
    if builder.ir.with_element(result, given) != builder.ir.ty(scale) {
        let message = "a scale can be expanded only if it has the shape of what it scales";
        return Err(Diagnostic::at(builder.ir[op].location.span, message));
    }
    if given != SCALE {
        scale = builder.cast(Opcode::TruncF, scale, SCALE);
    }
    let scale = builder.cast(Opcode::ExtF, scale, wide);
    let value = if extends {
        let x = builder.cast(Opcode::ExtF, x, wide);
        builder.op(Opcode::MulF, &[x, scale])
    } else {
        let quotient = builder.op(Opcode::DivF, &[x, scale]);
        builder.value(Opcode::TruncF, rounding, &[quotient], result)
    };
    Ok([value][..].into())
}
