//! Ops without regions, typed and spelled from their rows in the op table.

use estrin_ir::{Class, FloatPredicate, IntPredicate, Opcode, Relation, Traits, Type, Width};

use super::{COMPLEX, Named, Writer, names};

impl Writer<'_> {
    pub(super) fn condition(&mut self) -> Named {
        let ty = self.choose(&self.types.clone());
        let opcode = if ty.is_float() { Opcode::CmpF } else { Opcode::CmpI };
        if self.op_on(opcode, ty, ty) {
            self.visible.last().unwrap().clone()
        } else {
            self.pick(Type::I1)
        }
    }

    pub(super) fn op(&mut self) {
        loop {
            let opcode = self.choose(&self.opcodes.clone());
            let [ty, other] = [(); 2].map(|()| self.choose(&self.types.clone()));
            if self.op_on(opcode, ty, other) {
                return;
            }
        }
    }

    /// Writes `opcode` on `ty` if that is valid. `other` is the second type, where it has one.
    fn op_on(&mut self, opcode: Opcode, ty: Type, other: Type) -> bool {
        let is = |ty: Type, class| match class {
            Class::Int => matches!(ty, Type::Int(_)),
            Class::IntOrIndex => ty.is_int(),
            Class::Float => ty.is_float(),
            Class::IntOrFloat => ty.is_float() || matches!(ty, Type::Int(_)),
            Class::Complex => ty.is_complex(),
            Class::Any => true,
        };
        let (operands, results, suffix) = match opcode.info().relation {
            Relation::Same(count, class) if is(ty, class) => (vec![ty; count], vec![ty], "".into()),
            Relation::Pair(count, class) if is(ty, class) => {
                (vec![ty; count], vec![ty; 2], "".into())
            }
            Relation::Test(count, class) if is(ty, class) => {
                (vec![ty; count], vec![Type::I1], "".into())
            }
            Relation::Compare(class) if is(ty, class) => (vec![ty; 2], vec![Type::I1], "".into()),
            Relation::Carry if is(ty, Class::Int) => {
                (vec![ty; 2], vec![ty, Type::I1], ", i1".into())
            }
            Relation::Select => (vec![Type::I1, ty, ty], vec![ty], "".into()),
            Relation::Power(class) if is(ty, class) && is(other, Class::Int) => {
                (vec![ty, other], vec![ty], format!(", {other}"))
            }
            Relation::Part if let Type::Complex(format) = ty => {
                (vec![ty], vec![Type::Float(format)], "".into())
            }
            Relation::Cast(from, to, width)
                if is(ty, from) && is(other, to) && can_cast(opcode, width, ty, other) =>
            {
                (vec![ty], vec![other], format!(" to {other}"))
            }
            _ => return false,
        };
        let mut operands = self.pick_all(&operands);
        let last = operands.pop().unwrap();
        operands.push(self.made_safe(opcode, last, other));
        let (mut operands, results) = (names(&operands), self.fresh(&results));
        operands = match opcode {
            Opcode::CmpI => format!("{}, {operands}", self.choose(IntPredicate::ALL).name()),
            Opcode::CmpF => format!("{}, {operands}", self.choose(FloatPredicate::ALL).name()),
            Opcode::ClampF => operands.replacen(", ", " to [", 1) + "]",
            Opcode::TruncF => operands + self.choose(&["", "", " upward", " toward_zero"]),
            _ => operands,
        };
        self.line(&format!("{} = {} {operands} : {ty}{suffix}", names(&results), opcode.name()));
        self.visible.extend(results);
        true
    }

    /// A program that may call math functions is compiled with `--reproducible`.
    fn is_reproducible(&self) -> bool {
        self.opcodes.iter().any(|opcode| opcode.is(Traits::APPROXIMATE))
    }

    fn made_safe(&mut self, opcode: Opcode, last: Named, to: Type) -> Named {
        match opcode {
            _ if self.is_reproducible() => last,
            Opcode::FPToSI => self.within(last, 2f64.powi(to.bits() as i32 - 1), false),
            Opcode::FPToUI => self.within(last, 2f64.powi(to.bits() as i32), true),
            Opcode::CopySign | Opcode::Bitcast if last.ty.is_float() => {
                self.within(last, f64::INFINITY, false)
            }
            _ => last,
        }
    }
}

fn can_cast(opcode: Opcode, width: Width, from: Type, to: Type) -> bool {
    match (opcode, width) {
        // Only in the direction that shows no NaN's bits.
        (Opcode::ComplexBitcast, _) => from == Type::I64 && to == COMPLEX[0],
        (Opcode::FPToSI, _) => to != Type::I1,
        (_, Width::Any) => true,
        (_, Width::Wider) => to.bits() > from.bits(),
        (_, Width::Narrower) => to.bits() < from.bits(),
        (_, Width::Equal) => to.bits() == from.bits(),
        (_, Width::Index) => (from == Type::Index) != (to == Type::Index),
    }
}
