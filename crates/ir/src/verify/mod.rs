//! The verifier. This file checks what holds for every op: that blocks end properly, and that
//! values are defined where they are used.

mod control;
mod relation;
mod symbols;
mod vector;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{
    Block, Def, Diagnostic, Function, Ir, Module, Op, Opcode, Region, Relation, Traits, Type,
    Value, deeper,
};

/// The rest of a sentence that begins with the name of the op at fault.
type Fault = String;
type Check = Result<(), Fault>;

macro_rules! require {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            return Err(format!($($fault)*));
        }
    };
}
use require;

impl Module {
    /// Checks what MLIR does, for the ops that we know. `type_text` names a type in a message.
    pub fn verify(&self, type_text: &dyn Fn(Type) -> String) -> Result<(), Diagnostic> {
        Verifier::new(&self.ir, type_text).op(self.top, None)
    }
}

impl Function {
    /// Checks a function at any stage, with SIMD types and our own ops.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        let ends_with = self.ir.ops(self.body()).last().map(|&last| self.ir[last].opcode);
        if ends_with != Some(Opcode::Return) {
            return Err(Diagnostic::new(format!("'{}' does not end with a return", self.name)));
        }
        Verifier::new(&self.ir, &|ty| ty.to_string()).region(self.region, None)
    }
}

struct Verifier<'a> {
    ir: &'a Ir,
    type_text: &'a dyn Fn(Type) -> String,
    /// How many isolated ops there are around this point, plus one.
    isolation: u16,
    /// The `isolation` at which each value that dominates this point is defined, and 0 for others.
    visible: SecondaryMap<Value, u16>,
    /// The symbols of the ops around this point, from the nearest module inwards.
    symbols: Vec<FxHashMap<&'a [u8], Op>>,
}

impl<'a> Verifier<'a> {
    fn new(ir: &'a Ir, type_text: &'a dyn Fn(Type) -> String) -> Self {
        let mut visible = SecondaryMap::new();
        visible.resize(ir.value_count());
        Verifier { ir, type_text, isolation: 1, visible, symbols: Vec::new() }
    }

    fn blame(&self, op: Op, fault: Fault) -> Diagnostic {
        Diagnostic::at(self.ir[op].location.span, format!("'{}' {fault}", self.ir.op_name(op)))
    }

    /// `parent` is `None` at the top of a module or of a `Function`.
    fn op(&mut self, op: Op, parent: Option<Op>) -> Result<(), Diagnostic> {
        let opcode = self.ir[op].opcode;
        let checked = self.operands(op).and_then(|()| match opcode.info().relation {
            Relation::Own => self.own_rules(op, parent),
            relation => self.relation(op, relation),
        });
        checked.map_err(|fault| self.blame(op, fault))?;
        if self.ir.regions(op).is_empty() {
            return Ok(());
        }
        let isolates = u16::from(opcode.is(Traits::ISOLATED));
        self.isolation += isolates;
        self.with_symbols_of(op, |verifier| {
            let mut regions = verifier.ir.regions(op).iter();
            regions.try_for_each(|&region| deeper(|| verifier.region(region, Some(op))))
        })?;
        self.isolation -= isolates;
        Ok(())
    }

    fn operands(&self, op: Op) -> Check {
        for (index, &operand) in self.ir.operands(op).iter().enumerate() {
            match self.visible[operand] {
                level if level == self.isolation => {}
                0 if matches!(self.ir.def(operand), Def::Replaced(_)) => {
                    return Err(format!("has a value that was replaced as operand #{index}"));
                }
                0 => {
                    return Err(format!(
                        "uses operand #{index} where its definition does not dominate"
                    ));
                }
                _ => {
                    return Err(format!(
                        "takes operand #{index} from outside its function or module"
                    ));
                }
            }
        }
        Ok(())
    }

    fn region(&mut self, region: Region, owner: Option<Op>) -> Result<(), Diagnostic> {
        let blocks = self.ir.blocks(region);
        // Where the order of ops may mean nothing, nor is a terminator needed.
        let is_graph = blocks.len() == 1
            && owner
                .is_some_and(|op| matches!(self.ir[op].opcode, Opcode::Module | Opcode::Unknown));
        blocks.iter().try_for_each(|&block| self.block_end(block, blocks[0], owner, is_graph))?;
        let unordered = match *blocks {
            [only] if !is_graph => self.block(only, owner).map(|()| Vec::new())?,
            [_, _, ..] => self.reachable_blocks(region, owner)?,
            _ => blocks.to_vec(),
        };
        if !unordered.is_empty() {
            blocks.iter().for_each(|&block| self.set_visible(block, self.isolation));
            unordered.into_iter().try_for_each(|block| self.block(block, owner))?;
        }
        blocks.iter().for_each(|&block| self.set_visible(block, 0));
        Ok(())
    }

