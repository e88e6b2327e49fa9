//! The invariants of machine IR, which register allocation relies on.

use cranelift_entity::SecondaryMap;

use super::{Body, FLAGS, Inst, Kind, VReg};

#[derive(Clone, Copy, Default, PartialEq)]
enum Visibility {
    #[default]
    NotYet,
    Visible,
    /// It was defined on a path that need not lead here.
    OutOfScope,
}

/// An `If` or a `Loop` whose end is still to come.
struct Open<'b> {
    start: &'b Inst,
    middle: Option<&'b Inst>,
    /// How many values were visible where the present path branched off.
    outer_values: usize,
}

struct Verifier<'b> {
    body: &'b Body,
    visibility: SecondaryMap<VReg, Visibility>,
    visible: Vec<VReg>,
    open: Vec<Open<'b>>,
    /// The condition flags, while only their readers have come since they were set.
    flags: Option<VReg>,
}

impl Body {
    pub fn verify(&self) -> Result<(), String> {
        let kinds = [self.insts.first(), self.insts.last()].map(|inst| inst.map(|inst| inst.kind));
        if !matches!(kinds, [Some(Kind::Entry), Some(Kind::Return)]) {
            return Err("a body must begin with its entry and end with its return".into());
        }
        let (visibility, visible, open) = Default::default();
        let mut verifier = Verifier { body: self, visibility, visible, open, flags: None };
        for (position, inst) in self.insts.iter().enumerate() {
            verifier.inst(inst).map_err(|fault| format!("instruction {position}: {fault}"))?;
        }
        Ok(())
    }
}

impl<'b> Verifier<'b> {
    fn inst(&mut self, inst: &'b Inst) -> Result<(), String> {
        self.uses(inst)?;
        self.structure(inst)?;
        for &result in &inst.results {
            let data = self.body.vregs[result];
            if self.visibility[result] != Visibility::NotYet || data.source.is_some() {
                return Err(format!("{result} is defined twice"));
            }
            self.visibility[result] = Visibility::Visible;
            self.visible.push(result);
            self.flags = (data.ty == FLAGS).then_some(result).or(self.flags);
        }
        Ok(())
    }

    fn uses(&mut self, inst: &Inst) -> Result<(), String> {
        for (index, &operand) in inst.operands.iter().enumerate() {
            let data = self.body.vregs[operand];
            if data.source.is_none() && self.visibility[operand] != Visibility::Visible {
                return Err(format!("the definition of {operand} does not dominate this use"));
            }
            if data.ty == FLAGS && (self.flags != Some(operand) || index + 1 < inst.operands.len())
            {
                return Err(format!(
                    "the flags {operand} are not the last operand, or not just set"
                ));
            }
        }
        self.flags.take_if(|flags| !inst.operands.contains(flags));
        Ok(())
    }

    fn structure(&mut self, inst: &'b Inst) -> Result<(), String> {
        let innermost = self.open.last().map(|open| (open.start.kind, open.middle.is_some()));
        let outer_values = self.visible.len();
        match (inst.kind, innermost) {
            (Kind::Entry, _) if std::ptr::eq(inst, &self.body.insts[0]) => {}
            (Kind::Return, None) => {}
            (Kind::Op(_, rules), _) => {
                let types = inst.results.iter().map(|&result| self.body.vregs[result].ty);
                if !types.eq(rules.result.into_iter().chain(rules.scratch)) {
                    return Err("its results are not those of its row".into());
                }
            }
            (Kind::If { .. }, _) => {
                self.open.push(Open { start: inst, middle: None, outer_values })
            }
            (Kind::Loop, _) => {
                self.passes(inst, inst)?;
                self.open.push(Open { start: inst, middle: None, outer_values });
            }
            (Kind::Else, Some((Kind::If { .. }, false))) => {
                let open = self.close_path();
                self.open.push(Open { middle: Some(inst), ..open });
            }
            // What a loop defines before its test is still visible after it.
            (Kind::While { .. }, Some((Kind::Loop, false))) => {
                let open = self.open.pop().expect("a loop is open");
                self.open.push(Open { middle: Some(inst), outer_values, ..open });
            }
            (Kind::EndIf, Some((Kind::If { .. }, true))) => {
                let first_arm = self.close_path().middle;
                first_arm.into_iter().chain([inst]).try_for_each(|arm| self.passes(arm, inst))?;
            }
            (Kind::EndLoop, Some((Kind::Loop, true))) => {
                let head = self.close_path().start;
                self.passes(inst, head)?;
            }
            _ => return Err("the markers do not nest".into()),
        }
        Ok(())
    }

    fn close_path(&mut self) -> Open<'b> {
        let open = self.open.pop().expect("a construct is open");
        for value in self.visible.drain(open.outer_values..) {
            self.visibility[value] = Visibility::OutOfScope;
        }
        open
    }

    /// The operands of `from` become the results of `to`. Only their kinds of register must agree,
    /// since a conversion that needs no instruction leaves a value with its old type.
    fn passes(&self, from: &Inst, to: &Inst) -> Result<(), String> {
        let is_int = |&vreg: &VReg| self.body.vregs[vreg].ty.is_int();
        match from.operands.iter().map(is_int).eq(to.results.iter().map(is_int)) {
            true => Ok(()),
            false => {
                Err("the values that it passes on do not match those that receive them".into())
            }
        }
    }
}
