//! Loop fusion: which values are kept in memory, and which stage computes each.
//!
//! One backward walk hands each node its *uses*: the stages that need it, each with the index map
//! through which it does. A node then either passes its uses on to its operands, and is computed
//! where it is used, or it is *kept*, and becomes a *sink* of a stage over its own shape.
//!
//! An elementwise value is kept if it is costly and its uses would compute it more than once. That
//! one rule hoists `sin(x)` out of `sin(x) * y` when `x` is a column, shares `exp` between the two
//! passes of a softmax, and cuts a chain of stencils. A value that is larger than every argument and
//! result is computed again instead, so that a reduction over a broadcast makes no big temporary.
//!
//! A node's *level* counts the reductions, and other barriers, on the longest path to it. Stages run
//! by level, and within a level in the reverse of the order in which the walk made them.

pub(crate) mod unindex;

use std::cmp::Reverse;

use estrin_ir::{Float, Reduction, Type};
use smallvec::{SmallVec, smallvec};

use crate::graph::{Graph, Id, WORTH_KEEPING};
use crate::map::{self, Coordinate, Map};
use crate::shapes::{Role, Shaped, element_count};
use crate::{Access, Array, AxisSet, Layout, Shape, Storage};

/// A reduction of so few elements is written out, and the vector runs along the other axes.
const LONGEST_UNROLLED: usize = 8;
/// A temporary of so many elements is never too large.
const SMALL: usize = 1 << 16;
/// A value with more uses is kept whatever its size, or a body could grow exponentially.
const MOST_USES: usize = 256;

pub(crate) struct Fusion<'a> {
    pub graph: &'a Graph,
    pub shaped: &'a [Shaped],
    pub arrays: Vec<Array>,
    pub stages: Vec<Draft>,
    pub homes: Vec<Option<Home>>,
    pub checks: Vec<usize>,
    /// The most elements that a temporary should have.
    pub largest: usize,
    layouts: &'a [Layout],
    uses: Vec<Vec<Use>>,
    levels: Vec<u32>,
    /// Of each node and of all that it needs, down to barriers and to smaller values.
    costs: Vec<u32>,
    /// The elements of the largest argument, or result of a barrier, that each node is computed from.
    widths: Vec<usize>,
}

/// Where a kept node is.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub array: usize,
    /// If it is elementwise: the stage that stores it, and so need not load it.
    pub stage: Option<usize>,
}

/// A stage that has no body yet.
pub(crate) struct Draft {
    pub domain: Shape,
    pub reduced: Option<AxisSet>,
    pub sinks: Vec<Sink>,
    pub sums: Vec<unindex::Sum>,
    /// The `Take`, the `Untake` or the `Search` that is all of it.
    pub lookup: Option<Id>,
    level: u32,
}

/// At each point of the domain, the element of `node` at `map` goes to `target`.
pub(crate) struct Sink {
    pub node: Id,
    pub map: Map,
    pub reduction: Option<Reduction>,
    pub target: Access,
}

#[derive(Clone, PartialEq)]
struct Use {
    stage: usize,
    map: Map,
    /// The stage runs no compiled code, and can only load the value.
    needs_memory: bool,
}

pub(crate) type Parts = SmallVec<[(Id, Map); 3]>;

pub(crate) fn fuse<'a>(
    graph: &'a Graph,
    shaped: &'a [Shaped],
    layouts: &'a [Layout],
) -> Fusion<'a> {
    let count = graph.nodes.len();
    let given =
        layouts.iter().map(|it| &it.shape).chain(graph.results.iter().map(|&it| &shaped[it].shape));
    let mut fusion = Fusion {
        graph,
        shaped,
        arrays: Vec::new(),
        stages: Vec::new(),
        homes: vec![None; count],
        checks: Vec::new(),
        largest: given.filter_map(|shape| element_count(shape)).fold(SMALL, usize::max),
        layouts,
        uses: vec![Vec::new(); count],
        levels: Vec::with_capacity(count),
        costs: Vec::with_capacity(count),
        widths: Vec::with_capacity(count),
    };
    (0..count).for_each(|node| fusion.measure(node));
    graph.results.iter().enumerate().for_each(|(index, &node)| fusion.place_result(index, node));
    (0..count).rev().for_each(|node| fusion.place(node));
    fusion
}

