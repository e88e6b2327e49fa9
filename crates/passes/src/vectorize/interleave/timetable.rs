//! When each op of each unrolled copy is due. Only the order of these times matters.
//!
//! ```text
//! in step:     a0 a1 a2 b0 b1 b2 c0 c1 c2
//! staggered:   a0 b0 a1 c0 b1 a2 c1 b2 c2
//! ```
//!
//! Copies that are in step share each load of a constant. But they all want the same unit of the core
//! at once, and all need their most registers at once. Staggered copies spread both out.

use cranelift_entity::SecondaryMap;
use estrin_ir::{CoreModel, Function, Ir, Op, Traits, Value};

use crate::vectorize::hoist::is_leaf;

/// The ticks in a cycle. Ops that wait for nothing start a tick apart.
const TICKS: f32 = 2.0;

/// By default the copies are in step, with no groups.
#[derive(Default)]
pub struct Timetable {
    /// When each op starts in the first copy. The ops of a group have one start.
    pub starts: SecondaryMap<Op, u32>,
    /// How much later each further copy starts it.
    pub lag: u32,
}

impl Timetable {
    /// The copies take turns at each group. The first starts on the next group when half have had their
    /// turn, so that the core has a mix of ops for its units.
    pub fn in_step(function: &Function, copies: u32, joins_next: &SecondaryMap<Op, bool>) -> Self {
        let (mut starts, mut now) = (SecondaryMap::with_capacity(function.ir.op_count()), 0);
        each_op(function, |op| {
            starts[op] = now;
            now += if joins_next[op] { 0 } else { copies / 2 + 1 };
        });
        Timetable { starts, lag: 1 }
    }

    /// Each copy runs its ops in order, as their operands become ready, `lag` cycles behind the last.
    pub fn staggered(function: &Function, copies: u32, lag: f32, core: &CoreModel) -> Self {
        let (ir, lag) = (&function.ir, (lag * TICKS).ceil() as u32);
        let (mut starts, mut now) = (SecondaryMap::with_capacity(ir.op_count()), 0);
        let mut ready = SecondaryMap::<Value, u32>::with_capacity(ir.value_count());
        each_op(function, |op| {
            now = ir.operands(op).iter().map(|&operand| ready[operand]).fold(now + 1, u32::max);
            starts[op] = now;
            let latency = (core.timing)(ir, op).latency * TICKS;
            ir.results(op).for_each(|result| ready[result] = now + latency as u32);
            now += if is_control_flow(ir, op) { copies * lag } else { 0 };
        });
        Timetable { starts, lag }
    }

    /// Comment lines for a dump.
    pub fn describe(&self, function: &Function) -> String {
        if self.lag > 1 {
            return format!("// staggered by {} cycles\n", self.lag as f32 / TICKS);
        }
        let (ir, mut ops) = (&function.ir, Vec::new());
        each_op(function, |op| ops.push(op));
        let name = |&op: &Op| {
            let result = ir.results(op).next();
            result.map_or(format!("{:?}", ir[op].opcode), |value| value.to_string())
        };
        ops.chunk_by(|&one, &next| self.lag > 0 && self.starts[one] == self.starts[next])
            .filter(|group| group.len() > 1)
            .map(|group| group.iter().map(name).collect::<Vec<_>>().join(" "))
            .map(|names| format!("// group: {names}\n"))
            .collect()
    }
}

fn each_op(function: &Function, mut visit: impl FnMut(Op)) {
    let ir = &function.ir;
    ir.walk(function.region, &mut |op| {
        if !is_leaf(ir, op) {
            visit(op);
        }
    });
}

/// All the copies pass such an op together.
fn is_control_flow(ir: &Ir, op: Op) -> bool {
    !ir.regions(op).is_empty() || ir[op].opcode.is(Traits::TERMINATOR)
}
