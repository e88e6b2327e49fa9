//! What must hold after each step.

use estrin_ir::Diagnostic;

use super::locals::{Home, Locals};
use super::ops::{BLOCK, BR, BR_IF, ELSE, END, GET, IF, LOOP, SET};
use super::row::ValueType;
use super::{Assigned, Func, Module, Selected};
use crate::machine::{Body, Kind, VReg};

impl Selected {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        self.functions.iter().try_for_each(|(_, body)| body.verify()).map_err(Diagnostic::new)
    }
}

impl Assigned {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        let mut functions = self.selected.functions.iter().zip(&self.locals);
        functions
            .try_for_each(|((_, body), locals)| check_homes(body, locals))
            .map_err(Diagnostic::new)
    }
}

/// Goes through the writes in order, and checks that each read finds its value at its home. What a loop
/// reads from outside must still be there at the loop's end.
fn check_homes(body: &Body, locals: &Locals) -> Result<(), String> {
    // For each local, its value and the position at which that was written.
    let mut contents: Vec<Option<(VReg, usize)>> = vec![None; locals.types.len()];
    let mut loops: Vec<(usize, Vec<VReg>)> = Vec::new();
    for (position, inst) in body.insts.iter().enumerate() {
        let ended = loops.pop_if(|_| matches!(inst.kind, Kind::EndLoop));
        let read_again = ended.iter().flat_map(|(_, values)| values);
        for (index, &value) in inst.operands.iter().chain(read_again).enumerate() {
            let is_there = match locals.homes[value] {
                Home::Nowhere => body.vregs[value].source.is_some(),
                Home::Stack => index == 0 && body.insts[position - 1].results[..] == [value],
                Home::Local(local) => contents[local as usize].is_some_and(|(held, written)| {
                    let outermost = loops.partition_point(|(start, _)| *start <= written);
                    loops.get_mut(outermost).into_iter().for_each(|(_, values)| values.push(value));
                    held == value
                }),
            };
            if !is_there {
                return Err(format!("instruction {position}: {value} is not at its home"));
            }
        }
        let hoisted = if position == 0 { &locals.hoisted[..] } else { &[] };
        // The first arm of a branch writes the results too.
        let writer =
            if let Kind::Else = inst.kind { &body.insts[locals.partners[position]] } else { inst };
        for &value in writer.results.iter().chain(hoisted) {
            let Home::Local(local) = locals.homes[value] else { continue };
            if locals.types[local as usize] != ValueType::of(body.vregs[value].ty) {
                return Err(format!("instruction {position}: {value} has a local of another type"));
            }
            contents[local as usize] = Some((value, position));
        }
        loops.extend(matches!(inst.kind, Kind::Loop).then(|| (position, Vec::new())));
    }
    Ok(())
}

impl Module {
    /// Blocks nest, and each local and label exists. The tests leave types to real validators.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        self.funcs.iter().try_for_each(check_structure).map_err(Diagnostic::new)
    }
}

fn check_structure(func: &Func) -> Result<(), String> {
    let mut open = Vec::new();
    for (position, operation) in func.code.iter().enumerate() {
        let index = operation.imm as usize;
        let is_valid = match operation.op {
            ELSE => open.pop() == Some(IF),
            END => open.pop().is_some(),
            BR | BR_IF => index < open.len(),
            GET | SET => index < func.parameters.len() + func.locals.len(),
            _ => true,
        };
        if !is_valid {
            return Err(format!(
                "instruction {position} of `{}` has nothing to refer to",
                func.name
            ));
        }
        open.extend(Some(operation.op).filter(|op| matches!(*op, BLOCK | LOOP | IF | ELSE)));
    }
    if open.is_empty() { Ok(()) } else { Err(format!("`{}` leaves a block open", func.name)) }
}
