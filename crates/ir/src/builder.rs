//! Appends ops to a block, with their types inferred and their flags and location carried along.

use smallvec::SmallVec;

use crate::{Block, Flags, Imm, Ir, Location, Op, Opcode, Region, Scalar, Type, Value, Values};

/// Where new ops go, and what they inherit.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub block: Block,
    /// Each new op takes those of these that it can carry.
    pub flags: Flags,
    pub location: Location,
    /// A type whose shape constants take, so that an expansion is the same for scalars and tensors.
    pub shape: Type,
}

pub struct Builder<'ir> {
    pub ir: &'ir mut Ir,
    pub cursor: Cursor,
}

impl<'ir> Builder<'ir> {
    #[inline]
    pub fn new(ir: &'ir mut Ir, block: Block) -> Self {
        let (flags, location) = Default::default();
        Builder { ir, cursor: Cursor { block, flags, location, shape: Type::I1 } }
    }

    /// A builder whose ops inherit the fastmath flags, the location and the shape of `op`.
    #[inline]
    pub fn replacing(ir: &'ir mut Ir, block: Block, op: Op) -> Self {
        let shape = ir.results(op).next().map_or(Type::I1, |result| ir.ty(result));
        let flags = ir[op].flags & Flags::FAST;
        Builder { cursor: Cursor { block, flags, location: ir[op].location, shape }, ir }
    }

    /// Any op, with its result types given.
    pub fn typed(&mut self, opcode: Opcode, imm: Imm, operands: &[Value], types: &[Type]) -> Op {
        let op = self.ir.new_op(opcode, imm, operands, types);
        self.ir[op].flags = self.cursor.flags & opcode.info().flags;
        self.ir[op].location = self.cursor.location;
        self.ir.ops_mut(self.cursor.block).push(op);
        op
    }

    /// An op whose result types follow from its operands.
    pub fn inferred(&mut self, opcode: Opcode, imm: Imm, operands: &[Value]) -> Op {
        let Some(types) = self.ir.infer(opcode, operands) else {
            panic!("the result type of {opcode:?} must be given")
        };
        self.typed(opcode, imm, operands, &types)
    }

    /// The result of an op that has no immediate and whose type follows from its operands.
    pub fn op(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.op_with(opcode, Imm::None, operands)
    }

    pub fn op_with(&mut self, opcode: Opcode, imm: impl Into<Imm>, operands: &[Value]) -> Value {
        let op = self.inferred(opcode, imm.into(), operands);
        self.ir.result(op)
    }

    /// The result of an op that has exactly one, of type `ty`.
    pub fn value(&mut self, opcode: Opcode, imm: Imm, operands: &[Value], ty: Type) -> Value {
        let op = self.typed(opcode, imm, operands, &[ty]);
        self.ir.result(op)
    }

    /// A conversion to the element type `to` that keeps the operand's shape.
    pub fn cast(&mut self, opcode: Opcode, operand: Value, to: Type) -> Value {
        let ty = self.ir.with_element(self.ir.ty(operand), to);
        self.value(opcode, Imm::None, &[operand], ty)
    }

    /// A constant in the cursor's shape.
    pub fn constant(&mut self, constant: Scalar) -> Value {
        let ty = self.ir.with_element(self.cursor.shape, constant.ty);
        self.value(Opcode::Const, constant.into(), &[], ty)
    }

    pub fn terminate(&mut self, terminator: Opcode, operands: &[Value]) {
        self.typed(terminator, Imm::None, operands, &[]);
    }

    /// A region of one block. `fill` maps its arguments to the operands of its terminator.
    pub fn region(
        &mut self,
        arguments: &[Type],
        terminator: Opcode,
        fill: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Region {
        let (region, arguments, outside) = self.open_region(arguments);
        let yielded = fill(self, &arguments);
        self.close_region(terminator, &yielded, outside);
        region
    }

    /// Moves into a new region of one block. Gives its arguments, and the cursor to come back to.
    pub fn open_region(&mut self, arguments: &[Type]) -> (Region, Values, Cursor) {
        let outside = self.cursor;
        let region = self.ir.new_region();
        let block = self.ir.new_block(region);
        self.cursor.block = block;
        let add = |&ty| self.ir.add_argument(block, ty, outside.location);
        (region, arguments.iter().map(add).collect(), outside)
    }

    pub fn close_region(&mut self, terminator: Opcode, yielded: &[Value], outside: Cursor) {
        self.terminate(terminator, yielded);
        self.cursor = outside;
    }

    /// `If`, `For`, `While` or `Rare`. Its results are typed as what its first region hands on.
    pub fn control(&mut self, opcode: Opcode, operands: &[Value], regions: &[Region]) -> Values {
        let condition = usize::from(opcode == Opcode::While);
        let types = self.types(&self.ir.yielded(self.ir.entry_block(regions[0]))[condition..]);
        let op = self.typed(opcode, Imm::None, operands, &types);
        self.ir.details_mut(op).regions = regions.into();
        self.ir.results(op).collect()
    }

    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.ir.ty(value)).collect()
    }
}