impl Fusion<'_> {
    /// The stages, in the order in which they run.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        let mut order: Vec<usize> = (0..self.stages.len()).collect();
        order.sort_by_key(|&stage| self.rank(stage));
        order.into_iter()
    }

    fn rank(&self, stage: usize) -> impl Ord + use<> {
        (self.stages[stage].level, Reverse(stage))
    }

    fn size(&self, node: Id) -> usize {
        element_count(&self.shaped[node].shape).expect("shapes were checked")
    }

    /// How many terms a reduction has, if it is to be written out.
    fn unrolled_length(&self, node: Id) -> Option<usize> {
        let Role::Reduce { reduction, .. } = self.shaped[node].role else { return None };
        let length = self.size(self.graph.nodes[node].operands[0]).checked_div(self.size(node))?;
        let is_index = matches!(reduction, Reduction::ArgMin(_) | Reduction::ArgMax(_));
        (!is_index && self.size(node) > 1 && (1..=LONGEST_UNROLLED).contains(&length))
            .then_some(length)
    }

    /// Whether a reduction has a few results, which no array in memory has an axis for. Each is then
    /// a reduction of its own, so that the vector runs along the long axes, with nothing to gather.
    fn is_split(&self, node: Id) -> bool {
        let (results, operand) = (self.size(node), self.graph.nodes[node].operands[0]);
        (2..=LONGEST_UNROLLED).contains(&results)
            && self.widths[operand].max(1) <= self.size(operand) / results
    }

    /// The operands' elements from which the node's at `map` is computed in place, if it can be.
    pub fn parts(&self, node: Id, map: &Map) -> Option<Parts> {
        let (operands, Shaped { shape, role }) =
            (&self.graph.nodes[node].operands, &self.shaped[node]);
        let shape_of = |operand: Id| &self.shaped[operand].shape;
        match role {
            Role::Elementwise => {
                let view = |operand| map::broadcasting(shape_of(operand), shape.len());
                Some(operands.iter().map(|&it| (it, map::compose(&view(it), map))).collect())
            }
            Role::View(view) => Some(smallvec![(operands[0], map::compose(view, map))]),
            Role::Reduce { axes, target, .. } => {
                let lengths = shape_of(operands[0]);
                let term = |mut number: usize| {
                    let mut view: Map = smallvec![Coordinate::fixed(0); lengths.len()];
                    for axis in (0..lengths.len()).rev() {
                        if axes.has(axis) {
                            view[axis] = Coordinate::fixed(number % lengths[axis]);
                            number /= lengths[axis];
                        } else if let Some(own) = target.iter().position(|it| it.follows(axis)) {
                            view[axis] = map[own];
                        }
                    }
                    (operands[0], view)
                };
                Some((0..self.unrolled_length(node)?).map(term).collect())
            }
            &Role::Join { axis, is_new } if map[axis].step == 0 => {
                let (mut map, mut index) = (map.clone(), map[axis].start);
                if is_new {
                    map.remove(axis);
                    return Some(smallvec![(operands[index], map)]);
                }
                let is_in = |part: &&Id| {
                    index.checked_sub(shape_of(**part)[axis]).map(|rest| index = rest).is_none()
                };
                let part = *operands.iter().find(is_in)?;
                map[axis] = Coordinate::fixed(index);
                Some(smallvec![(part, map)])
            }
            _ => None,
        }
    }

    fn measure(&mut self, id: Id) {
        let node = &self.graph.nodes[id];
        let operands = match self.shaped[id].role {
            Role::Supplied(_) => &[],
            Role::View(_) => &node.operands[..1],
            _ => &node.operands[..],
        };
        let level = operands.iter().map(|&it| self.levels[it]).max().unwrap_or(0);
        let as_large = operands.iter().filter(|&&it| self.size(it) >= self.size(id));
        let cost =
            as_large.fold(self.graph.cost(node), |cost, &it| cost.saturating_add(self.costs[it]));
        let width = operands.iter().map(|&it| self.widths[it]).max().unwrap_or(self.size(id));
        let (level, cost, width) = match (&self.shaped[id].role, self.unrolled_length(id)) {
            (Role::Input(_) | Role::Supplied(_) | Role::Elementwise | Role::View(_), _) => {
                (level, cost, width)
            }
            (_, Some(_)) => (level, cost.saturating_add(WORTH_KEEPING), width),
            _ => (level + 1, 0, self.size(id)),
        };
        self.widths.push(width);
        self.levels.push(level);
        self.costs.push(cost);
    }

    /// A node is computed right into its output if it can be, and is otherwise copied there.
    fn place_result(&mut self, index: usize, mut node: Id) {
        let is_check = index >= self.graph.outputs().len();
        let array =
            self.array(node, if is_check { Storage::Temporary } else { Storage::Output(index) });
        self.checks.extend(is_check.then_some(array));
        let (shape, target) = (&self.shaped[node].shape, self.whole(array));
        while let Role::View(view) = &self.shaped[node].role
            && let operand = self.graph.nodes[node].operands[0]
            && (&self.shaped[operand].shape, view) == (shape, &target.map)
        {
            node = operand;
        }
        let role = &self.shaped[node].role;
        let is_computed =
            !matches!(role, Role::Input(_) | Role::Supplied(_) | Role::View(_) | Role::Reshape);
        if is_computed && self.homes[node].is_none() {
            self.homes[node] = Some(Home { array, stage: None });
        } else {
            self.copy(node, target);
        }
    }

    fn place(&mut self, node: Id) {
        let uses = std::mem::take(&mut self.uses[node]);
        if uses.is_empty() && self.homes[node].is_none() {
            return;
        }
        if !self.must_keep(node, &uses)
            && let Some(parts) =
                uses.iter().map(|it| self.parts(node, &it.map)).collect::<Option<Vec<_>>>()
        {
            for (parts, Use { stage, needs_memory, .. }) in parts.into_iter().zip(uses) {
                parts
                    .into_iter()
                    .for_each(|(part, map)| self.add_use(part, Use { stage, map, needs_memory }));
            }
            return;
        }
        self.keep(node, &uses);
    }

    fn must_keep(&self, node: Id, uses: &[Use]) -> bool {
        if matches!(self.shaped[node].role, Role::View(_)) {
            return false;
        }
        let evaluations =
            |it: &Use| element_count(&self.stages[it.stage].domain).unwrap_or(0) as u128;
        let is_repeated =
            2 * uses.iter().map(evaluations).sum::<u128>() > 3 * self.size(node) as u128;
        let repays = is_repeated
            && self.costs[node] >= WORTH_KEEPING
            && self.size(node) <= self.largest
            && !matches!(self.graph.nodes[node].ty, Type::Complex(Float::F16 | Float::BF16))
            && !self.graph.may_contract(&self.graph.nodes[node]);
        let is_crowded = uses.len() > MOST_USES && !self.graph.nodes[node].is_constant;
        repays || is_crowded || self.homes[node].is_some() || uses.iter().any(|it| it.needs_memory)
    }

    fn keep(&mut self, node: Id, uses: &[Use]) {
        let (graph, Shaped { shape, role }) = (self.graph, &self.shaped[node]);
        let operands = &graph.nodes[node].operands;
        let is_split = matches!(role, Role::Reduce { .. }) && self.is_split(node);
        let storage = match *role {
            Role::Input(index) => Storage::Input(index),
            Role::Supplied(storage) => storage,
            Role::Reshape => Storage::Reshaped(self.row_major(operands[0])),
            _ => Storage::Temporary,
        };
        let array = self.homes[node].map_or_else(|| self.array(node, storage), |home| home.array);
        self.homes[node] = Some(Home { array, stage: None });
        match role {
            Role::Input(_) | Role::Supplied(_) | Role::Reshape | Role::View(_) => {}
            Role::Reduce { reduction, axes, target } if self.unrolled_length(node).is_none() => {
                let (terms, reduction) = (operands[0], Some(*reduction));
                let lengths = &self.shaped[terms].shape;
                let mut sink = |map: Map, domain, reduced| {
                    let target = Access { array, map: map::compose(target, &map) };
                    self.sink(Sink { node: terms, map, reduction, target }, domain, Some(reduced));
                };
                if !is_split {
                    return sink(map::identity(lengths), lengths, *axes);
                }
                let reduced = (0..lengths.len()).filter(|&axis| axes.has(axis));
                let domain: Shape = reduced.map(|axis| lengths[axis]).collect();
                for result in 0..shape.iter().product() {
                    sink(
                        map::section(lengths, *axes, result),
                        &domain,
                        (0..domain.len()).collect(),
                    );
                }
            }
            Role::Elementwise | Role::Reduce { .. } => self.store(node, array, uses),
            &Role::Join { axis, is_new } => {
                let mut start = 0;
                for &part in operands {
                    let lengths = &self.shaped[part].shape;
                    let mut map = map::identity(lengths);
                    if is_new {
                        map.insert(axis, Coordinate::fixed(0));
                    }
                    map[axis].start = start;
                    start += if is_new { 1 } else { lengths[axis] };
                    self.copy(part, Access { array, map });
                }
            }
            Role::Unindex(pieces) => self.write_pieces(node, pieces, array),
            Role::Take(_) | Role::Untake(_) | Role::Search => {
                let is_untake = matches!(role, Role::Untake(_));
                let domain = if is_untake { &self.shaped[operands[2]].shape } else { shape };
                let stage = self.new_stage(self.levels[node] - 1, domain);
                self.stages[stage].lookup = Some(node);
                for (operand, map) in self.lookup_parts(node) {
                    self.add_use(operand, Use { stage, map, needs_memory: true });
                }
            }
        }
    }

    /// A look-up's table, over its own shape, and its indices or keys, over the look-up's.
    pub fn lookup_parts(&self, node: Id) -> [(Id, Map); 2] {
        if let Role::Untake(axis) = self.shaped[node].role {
            return self.untake_parts(node, axis);
        }
        let [table, keys] = [0, 1].map(|index| self.graph.nodes[node].operands[index]);
        let first = if let Role::Take(axis) = self.shaped[node].role { axis } else { 0 };
        let shape = &self.shaped[keys].shape;
        [
            (table, map::identity(&self.shaped[table].shape)),
            (keys, map::broadcasting(shape, first + shape.len())),
        ]
    }

    /// An array that holds `node` in row-major order.
    fn row_major(&mut self, node: Id) -> usize {
        if let Role::Input(index) = self.shaped[node].role
            && self.layouts[index].is_row_major
        {
            return self.array(node, Storage::Input(index));
        }
        let array = self.array(node, Storage::Temporary);
        self.copy(node, self.whole(array));
        array
    }

    /// Has a stage compute an elementwise node. Its uses must come later, or be that very element.
    fn store(&mut self, node: Id, array: usize, uses: &[Use]) {
        let (level, domain, target) =
            (self.levels[node], &self.shaped[node].shape, self.whole(array));
        let serves = |stage: usize| {
            uses.iter().all(|it| match it.stage == stage {
                true => it.map == target.map,
                false => self.rank(it.stage) > self.rank(stage),
            })
        };
        let found = self.stages_like(level, domain).find(|&stage| serves(stage));
        let stage = found.unwrap_or_else(|| self.new_stage(level, domain));
        for (part, map) in self.parts(node, &target.map).expect("it is computed in place") {
            self.add_use(part, Use { stage, map, needs_memory: false });
        }
        self.homes[node] = Some(Home { array, stage: Some(stage) });
        self.stages[stage].sinks.push(Sink {
            node,
            map: target.map.clone(),
            reduction: None,
            target,
        });
    }

    /// Has all of a node go to `target`, as `sink` does.
    fn copy(&mut self, node: Id, target: Access) {
        let domain = &self.shaped[node].shape;
        self.sink(Sink { node, map: map::identity(domain), reduction: None, target }, domain, None);
    }

    /// Adds a sink whose target is read only at a higher level, so that any like stage serves.
    fn sink(&mut self, sink: Sink, domain: &Shape, reduced: Option<AxisSet>) {
        let level = self.levels[sink.node];
        let agrees = |own: Option<AxisSet>| own.zip(reduced).is_none_or(|(own, new)| own == new);
        let found = self.stages_like(level, domain).find(|&it| agrees(self.stages[it].reduced));
        let stage = found.unwrap_or_else(|| self.new_stage(level, domain));
        self.add_use(sink.node, Use { stage, map: sink.map.clone(), needs_memory: false });
        let stage = &mut self.stages[stage];
        stage.reduced = stage.reduced.or(reduced);
        stage.sinks.push(sink);
    }

    /// The earliest to run comes first.
    fn stages_like(&self, level: u32, domain: &Shape) -> impl Iterator<Item = usize> {
        let is_like =
            move |it: &Draft| it.level == level && it.domain == *domain && it.lookup.is_none();
        (0..self.stages.len()).rev().filter(move |&stage| is_like(&self.stages[stage]))
    }

    fn new_stage(&mut self, level: u32, domain: &Shape) -> usize {
        let (domain, sinks, sums) = (domain.clone(), Vec::new(), Vec::new());
        self.stages.push(Draft { domain, reduced: None, sinks, sums, lookup: None, level });
        self.stages.len() - 1
    }

    fn add_use(&mut self, node: Id, new: Use) {
        if !self.uses[node].contains(&new) {
            self.uses[node].push(new);
        }
    }

    fn array(&mut self, node: Id, storage: Storage) -> usize {
        let ty = self.graph.nodes[node].ty;
        let ty = if ty == Type::Index { Type::I64 } else { ty };
        self.arrays.push(Array { storage, ty, shape: self.shaped[node].shape.clone() });
        self.arrays.len() - 1
    }

    pub fn whole(&self, array: usize) -> Access {
        Access { array, map: map::identity(&self.arrays[array].shape) }
    }
}
