//! If-conversion, or predication: control flow that differs between lanes becomes masks and selects.
//!
//! It needs a legal function. The function stays scalar, with masks as `i1` values. It guarantees
//! that every `If`, `While` and `Rare` has a condition that all lanes share: `AnyLane` of a mask,
//! where it did not have one.
//!
//! ```text
//! r = If c { a = ...; Yield a }            a = ...
//!          { b = ...; Yield b }       =>   b = ...
//!                                          r = Select c a b
//!
//! r = Rare c y { z = ...; Yield z }   =>   r = Rare (AnyLane c) y { z = ...; Yield (Select c z y) }
//! ```

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    Block, Builder, Function, Imm, Ir, Location, Op, Opcode, Region, Scalar, Type, Value, Values,
    deeper, remove_dead,
};
use rustc_hash::FxHashMap;

use super::captures::Captures;
use super::demand::{Demand, LaneSet};
use super::varying::Varying;

/// A side of an `If` with fewer ops than this is not worth a test and a branch.
const SKIP_FROM_OPS: u32 = 32;

pub fn if_convert(function: &mut Function) {
    let body = function.body();
    if function.ir.ops(body).iter().all(|&op| function.ir.regions(op).is_empty()) {
        return;
    }
    let captures = Captures::of(function);
    let (varying, demand) = (Varying::of(function), Demand::of(function, &captures));
    let ir = &mut function.ir;
    let (placed, original_values) = (SecondaryMap::with_capacity(ir.op_count()), ir.value_count());
    let mut pass = Converter { ir, captures, varying, demand, placed, original_values };
    let returned = pass.convert(body, body, None);
    pass.at(body).terminate(Opcode::Return, &returned);
    remove_dead(&mut function.ir, function.region);
}

/// The mask, if `condition` is whether any lane of one is set.
pub fn lanes_of(ir: &Ir, condition: Value) -> Option<Value> {
    let test = ir.defining_op(condition).filter(|&op| ir[op].opcode == Opcode::AnyLane)?;
    Some(ir.operands(test)[0])
}

/// Whether `op` is a loop that runs until its last lane is done, or a branch that any lane can take.
pub fn waits_for_lanes(ir: &Ir, op: Op) -> bool {
    let condition = match ir[op].opcode {
        Opcode::While => ir.yielded(ir.entry_block(ir.regions(op)[0]))[0],
        Opcode::If => ir.operands(op)[0],
        _ => return false,
    };
    let terms = ir.defining_op(condition).map_or(&[][..], |op| ir.operands(op));
    std::iter::once(&condition).chain(terms).any(|&term| lanes_of(ir, term).is_some())
}

/// The lanes that are switched on; `None` is all of them.
type Mask = Option<Value>;

/// The block that is being filled.
struct Site {
    block: Block,
    active: Mask,
    demand_masks: FxHashMap<LaneSet, Mask>,
}

struct Converter<'a> {
    ir: &'a mut Ir,
    captures: Captures,
    varying: Varying,
    demand: Demand,
    placed: SecondaryMap<Op, bool>,
    /// The values from this index up are those that this pass made.
    original_values: usize,
}

