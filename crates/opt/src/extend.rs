//! `--math-extend-to-supported-types`.

use estrin_ir::{Builder, Diagnostic, Dialect, Float, Ir, Op, Opcode, Type, Values, rewrite};

use crate::lower::element;
use crate::{Settings, each_region};

pub fn run(ir: &mut Ir, top: Op, settings: &Settings) -> Result<(), Diagnostic> {
    each_region(ir, top, |ir, region| {
        rewrite(ir, region, &mut |builder: &mut Builder, op| extend(builder, op, settings))
    })
}

fn extend(builder: &mut Builder, op: Op, settings: &Settings) -> Option<Values> {
    let opcode = builder.ir[op].opcode;
    let narrow @ Type::Float(format) = element(builder.ir, op)? else { return None };
    let is_supported =
        matches!(format, Float::F32 | Float::F64) || settings.supported.contains(&format);
    // In a wider type `fma` would round twice, and a subnormal would pass for normal.
    let would_change = matches!(opcode, Opcode::Fma | Opcode::IsNormal);
    if opcode.dialect() != Dialect::Math
        || is_supported
        || would_change
        || format.bits() >= settings.target.bits()
    {
        return None;
    }
    let convert = |builder: &mut Builder, values: Values, opcode, to| -> Values {
        let is_float = |ir: &Ir, value| ir.element_type(ir.ty(value)).is_float();
        let one = |value| {
            if is_float(builder.ir, value) { builder.cast(opcode, value, to) } else { value }
        };
        values.into_iter().map(one).collect()
    };
    let operands = convert(
        builder,
        builder.ir.operands(op).into(),
        Opcode::ExtF,
        Type::Float(settings.target),
    );
    let wide = builder.inferred(opcode, builder.ir[op].imm, &operands);
    builder.ir[wide].details = builder.ir[op].details.take();
    Some(convert(builder, builder.ir.results(wide).collect(), Opcode::TruncF, narrow))
}
