//! Legalization: the types and ops that a target lacks, rewritten as those that it has.
//!
//! It runs on the scalar function, after math functions and complex ops have been expanded, and it
//! changes no result. Types go first (`types`), because a wider type brings in new ops, such as the
//! rounding after each f16 sum. Then ops are expanded (`ops`) until only legal ones are left. A target
//! with 32-bit registers takes a second round, in which each `i64` is split.
//!
//! Afterwards every value is an `i1`, `i32`, `i64`, `f32` or `f64`, every op is one that `legality`
//! accepts, and no op can trap or give poison (`guards`). docs/internals/legalize.md lists the
//! methods.
//!
//! `nans`, `saturate_conversions` and `unsigned` are separate passes, which settle what IEEE 754, MLIR
//! and the IR's signless integers leave to the target.

mod counted;
mod guards;
mod known;
mod legality;
mod nans;
mod ops;
mod types;
mod unsigned;

use estrin_ir::{Builder, Features, Function, Imm, Ir, Op, Opcode, Type, rewrite};

pub(crate) use counted::for_as_while;
pub use guards::saturate_conversions;
pub use legality::is_core;
use legality::{Legality, shape_of};
pub use nans::canonicalize_nans;
use ops::expand_for;
pub use ops::expand_op;
pub(crate) use ops::pair;
use types::{Narrow, Parts, Words, convert};
pub use unsigned::zero_extend_result;

/// Leaves only `i1`, `i32`, `i64`, `f32` and `f64`, and only ops that the target lowers.
pub fn legalize(function: &mut Function, features: &Features) {
    let splits_i64 = features.word == Type::I32;
    let is_native = |shape| match shape {
        _ if splits_i64 => Words::is_native(shape, features),
        _ => (features.is_native)(shape),
    };
    let legality = Legality { is_native: &is_native, rounds_quotients: features.rounds_quotients };

    if function.ir.any_op(function.region, |op| depends_on_width(&function.ir, op)) {
        rewrite(
            &mut function.ir,
            function.region,
            &mut |builder: &mut Builder, op| match builder.ir[op].opcode {
                Opcode::For => Some(for_as_while(builder, op)),
                _ if depends_on_width(builder.ir, op) => expand_for(legality, builder, op),
                _ => None,
            },
        );
    }
    convert(function, &Parts);
    convert(function, &Narrow { legality });
    expand_ops(function, legality);
    if splits_i64 {
        convert(function, &Words);
        expand_ops(function, legality);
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

fn expand_ops(function: &mut Function, legality: Legality) {
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        let shape = shape_of(builder.ir, op)?;
        if let Some(guarded) = guards::guard(builder, op) {
            return Some(guarded);
        }
        if legality.lowers(shape) {
            return None;
        }
        let expansion = expand_for(legality, builder, op);
        Some(expansion.unwrap_or_else(|| panic!("{shape:?} must be expanded before `legalize`")))
    });
}