impl Converter<'_> {
    /// Moves the ops of `from` to the end of `block`. Gives what `from` handed on.
    fn convert(&mut self, from: Block, block: Block, active: Mask) -> Values {
        let mut ops = std::mem::take(self.ir.ops_mut(from));
        let terminator = ops.pop().expect("a block ends in a terminator");
        let mut site = Site { block, active, demand_masks: FxHashMap::default() };
        ops.into_iter().for_each(|op| self.place(op, &mut site));
        let yielded = Values::from_slice(self.ir.operands(terminator));
        self.ir.erase(terminator);
        yielded
    }

    fn place(&mut self, op: Op, site: &mut Site) {
        if std::mem::replace(&mut self.placed[op], true) {
            return;
        }
        self.ir.resolve_operands(op);
        let Some(&first) = self.ir.regions(op).first() else {
            return self.ir.ops_mut(site.block).push(op);
        };
        let active = self.demand_mask(self.demand.lanes(op), site);
        let condition = match self.ir[op].opcode {
            Opcode::While => self.ir.yielded(self.ir.entry_block(first))[0],
            _ => self.ir.operands(op)[0],
        };
        if !self.varies(condition) {
            return deeper(|| self.keep_branch(op, site.block, active));
        }
        let regions = std::mem::take(&mut self.ir.details_mut(op).regions);
        let results = deeper(|| match self.ir[op].opcode {
            Opcode::If => self.flatten_if(condition, &regions, site.block, active),
            Opcode::Rare => self.share_rare(op, first, site.block, active),
            _ => self.mask_loop(op, &regions, site.block, active),
        });
        self.ir.results(op).zip(results).for_each(|(old, new)| self.ir.replace(old, new));
        self.ir.erase(op);
    }

    fn is_original(&self, value: Value) -> bool {
        (value.as_u32() as usize) < self.original_values
    }

    fn varies(&self, value: Value) -> bool {
        !self.is_original(value) || self.varying.has(value)
    }

    fn demand_mask(&mut self, set: Option<LaneSet>, site: &mut Site) -> Mask {
        let Some(set) = set else { return site.active };
        if let Some(&mask) = site.demand_masks.get(&set) {
            return mask;
        }
        let narrowing = self.demand.narrowing(set);
        let outer = self.demand_mask(narrowing.outer, site);
        self.place_early(narrowing.condition, site);
        let mask =
            Some(narrow(&mut self.at(site.block), outer, narrowing.condition, narrowing.truth));
        site.demand_masks.insert(set, mask);
        mask
    }

    /// Computes `value` now, if the source has it further down.
    fn place_early(&mut self, value: Value, site: &mut Site) {
        let Some(op) = self.ir.defining_op(value) else { return };
        if self.is_original(value) && !self.placed[op] {
            for input in self.captures.inputs(self.ir, op).collect::<Values>() {
                deeper(|| self.place_early(input, site));
            }
            self.place(op, site);
        }
    }

    fn keep_branch(&mut self, op: Op, block: Block, active: Mask) {
        for (index, region) in self.ir.regions(op).to_vec().into_iter().enumerate() {
            let inner = self.ir.entry_block(region);
            let is_test = self.ir[op].opcode == Opcode::While && index == 0;
            let terminator = if is_test { Opcode::Condition } else { Opcode::Yield };
            let yielded = self.convert(inner, inner, active);
            self.at(inner).terminate(terminator, &yielded);
        }
        self.ir.ops_mut(block).push(op);
    }

    fn flatten_if(
        &mut self,
        condition: Value,
        sides: &[Region],
        block: Block,
        active: Mask,
    ) -> Values {
        let [chosen, other] = [(sides[0], true), (sides[1], false)].map(|(side, truth)| {
            let lanes = narrow(&mut self.at(block), active, condition, truth);
            self.run_side(side, block, lanes)
        });
        select_each(&mut self.at(block), condition, &chosen, &other)
    }

    /// A side that holds a loop is always skipped when no lane takes it: the loop might not end.
    fn run_side(&mut self, side: Region, block: Block, lanes: Value) -> Values {
        let inner = self.ir.entry_block(side);
        if is_cheaper_than(self.ir, inner, SKIP_FROM_OPS) {
            return self.convert(inner, block, Some(lanes));
        }
        let yielded = self.convert(inner, inner, Some(lanes));
        self.at(inner).terminate(Opcode::Yield, &yielded);
        let b = &mut self.at(block);
        let skipped = b.region(&[], Opcode::Yield, |b, _| zeros_like(b, &yielded));
        let wanted = any_lane(b, lanes);
        b.control(Opcode::If, &[wanted], &[side, skipped])
    }

    fn share_rare(&mut self, op: Op, cold: Region, block: Block, active: Mask) -> Values {
        let mut operands = Values::from_slice(self.ir.operands(op));
        let lanes = narrow(&mut self.at(block), active, operands[0], true);
        let inner = self.ir.entry_block(cold);
        let rare = self.convert(inner, inner, Some(lanes));
        let merged = select_each(&mut self.at(inner), lanes, &rare, &operands[1..]);
        self.at(inner).terminate(Opcode::Yield, &merged);
        operands[0] = any_lane(&mut self.at(block), lanes);
        self.at(block).control(Opcode::Rare, &operands, &[cold])
    }

    /// The loop also carries the lanes that still run, and each used result as it was when its
    /// lane last ran. Its own values are not masked: a finished lane goes on computing and is
    /// ignored, so no select lengthens the critical path.
    fn mask_loop(&mut self, op: Op, regions: &[Region], block: Block, active: Mask) -> Values {
        let (test, body) = (self.ir.entry_block(regions[0]), self.ir.entry_block(regions[1]));
        let mut results: Values = self.ir.results(op).collect();
        let used: Vec<usize> =
            (0..results.len()).filter(|&index| self.ir.use_count(results[index]) > 0).collect();
        let pick = |values: &[Value]| used.iter().map(|&index| values[index]).collect::<Values>();

        let mut initial = Values::from_slice(self.ir.operands(op));
        let mut added = zeros_like(&mut self.at(block), &pick(&results));
        added
            .insert(0, active.unwrap_or_else(|| self.at(block).constant(Scalar::new(Type::I1, 1))));
        initial.extend_from_slice(&added);
        let [in_test, in_body] = [test, body].map(|block| {
            let add = |&like| self.ir.add_argument(block, self.ir.ty(like), Location::default());
            added.iter().map(add).collect::<Values>()
        });

        let mut forwarded = self.convert(test, test, Some(in_test[0]));
        let (per_lane, shared) = self.split_condition(forwarded[0]);
        let b = &mut self.at(test);
        let kept = select_each(b, in_test[0], &pick(&forwarded[1..]), &in_test[1..]);
        let running = narrow(b, Some(in_test[0]), per_lane, true);
        let any_running = any_lane(b, running);
        forwarded[0] = narrow(b, shared, any_running, true);
        forwarded.push(running);
        forwarded.extend(kept);
        b.terminate(Opcode::Condition, &forwarded);

        let mut next = self.convert(body, body, Some(in_body[0]));
        next.extend(in_body);
        self.at(body).terminate(Opcode::Yield, &next);

        let all = self.at(block).control(Opcode::While, &initial, regions);
        let (original, kept) = (&all[..results.len()], &all[results.len() + 1..]);
        results.copy_from_slice(original);
        used.iter().zip(kept).for_each(|(&index, &value)| results[index] = value);
        results
    }

    /// Separates a loop's condition from a term that all lanes share, such as a cap on the trips.
    fn split_condition(&self, condition: Value) -> (Value, Option<Value>) {
        let and = self.ir.defining_op(condition).filter(|&op| self.ir[op].opcode == Opcode::AndI);
        match and.map(|op| self.ir.operands(op)) {
            Some(&[a, b]) if !self.varies(b) => (a, Some(b)),
            Some(&[a, b]) if !self.varies(a) => (b, Some(a)),
            _ => (condition, None),
        }
    }

    fn at(&mut self, block: Block) -> Builder<'_> {
        Builder::new(self.ir, block)
    }
}

