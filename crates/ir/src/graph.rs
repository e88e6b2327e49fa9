//! The arenas: regions hold blocks, blocks hold ops, ops hold regions and define values.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::{Attr, AttrData, Flags, Imm, Location, Opcode, Scalar, Type, TypeData, deeper};

macro_rules! entities {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
entities!(Value "v", Op "op", Block "block", Region "region");

pub type Values = SmallVec<[Value; 4]>;

/// What defines a value, and its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Result(Op, u32),
    Argument(Block, u32),
    /// Its uses now belong to another value; see [`Ir::replace`].
    Replaced(Value),
}

#[derive(Clone, Debug)]
struct ValueData {
    ty: Type,
    def: Def,
    uses: u32,
}

/// The results of one op, which are numbered consecutively.
#[derive(Clone, Copy, Debug)]
pub struct Results {
    next: u32,
    end: u32,
}

impl Iterator for Results {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        (self.next < self.end).then(|| {
            self.next += 1;
            Value(self.next - 1)
        })
    }

    fn nth(&mut self, index: usize) -> Option<Value> {
        self.next += index.min(self.len()) as u32;
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = (self.end - self.next) as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for Results {}

#[derive(Clone, Debug)]
pub struct OpData {
    pub opcode: Opcode,
    pub flags: Flags,
    pub imm: Imm,
    pub location: Location,
    pub details: Option<Box<Details>>,
    // Private, because the use counts must follow every change.
    operands: Values,
    results: Results,
}

/// What arithmetic ops seldom have, kept out of line.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// The name of an `Unknown` op.
    pub name: Option<Box<str>>,
    pub regions: SmallVec<[Region; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    /// The op's own attributes, other than those in its flags and its immediate.
    pub properties: Option<Attr>,
    /// Attributes that others have attached.
    pub attributes: Option<Attr>,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    arguments: Vec<Value>,
    argument_locations: Vec<Location>,
    ops: Vec<Op>,
}

/// Nothing is freed before the whole `Ir` is: an op is gone once no block lists it.
#[derive(Clone, Debug, Default)]
pub struct Ir {
    values: PrimaryMap<Value, ValueData>,
    ops: PrimaryMap<Op, OpData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, Vec<Block>>,
    pub(crate) types: IndexSet<TypeData, FxBuildHasher>,
    pub(crate) attrs: IndexSet<AttrData, FxBuildHasher>,
}

impl Index<Op> for Ir {
    type Output = OpData;

    #[inline]
    fn index(&self, op: Op) -> &OpData {
        &self.ops[op]
    }
}

impl IndexMut<Op> for Ir {
    #[inline]
    fn index_mut(&mut self, op: Op) -> &mut OpData {
        &mut self.ops[op]
    }
}

/// Values.
impl Ir {
    /// One more than the highest index of a value, to size side tables.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        match self.def(value) {
            Def::Result(op, _) => Some(op),
            _ => None,
        }
    }

    /// Counts the uses by dead ops too, until [`remove_dead`](crate::remove_dead) has run.
    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.values[value].uses
    }

    /// The value of a scalar constant, or of every element or lane of a splat.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        match self[self.defining_op(value)?] {
            OpData { opcode: Opcode::Const, imm: Imm::Bits(bits), .. } => {
                Some(Scalar { ty: self.element_type(self.ty(value)).lane(), bits })
            }
            _ => None,
        }
    }

    /// Hands the uses of `old` to `new`. Each user learns of it in [`Ir::resolve_operands`].
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.values[new].uses += std::mem::take(&mut self.values[old].uses);
            self.values[old].def = Def::Replaced(new);
        }
    }

    /// The value that stands for `value` after all replacements.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Def::Replaced(new) = self.def(value) {
            value = new;
        }
        value
    }

    /// Adds to the operands of `op`.
    #[inline]
    fn acquire(&mut self, op: Op, values: &[Value]) {
        for &value in values {
            let value = self.resolve(value);
            self.values[value].uses += 1;
            self.ops[op].operands.push(value);
        }
    }

    fn release(&mut self, value: Value) {
        let value = self.resolve(value);
        self.values[value].uses -= 1;
    }
}

