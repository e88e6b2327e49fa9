//! Builds an entry point: ops, branches and loops, with constants and stack slots at the top.

use estrin_ir::{
    Access, Block, Builder, Features, Function, Imm, IntPredicate, Ir, Lane, Location, Op, Opcode,
    Region, Scalar, Signature, Type, Value, Values,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The registers that hold one value for all the elements of a batch, in their order.
pub type Registers = SmallVec<[Value; 8]>;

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

type Constants = FxHashMap<(Type, u64), Value>;

/// The constants and stack slots of some code, in the order in which it first asked for them.
#[derive(Default)]
pub struct Prologue {
    pub ops: Vec<Op>,
    constants: Constants,
}

pub struct Emitter {
    function: Function,
    block: Block,
    /// `finish` puts it before all else.
    pub prologue: Prologue,
    /// Each is made once, however many prologues list it.
    constants: Constants,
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
    pub fn new(
        name: String,
        signature: Signature,
        arguments: &[Type],
        features: &Features,
    ) -> Self {
        let mut ir = Ir::default();
        let region = ir.new_region();
        let block = ir.new_block(region);
        add_arguments(&mut ir, block, arguments);
        Emitter {
            function: Function { ir, name, signature, region },
            block,
            prologue: Prologue::default(),
            constants: FxHashMap::default(),
            pointer: features.pointer,
            big_endian: features.big_endian,
            register_bytes: features.vector_bits / 8,
        }
    }

    /// What has been built, without its prologue.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn arguments(&self) -> Values {
        self.function.arguments().into()
    }

    pub fn finish(mut self, returned: &[Value]) -> Function {
        self.builder().terminate(Opcode::Return, returned);
        self.function.ir.ops_mut(self.block).splice(..0, self.prologue.ops);
        self.function
    }

    pub fn ir(&mut self) -> &mut Ir {
        &mut self.function.ir
    }

    /// The ops of the block that is being filled.
    pub fn ops(&mut self) -> &mut Vec<Op> {
        self.function.ir.ops_mut(self.block)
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
        *self.prologue.constants.entry((ty, bits)).or_insert_with(|| {
            let ir = &mut self.function.ir;
            let value = *self.constants.entry((ty, bits)).or_insert_with(|| {
                let op = ir.new_op(Opcode::Const, Imm::Bits(bits), &[], &[ty]);
                ir.result(op)
            });
            self.prologue.ops.extend(ir.defining_op(value));
            value
        })
    }

    pub fn stack_slot(&mut self, bytes: u32) -> Value {
        let ir = &mut self.function.ir;
        let op = ir.new_op(Opcode::StackSlot, Imm::Number(bytes), &[], &[self.pointer]);
        self.prologue.ops.push(op);
        ir.result(op)
    }

    /// Adds to the prologue what it lacks of another.
    pub fn adopt(&mut self, other: &Prologue) {
        let Prologue { ops, constants } = &mut self.prologue;
        let ir = &self.function.ir;
        ops.extend(other.ops.iter().filter(|&&op| match (ir[op].imm, ir.result(op)) {
            (Imm::Bits(bits), value) => constants.insert((ir.ty(value), bits), value).is_none(),
            _ => true,
        }));
    }

    /// Item `index` in a row of scalars or registers of type `ty`, whose lanes take `bits` in memory.
    pub fn access(&self, ty: Type, bits: u32, index: usize) -> Access {
        let lanes = if ty.is_simd() { self.register_bytes * 8 / ty.bits() } else { 1 };
        Access { offset: (index as u32 * lanes * bits / 8) as i32, bits }
    }

    pub fn load(&mut self, row: Value, ty: Type, bits: u32, index: usize) -> Value {
        let access = self.access(ty, bits, index);
        self.builder().value(Opcode::Load, access.into(), &[row], ty)
    }

    pub fn store(&mut self, row: Value, bits: u32, index: usize, value: Value) {
        let access = self.access(self.ty(value), bits, index);
        self.builder().typed(Opcode::Store, access.into(), &[row, value], &[]);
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

    /// Moves back into a region, to add to its end.
    pub fn reopen(&mut self, region: Region) -> Open {
        Open {
            region,
            outside: std::mem::replace(&mut self.block, self.function.ir.entry_block(region)),
        }
    }

    /// Moves out of a region without giving it a terminator.
    pub fn leave(&mut self, open: Open) -> Region {
        self.block = open.outside;
        open.region
    }

    pub fn close(&mut self, open: Open, terminator: Opcode, operands: &[Value]) -> Region {
        self.builder().terminate(terminator, operands);
        self.leave(open)
    }

    /// A side of an `If` that has no results.
    pub fn side(&mut self, fill: impl FnOnce(&mut Emitter)) -> Region {
        let (open, _) = self.open(&[]);
        fill(self);
        self.close(open, Opcode::Yield, &[])
    }

    /// Closes `open` as code that runs only if `condition` holds.
    pub fn close_if(&mut self, open: Open, condition: Value) {
        let then = self.close(open, Opcode::Yield, &[]);
        self.run_if(condition, then);
    }

    pub fn run_if(&mut self, condition: Value, then: Region) {
        let otherwise = self.builder().region(&[], Opcode::Yield, |_, _| Values::new());
        self.builder().control(Opcode::If, &[condition], &[then, otherwise]);
    }

    /// A loop that applies `step` to the state for as long as `goes_on` holds of it.
    pub fn repeat<const N: usize>(
        &mut self,
        initial: [Value; N],
        goes_on: impl FnOnce(&mut Emitter, [Value; N]) -> Value,
        step: impl FnOnce(&mut Emitter, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let state = |values: &[Value]| std::array::from_fn(|index| values[index]);
        let (test, mut carried) = self.open_like(&initial);
        carried.insert(0, goes_on(self, state(&carried)));
        let test = self.close(test, Opcode::Condition, &carried);
        let (body, carried) = self.open_like(&initial);
        let next = step(self, state(&carried));
        let body = self.close(body, Opcode::Yield, &next);
        state(&self.builder().control(Opcode::While, &initial, &[test, body]))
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
