//! Copies a function into an entry point, with each op that varies emitted once for each register.
//!
//! The copies of one op stand together, so independent chains of work are interleaved.

mod control;
mod doubt;
mod inputs;
mod redo;
mod shapes;

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Features, Function, Imm, Ir, Op, Opcode, Type, Value, Values};
use smallvec::SmallVec;

use super::arrays::{Arrays, Registers};
use super::captures::Captures;
use super::emit::Emitter;
use super::interleave::Batch;
use super::pressure::Pressure;
use super::speculate::is_doubt;
use super::sweep::Position;
use super::varying::Varying;
use doubt::Doubts;
use inputs::Inputs;
use shapes::{Bindings, Shape};

/// A function whose lanes all take one path, and what is known about it.
pub struct Kernel<'a> {
    pub function: &'a Function,
    captures: Captures,
    varying: Varying,
    /// `None` for scalar code.
    batch: Option<Batch>,
    /// The ops that each part runs together with the next op.
    continues: SecondaryMap<Op, bool>,
    /// If `function` is only the hot path: all of it, for one part at a time.
    careful: Option<Box<Kernel<'a>>>,
}

impl<'a> Kernel<'a> {
    pub fn scalar(function: &'a Function) -> Self {
        Kernel::new(function, Varying::nothing(), None)
    }

    fn new(function: &'a Function, varying: Varying, batch: Option<Batch>) -> Self {
        let (captures, continues) = (Captures::of(function), SecondaryMap::new());
        Kernel { function, captures, varying, batch, continues, careful: None }
    }

    /// `hot` is the hot path of `whole`, where that can run by itself.
    pub fn simd(whole: &'a Function, hot: Option<&'a Function>, features: &Features) -> Self {
        let varying = Varying::of(whole);
        let part = Batch::single(whole, &varying);
        let careful = Kernel::new(whole, varying, Some(part));
        let Some(hot) = hot else { return careful.interleaved(part, features) };
        let fast = Kernel::new(hot, Varying::of(hot), None).interleaved(part, features);
        if fast.batch == Some(part) {
            careful
        } else {
            Kernel { careful: Some(careful.into()), ..fast }
        }
    }

    fn interleaved(self, part: Batch, features: &Features) -> Self {
        let Kernel { function, captures, varying, .. } = &self;
        let pressure = Pressure::of(function, captures, varying, part);
        let batch = Some(part.best(function, captures, varying, &pressure, features));
        Kernel { batch, continues: pressure.continues, ..self }
    }

    /// With its cold code.
    pub fn whole(&self) -> &Self {
        self.careful.as_deref().unwrap_or(self)
    }

    /// Roughly how many ops a batch takes, with its cold code.
    pub fn emitted_ops(&self) -> usize {
        let Function { ir, region, .. } = self.function;
        let mut count = 0;
        ir.walk(*region, &mut |op| count += usize::from(ir[op].opcode != Opcode::Const));
        let own = count * self.batch.map_or(1, |batch| batch.parts);
        own + self.careful.as_ref().map_or(0, |careful| careful.emitted_ops())
    }

    /// How many elements are computed together.
    pub fn batch(&self, out: &Emitter) -> u32 {
        self.registers(64) as u32 * out.register_bytes / 8
    }

    /// How many registers a value with lanes of this width takes.
    pub fn registers(&self, bits: u32) -> usize {
        self.batch.map_or(1, |batch| batch.registers(bits))
    }
}

pub struct Widener<'a> {
    kernel: &'a Kernel<'a>,
    source: &'a Ir,
    out: &'a mut Emitter,
    batch: Batch,
    bindings: Bindings,
    inputs: Option<Inputs<'a>>,
    doubts: Doubts,
    /// A stack slot that is nonzero once an inner region has had a doubt.
    inner_doubt: Option<Value>,
    /// The last that is in no inner region.
    last_doubt: Option<Op>,
}

