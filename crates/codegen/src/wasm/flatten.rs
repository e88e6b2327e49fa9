//! Stack code generation: machine IR, with a home for each value, to wasm's instructions.
//!
//! An instruction becomes pushes of its operands, itself, and a pop of its result. Markers become
//! wasm's own structured control flow, and the values that they pass on become assignments to locals:
//!
//! ```text
//! local1 = loop #1.0                f64.const 1   local.set 1   block   loop
//!   stack = LT local1 local0          local.get 1   local.get 0   f64.lt
//! while IF stack               =>     i32.eqz   br_if 1
//!   stack = ADD local1 local1         local.get 1   local.get 1   f64.add
//! end loop, yielding stack            local.set 1   br 0   end   end
//! ```
//!
//! Between two instructions of the machine IR, the operand stack is empty or holds the one value whose
//! home it is. So no block takes or gives a value.

use estrin_ir::{Scalar, Type};

use super::Func;
use super::locals::{Home, Locals};
use super::ops::*;
use super::row::ValueType;
use crate::machine::{Body, Inst, Kind, MachineOp, Operation, Place, VReg, VRegs, lane_bits};

/// `frame` is the address of the function's stack slots.
pub fn flatten(name: String, body: &Body, locals: Locals, frame: u32) -> Func {
    let code = Vec::with_capacity(3 * body.insts.len());
    let mut out = Flattener { body, frame, locals, code };
    body.insts.iter().enumerate().for_each(|(position, inst)| out.inst(position, inst));

    let mut parameters = out.locals.types;
    let locals = parameters.split_off(body.insts[0].results.len());
    let returned = &body.insts[body.insts.len() - 1].operands;
    let results = returned.iter().map(|&vreg| ValueType::of(body.vregs[vreg].ty)).collect();
    Func { name, parameters, results, locals, code: out.code }
}

struct Flattener<'b> {
    body: &'b Body,
    frame: u32,
    locals: Locals,
    code: Vec<Operation>,
}

impl Flattener<'_> {
    fn inst(&mut self, position: usize, Inst { kind, operands, results }: &Inst) {
        let partner = &self.body.insts[self.locals.partners[position]];
        match *kind {
            Kind::Entry => {
                for constant in std::mem::take(&mut self.locals.hoisted) {
                    self.make(constant);
                    self.pop(constant);
                }
            }
            Kind::Op(operation, _) => {
                self.push_all(operands);
                self.code.push(operation);
                results.iter().for_each(|&result| self.pop(result));
            }
            Kind::If { second_when, .. } => {
                self.push_all(operands);
                if second_when {
                    self.emit(EQZ, 0);
                }
                self.emit(IF, 0);
            }
            Kind::Else => {
                self.assign(&partner.results, operands);
                self.emit(ELSE, 0);
            }
            Kind::EndIf => {
                self.assign(results, operands);
                self.code.pop_if(|last| last.op == ELSE);
                self.emit(END, 0);
            }
            Kind::Loop => {
                self.assign(results, operands);
                self.emit(BLOCK, 0);
                self.emit(LOOP, 0);
            }
            Kind::While { .. } => {
                self.push_all(operands);
                self.emit(EQZ, 0);
                self.emit(BR_IF, 1);
            }
            Kind::EndLoop => {
                self.assign(&partner.results, operands);
                self.emit(BR, 0);
                self.emit(END, 0);
                self.emit(END, 0);
            }
            Kind::Return => self.push_all(operands),
        }
    }

    fn emit(&mut self, op: MachineOp, imm: u32) {
        self.code.push(Operation { op, ty: Type::I32, imm: imm.into() });
    }

    /// All sources are read before any target is written.
    fn assign(&mut self, targets: &[VReg], sources: &[VReg]) {
        let mut pending = VRegs::new();
        for (&target, &source) in targets.iter().zip(sources) {
            let [to, from] = [target, source].map(|vreg| self.locals.homes[vreg]);
            if from == Home::Stack || (to != from && to != Home::Nowhere) {
                self.push(source);
                pending.push(target);
            }
        }
        pending.into_iter().rev().for_each(|target| self.pop(target));
    }

    fn push_all(&mut self, operands: &[VReg]) {
        operands.iter().for_each(|&operand| self.push(operand));
    }

    fn push(&mut self, vreg: VReg) {
        match self.locals.homes[vreg] {
            Home::Nowhere => self.make(vreg),
            Home::Stack => {}
            Home::Local(local) => self.emit(GET, local),
        }
    }

    fn make(&mut self, vreg: VReg) {
        match self.body.vregs[vreg].source {
            Some(Place::Constant(constant)) => self.constant(constant),
            Some(Place::StackAddress(offset)) => self.emit(CONST, self.frame + offset),
            source => unreachable!("no rule makes a value from {source:?}"),
        }
    }

    fn pop(&mut self, vreg: VReg) {
        match self.locals.homes[vreg] {
            Home::Nowhere => self.emit(DROP, 0),
            Home::Stack => {}
            Home::Local(local) => self.emit(SET, local),
        }
    }

    fn constant(&mut self, constant: Scalar) {
        let (ty, bits) = (constant.ty, lane_bits(constant));
        let bits = if ty.is_simd() && ty.bits() == 32 { bits << 32 | bits } else { bits };
        self.code.push(Operation { op: CONST, ty, imm: bits as i64 });
    }
}
