//! Ops copied from one `Ir` to another.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use estrin_ir::{Block, Builder, Ir, Op, Region, Type, Value, Values, deeper};
use smallvec::SmallVec;

/// Copies ops with their flags, locations, attributes and regions.
///
/// Interned types and attributes are not translated. To copy ops that have them within one `Ir`,
/// read from a clone of it. An op may be copied many times; later ops use its latest copy.
pub struct Cloner<'source> {
    source: &'source Ir,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    /// Originals and copies that wait to be connected, because a use may precede its definition.
    unconnected: Vec<(Op, Op)>,
}

impl<'source> Cloner<'source> {
    pub fn new(source: &'source Ir) -> Self {
        let (values, blocks, unconnected) = Default::default();
        Cloner { source, values, blocks, unconnected }
    }

    /// Makes copies use `copy` where their originals use `original`.
    pub fn bind(&mut self, original: Value, copy: Value) {
        self.values[original] = copy.into();
    }

    /// The copy of a value that was bound or copied.
    pub fn value(&self, original: Value) -> Value {
        self.values[original].expect("a value is bound or copied before it is used")
    }

    /// Appends a copy of `op`.
    pub fn op(&mut self, builder: &mut Builder, op: Op) -> Op {
        let copy = self.outline_op(builder.ir, builder.cursor.block, op);
        while let Some((original, copy)) = self.unconnected.pop() {
            builder.ir.set_operands(copy, &self.values_of(self.source.operands(original)));
            if let Some(details) = &mut builder.ir[copy].details {
                for successor in &mut details.successors {
                    *successor = self.blocks[*successor].expect("a branch stays in its region");
                }
            }
        }
        copy
    }

    /// Appends a copy of `block` without its terminator, and gives what that would hand on.
    pub fn block(&mut self, builder: &mut Builder, block: Block, arguments: &[Value]) -> Values {
        let source = self.source;
        for (&original, &copy) in source.arguments(block).iter().zip(arguments) {
            self.bind(original, copy);
        }
        for &op in source.ops(block).split_last().map_or(&[][..], |(_, ops)| ops) {
            self.op(builder, op);
        }
        self.values_of(source.yielded(block))
    }

    fn values_of(&self, originals: &[Value]) -> Values {
        originals.iter().map(|&original| self.value(original)).collect()
    }

    /// Copies all but the operands and successors.
    fn outline_op(&mut self, ir: &mut Ir, block: Block, op: Op) -> Op {
        let (source, data) = (self.source, &self.source[op]);
        let types: SmallVec<[Type; 2]> = source.results(op).map(|value| source.ty(value)).collect();
        let copy = ir.new_op(data.opcode, data.imm, &[], &types);
        (ir[copy].flags, ir[copy].location) = (data.flags, data.location);
        ir.ops_mut(block).push(copy);
        source.results(op).zip(ir.results(copy)).for_each(|(old, new)| self.bind(old, new));
        if let Some(mut details) = data.details.clone() {
            for region in &mut details.regions {
                *region = deeper(|| self.outline_region(ir, *region));
            }
            ir[copy].details = Some(details);
        }
        self.unconnected.push((op, copy));
        copy
    }

    fn outline_region(&mut self, ir: &mut Ir, region: Region) -> Region {
        let (source, copy) = (self.source, ir.new_region());
        for &original in source.blocks(region) {
            let block = ir.new_block(copy);
            self.blocks[original] = block.into();
            let locations = source.argument_locations(original);
            for (&argument, &location) in source.arguments(original).iter().zip(locations) {
                self.bind(argument, ir.add_argument(block, source.ty(argument), location));
            }
            for &op in source.ops(original) {
                self.outline_op(ir, block, op);
            }
        }
        copy
    }
}
