//! `If`, `While` and `Rare` on a condition that all lanes share.

use estrin_ir::{Block, Op, Opcode, Region, Type, Value, Values};

use super::Widener;
use super::shapes::Shape;

/// Values that a branch hands on, with the shape of each.
pub(super) type Layout = Vec<(Value, Shape)>;

impl Widener<'_> {
    pub(super) fn control(&mut self, op: Op) {
        let source = self.source;
        let (opcode, operands) = (source[op].opcode, source.operands(op));
        let blocks: Vec<Block> =
            source.regions(op).iter().map(|&region| source.entry_block(region)).collect();
        let mask_bits = self.crossing_mask_bits(&blocks);
        let results = self.layout(source.results(op), mask_bits);

        let (operands, regions) = if opcode == Opcode::While {
            let carried = self.layout(source.arguments(blocks[0]).iter().copied(), mask_bits);
            let forwarded = self.layout(source.arguments(blocks[1]).iter().copied(), mask_bits);
            let initial = self.flatten(operands, &carried);
            let test = self.region(blocks[0], &carried, Opcode::Condition, &results);
            (initial, vec![test, self.region(blocks[1], &forwarded, Opcode::Yield, &carried)])
        } else {
            let flat = self.flatten_conditional(operands, &results);
            let arm = |&block: &Block| self.region(block, &[], Opcode::Yield, &results);
            let regions = blocks.iter().map(arm).collect();
            (flat, regions)
        };
        let flat = self.out.builder().control(opcode, &operands, &regions);
        self.bind(&results, &flat);
    }

    /// The lane width for the masks that cross a branch: the least that any comparison or select inside it
    /// has, since narrow masks take fewer registers.
    fn crossing_mask_bits(&self, blocks: &[Block]) -> u32 {
        let source = self.source;
        let widths = blocks.iter().flat_map(|&block| source.ops(block)).filter_map(|&op| {
            let has_mask =
                matches!(source[op].opcode, Opcode::CmpF | Opcode::CmpI | Opcode::Select)
                    && self.unrolling.varying.has(source.result(op));
            has_mask.then(|| source.ty(source.operands(op)[1]).bits()).filter(|&bits| bits > 1)
        });
        widths.min().unwrap_or(0).max(self.batch.narrowest_bits)
    }

    fn layout(&self, values: impl Iterator<Item = Value>, mask_bits: u32) -> Layout {
        let shape = |value| match self.source.ty(value) {
            _ if !self.unrolling.varying.has(value) => Shape::Scalar,
            Type::I1 => Shape::Lanes(mask_bits),
            ty => Shape::Lanes(ty.bits()),
        };
        values.map(|value| (value, shape(value))).collect()
    }

    fn region(
        &mut self,
        block: Block,
        arguments: &[(Value, Shape)],
        terminator: Opcode,
        handed_on: &[(Value, Shape)],
    ) -> Region {
        let mark = self.bindings.mark();
        let types = |&(value, shape): &(Value, Shape)| {
            std::iter::repeat_n(shape.of(self.source.ty(value)), self.count(shape))
        };
        let (open, flat) = self.out.open(&arguments.iter().flat_map(types).collect::<Vec<_>>());
        self.bind(arguments, &flat);
        let outer = self.guards.enter_region();
        self.block(block);
        self.leave_guarded_region(outer);
        let yielded = self.source.yielded(block);
        let flat = match terminator {
            Opcode::Condition => self.flatten_conditional(yielded, handed_on),
            _ => self.flatten(yielded, handed_on),
        };
        self.bindings.restore(mark);
        self.out.close(open, terminator, &flat)
    }

    /// The registers of `values`, in the shapes of those that receive them.
    fn flatten(&mut self, values: &[Value], receivers: &[(Value, Shape)]) -> Values {
        values
            .iter()
            .zip(receivers)
            .flat_map(|(&value, &(_, shape))| self.get(value, shape))
            .collect()
    }

    /// As `flatten`, where a condition comes first.
    fn flatten_conditional(&mut self, values: &[Value], receivers: &[(Value, Shape)]) -> Values {
        let mut flat = self.flatten(&values[1..], receivers);
        flat.insert(0, self.scalar(values[0]));
        flat
    }

    fn bind(&mut self, layout: &[(Value, Shape)], mut flat: &[Value]) {
        for &(value, shape) in layout {
            let (registers, rest) = flat.split_at(self.count(shape));
            self.order.note(registers);
            self.bindings.define(value, shape, registers);
            flat = rest;
        }
    }
}