    /// Gives the blocks that are left. Dominance means nothing there, as they never run.
    fn reachable_blocks(
        &mut self,
        region: Region,
        owner: Option<Op>,
    ) -> Result<Vec<Block>, Diagnostic> {
        let order = self.ir.dominator_order(region);
        let mut dominators = Vec::new();
        for &(block, depth) in &order {
            dominators.drain(depth..).for_each(|block| self.set_visible(block, 0));
            dominators.push(block);
            self.block(block, owner)?;
        }
        let reachable: rustc_hash::FxHashSet<Block> = order.iter().map(|entry| entry.0).collect();
        Ok(self
            .ir
            .blocks(region)
            .iter()
            .copied()
            .filter(|block| !reachable.contains(block))
            .collect())
    }

    /// Leaves the block's values visible.
    fn block(&mut self, block: Block, owner: Option<Op>) -> Result<(), Diagnostic> {
        let ir = self.ir;
        ir.arguments(block).iter().for_each(|&argument| self.visible[argument] = self.isolation);
        for &op in ir.ops(block) {
            self.op(op, owner)?;
            ir.results(op).for_each(|result| self.visible[result] = self.isolation);
        }
        Ok(())
    }

    fn set_visible(&mut self, block: Block, level: u16) {
        let results = self.ir.ops(block).iter().flat_map(|&op| self.ir.results(op));
        for value in self.ir.arguments(block).iter().copied().chain(results) {
            self.visible[value] = level;
        }
    }

    fn block_end(
        &self,
        block: Block,
        entry: Block,
        owner: Option<Op>,
        is_graph: bool,
    ) -> Result<(), Diagnostic> {
        let ir = self.ir;
        let ends = |op: Op| ir[op].opcode.is(Traits::TERMINATOR) || !ir.successors(op).is_empty();
        let Some((&last, others)) = ir.ops(block).split_last() else {
            let empty = owner.filter(|_| !is_graph);
            return empty
                .map_or(Ok(()), |op| Err(self.blame(op, "has a block with no terminator".into())));
        };
        let (op, fault) = match others.iter().find(|&&op| ends(op)) {
            Some(&early) => (early, "must be the last op of its block"),
            None if !(is_graph || ends(last) || ir[last].opcode == Opcode::Unknown) => {
                (last, "ends a block, but is not a terminator")
            }
            None if ir.successors(last).contains(&entry) => {
                (last, "cannot branch to an entry block")
            }
            None => return Ok(()),
        };
        Err(self.blame(op, fault.into()))
    }

    /// Checks the numbers of operands, results, regions and successors. `None` is any number.
    fn counts(&self, op: Op, expected: [Option<usize>; 4]) -> Check {
        let ir = self.ir;
        let actual = [
            ir.operands(op).len(),
            ir.results(op).len(),
            ir.regions(op).len(),
            ir.successors(op).len(),
        ];
        for (index, what) in ["operand", "result", "region", "successor"].into_iter().enumerate() {
            let count = expected[index].unwrap_or(actual[index]);
            let plural = if count == 1 { "" } else { "s" };
            require!(
                count == actual[index],
                "must have {count} {what}{plural}, not {}",
                actual[index]
            );
        }
        Ok(())
    }

    fn text(&self, ty: Type) -> String {
        format!("'{}'", (self.type_text)(ty))
    }

    fn types(&self, values: impl IntoIterator<Item = Value>) -> smallvec::SmallVec<[Type; 4]> {
        values.into_iter().map(|value| self.ir.ty(value)).collect()
    }

    fn same_types(&self, what: &str, actual: &[Type], expected: &[Type]) -> Check {
        let list = |types: &[Type]| {
            types.iter().map(|&ty| (self.type_text)(ty)).collect::<Vec<_>>().join(", ")
        };
        require!(
            actual == expected,
            "has {what} ({}) where ({}) are needed",
            list(actual),
            list(expected)
        );
        Ok(())
    }
}
