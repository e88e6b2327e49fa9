//! `--inline`. Callees are copied from the module as it was read, into the functions that stay.

use estrin_ir::{
    AttrData, Block, Builder, Diagnostic, Imm, Ir, Loc, Op, Opcode, Region, Traits, Values, deeper,
    rewrite,
};
use estrin_passes::inline::{Cloner, MAX_INLINED_OPS};
use estrin_passes::simplify::control;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::nesting::children;
use crate::{Settings, canonicalize, symbols};

pub fn run(ir: &mut Ir, top: Op, settings: &Settings) -> Result<(), Diagnostic> {
    // Any other `top` only holds the ops that a pipeline has chosen.
    let is_whole_module = ir[top].opcode == Opcode::Module;
    if !is_whole_module && let Some(function) = functions_in(ir, top).next() {
        let message = "`inline` runs on a module, not on a function";
        return Err(Diagnostic::at(ir[function].location.span, message)
            .with_help("move it one level up in the pipeline"));
    }
    let source = ir.clone();
    // Another dialect's module, such as `gpu.module`, is known by the functions that it holds.
    let mut modules = Vec::new();
    let mut note = |op| modules.extend(functions_in(&source, op).next().map(|_| op));
    note(top);
    source.regions(top).iter().for_each(|&region| source.walk(region, &mut note));
    for &module in &modules {
        // A function of an inner module may be named from outside it.
        Inliner::new(&source, module, settings.threshold).module(ir, module, module == top);
    }
    if settings.canonicalizes { canonicalize::run(ir, top, settings) } else { Ok(()) }
}

struct Inliner<'source> {
    source: &'source Ir,
    cloner: Cloner<'source>,
    functions: FxHashMap<&'source str, Op>,
    /// The number of ops in each function that may be inlined.
    sizes: FxHashMap<Op, u64>,
    threshold: u64,
    /// How many more ops the present function may gain, and the most from one callee.
    room: u64,
    largest: u64,
}

impl<'source> Inliner<'source> {
    fn new(source: &'source Ir, module: Op, threshold: u64) -> Self {
        let functions = functions_in(source, module);
        let mut inliner = Inliner {
            source,
            cloner: Cloner::new(source),
            functions: functions
                .clone()
                .filter_map(|op| Some((source.symbol_name(op)?, op)))
                .collect(),
            sizes: functions
                .clone()
                .filter(|&op| is_inlinable(source, op))
                .map(|op| (op, size(source, op)))
                .collect(),
            threshold,
            room: 0,
            largest: 0,
        };
        let mut on_path = FxHashMap::default();
        functions.for_each(|function| inliner.break_cycles(function, &mut on_path));
        inliner
    }

    /// Keeps one function of each cycle of calls from being inlined.
    fn break_cycles(&mut self, function: Op, on_path: &mut FxHashMap<Op, bool>) {
        match on_path.get(&function) {
            Some(true) => _ = self.sizes.remove(&function),
            Some(false) => {}
            None => {
                on_path.insert(function, true);
                let source = self.source;
                source.walk(source.regions(function)[0], &mut |op| {
                    if let Some(callee) = self.callee(source, op) {
                        deeper(|| self.break_cycles(callee, on_path));
                    }
                });
                on_path.insert(function, false);
            }
        }
    }

    fn callee(&self, ir: &Ir, call: Op) -> Option<Op> {
        let (Opcode::Call, Imm::Attr(attr)) = (ir[call].opcode, ir[call].imm) else { return None };
        let AttrData::Symbol(path) = ir.attr_data(attr) else { return None };
        self.functions.get(&*path[0]).copied().filter(|_| path.len() == 1)
    }

    /// Works outward from what must stay, so that a function about to be removed costs nothing.
    fn module(&mut self, ir: &mut Ir, module: Op, removes: bool) {
        let may_go = |&op: &Op| {
            let visibility = ir.property(op, "sym_visibility");
            removes
                && ir[op].opcode == Opcode::Func
                && !ir.blocks(ir.regions(op)[0]).is_empty()
                && matches!(visibility, Some(AttrData::String(text)) if **text == *b"private")
        };
        let mut unused: FxHashSet<Op> = children(ir, module).filter(may_go).collect();
        let mut pending: Vec<Op> = children(ir, module).filter(|op| !unused.contains(op)).collect();
        pending.push(module);
        while let Some(op) = pending.pop() {
            if ir[op].opcode == Opcode::Func {
                self.function(ir, op);
            }
            symbols::mentioned(ir, op, op != module, &mut |name| {
                pending
                    .extend(self.functions.get(name).filter(|&function| unused.remove(function)));
            });
        }
        if removes {
            let body = ir.entry_block(ir.regions(module)[0]);
            ir.ops_mut(body).retain(|op| !unused.contains(op));
            unused.into_iter().for_each(|op| ir.erase(op));
        }
    }

