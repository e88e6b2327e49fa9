//! Widening: a block is copied, with each op that varies emitted once for each register of a batch.
//!
//! It goes from values to values, and knows of no array's address and of no loop around it. It needs
//! a function in which all lanes take one path. The copies take turns, so that independent
//! chains of work are interleaved. Scalar code is the case in which no value varies.
//!
//! ```text
//! f (x: f32) {                       f (x0: simd<F32>, x1: simd<F32>) {
//!                                      a0 = Fetch x0;      a1 = Fetch x1
//!   y = MulF x x              =>       y0 = MulF a0 a0;    y1 = MulF a1 a1
//!   Return y                           Return y0 y1
//! }                                  }
//! ```

mod arguments;
mod body;
mod control;
mod guards;
mod invariants;
mod order;
mod recompute;
mod shapes;

use estrin_ir::{Block, Function, Imm, Ir, Op, Opcode, Type, Value, Values};
use smallvec::SmallVec;

use super::arrays::Array;
use super::batch::{Batch, Unrolling};
use super::emit::{Emitter, Registers};
use super::hoist::is_leaf;
use arguments::Arguments;
pub use body::Body;
use guards::GuardState;
pub use guards::Guards;
pub use invariants::Invariants;
use order::Order;
use shapes::{Bindings, Shape};

/// Widens `function`, whose arguments are the elements of `inputs`, into a region of its own.
pub fn body(
    out: &mut Emitter,
    function: &Function,
    unrolling: &Unrolling,
    inputs: &[Array],
    invariants: Option<&mut Invariants>,
) -> Body {
    let (batch, outer_prologue) = (unrolling.batch, std::mem::take(&mut out.prologue));
    let (chunks, types) = arguments::chunks(inputs, batch);
    let (open, values) = out.open(&types);
    let mut widener = Widener::new(out, function, unrolling);
    widener.arguments = Some(Arguments::new(inputs, &chunks, &values));
    widener.invariants = invariants;
    widener.prepare_guards(function.body());
    widener.block(function.body());
    let shape = |value| batch.map_or(Shape::Scalar, |_| Shape::Lanes(function.ir.ty(value).bits()));
    let results = function.returned().iter().map(|&it| widener.get(it, shape(it))).collect();
    let guards = widener.finish_guards();
    let prologue = std::mem::replace(&mut out.prologue, outer_prologue);
    Body { region: out.leave(open), prologue, batch, chunks, results, guards }
}

/// Emits `function` in place, on these scalars, and gives its results.
pub fn on_scalars(out: &mut Emitter, function: &Function, arguments: &[Value]) -> Values {
    let unrolling = Unrolling::scalar(function);
    let mut widener = Widener::new(out, function, &unrolling);
    for (&source, &argument) in function.arguments().iter().zip(arguments) {
        widener.bindings.define(source, Shape::Scalar, &[argument]);
    }
    widener.block(function.body());
    function.returned().iter().map(|&result| widener.scalar(result)).collect()
}

/// Emits `function` in place, on these registers of each argument, and gives those of its only result.
pub fn on_registers(
    out: &mut Emitter,
    function: &Function,
    unrolling: &Unrolling,
    arguments: &[Registers],
) -> Registers {
    let shape = |value| Shape::Lanes(function.ir.ty(value).bits());
    let mut widener = Widener::new(out, function, unrolling);
    for (&source, registers) in function.arguments().iter().zip(arguments) {
        widener.bindings.define(source, shape(source), registers);
    }
    widener.block(function.body());
    let result = function.returned()[0];
    widener.get(result, shape(result))
}

/// How many of the function's ops are repeated in each unrolled copy.
pub fn op_count(function: &Function) -> usize {
    let (ir, mut count) = (&function.ir, 0);
    ir.walk(function.region, &mut |op| count += usize::from(!is_leaf(ir, op)));
    count
}

struct Widener<'a> {
    source: &'a Ir,
    unrolling: &'a Unrolling,
    out: &'a mut Emitter,
    batch: Batch,
    bindings: Bindings,
    /// `None` if they are all bound from the start.
    arguments: Option<Arguments<'a>>,
    invariants: Option<&'a mut Invariants>,
    order: Order,
    guards: GuardState,
}

impl<'a> Widener<'a> {
    fn new(out: &'a mut Emitter, function: &'a Function, unrolling: &'a Unrolling) -> Self {
        let (source, batch) = (&function.ir, unrolling.batch.unwrap_or_default());
        let bindings = Bindings::new(source);
        let order = Order::new(batch.copies, unrolling.timetable.lag);
        let guards = GuardState::default();
        Widener {
            source,
            unrolling,
            out,
            batch,
            bindings,
            arguments: None,
            invariants: None,
            order,
            guards,
        }
    }

    /// All but the terminator.
    fn block(&mut self, block: Block) {
        let (source, mut stretch) = (self.source, self.out.ops().len());
        let ops = source.ops(block);
        for &op in ops[..ops.len() - 1].iter().filter(|&&op| !is_leaf(source, op)) {
            if !source.regions(op).is_empty() {
                self.order.sort(self.out, stretch);
                self.prepare_arguments(op);
                estrin_ir::deeper(|| self.control(op));
                stretch = self.out.ops().len();
                continue;
            }
            let first = self.out.ops().len();
            self.prepare_arguments(op);
            match source[op].opcode {
                Opcode::GuardMask | Opcode::GuardBound => {
                    // The masks so far are of all copies, but the first may add to them at once.
                    self.guards.merged().for_each(|mask| self.order.note(&[mask]));
                    self.guard(op);
                }
                Opcode::AnyLane => self.any_lane(op),
                Opcode::StopFlag => self.repeat(op, Shape::Scalar, [Values::new()].into_iter()),
                _ => self.compute(op),
            }
            self.order.time(self.out, first, self.unrolling.timetable.starts[op]);
        }
        self.order.sort(self.out, stretch);
    }

