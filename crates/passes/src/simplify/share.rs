//! Work that several ops of one block can share: sincos fusion, and common reciprocals.
//!
//! Value numbering merges only equal ops. Here different ops with one operand in common are grouped,
//! one op is made for each group that repays it, and the members take their results from that.
//!
//! ```text
//! s = Sin x                   s, c = SinCos x
//! c = Cos x             =>    r = DivF 1.0, y
//! p = DivF a, y arcp          p = MulF a, r
//! q = DivF b, y arcp          q = MulF b, r
//! ```
//!
//! Invariants:
//!
//! - A group lies in one block, and the shared op goes just before its first member. So it dominates
//!   them all, and no path does work that it did not do before.
//! - The members have the same flags, so none gains or loses a permission.
//! - `SinCos` gives the very bits of `Sin` and `Cos`. A reciprocal changes bits, and so needs `arcp`.

use estrin_ir::{
    Block, Builder, Flags, Imm, Ir, Op, Opcode, Region, Scalar, Value, Values, deeper, rewrite,
};
use rustc_hash::FxHashMap;

/// Ops share only if they have the same block, operand and flags.
type Key = (Block, Value, Flags);

/// Makes one `SinCos` of a sine and a cosine.
pub fn sines_and_cosines(ir: &mut Ir, region: Region) {
    let position = |ir: &Ir, op: Op| {
        [Opcode::Sin, Opcode::Cos].iter().position(|&opcode| opcode == ir[op].opcode)
    };
    let operand = |ir: &Ir, op| position(ir, op).map(|_| ir.operands(op)[0]);
    let has_both = |ir: &Ir, ops: &[Op]| ops.iter().any(|&op| ir[op].opcode != ir[ops[0]].opcode);
    let make = |builder: &mut Builder, x| Some(builder.inferred(Opcode::SinCos, Imm::None, &[x]));
    share(ir, region, operand, has_both, make, |builder, op, both| {
        builder.ir.results(both).nth(position(builder.ir, op)?)
    });
}

/// Where `arcp` allows, multiplies by one reciprocal rather than dividing several times.
pub fn reciprocals(ir: &mut Ir, region: Region) {
    let divisor = |ir: &Ir, op: Op| {
        let allowed = ir[op].opcode == Opcode::DivF && ir[op].flags.contains(Flags::ARCP);
        // A constant that is still a divisor has no usable reciprocal.
        allowed.then(|| ir.operands(op)[1]).filter(|&y| ir.constant(y).is_none())
    };
    let make = |builder: &mut Builder, y| {
        let one = builder.constant(Scalar::from_f64(builder.ir.ty(y), 1.0)?);
        // The reciprocal may overflow although no quotient does.
        builder.cursor.flags -= Flags::NINF | Flags::ARCP;
        Some(builder.inferred(Opcode::DivF, Imm::None, &[one, y]))
    };
    share(
        ir,
        region,
        divisor,
        |_, ops| ops.len() > 1,
        make,
        |builder, op, reciprocal| {
            builder.cursor.flags = builder.ir[op].flags;
            Some(
                builder
                    .op(Opcode::MulF, &[builder.ir.operands(op)[0], builder.ir.result(reciprocal)]),
            )
        },
    );
}

/// Groups ops by `operand`. For each group that `pays`, `make` builds the shared op ahead of the
/// first member, and `finish` gets each member's result from it.
fn share(
    ir: &mut Ir,
    region: Region,
    operand: impl Fn(&Ir, Op) -> Option<Value>,
    pays: impl Fn(&Ir, &[Op]) -> bool,
    make: impl Fn(&mut Builder, Value) -> Option<Op>,
    finish: impl Fn(&mut Builder, Op, Op) -> Option<Value>,
) {
    let mut groups = FxHashMap::default();
    collect(ir, region, &operand, &mut groups);
    groups.retain(|_, ops| pays(ir, ops));
    if groups.is_empty() {
        return;
    }
    let members = groups.iter().flat_map(|(key, ops)| ops.iter().map(move |&op| (op, *key)));
    let members: FxHashMap<Op, Key> = members.collect();
    let mut made = FxHashMap::default();
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        let key = *members.get(&op)?;
        let shared =
            (*made.entry(key).or_insert_with(|| make(builder, builder.ir.resolve(key.1))))?;
        Some(Values::from_slice(&[finish(builder, op, shared)?]))
    });
}

fn collect(
    ir: &Ir,
    region: Region,
    operand: &impl Fn(&Ir, Op) -> Option<Value>,
    groups: &mut FxHashMap<Key, Vec<Op>>,
) {
    for &block in ir.blocks(region) {
        for &op in ir.ops(block) {
            if let Some(value) = operand(ir, op) {
                groups.entry((block, value, ir[op].flags)).or_default().push(op);
            }
            for &inner in ir.regions(op) {
                deeper(|| collect(ir, inner, operand, groups));
            }
        }
    }
}