    fn function(&mut self, ir: &mut Ir, function: Op) {
        let region = ir.regions(function)[0];
        self.room = MAX_INLINED_OPS;
        self.largest = size(ir, function).saturating_mul(self.threshold) / 100;
        loop {
            rewrite(ir, region, &mut |builder: &mut Builder, op| self.straight_call(builder, op));
            if !self.branching_calls(ir, region) {
                break;
            }
            ir.resolve_all_operands(region);
        }
    }

    /// The callee of a call that is to be inlined, if it has as many blocks as `wanted` likes.
    fn admit(&mut self, ir: &Ir, call: Op, wanted: fn(usize) -> bool) -> Option<Op> {
        let callee = self.callee(ir, call).filter(|_| ir.property(call, "no_inline").is_none())?;
        let size = self.sizes.get(&callee).filter(|&&size| size <= self.largest)?;
        wanted(self.source.blocks(self.source.regions(callee)[0]).len()).then_some(())?;
        self.room = self.room.checked_sub(*size)?;
        Some(callee)
    }

    fn straight_call(&mut self, builder: &mut Builder, call: Op) -> Option<Values> {
        let callee = self.admit(builder.ir, call, |blocks| blocks == 1)?;
        let body = self.copy_body(builder.ir, callee, call)[0];
        let arguments = Values::from_slice(builder.ir.operands(call));
        let results = control::splice(builder, body, &arguments);
        std::mem::take(builder.ir.ops_mut(body))
            .into_iter()
            .for_each(|last| builder.ir.erase(last));
        Some(results)
    }

    /// Splits the function's own blocks at calls of functions that branch. No other region may branch.
    fn branching_calls(&mut self, ir: &mut Ir, region: Region) -> bool {
        let (mut blocks, before) = (Vec::new(), ir.blocks(region).len());
        for mut block in ir.blocks(region).to_vec() {
            blocks.push(block);
            for op in std::mem::take(ir.ops_mut(block)) {
                let Some(callee) = self.admit(ir, op, |blocks| blocks > 1) else {
                    ir.ops_mut(block).push(op);
                    continue;
                };
                let (body, rest) = (self.copy_body(ir, callee, op), ir.new_block(region));
                for result in ir.results(op) {
                    let argument = ir.add_argument(rest, ir.ty(result), ir[op].location);
                    ir.replace(result, argument);
                }
                let arguments = Values::from_slice(ir.operands(op));
                let enter =
                    Builder::replacing(ir, block, op).typed(Opcode::Br, Imm::None, &arguments, &[]);
                ir.details_mut(enter).successors.push(body[0]);
                ir.erase(op);
                body.iter().for_each(|&block| return_to(ir, block, rest));
                blocks.extend(body.into_iter().chain([rest]));
                block = rest;
            }
        }
        *ir.blocks_mut(region) = blocks;
        ir.blocks(region).len() > before
    }

    /// The blocks of a copy of `callee`, whose locations say where it was called.
    fn copy_body(&mut self, ir: &mut Ir, callee: Op, call: Op) -> Vec<Block> {
        let scratch = ir.new_region();
        let scratch = ir.new_block(scratch);
        let copy = self.cloner.op(&mut Builder::new(ir, scratch), callee);
        let region = ir.regions(copy)[0];
        if let Some(caller) = ir[call].location.attr {
            for op in ir.all_ops(region) {
                let site = ir[op].location.attr.map(|callee| Loc::CallSite { callee, caller });
                ir[op].location.attr = site.map(|site| ir.location_attr(site));
            }
        }
        std::mem::take(ir.blocks_mut(region))
    }
}

fn return_to(ir: &mut Ir, block: Block, target: Block) {
    if let Some(&last) = ir.ops(block).last().filter(|&&last| ir[last].opcode == Opcode::Return) {
        ir[last].opcode = Opcode::Br;
        ir.details_mut(last).successors.push(target);
    }
}

fn functions_in(ir: &Ir, module: Op) -> impl Iterator<Item = Op> + Clone {
    children(ir, module).filter(|&op| ir[op].opcode == Opcode::Func)
}

fn size(ir: &Ir, function: Op) -> u64 {
    let mut count = 0;
    ir.walk(ir.regions(function)[0], &mut |_| count += 1);
    count
}

/// Another dialect's terminator may be a way to return, and what its affine ops may use as a symbol
/// depends on their place.
fn is_inlinable(ir: &Ir, function: Op) -> bool {
    let region = ir.regions(function)[0];
    let ends_plainly = |&block: &Block| {
        ir.ops(block).last().is_some_and(|&last| {
            ir[last].opcode.is(Traits::TERMINATOR) || !ir.successors(last).is_empty()
        })
    };
    !ir.any_op(region, |op| ir.op_name(op).starts_with("affine."))
        && ir.property(function, "no_inline").is_none()
        && !ir.blocks(region).is_empty()
        && ir.blocks(region).iter().all(ends_plainly)
}