/// Ops.
impl Ir {
    /// How many ops were ever made, which bounds the memory in use.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// Makes room for so many more ops, with a result each.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
    }

    /// An op that no block lists yet.
    pub fn new_op(&mut self, opcode: Opcode, imm: Imm, operands: &[Value], types: &[Type]) -> Op {
        let op = self.ops.next_key();
        let next = self.values.len() as u32;
        for (index, &ty) in (0..).zip(types) {
            self.values.push(ValueData { ty, def: Def::Result(op, index), uses: 0 });
        }
        let results = Results { next, end: self.values.len() as u32 };
        let (flags, location, details, none) = Default::default();
        self.ops.push(OpData { opcode, flags, imm, location, details, operands: none, results });
        self.acquire(op, operands);
        op
    }

    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self[op].operands
    }

    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        std::mem::take(&mut self[op].operands).iter().for_each(|&old| self.release(old));
        self.acquire(op, operands);
    }

    #[inline]
    pub fn resolve_operands(&mut self, op: Op) {
        for operand in &mut self.ops[op].operands {
            while let Def::Replaced(new) = self.values[*operand].def {
                *operand = new;
            }
        }
    }

    /// Of every op in `region`.
    pub fn resolve_all_operands(&mut self, region: Region) {
        self.all_ops(region).into_iter().for_each(|op| self.resolve_operands(op));
    }

    #[inline]
    pub fn results(&self, op: Op) -> Results {
        self[op].results
    }

    /// The first result of an op that has one.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        debug_assert!(self.results(op).len() > 0);
        Value::new(self[op].results.next as usize)
    }

    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self[op].details.as_ref().map_or(&[], |details| &details.regions)
    }

    pub fn successors(&self, op: Op) -> &[Block] {
        self[op].details.as_ref().map_or(&[], |details| &details.successors)
    }

    /// The op's name in MLIR.
    pub fn op_name(&self, op: Op) -> &str {
        let unknown = self[op].details.as_ref().and_then(|details| details.name.as_deref());
        unknown.unwrap_or(self[op].opcode.name())
    }

    pub fn details_mut(&mut self, op: Op) -> &mut Details {
        self[op].details.get_or_insert_default()
    }

    /// Gives up the uses by `op` and by all that it holds. The caller takes it off its block.
    pub fn erase(&mut self, op: Op) {
        self.set_operands(op, &[]);
        for region in self[op].details.take().map(|details| details.regions).unwrap_or_default() {
            for block in std::mem::take(&mut self.regions[region]) {
                for inner in std::mem::take(self.ops_mut(block)) {
                    deeper(|| self.erase(inner));
                }
            }
        }
    }
}

/// Blocks and regions.
impl Ir {
    pub fn new_region(&mut self) -> Region {
        self.regions.push(Vec::new())
    }

    /// An empty block at the end of `region`.
    pub fn new_block(&mut self, region: Region) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.regions[region].push(block);
        block
    }

    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region]
    }

    pub fn blocks_mut(&mut self, region: Region) -> &mut Vec<Block> {
        &mut self.regions[region]
    }

    /// The first block of a region that has one.
    #[inline]
    pub fn entry_block(&self, region: Region) -> Block {
        self.regions[region][0]
    }

    #[inline]
    pub fn ops(&self, block: Block) -> &[Op] {
        &self.blocks[block].ops
    }

    #[inline]
    pub fn ops_mut(&mut self, block: Block) -> &mut Vec<Op> {
        &mut self.blocks[block].ops
    }

    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    pub fn argument_locations(&self, block: Block) -> &[Location] {
        &self.blocks[block].argument_locations
    }

    pub fn argument_locations_mut(&mut self, block: Block) -> &mut [Location] {
        &mut self.blocks[block].argument_locations
    }

    pub fn add_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        let data = &mut self.blocks[block];
        let def = Def::Argument(block, data.arguments.len() as u32);
        let value = self.values.push(ValueData { ty, def, uses: 0 });
        data.arguments.push(value);
        data.argument_locations.push(location);
        value
    }

    /// Takes a block's arguments away, for the caller to replace each one that is used.
    pub fn take_arguments(&mut self, block: Block) -> Vec<Value> {
        self.blocks[block].argument_locations.clear();
        std::mem::take(&mut self.blocks[block].arguments)
    }

    /// The operands of the block's last op: what it returns or yields.
    #[inline]
    pub fn yielded(&self, block: Block) -> &[Value] {
        self.ops(block).last().map_or(&[], |&last| self.operands(last))
    }

    /// All that `op` reads: its operands, and then what its regions take from outside.
    pub fn inputs(&self, op: Op) -> SmallVec<[Value; 3]> {
        let mut inputs = SmallVec::from_slice(self.operands(op));
        let arguments =
            |op| self.regions(op).iter().flat_map(|&it| self.arguments(self.entry_block(it)));
        let (mut inside, mut used) = (FxHashSet::from_iter(arguments(op).copied()), Vec::new());
        for &region in self.regions(op) {
            self.walk(region, &mut |inner| {
                inside.extend(self.results(inner).chain(arguments(inner).copied()));
                used.extend_from_slice(self.operands(inner));
            });
        }
        inputs.extend(used.into_iter().filter(|&value| inside.insert(value)));
        inputs
    }

    /// Visits each op of `region` in order, before the ops that it holds.
    pub fn walk(&self, region: Region, visit: &mut impl FnMut(Op)) {
        for &op in self.blocks(region).iter().flat_map(|&block| self.ops(block)) {
            visit(op);
            for &inner in self.regions(op) {
                deeper(|| self.walk(inner, visit));
            }
        }
    }

    /// In the order of [`Ir::walk`], for a caller that changes them.
    pub fn all_ops(&self, region: Region) -> Vec<Op> {
        let mut ops = Vec::new();
        self.walk(region, &mut |op| ops.push(op));
        ops
    }

    /// Whether any op of `region`, at any depth, passes the `test`.
    pub fn any_op(&self, region: Region, test: impl Fn(Op) -> bool) -> bool {
        let mut found = false;
        self.walk(region, &mut |op| found = found || test(op));
        found
    }

    pub fn has_op(&self, region: Region, opcode: Opcode) -> bool {
        self.any_op(region, |op| self[op].opcode == opcode)
    }
}
