//! `--symbol-dce`: removes the symbols that are not public and that nothing live refers to.
//!
//! It is a mark and sweep. A *candidate* is a symbol that may go. Each reference belongs to the
//! nearest candidate around it, and counts once that is live; one with none around it always counts.
//!
//! We have no definitions of other dialects' ops, so we read their part from their form. An op that
//! holds named ops is a symbol table, and a reference inside it may also mean a symbol around it. An
//! op can be a candidate only if its name is a property, as a registered op's is.

use estrin_ir::{AttrData, Diagnostic, Ir, Module, Op, Opcode, deeper};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::nesting::children;
use crate::symbols::{self, Path};

pub fn run(module: &mut Module, top: Op) -> Result<(), Diagnostic> {
    let ir = &module.ir;
    // Any other `top` only holds the ops that a pipeline has chosen.
    let roots = if top == module.top { vec![top] } else { children(ir, top).collect() };
    let is_no_table = |&&op: &&Op| !matches!(ir[op].opcode, Opcode::Module | Opcode::Unknown);
    if let Some(&op) = roots.iter().find(is_no_table) {
        let message = format!("`symbol-dce` runs on a module, not on '{}'", ir.op_name(op));
        return Err(Diagnostic::at(ir[op].location.span, message)
            .with_help("move it one level up in the pipeline"));
    }
    let mut graph = Graph::default();
    for &(_, attr) in &module.metadata.aliases {
        symbols::in_attribute(ir, attr, &mut |path| graph.in_aliases.extend(path));
    }
    for &root in &roots {
        // What surrounds a named module may refer to its `nested` symbols.
        let is_closed = root == module.top || name(ir, root).is_none();
        graph.add(ir, root, Place { table: root, owner: None, is_closed });
    }
    let dead = graph.unreached();
    roots.into_iter().for_each(|root| sweep(&mut module.ir, root, &dead));
    Ok(())
}

/// Where an op stands.
#[derive(Clone, Copy)]
struct Place {
    /// The nearest symbol table around it.
    table: Op,
    /// The nearest candidate around it.
    owner: Option<Op>,
    /// Whether we see every reference to the symbols of `table` that are not public.
    is_closed: bool,
}

#[derive(Default)]
struct Graph<'ir> {
    /// The ops of each name in each table.
    symbols: FxHashMap<(Op, &'ir [u8]), Vec<Op>>,
    /// The table around each table of another dialect.
    outer: FxHashMap<Op, Op>,
    /// The references of each owner, with the table where the search for each begins.
    references: FxHashMap<Option<Op>, Vec<(Op, Path<'ir>)>>,
    candidates: FxHashSet<Op>,
    /// The names in aliases that opaque text mentions. We do not track where those are used.
    in_aliases: FxHashSet<&'ir str>,
}

impl<'ir> Graph<'ir> {
    /// Adds the references of `op`, and all that it holds.
    fn add(&mut self, ir: &'ir Ir, op: Op, mut place: Place) {
        let is_module = ir[op].opcode == Opcode::Module;
        let is_table = is_module || children(ir, op).any(|child| name(ir, child).is_some());
        symbols::references(ir, op, &mut |path| {
            let references = self.references.entry(place.owner).or_default();
            references.extend(is_table.then(|| (op, path.clone())));
            references.push((place.table, path));
        });
        if is_table && op != place.table {
            self.outer.extend((!is_module).then_some((op, place.table)));
            place.table = op;
            place.is_closed |= name(ir, op).is_none() || visibility(ir, op) == b"private";
        }
        for child in children(ir, op) {
            if let Some(name) = name(ir, child) {
                self.symbols.entry((op, name)).or_default().push(child);
            }
            let mut place = place;
            if self.is_candidate(ir, child, place) {
                self.candidates.insert(child);
                place.owner = Some(child);
            }
            deeper(|| self.add(ir, child, place));
        }
    }

    fn is_candidate(&self, ir: &Ir, op: Op, place: Place) -> bool {
        let visibility = visibility(ir, op);
        (visibility == b"private" || visibility == b"nested" && place.is_closed)
            && ir.symbol_name(op).is_some_and(|name| !self.in_aliases.contains(name))
            && ir.results(op).len() == 0
    }

    /// The candidates that no chain of references leads to.
    fn unreached(mut self) -> FxHashSet<Op> {
        let mut pending = vec![None];
        while let Some(owner) = pending.pop() {
            for (table, path) in self.references.remove(&owner).unwrap_or_default() {
                let around = |table: &Op| self.outer.get(table).copied();
                let mut found: Vec<Op> = std::iter::successors(Some(table), around).collect();
                for name in path {
                    let named = |&table: &Op| self.symbols.get(&(table, name.as_bytes()));
                    found = found.iter().filter_map(named).flatten().copied().collect();
                    let reached = found.iter().filter(|&op| self.candidates.remove(op));
                    pending.extend(reached.map(|&op| Some(op)));
                }
            }
        }
        self.candidates
    }
}

fn sweep(ir: &mut Ir, op: Op, dead: &FxHashSet<Op>) {
    for child in children(ir, op).collect::<Vec<_>>() {
        if dead.contains(&child) { ir.erase(child) } else { deeper(|| sweep(ir, child, dead)) }
    }
    for region in ir.regions(op).to_vec() {
        for block in ir.blocks(region).to_vec() {
            ir.ops_mut(block).retain(|child| !dead.contains(child));
        }
    }
}

fn name(ir: &Ir, op: Op) -> Option<&[u8]> {
    string(ir, op, "sym_name")
}

fn visibility(ir: &Ir, op: Op) -> &[u8] {
    string(ir, op, "sym_visibility").unwrap_or(b"public")
}

/// The string that the op has under `key`, as a property or as an attribute.
fn string<'ir>(ir: &'ir Ir, op: Op, key: &str) -> Option<&'ir [u8]> {
    let attributes = ir[op].details.as_ref()?.attributes;
    match ir.property(op, key).or(ir.attr_entry(attributes, key))? {
        AttrData::String(bytes) => Some(bytes),
        _ => None,
    }
}
