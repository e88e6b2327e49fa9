//! What a target lacks, expanded into what it has: docs/backends.md lists what is left.

mod counted;
mod guards;
mod known;
mod machine;
mod nans;
mod ops;
mod types;
mod unsigned;

use estrin_ir::{Builder, Features, Function, Imm, Ir, Op, Opcode, Type, rewrite};

pub use guards::saturate_conversions;
pub use machine::is_core;
use machine::{Machine, shape_of};
pub use nans::canonicalize_nans;
use ops::expand_for;
pub use ops::expand_op;
use types::{Narrow, Parts, Words, convert};
pub use unsigned::zero_extend_result;

/// Leaves only `i1`, `i32`, `i64`, `f32` and `f64`, and only ops that the target lowers.
pub fn legalize(function: &mut Function, features: &Features) {
    let splits_i64 = features.word == Type::I32;
    let is_native = |shape| match shape {
        _ if splits_i64 => Words::is_native(shape, features),
        _ => (features.is_native)(shape),
    };
    let machine = Machine { is_native: &is_native, rounds_quotients: features.rounds_quotients };

    if contains(function, depends_on_width) {
        rewrite(
            &mut function.ir,
            function.region,
            &mut |builder: &mut Builder, op| match builder.ir[op].opcode {
                Opcode::For => Some(counted::for_as_while(builder, op)),
                _ if depends_on_width(builder.ir, op) => expand_for(machine, builder, op),
                _ => None,
            },
        );
    }
    convert(function, &Parts);
    convert(function, &Narrow { machine });
    expand_ops(function, machine);
    if splits_i64 {
        convert(function, &Words);
        expand_ops(function, machine);
    }
}

/// Whether `op` wraps or rounds at several steps, and so is expanded while its type is as written.
fn depends_on_width(ir: &Ir, op: Op) -> bool {
    match ir[op].opcode {
        Opcode::For | Opcode::FPowI => true,
        Opcode::TruncF => ir[op].imm != Imm::None,
        _ => false,
    }
}

fn contains(function: &Function, wanted: impl Fn(&Ir, Op) -> bool) -> bool {
    let mut found = false;
    function.ir.walk(function.region, &mut |op| found = found || wanted(&function.ir, op));
    found
}

fn expand_ops(function: &mut Function, machine: Machine) {
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        let shape = shape_of(builder.ir, op)?;
        if let Some(guarded) = guards::guard(builder, op) {
            return Some(guarded);
        }
        if machine.lowers(shape) {
            return None;
        }
        let expansion = expand_for(machine, builder, op);
        Some(expansion.unwrap_or_else(|| panic!("{shape:?} must be expanded before `legalize`")))
    });
}
