//! Loops. A variable's type is the one in which its first and its next values meet, so a loop is
//! lowered again until its body widens none.

use estrin_ir::{Cursor, Opcode, Region, Type, Value, Values};

use super::{Lowering, Lowers, Term};
use crate::{DType, DTypeExt, Id};

pub(super) struct OpenLoop {
    /// Its `Loop` node, which its variables come just before.
    pub start: Id,
    variables: Vec<Id>,
    initial: Values,
    regions: Vec<Region>,
    outside: Cursor,
}

impl Lowering<'_> {
    pub(super) fn open_loop(&mut self, start: Id, variables: &[Id]) -> Lowers<()> {
        let mut initial = Values::new();
        for &variable in variables {
            let first = self.terms[variable];
            let typing = self.variable_types.entry(variable).or_insert(first.typing());
            *typing = typing.join(first.typing());
            let dtype = typing.dtype;
            initial.push(self.convert(first, dtype)?.value());
        }
        let (region, outside) = self.open_region(variables);
        let variables = variables.to_vec();
        self.open_loops.push(OpenLoop {
            start,
            variables,
            initial,
            regions: vec![region],
            outside,
        });
        Ok(())
    }

    pub(super) fn open_body(&mut self, condition: Term) -> Lowers<()> {
        let mut open = self.open_loops.pop().expect("the graph checks its loops");
        let mut operands = vec![self.convert(condition, DType::Bool)?.value()];
        operands.extend(self.as_variables(&open.variables, &open.variables)?);
        self.scope.build(|b| b.close_region(Opcode::Condition, &operands, open.outside));
        open.regions.push(self.open_region(&open.variables).0);
        self.open_loops.push(open);
        Ok(())
    }

    /// Gives the node to go back to, if the loop must be lowered again.
    pub(super) fn close_loop(&mut self, next: &[Id]) -> Lowers<Option<Id>> {
        let open = self.open_loops.pop().expect("the graph checks its loops");
        let mut widened = false;
        for (&variable, &next) in open.variables.iter().zip(next) {
            let old = self.variable_types[&variable];
            let new = old.join(self.terms[next].typing());
            self.variable_types.insert(variable, new);
            widened |= new != old;
        }
        let yielded = self.as_variables(&open.variables, next)?;
        let results = self.scope.build(|b| {
            b.close_region(Opcode::Yield, &yielded, open.outside);
            b.control(Opcode::While, &open.initial, &open.regions)
        });
        self.assign(&open.variables, &results);
        // An abandoned attempt is dead code, which is removed at the end.
        Ok(widened.then(|| open.start - open.variables.len()))
    }

    fn open_region(&mut self, variables: &[Id]) -> (Region, Cursor) {
        let types: Vec<Type> =
            variables.iter().map(|id| self.variable_types[id].dtype.ir()).collect();
        let (region, arguments, outside) = self.scope.build(|b| b.open_region(&types));
        self.assign(variables, &arguments);
        (region, outside)
    }

    fn assign(&mut self, variables: &[Id], values: &[Value]) {
        for (&variable, &value) in variables.iter().zip(values) {
            self.terms[variable] = Term::computed(value, self.variable_types[&variable]);
        }
    }

    /// The values of `nodes` in the types of `variables`.
    fn as_variables(&mut self, variables: &[Id], nodes: &[Id]) -> Lowers<Values> {
        let convert = |(variable, &node): (&Id, &Id)| {
            Ok(self.convert(self.terms[node], self.variable_types[variable].dtype)?.value())
        };
        variables.iter().zip(nodes).map(convert).collect()
    }
}
