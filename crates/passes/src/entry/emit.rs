//! Builds an entry point: ops, branches and loops, with constants and stack slots at the top.

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    Block, Builder, Features, Function, Imm, IntPredicate, Ir, Lane, Location, Op, Opcode, Region,
    Scalar, Signature, Type, Value, Values,
};
use rustc_hash::FxHashMap;

/// The register whose lanes are of `ty`. An `i1` gives the mask for lanes of `mask_bits`.
pub fn simd(ty: Type, mask_bits: u32) -> Type {
    Type::Simd(match ty {
        Type::I1 if mask_bits == 32 => Lane::M32,
        Type::I1 => Lane::M64,
        Type::I32 => Lane::I32,
        Type::I64 => Lane::I64,
        Type::F32 => Lane::F32,
        Type::F64 => Lane::F64,
        _ => unreachable!("a legal function has no {ty}"),
    })
}

pub struct Emitter {
    function: Function,
    block: Block,
    prologue: Vec<Op>,
    constants: FxHashMap<(Type, u64), Value>,
    /// The part of the batch to which each register belongs.
    parts: SecondaryMap<Value, u8>,
    pub pointer: Type,
    pub big_endian: bool,
    /// The size of a SIMD register.
    pub register_bytes: u32,
}

/// A region that is being filled.
#[must_use]
pub struct Open {
    region: Region,
    outside: Block,
}

impl Emitter {
    /// Starts a function, and gives its arguments.
    pub fn new(
        name: String,
        signature: Signature,
        arguments: &[Type],
        features: &Features,
    ) -> (Self, Values) {
        let mut ir = Ir::default();
        let region = ir.new_region();
        let block = ir.new_block(region);
        let arguments = add_arguments(&mut ir, block, arguments);
        let emitter = Emitter {
            function: Function { ir, name, signature, region },
            block,
            prologue: Vec::new(),
            constants: FxHashMap::default(),
            parts: SecondaryMap::new(),
            pointer: features.pointer,
            big_endian: features.big_endian,
            register_bytes: features.vector_bits / 8,
        };
        (emitter, arguments)
    }

    pub fn finish(mut self, returned: &[Value]) -> Function {
        self.builder().terminate(Opcode::Return, returned);
        self.function.ir.ops_mut(self.block).splice(..0, self.prologue);
        self.function
    }

    pub fn reserve(&mut self, ops: usize) {
        self.function.ir.reserve(ops);
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.function.ir, self.block)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ir.ty(value)
    }

    pub fn op(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.builder().op(opcode, operands)
    }

    pub fn cast(&mut self, opcode: Opcode, operand: Value, to: Type) -> Value {
        self.builder().value(opcode, Imm::None, &[operand], to)
    }

    pub fn reinterpret(&mut self, operand: Value, to: Type) -> Value {
        if self.ty(operand) == to { operand } else { self.cast(Opcode::Bitcast, operand, to) }
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.builder().op_with(Opcode::CmpI, predicate, &[left, right])
    }

    /// An integer op whose second operand is a constant.
    pub fn by_constant(&mut self, opcode: Opcode, operand: Value, number: u64) -> Value {
        let constant = self.constant(self.ty(operand), number);
        self.op(opcode, &[operand, constant])
    }

    pub fn is_nonzero(&mut self, integer: Value) -> Value {
        let zero = self.constant(self.ty(integer), 0);
        self.compare(IntPredicate::Ne, integer, zero)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = Scalar::new(ty.lane(), bits).bits;
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let value = self.at_top(Opcode::Const, Imm::Bits(bits), ty);
        self.constants.insert((ty, bits), value);
        value
    }

    pub fn stack_slot(&mut self, bytes: u32) -> Value {
        self.at_top(Opcode::StackSlot, Imm::Number(bytes), self.pointer)
    }

    /// How many ops the current block has.
    pub fn emitted(&self) -> usize {
        self.function.ir.ops(self.block).len()
    }

    /// Notes that `registers` are spread evenly over so many parts.
    pub fn note_parts(&mut self, registers: &[Value], parts: usize) {
        for (index, &register) in registers.iter().enumerate() {
            self.parts[register] = (index * parts / registers.len()) as u8;
        }
    }

    /// Orders the ops from `start` on so that each part has its own together. An op goes with the
    /// last part that it reads.
    pub fn sort_by_part(&mut self, start: usize) {
        let ir = &mut self.function.ir;
        let mut ops = ir.ops_mut(self.block).split_off(start);
        for &op in &ops {
            let read = ir.operands(op).iter().map(|&operand| self.parts[operand]).max();
            let part = read.unwrap_or(0).max(self.parts[ir.result(op)]);
            ir.results(op).for_each(|result| self.parts[result] = part);
        }
        ops.sort_by_key(|&op| self.parts[ir.result(op)]);
        ir.ops_mut(self.block).extend(ops);
    }

    fn at_top(&mut self, opcode: Opcode, imm: Imm, ty: Type) -> Value {
        let op = self.function.ir.new_op(opcode, imm, &[], &[ty]);
        self.prologue.push(op);
        self.function.ir.result(op)
    }

    /// Moves into a new region, and gives its arguments.
    pub fn open(&mut self, arguments: &[Type]) -> (Open, Values) {
        let ir = &mut self.function.ir;
        let region = ir.new_region();
        let outside = std::mem::replace(&mut self.block, ir.new_block(region));
        (Open { region, outside }, add_arguments(ir, self.block, arguments))
    }

    /// Moves into a new region that has an argument for each of `values`.
    pub fn open_like(&mut self, values: &[Value]) -> (Open, Values) {
        let types = self.builder().types(values);
        self.open(&types)
    }

    pub fn close(&mut self, open: Open, terminator: Opcode, operands: &[Value]) -> Region {
        self.builder().terminate(terminator, operands);
        self.block = open.outside;
        open.region
    }

    /// Closes `open` as code that runs only if `condition` holds.
    pub fn close_if(&mut self, open: Open, condition: Value) {
        let then = self.close(open, Opcode::Yield, &[]);
        let otherwise = self.builder().region(&[], Opcode::Yield, |_, _| Values::new());
        self.builder().control(Opcode::If, &[condition], &[then, otherwise]);
    }

    /// Closes `open` as a loop that runs on `initial`, and then on `next` while `again` holds.
    pub fn close_loop(
        &mut self,
        open: Open,
        initial: &[Value],
        again: Value,
        next: &[Value],
    ) -> Values {
        let body = self.close(open, Opcode::Condition, &[&[again], next].concat());
        let b = &mut self.builder();
        let back = b.region(&b.types(next), Opcode::Yield, |_, carried| carried.into());
        b.control(Opcode::While, initial, &[body, back])
    }
}

fn add_arguments(ir: &mut Ir, block: Block, types: &[Type]) -> Values {
    types.iter().map(|&ty| ir.add_argument(block, ty, Location::default())).collect()
}
