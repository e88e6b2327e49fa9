//! What a stage does for one element, and the scalar function that is compiled for it.

use estrin_ir::{
    Builder, Function, Op, Opcode, Reduction, Signature, Signedness, Type, Value, Values, deeper,
};
use estrin_passes::inline::{Cloner, constant};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fuse::Fusion;
use crate::fuse::unindex::Sum;
use crate::graph::{Graph, Id, Kind};
use crate::map::Map;
use crate::shapes::Role;
use crate::{Access, Reduce, Source, Stage, Table, Work};

/// It has no lengths and no strides, so stages with equal bodies can share their code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    /// Each uses only earlier ones.
    terms: Vec<Term>,
    results: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Term {
    /// The stage's next input.
    Load(Type),
    /// One result of an op of the graph.
    Op(Op, usize, SmallVec<[usize; 3]>),
    Zero(Type),
    /// A reduction that is written out.
    Fold(Reduction, SmallVec<[usize; 3]>),
}

pub(crate) fn stage(fusion: &Fusion, number: usize) -> Stage {
    let draft = &fusion.stages[number];
    let mut writer = Writer {
        fusion,
        stage: number,
        body: Body::default(),
        inputs: Vec::new(),
        known: FxHashMap::default(),
    };
    let (mut stores, mut reductions) = (Vec::new(), Vec::new());
    for sink in draft.sinks.iter().filter(|sink| sink.reduction.is_none()) {
        let term = writer.term(sink.node, &sink.map);
        writer.body.results.push(term);
        stores.push(sink.target.clone());
    }
    for Sum { parts, target } in &draft.sums {
        let term = writer.sum(parts, fusion.arrays[target.array].ty);
        writer.body.results.push(term);
        stores.push(target.clone());
    }
    for (sink, reduction) in draft.sinks.iter().filter_map(|it| Some((it, it.reduction?))) {
        let source = match writer.in_memory(sink.node, &sink.map) {
            Some(access) => Source::Memory(access),
            None => Source::Result(writer.result(sink.node, &sink.map)),
        };
        let ty = fusion.graph.nodes[sink.node].ty;
        reductions.push(Reduce { reduction, ty, source, target: sink.target.clone() });
    }

    let work = if let Some(node) = draft.lookup {
        let parts = fusion.lookup_parts(node);
        let [access, keys] =
            parts.each_ref().map(|(part, map)| writer.in_memory(*part, map).expect("it was kept"));
        let table = Table { access, shape: fusion.shaped[parts[0].0].shape.clone() };
        writer.inputs.push(keys);
        stores.push(fusion.whole(fusion.homes[node].expect("a look-up is kept").array));
        match fusion.shaped[node].role {
            Role::Take(axis) => Work::Take { table, axis },
            Role::Untake(axis) => {
                writer.inputs.push(table.access);
                Work::Untake { axis }
            }
            _ => Work::Search(table),
        }
    } else if writer.body.results.is_empty() {
        Work::Nothing
    } else {
        Work::Compute(writer.body)
    };
    let (domain, reduced) = (draft.domain.clone(), draft.reduced.unwrap_or_default());
    Stage { domain, reduced, tile_axis: 0, work, inputs: writer.inputs, stores, reductions }
}

struct Writer<'a> {
    fusion: &'a Fusion<'a>,
    stage: usize,
    body: Body,
    inputs: Vec<Access>,
    known: FxHashMap<(Id, Map), usize>,
}

impl Writer<'_> {
    /// The array that this stage would load the node from.
    fn home(&self, node: Id) -> Option<usize> {
        self.fusion.homes[node].filter(|home| home.stage != Some(self.stage)).map(|home| home.array)
    }

    /// The first node behind any views, and the map that leads to its elements.
    fn behind_views(&self, mut node: Id, map: &Map) -> (Id, Map) {
        let mut map = map.clone();
        while self.home(node).is_none()
            && matches!(self.fusion.shaped[node].role, Role::View(_) | Role::Join { .. })
        {
            (node, map) = self.fusion.parts(node, &map).expect("it was not kept").remove(0);
        }
        (node, map)
    }

    fn in_memory(&self, node: Id, map: &Map) -> Option<Access> {
        let (node, map) = self.behind_views(node, map);
        Some(Access { array: self.home(node)?, map })
    }

    /// The place of the node among the body's results.
    fn result(&mut self, node: Id, map: &Map) -> usize {
        let term = self.term(node, map);
        let results = &mut self.body.results;
        results.iter().position(|&it| it == term).unwrap_or_else(|| {
            results.push(term);
            results.len() - 1
        })
    }

    fn sum(&mut self, parts: &[(Id, Map)], ty: Type) -> usize {
        let parts: SmallVec<_> = parts.iter().map(|(part, map)| self.term(*part, map)).collect();
        self.body.terms.push(match parts[..] {
            [] => Term::Zero(ty),
            [only] => return only,
            _ => Term::Fold(if ty == Type::I1 { Reduction::Any } else { Reduction::Sum }, parts),
        });
        self.body.terms.len() - 1
    }

    fn term(&mut self, node: Id, map: &Map) -> usize {
        let key = self.behind_views(node, map);
        if let Some(&term) = self.known.get(&key) {
            return term;
        }
        let (fusion, (node, map)) = (self.fusion, &key);
        let term = if let Some(array) = self.home(*node) {
            self.inputs.push(Access { array, map: map.clone() });
            Term::Load(fusion.graph.nodes[*node].ty)
        } else {
            let parts = fusion.parts(*node, map).expect("it was not kept");
            let parts = parts.iter().map(|(part, map)| deeper(|| self.term(*part, map))).collect();
            match (&fusion.graph.nodes[*node].kind, &fusion.shaped[*node].role) {
                (&Kind::Op(op, result), _) => Term::Op(op, result, parts),
                (_, &Role::Reduce { reduction, .. }) => Term::Fold(reduction, parts),
                _ => unreachable!("every other node is kept, or is a view"),
            }
        };
        self.body.terms.push(term);
        self.known.insert(key, self.body.terms.len() - 1);
        self.body.terms.len() - 1
    }
}