impl<'a> Widener<'a> {
    fn new(kernel: &'a Kernel, out: &'a mut Emitter, inputs: Option<Inputs<'a>>) -> Self {
        let source = &kernel.function.ir;
        let (batch, bindings) = (kernel.batch.unwrap_or_default(), Bindings::new(source));
        let (doubts, inner_doubt, last_doubt) = Default::default();
        Widener { kernel, source, out, batch, bindings, inputs, doubts, inner_doubt, last_doubt }
    }

    /// Emits the function's body on these arguments, and gives its results.
    pub fn apply_to_scalars(
        kernel: &'a Kernel,
        out: &'a mut Emitter,
        arguments: &[Value],
    ) -> Values {
        let mut widener = Widener::new(kernel, out, None);
        for (&source, &argument) in kernel.function.arguments().iter().zip(arguments) {
            widener.bindings.define(source, Shape::Scalar, &[argument]);
        }
        widener.block(kernel.function.body());
        kernel.function.returned().iter().map(|&result| widener.scalar(result)).collect()
    }

    /// Emits the function's body on the elements at `position`. Every load comes before the first
    /// store, since an output may be the array of an input.
    pub fn apply_to_arrays(
        kernel: &'a Kernel,
        out: &'a mut Emitter,
        arrays: &'a Arrays,
        position: &'a Position,
    ) {
        let mut widener = Widener::new(kernel, out, Some(Inputs::new(arrays, position)));
        let mut results = widener.results();
        if let Some(careful) = &kernel.careful {
            widener.redo_if_in_doubt(careful, arrays, position, &mut results);
        }
        let mut results = &results[..];
        for (index, array) in (arrays.input_count..).zip(arrays.outputs()) {
            let pieces = results.split_off(..array.pieces.len()).expect("each piece is a result");
            let address = position.address(widener.out, index);
            match kernel.batch {
                Some(_) => array.store_lanes(widener.out, address, pieces),
                None => {
                    let scalars: Values = pieces.iter().map(|piece| piece[0]).collect();
                    array.store_element(widener.out, address, &scalars);
                }
            }
        }
    }

    /// Emits the function's body, and gives the registers of each result.
    fn results(&mut self) -> Vec<Registers> {
        let Kernel { function, batch, .. } = *self.kernel;
        // Only a hot path has doubts.
        if self.kernel.careful.is_some() {
            self.prepare_doubts();
        }
        self.block(function.body());
        let shape =
            |value| batch.map_or(Shape::Scalar, |_| Shape::Lanes(function.ir.ty(value).bits()));
        function.returned().iter().map(|&value| self.get(value, shape(value))).collect()
    }

    /// All but the terminator.
    fn block(&mut self, block: Block) {
        let (source, mut group) = (self.source, None);
        let ops = source.ops(block);
        for &op in ops[..ops.len() - 1].iter().filter(|&&op| source[op].opcode != Opcode::Const) {
            if self.kernel.continues[op] && group.is_none() {
                group = Some(self.out.emitted());
                // Every part adds to the doubts so far, so none has to wait for them.
                self.doubts.merged().for_each(|mask| self.out.note_parts(&[mask], 1));
            }
            self.prepare_inputs(op);
            match source[op].opcode {
                _ if is_doubt(source, op) => self.doubt(op),
                Opcode::If | Opcode::While | Opcode::Rare => estrin_ir::deeper(|| self.control(op)),
                Opcode::AnyLane => self.any_lane(op),
                _ => self.compute(op),
            }
            if let Some(start) = group.take_if(|_| !self.kernel.continues[op]) {
                self.out.sort_by_part(start);
            }
        }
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
        self.out.note_parts(&registers, self.batch.parts);
        self.bindings.define(result, to, &registers);
    }

    /// The shape in which an op reads its operands, and that of its result.
    fn shapes(&self, operands: &[Value], result: Value) -> (Shape, Shape) {
        if !self.kernel.varying.has(result) {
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
        self.out.note_parts(&firsts, self.batch.parts);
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