    fn any_lane(&mut self, op: Op) {
        let mask = self.source.operands(op)[0];
        let registers = self.get(mask, Shape::Lanes(self.mask_bits(&[mask])));
        let any = self.any_of(registers);
        self.bindings.define(self.source.result(op), Shape::Scalar, &[any]);
    }

    fn any_of(&mut self, mut masks: Registers) -> Value {
        while masks.len() > 1 {
            let or = |pair: &[Value]| {
                if pair.len() == 2 { self.out.op(Opcode::OrI, pair) } else { pair[0] }
            };
            masks = masks.chunks(2).map(or).collect();
        }
        self.out.cast(Opcode::AnyLane, masks[0], Type::I1)
    }

    /// An op without regions.
    fn compute(&mut self, op: Op) {
        let source = self.source;
        let (opcode, operands, result) =
            (source[op].opcode, source.operands(op), source.result(op));
        let (from, to) = self.shapes(operands, result);
        let columns: SmallVec<[Registers; 3]> =
            operands.iter().map(|&operand| self.get(operand, from)).collect();
        let ty = to.of(source.ty(result));
        let row = |index: usize| columns.iter().map(|column| column[index]).collect::<Values>();
        let rows = (0..columns[0].len()).map(row);

        let registers: Registers = match (opcode, source.ty(operands[0]), source.ty(result)) {
            (Opcode::Select, _, Type::I1) => rows.map(|row| select_truth(self.out, &row)).collect(),
            (Opcode::ExtUI | Opcode::ExtSI, Type::I1, _) if ty.is_simd() => {
                let truth = if opcode == Opcode::ExtUI { 1 } else { u64::MAX };
                rows.map(|row| integer_from_truth(self.out, row[0], ty, truth)).collect()
            }
            _ if from != to => self.convert(opcode, source[op].imm, &columns[0], ty),
            _ => return self.repeat(op, to, rows),
        };
        self.order.note(&registers);
        self.bindings.define(result, to, &registers);
    }

    /// The shape in which an op reads its operands, and that of its result.
    fn shapes(&self, operands: &[Value], result: Value) -> (Shape, Shape) {
        if !self.unrolling.varying.has(result) {
            return (Shape::Scalar, Shape::Scalar);
        }
        let bits = |value| Some(self.source.ty(value).bits()).filter(|&bits| bits > 1);
        let from = bits(operands[operands.len() - 1])
            .or(bits(result))
            .unwrap_or_else(|| self.mask_bits(operands));
        (Shape::Lanes(from), Shape::Lanes(bits(result).unwrap_or(from)))
    }

    fn repeat(&mut self, op: Op, shape: Shape, rows: impl Iterator<Item = Values>) {
        let (data, results) = (&self.source[op], self.source.results(op));
        let types: SmallVec<[Type; 2]> =
            results.map(|value| shape.of(self.source.ty(value))).collect();
        let b = &mut self.out.builder();
        b.cursor.flags = data.flags;
        let copies: SmallVec<[Op; 8]> =
            rows.map(|row| b.typed(data.opcode, data.imm, &row, &types)).collect();
        for (index, result) in results.enumerate() {
            let registers: Registers =
                copies.iter().filter_map(|&copy| b.ir.results(copy).nth(index)).collect();
            self.bindings.define(result, shape, &registers);
        }
        let firsts: Registers = copies.iter().map(|&copy| b.ir.result(copy)).collect();
        self.order.note(&firsts);
    }

    /// A conversion between 32-bit and 64-bit lanes.
    fn convert(&mut self, opcode: Opcode, imm: Imm, from: &[Value], to: Type) -> Registers {
        let out = &mut *self.out;
        let convert = |out: &mut Emitter, value| out.builder().value(opcode, imm, &[value], to);
        if to.bits() == 64 {
            let half = |index: usize| {
                let whole = from[index / 2];
                let half = if index % 2 == 1 { out.op(Opcode::HighHalf, &[whole]) } else { whole };
                convert(out, half)
            };
            return (0..self.batch.registers(64)).map(half).collect();
        }
        // A lone half is doubled, so that no lane holds junk.
        let join = |pair: &[Value]| {
            let halves: Values = pair.iter().map(|&value| convert(out, value)).collect();
            out.op(Opcode::JoinHalves, &[halves[0], halves[halves.len() - 1]])
        };
        from.chunks(2).map(join).collect()
    }
}

/// `Select` of masks, or of `i1`.
fn select_truth(out: &mut Emitter, operands: &[Value]) -> Value {
    let chosen = out.op(Opcode::AndI, &operands[..2]);
    let inverse = out.by_constant(Opcode::XorI, operands[0], 1);
    let other = out.op(Opcode::AndI, &[inverse, operands[2]]);
    out.op(Opcode::OrI, &[chosen, other])
}

/// The integer `truth` where `condition` holds, and 0 elsewhere.
fn integer_from_truth(out: &mut Emitter, condition: Value, ty: Type, truth: u64) -> Value {
    let (truth, zero) = (out.constant(ty, truth), out.constant(ty, 0));
    out.op(Opcode::Select, &[condition, truth, zero])
}