impl Graph {
    /// From an element of each of a stage's inputs to the body's results.
    pub fn function(&self, body: &Body) -> Function {
        let loads = body
            .terms
            .iter()
            .filter_map(|it| if let Term::Load(ty) = it { Some(*ty) } else { None });
        let mut function = Function::new(&self.name, Signature::new(loads.collect(), Vec::new()));
        let (block, mut arguments) = (function.body(), function.arguments().to_vec().into_iter());
        let (mut builder, mut cloner) =
            (Builder::new(&mut function.ir, block), Cloner::new(&self.ir));
        // An op with several results is copied once for all of them.
        let mut copies = FxHashMap::default();
        let mut values: Vec<Value> = Vec::new();
        for term in &body.terms {
            values.push(match term {
                Term::Load(_) => arguments.next().expect("each load has an argument"),
                Term::Op(op, result, parts) => {
                    let copy = *copies.entry((op, parts)).or_insert_with(|| {
                        let parts: Values = parts.iter().map(|&part| values[part]).collect();
                        self.ir
                            .inputs(*op)
                            .into_iter()
                            .zip(&parts)
                            .for_each(|(old, &new)| cloner.bind(old, new));
                        let copy = cloner.op(&mut builder, *op);
                        // `op` also stands for like ops, which may not repeat an operand as it does.
                        builder.ir.set_operands(copy, &parts[..self.ir.operands(*op).len()]);
                        copy
                    });
                    builder.ir.results(copy).nth(*result).expect("the op has this result")
                }
                Term::Zero(ty) => constant(&mut builder, *ty, [0; 2]),
                Term::Fold(reduction, parts) => fold(
                    &mut builder,
                    *reduction,
                    &parts.iter().map(|&part| values[part]).collect::<Values>(),
                ),
            });
        }
        let results: Values = body.results.iter().map(|&term| values[term]).collect();
        builder.terminate(Opcode::Return, &results);
        function.signature.outputs = results.iter().map(|&it| function.ir.ty(it)).collect();
        function
    }
}

/// A whole reduction.
fn fold(builder: &mut Builder, reduction: Reduction, terms: &[Value]) -> Value {
    let (ty, total) = (builder.ir.ty(terms[0]), pairwise(builder, reduction, terms));
    if ty.format().is_none() || reduction != Reduction::Sum {
        return total;
    }
    // NumPy's sums start from +0, so that none is -0.
    let zero = constant(builder, ty, [0; 2]);
    pairwise(builder, reduction, &[total, zero])
}

/// The terms, combined as a binary tree of neighbours. The reduction gives no index.
pub fn pairwise(builder: &mut Builder, reduction: Reduction, terms: &[Value]) -> Value {
    use {Opcode::*, Reduction::*};
    if let [only] = terms {
        return *only;
    }
    let ty = builder.ir.ty(terms[0]);
    let by_type = |integer, float, complex| match ty {
        Type::Float(_) => float,
        Type::Complex(_) => complex,
        _ => integer,
    };
    let opcode = match reduction {
        Sum => by_type(AddI, AddF, ComplexAdd),
        Product => by_type(MulI, MulF, ComplexMul),
        Min(Signedness::Unsigned) => MinUI,
        Max(Signedness::Unsigned) => MaxUI,
        Min(_) => by_type(MinSI, MinimumF, MinimumF),
        Max(_) => by_type(MaxSI, MaximumF, MaximumF),
        Any => OrI,
        All => AndI,
        ArgMin(_) | ArgMax(_) => unreachable!("these are never written out"),
    };
    let (first, second) = terms.split_at(terms.len().div_ceil(2));
    let halves = [first, second].map(|half| pairwise(builder, reduction, half));
    builder.op(opcode, &halves)
}
