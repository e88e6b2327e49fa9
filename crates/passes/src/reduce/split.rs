//! Cuts a function into kernels, at its reductions.
//!
//! First each reduction gives way to new arguments, for its partial results. A kernel is then a
//! backward slice of the function, from the values that it is to write up to those that have a place
//! in memory. A single value is computed once and given a cell; an array is computed in each kernel
//! that needs it.

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    ArrayOp, Builder, Expr, Function, Location, MathFeatures, Op, Opcode, Reduction, Scope,
    Signature, Type, Value, Values, remove_dead, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::admit::{Reducing, Total};
use super::combine::{Partial, combine, finish, has_index, identity, to_i64};
use super::{
    BLOCK, Cell, FIRST_FREE, Kernel, LENGTH, Pass, Place, ROW, START, Schedule, Step, bytes,
};
use crate::inline::Cloner;
use crate::vectorize::{Captures, Lengths};

/// A reduction over `n` elements.
struct Fold {
    reduction: Reduction,
    /// What each element gives to each of its columns.
    terms: Values,
    /// The arguments that stand for the columns, once they hold one element.
    partial: Values,
    result: Value,
}

/// What is known of a value.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// How many passes must have run before it can be computed.
    passes: usize,
    is_array: bool,
    /// Whether it depends on any argument. The others are left for each kernel to fold.
    is_variable: bool,
}

impl Facts {
    fn and(self, other: Facts) -> Facts {
        Facts {
            passes: self.passes.max(other.passes),
            is_array: self.is_array || other.is_array,
            is_variable: self.is_variable || other.is_variable,
        }
    }
}

impl Reducing {
    /// `pointer` is the target's type for addresses, and so for indices.
    pub fn split(self, pointer: Type) -> Schedule {
        let Reducing { mut function, totals } = self;
        let mut places: FxHashMap<Value, Place> =
            function.arguments().iter().copied().zip((0..).map(Place::Slot)).collect();
        let body = function.body();
        let counters = [Place::Cell(LENGTH), Place::Cell(START), Place::Offsets].map(|place| {
            let argument = function.ir.add_argument(body, pointer, Location::default());
            places.insert(argument, place);
            argument
        });
        let folds = take_out_totals(&mut function, &totals, counters);

        let (name, signature) = (function.name.clone(), function.signature.clone());
        let schedule = Schedule { name, signature, free: FIRST_FREE, steps: Vec::new() };
        let (captures, facts) = (Captures::of(&function), SecondaryMap::new());
        let mut splitter = Splitter { function: &function, captures, facts, places, schedule };
        for folds in splitter.sort_into_passes(folds) {
            splitter.pass(&folds);
        }
        splitter.results();
        splitter.schedule
    }
}

/// Leaves no array op. Gives the reductions, each after those that it depends on.
fn take_out_totals(
    function: &mut Function,
    totals: &FxHashMap<Op, Total>,
    [length, start, offset]: [Value; 3],
) -> Vec<Fold> {
    let (body, mut folds) = (function.body(), Vec::<Fold>::new());
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
        let (Total { op: array_op, is_of_array }, x) = (totals.get(&op)?, b.ir.operands(op)[0]);
        let result = b.express(MathFeatures::default(), |scope| match (array_op, is_of_array) {
            (&ArrayOp::Reduce { reduction, .. }, true) => {
                let is_same = |fold: &&Fold| (fold.reduction, fold.terms[0]) == (reduction, x);
                if let Some(fold) = folds.iter().find(is_same) {
                    return fold.result;
                }
                let index = has_index(reduction).then(|| scope.expr(start) + scope.expr(offset));
                let terms: Values = std::iter::once(x).chain(index.map(Expr::value)).collect();
                let add = |&term| {
                    scope.build(|b| b.ir.add_argument(body, b.ir.ty(term), Location::default()))
                };
                let partial: Values = terms.iter().map(add).collect();
                let result = finish(reduction, &exprs(scope, &partial)).value();
                folds.push(Fold { reduction, terms, partial, result });
                result
            }
            (&ArrayOp::Reduce { reduction, .. }, false) if has_index(reduction) => {
                scope.bits(Type::I64, 0).value()
            }
            (&ArrayOp::Reduce { reduction, .. }, false) => {
                finish(reduction, &[scope.expr(x)]).value()
            }
            (_, true) => to_i64(scope.expr(length)).value(),
            (_, false) => scope.bits(Type::I64, 1).value(),
        });
        Some(Values::from_slice(&[result]))
    });
    folds
}