/// Whether `block` holds no loop, and fewer than `limit` ops.
fn is_cheaper_than(ir: &Ir, block: Block, limit: u32) -> bool {
    let (mut pending, mut count) = (vec![block], 0);
    while let Some(block) = pending.pop() {
        for &op in ir.ops(block) {
            count += u32::from(!matches!(ir[op].opcode, Opcode::Const | Opcode::Yield));
            if count >= limit || ir[op].opcode == Opcode::While {
                return false;
            }
            pending.extend(ir.regions(op).iter().map(|&region| ir.entry_block(region)));
        }
    }
    true
}

/// The lanes of `mask` in which `condition` is `truth`.
fn narrow(b: &mut Builder, mask: Mask, mut condition: Value, truth: bool) -> Value {
    if !truth {
        let all = b.constant(Scalar::new(Type::I1, 1));
        condition = b.op(Opcode::XorI, &[condition, all]);
    }
    mask.map_or(condition, |mask| b.op(Opcode::AndI, &[mask, condition]))
}

fn any_lane(b: &mut Builder, mask: Value) -> Value {
    b.value(Opcode::AnyLane, Imm::None, &[mask], Type::I1)
}

fn select_each(b: &mut Builder, condition: Value, chosen: &[Value], other: &[Value]) -> Values {
    chosen.iter().zip(other).map(|(&x, &y)| b.op(Opcode::Select, &[condition, x, y])).collect()
}

fn zeros_like(b: &mut Builder, values: &[Value]) -> Values {
    b.types(values).into_iter().map(|ty| b.constant(Scalar::new(ty, 0))).collect()
}
