//! Functions, calls, branches and loops.

use estrin_ir::{Scalar, Type};

use super::{MAX_DEPTH, Named, Writer, declare, list, names, spell, types};

impl Writer<'_> {
    pub(super) fn function(&mut self, name: &str, most_arguments: usize, length: usize) {
        let inputs = self.some_types(most_arguments);
        let arguments = self.fresh(&inputs);
        let before = std::mem::take(&mut self.text);
        self.visible.clone_from(&arguments);
        self.statements(length);
        let mut returned = self.visible.split_off(arguments.len());
        self.rng.shuffle(&mut returned);
        returned.truncate(self.choose(&[1, 3, most_arguments, 2 * most_arguments]));
        let outputs = types(&returned);
        self.line(&format!("return {} : {}", names(&returned), spell(&outputs)));
        let head = format!("func.func {name}({}) -> ({})", declare(&arguments), spell(&outputs));
        self.text = format!("{before}{head} {{\n{}}}\n", self.text);
        self.callees.push([inputs, outputs]);
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let results = match self.rng.u32(..30) {
                0 | 1 if self.depth < MAX_DEPTH => self.branch(),
                2 if self.depth < MAX_DEPTH => self.counted_loop(),
                3 if self.depth < MAX_DEPTH => self.while_loop(),
                4 if !self.callees.is_empty() => self.call(),
                _ => {
                    self.op();
                    continue;
                }
            };
            self.visible.extend(results);
        }
    }

    /// The inside of a region: statements, then what `end` writes.
    fn body(&mut self, arguments: &[Named], end: impl FnOnce(&mut Self)) {
        let outside = self.visible.len();
        self.visible.extend_from_slice(arguments);
        self.depth += 1;
        let length = self.rng.usize(..8);
        self.statements(length);
        end(self);
        self.depth -= 1;
        self.visible.truncate(outside);
    }

    /// Yields `first`, then values of the types `rest`.
    fn yield_(&mut self, first: &[Named], rest: &[Type]) {
        let yielded = [first, &self.pick_all(rest)].concat();
        self.line(&format!("scf.yield {} : {}", names(&yielded), spell(&types(&yielded))));
    }

    fn call(&mut self) -> Vec<Named> {
        let index = self.rng.usize(..self.callees.len());
        let [inputs, outputs] = self.callees[index].clone();
        let (arguments, results) = (names(&self.pick_all(&inputs)), self.fresh(&outputs));
        let ty = format!("({}) -> ({})", spell(&inputs), spell(&outputs));
        self.line(&format!("{} = func.call @callee{index}({arguments}) : {ty}", names(&results)));
        results
    }

    fn branch(&mut self) -> Vec<Named> {
        let (condition, outputs) = (self.condition().name, self.some_types(3));
        let results = self.fresh(&outputs);
        self.line(&format!("{} = scf.if {condition} -> ({}) {{", names(&results), spell(&outputs)));
        for closing in ["} else {", "}"] {
            self.body(&[], |writer| writer.yield_(&[], &outputs));
            self.line(closing);
        }
        results
    }

    /// An integer from 0 to `mask`; a constant, if the program has no such value.
    fn small(&mut self, ty: Type, mask: u64) -> Named {
        let (any, mask) = (self.pick(ty).name, self.constant(Scalar::new(ty, mask)).name);
        self.emit(ty, &format!("arith.andi {any}, {mask} : {ty}"))
    }

    fn counter_type(&mut self) -> Type {
        let is_counter = |ty: &Type| ty.is_int() && *ty != Type::I1;
        let counters: Vec<_> = self.types.iter().copied().filter(is_counter).collect();
        self.rng.choice(counters).unwrap_or(Type::I32)
    }

    fn counted_loop(&mut self) -> Vec<Named> {
        let (ty, outputs) = (self.counter_type(), self.some_types(3));
        let [lower, upper] = [1, 3].map(|mask| self.small(ty, mask).name);
        let step = if self.rng.bool() { self.pick(ty) } else { self.constant(Scalar::new(ty, 1)) };
        let initial = self.pick_all(&outputs);
        let (results, arguments) =
            (self.fresh(&outputs), self.fresh(&[&[ty], &outputs[..]].concat()));
        let range = format!("{} = {lower} to {upper} step {}", arguments[0].name, step.name);
        let carried =
            format!("iter_args({}) -> ({})", assign(&arguments[1..], &initial), spell(&outputs));
        let order = self.choose(&["", "", "unsigned "]);
        self.line(&format!("{} = scf.for {order}{range} {carried} : {ty} {{", names(&results)));
        self.body(&arguments, |writer| writer.yield_(&[], &outputs));
        self.line("}");
        results
    }

    /// The first value counts down, so that the loop ends. The two regions carry different types.
    fn while_loop(&mut self) -> Vec<Named> {
        let (ty, before, after) = (self.counter_type(), self.some_types(3), self.some_types(3));
        let initial = [vec![self.small(ty, 3)], self.pick_all(&before)].concat();
        let outputs = [&[ty], &after[..]].concat();
        let [results, tested, carried] =
            [&outputs, &types(&initial), &outputs].map(|x| self.fresh(x));
        let signature = format!("({}) -> ({})", spell(&types(&initial)), spell(&outputs));
        let assignments = assign(&tested, &initial);
        self.line(&format!("{} = scf.while ({assignments}) : {signature} {{", names(&results)));
        self.body(&tested, |writer| {
            let (left, zero) = (&tested[0].name, writer.constant(Scalar::new(ty, 0)).name);
            let has_trips = writer.emit(Type::I1, &format!("arith.cmpi ne, {left}, {zero} : {ty}"));
            let wanted = if writer.rng.bool() { writer.condition() } else { has_trips.clone() };
            let both = format!("arith.andi {}, {} : i1", has_trips.name, wanted.name);
            let goes_on = writer.emit(Type::I1, &both).name;
            let handed = names(&writer.pick_all(&after));
            writer
                .line(&format!("scf.condition({goes_on}) {left}, {handed} : {}", spell(&outputs)));
        });
        self.line("} do {");
        self.line(&format!("^bb0({}):", declare(&carried)));
        self.body(&carried, |writer| {
            let one = writer.constant(Scalar::new(ty, 1)).name;
            let left = writer.emit(ty, &format!("arith.subi {}, {one} : {ty}", carried[0].name));
            writer.yield_(&[left], &before);
        });
        self.line("}");
        results
    }
}

fn assign(arguments: &[Named], values: &[Named]) -> String {
    let pairs: Vec<_> = arguments.iter().zip(values).collect();
    list(&pairs, |(argument, value)| format!("{} = {}", argument.name, value.name))
}