struct Splitter<'a> {
    function: &'a Function,
    captures: Captures,
    facts: SecondaryMap<Value, Facts>,
    /// The values that are in memory after the steps so far.
    places: FxHashMap<Value, Place>,
    schedule: Schedule,
}

impl Splitter<'_> {
    /// Finds the facts, and puts each reduction in the first pass that can compute its terms.
    fn sort_into_passes(&mut self, folds: Vec<Fold>) -> Vec<Vec<Fold>> {
        let Function { ir, signature, .. } = self.function;
        for (&argument, &place) in &self.places {
            let is_array = match place {
                Place::Slot(slot) => !signature.is_uniform(slot),
                _ => place == Place::Offsets,
            };
            self.facts[argument] = Facts { passes: 0, is_array, is_variable: true };
        }
        let terms: FxHashMap<Value, Value> = folds
            .iter()
            .flat_map(|fold| fold.partial.iter().map(|&it| (it, fold.terms[0])))
            .collect();
        // A term's facts are known by the time that its result is first used, and so are asked for then.
        let facts_of = |facts: &SecondaryMap<Value, Facts>, mut value: Value| {
            let mut passes = 0;
            while let Some(&term) = terms.get(&value) {
                (value, passes) = (term, passes + 1);
            }
            let total =
                Facts { passes: facts[value].passes + passes, is_array: false, is_variable: true };
            if passes == 0 { facts[value] } else { total }
        };
        for &op in ir.ops(self.function.body()) {
            let inputs = self.captures.inputs(ir, op).map(|input| facts_of(&self.facts, input));
            let facts = inputs.fold(Facts::default(), Facts::and);
            ir.results(op).for_each(|result| self.facts[result] = facts);
        }
        let mut passes: Vec<Vec<Fold>> = Vec::new();
        for fold in folds {
            let pass = facts_of(&self.facts, fold.terms[0]).passes;
            passes.resize_with(passes.len().max(pass + 1), Vec::new);
            passes[pass].push(fold);
        }
        passes
    }

    fn pass(&mut self, folds: &[Fold]) {
        let terms: Vec<Value> = folds.iter().flat_map(|fold| fold.terms.clone()).collect();
        let columns: Vec<Type> = terms.iter().map(|&term| self.function.ir.ty(term)).collect();
        let [own, neighbours] = [Place::Column, Place::Neighbour]
            .map(|place| (0..columns.len()).map(place).collect::<Vec<_>>());
        let terms = self.on_arrays("terms", &terms, &own, Lengths::MostlyMultiplesOf(BLOCK));

        let pad = self.written("pad", &[], |scope, _| {
            let of = |fold: &Fold| {
                let types: Vec<_> = fold.terms.iter().map(|&it| self.function.ir.ty(it)).collect();
                identity(scope, fold.reduction, &types)
            };
            folds.iter().flat_map(of).collect()
        });
        let combiner = self.written("combine", &columns.repeat(2), |_, arguments| {
            let (mut earlier, mut later) = arguments.split_at(columns.len());
            let of = |fold: &Fold| {
                let [a, b] =
                    [&mut earlier, &mut later].map(|rest| rest.split_off(..fold.terms.len()));
                combine(fold.reduction, a.unwrap_or_default(), b.unwrap_or_default())
            };
            folds.iter().flat_map(of).collect()
        });
        let (lengths, places) = (Lengths::MultiplesOf(ROW), [&own[..], &neighbours, &own].concat());
        let combine = Kernel { function: combiner, lengths, places };
        let pad = Kernel { function: pad, lengths, places: own.clone() };
        let pass = Pass { columns, terms, pad, combine };
        self.schedule.steps.push(Step::Pass(pass.into()));

        // The next pass takes the columns' memory.
        self.places.extend(folds.iter().flat_map(|fold| fold.partial.clone()).zip(own));
        self.keep(&folds.iter().map(|fold| fold.result).collect::<Vec<_>>());
    }

    fn results(&mut self) {
        let Function { signature, .. } = self.function;
        let results = (signature.inputs.len()..).zip(self.function.returned().iter().copied());
        let [(slots, arrays), (single_slots, singles)] = [false, true].map(|is_single| {
            let chosen =
                results.clone().filter(|&(slot, _)| signature.is_uniform(slot) == is_single);
            chosen.unzip::<_, _, Vec<_>, Vec<_>>()
        });
        let is_in_cell = |value: &Value| matches!(self.places.get(value), Some(Place::Cell(_)));
        self.keep(&singles.iter().copied().filter(|it| !is_in_cell(it)).collect::<Vec<_>>());
        if !arrays.is_empty() {
            let slots: Vec<Place> = slots.into_iter().map(Place::Slot).collect();
            let kernel = self.on_arrays("arrays", &arrays, &slots, Lengths::Any);
            self.schedule.steps.push(Step::Map(kernel));
        }
        for (slot, value) in single_slots.into_iter().zip(singles) {
            let Place::Cell(cell) = self.places[&value] else { unreachable!("it has been kept") };
            self.schedule.steps.push(Step::Deliver(cell, slot));
        }
    }

    /// Computes these single values, and gives each a cell.
    fn keep(&mut self, values: &[Value]) {
        if values.is_empty() {
            return;
        }
        let (ir, free) = (&self.function.ir, &mut self.schedule.free);
        let take =
            |&value| Place::Cell(std::mem::replace(free, Cell(free.0 + ROW * bytes(ir.ty(value)))));
        let cells: Vec<Place> = values.iter().map(take).collect();
        let kernel = self.slice("once", values, &cells, Lengths::MultiplesOf(ROW));
        self.schedule.steps.push(Step::Once(kernel));
        self.places.extend(values.iter().copied().zip(cells));
    }

    /// The single values that the kernel needs are computed before it, and not again for each block.
    fn on_arrays(
        &mut self,
        role: &str,
        values: &[Value],
        targets: &[Place],
        lengths: Lengths,
    ) -> Kernel {
        let is_single = |value: Value| self.facts[value].is_variable && !self.facts[value].is_array;
        let (_, mut singles) =
            self.reach(values, |value| self.places.contains_key(&value) || is_single(value));
        singles.retain(|value| !self.places.contains_key(value));
        self.keep(&singles);
        self.slice(role, values, targets, lengths)
    }

    /// The ops that `values` depend on, up to the values that are ends, and those ends.
    fn reach(
        &self,
        values: &[Value],
        is_end: impl Fn(Value) -> bool,
    ) -> (FxHashSet<Op>, Vec<Value>) {
        let ir = &self.function.ir;
        let (mut pending, mut ops, mut ends) = (values.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if is_end(value) {
                ends.push(value);
            } else if let Some(op) = ir.defining_op(value).filter(|&op| ops.insert(op)) {
                pending.extend(self.captures.inputs(ir, op));
            }
        }
        ends.sort_unstable();
        ends.dedup();
        (ops, ends)
    }

    /// The kernel that computes `values` from what is in memory, and writes them to `targets`.
    fn slice(&self, role: &str, values: &[Value], targets: &[Place], lengths: Lengths) -> Kernel {
        let ir = &self.function.ir;
        let (ops, inputs) = self.reach(values, |value| self.places.contains_key(&value));
        let types: Vec<Type> = inputs.iter().map(|&input| ir.ty(input)).collect();
        let mut function = self.written(role, &types, |scope, arguments| {
            let mut cloner = Cloner::new(ir);
            inputs.iter().zip(arguments).for_each(|(&old, new)| cloner.bind(old, new.value()));
            for &op in ir.ops(self.function.body()) {
                // A region may use any constant, and `captures` leaves those out.
                if ops.contains(&op) || ir[op].opcode == Opcode::Const {
                    scope.build(|b| cloner.op(b, op));
                }
            }
            values.iter().map(|&value| scope.expr(cloner.value(value))).collect()
        });
        let are_uniform: Vec<bool> =
            inputs.iter().map(|&input| !self.facts[input].is_array).collect();
        function.signature.set_uniform_inputs(&are_uniform);
        let places = inputs.iter().map(|input| self.places[input]).chain(targets.iter().copied());
        Kernel { function, lengths, places: places.collect() }
    }

    /// A function of such `inputs`, whose results `write` gives.
    fn written(
        &self,
        role: &str,
        inputs: &[Type],
        write: impl for<'s> FnOnce(&'s Scope, &[Expr<'s>]) -> Partial<'s>,
    ) -> Function {
        let name = format!("{}.{role}{}", self.function.name, self.schedule.steps.len());
        let mut function = Function::new(name, Signature::new(inputs.into(), Vec::new()));
        let (body, arguments) = (function.body(), function.arguments().to_vec());
        let b = &mut Builder::new(&mut function.ir, body);
        let results: Values = b.express(MathFeatures::default(), |scope| {
            write(scope, &exprs(scope, &arguments)).into_iter().map(Expr::value).collect()
        });
        function.signature.outputs = b.types(&results).into_vec();
        b.terminate(Opcode::Return, &results);
        remove_dead(&mut function.ir, function.region);
        function
    }
}

fn exprs<'s>(scope: &'s Scope, values: &[Value]) -> Vec<Expr<'s>> {
    values.iter().map(|&value| scope.expr(value)).collect()
}
