//! The rules of the ops that have their own: control flow here, and the rest by way of here.

use super::{Check, Verifier, require};
use crate::{AttrData, Dialect, FloatPredicate, Imm, IntPredicate, Op, Opcode, Type};

const ANY: Option<usize> = None;

impl Verifier<'_> {
    pub(super) fn own_rules(&self, op: Op, parent: Option<Op>) -> Check {
        use Opcode::*;
        let opcode = self.ir[op].opcode;
        let [none, one, two, three] = [0, 1, 2, 3].map(Some);
        self.counts(
            op,
            match opcode {
                Unknown => return Ok(()),
                Module | Func => [none, none, one, none],
                If => [one, ANY, two, none],
                While => [ANY, ANY, two, none],
                For | Rare => [ANY, ANY, one, none],
                Return | Yield | Condition | VectorPrint => [ANY, none, none, none],
                Br => [ANY, none, none, one],
                CondBr => [ANY, none, none, two],
                Poison | StackSlot | Invariant | StopFlag => [none, one, none, none],
                Load | VectorBroadcast | VectorShapeCast => [one, one, none, none],
                GuardMask => [one, none, none, none],
                Store | GuardBound => [two, none, none, none],
                MaskedLoad => [three, one, none, none],
                MaskedStore => [three, none, none, none],
                JoinWords => [two, one, none, none],
                VectorExtract | VectorInsert | VectorFromElements => [ANY, one, none, none],
                _ => [ANY, ANY, none, none],
            },
        )?;
        let operands = self.types(self.ir.operands(op).iter().copied());
        let results = self.types(self.ir.results(op));
        if matches!(opcode, If | Rare | Condition | CondBr | GuardMask) {
            require!(operands.first() == Some(&Type::I1), "needs a condition of type 'i1'");
        }
        match opcode {
            Module | Func | Call | Return => self.symbol_rules(op, parent, &operands, &results),
            If => self.conditional(op, &results),
            For => self.counted_loop(op, &operands, &results),
            While => {
                let condition: Vec<Type> =
                    [Type::I1].into_iter().chain(results.iter().copied()).collect();
                self.body(op, 0, &operands, Condition, &condition)?;
                self.body(op, 1, &results, Yield, &operands)
            }
            Rare => {
                self.same_types("results", &results, &operands[1..])?;
                self.body(op, 0, &[], Yield, &results)
            }
            Yield => self.parent_is(parent, &[If, For, While, Rare]),
            Condition => self.parent_is(parent, &[While]),
            Br | CondBr => self.branch(op),
            UnrealizedCast if results.is_empty() => Err("needs at least one result".into()),
            GuardBound => self.bound_guard(op, &operands),
            Load | Store | MaskedLoad | MaskedStore => self.memory_access(op, &operands, &results),
            JoinWords => self.same_types(
                "operands and a result",
                &[operands, results].concat(),
                &[Type::I32, Type::I32, Type::F64],
            ),
            _ if opcode.dialect() == Dialect::Vector => self.vector_rules(op, &operands, &results),
            _ => Ok(()),
        }
    }

    /// An op that we do not know may take any terminator of its own dialect.
    fn parent_is(&self, parent: Option<Op>, allowed: &[Opcode]) -> Check {
        let fits = |parent: Op| match self.ir[parent].opcode {
            Opcode::Unknown => self.ir.op_name(parent).starts_with("scf."),
            opcode => allowed.contains(&opcode),
        };
        let names = || {
            allowed
                .iter()
                .filter(|it| it.dialect() == Dialect::Scf)
                .map(|it| format!("'{}'", it.name()))
        };
        require!(
            parent.is_some_and(fits),
            "belongs in {}",
            names().collect::<Vec<_>>().join(" or ")
        );
        Ok(())
    }

    /// Checks that a region is one block that takes `arguments` and hands on `yielded`.
    fn body(
        &self,
        op: Op,
        region: usize,
        arguments: &[Type],
        terminator: Opcode,
        yielded: &[Type],
    ) -> Check {
        let ir = self.ir;
        let &[block] = ir.blocks(ir.regions(op)[region]) else {
            return Err(format!("needs exactly one block in region #{region}"));
        };
        self.same_types(
            "block arguments",
            &self.types(ir.arguments(block).iter().copied()),
            arguments,
        )?;
        let ends_well = ir.ops(block).last().is_some_and(|&last| ir[last].opcode == terminator);
        require!(ends_well, "needs region #{region} to end with '{}'", terminator.name());
        self.same_types(
            "a region that yields",
            &self.types(ir.yielded(block).iter().copied()),
            yielded,
        )
    }

    fn conditional(&self, op: Op, results: &[Type]) -> Check {
        self.body(op, 0, &[], Opcode::Yield, results)?;
        if self.ir.blocks(self.ir.regions(op)[1]).is_empty() {
            require!(results.is_empty(), "needs an else region, as it has results");
            return Ok(());
        }
        self.body(op, 1, &[], Opcode::Yield, results)
    }

    fn counted_loop(&self, op: Op, operands: &[Type], results: &[Type]) -> Check {
        let Some((&[counter, upper, step], initial)) = operands.split_first_chunk() else {
            return Err("needs two bounds and a step".into());
        };
        require!(
            counter.is_int(),
            "needs a signless integer or an index to count in, not {}",
            self.text(counter)
        );
        self.same_types("an upper bound and a step", &[upper, step], &[counter; 2])?;
        self.same_types("results", results, initial)?;
        self.body(op, 0, &operands[2..], Opcode::Yield, results)
    }

    fn branch(&self, op: Op) -> Check {
        let ir = self.ir;
        for (index, &successor) in ir.successors(op).iter().enumerate() {
            let [passed, taken] = [ir.successor_operands(op, index), ir.arguments(successor)]
                .map(|values| self.types(values.iter().copied()));
            self.same_types("successor operands", &passed, &taken)?;
        }
        match ir.property(op, "branch_weights") {
            Some(AttrData::DenseArray { element: Type::I32, elements }) if !elements.is_empty() => {
                require!(elements.len() == 2, "needs a weight for each of its two successors");
                require!(
                    elements.iter().any(|&it| ir.int_value(it) != Some(0)),
                    "needs a weight that is not zero"
                );
                Ok(())
            }
            None | Some(AttrData::DenseArray { element: Type::I32, .. }) => Ok(()),
            Some(_) => Err("has an invalid 'branch_weights'".into()),
        }
    }

    fn bound_guard(&self, op: Op, operands: &[Type]) -> Check {
        self.same("a bound", operands[1], operands[0])?;
        require!(self.ir.constant(self.ir.operands(op)[1]).is_some(), "needs a constant bound");
        let fits = match self.ir[op].imm {
            Imm::Float(FloatPredicate::Ogt | FloatPredicate::Olt) => operands[0].is_float(),
            Imm::Int(IntPredicate::Sgt) => operands[0].is_int(),
            _ => false,
        };
        require!(fits, "needs 'ogt' or 'olt' on floats, or 'sgt' on integers");
        Ok(())
    }

    fn memory_access(&self, op: Op, operands: &[Type], results: &[Type]) -> Check {
        let Imm::Access(access) = self.ir[op].imm else { return Err("needs an access".into()) };
        let value = *results.first().unwrap_or(&operands[operands.len() - 1]);
        require!(operands[0].is_int(), "needs an integer address, not {}", self.text(operands[0]));
        if let &[_, mask, lanes] = operands {
            let fits =
                mask.is_mask() && lanes.is_simd() && mask.bits() == lanes.bits() && lanes == value;
            require!(fits, "cannot mask {} by {}", self.text(value), self.text(mask));
        }
        let fits = access.bits == value.bits() || (value.lane() == Type::I32 && access.bits < 32);
        require!(
            fits && !value.is_mask(),
            "cannot move {} as {} bits",
            self.text(value),
            access.bits
        );
        Ok(())
    }
}
