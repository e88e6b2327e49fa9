//! Allocated steps to machine code.

use estrin_ir::{Lane, Scalar, Type};

use super::bytes::{Bytes, Fields, Index, Rm};
use super::frame::{Frame, RAX, RBP, RCX, RDX, RSP};
use super::ops::*;
use super::row::{Form, Scheme};
use super::{Amd64, halves};
use crate::allocate::{Allocation, Label, Placed, Step};
use crate::machine::{Class, MachineOp, Operation, Place, Reg};
use crate::platform::Platform;
use crate::pool::{ALIGNMENT, Pool};
use crate::unwind::Unwind;

const VECTOR: Type = Type::Simd(Lane::F32);
const MASK: Type = Type::Simd(Lane::M32);

struct Encoder<'p> {
    out: Bytes,
    pool: &'p mut Pool,
    labels: Vec<Option<usize>>,
    /// The displacements of jumps to labels that were not yet placed.
    forward: Vec<(usize, Label)>,
    /// From rbp to the caller's stack.
    incoming: i32,
}

pub fn encode(
    isa: Amd64,
    platform: Platform,
    allocation: &Allocation,
    pool: &mut Pool,
) -> (Vec<u8>, Unwind) {
    let code = Vec::with_capacity(8 * allocation.steps.len());
    let out = Bytes { isa, code, pool_references: Vec::new() };
    let labels = vec![None; allocation.label_count];
    let mut frame = Frame::new(platform, allocation);
    let mut encoder =
        Encoder { out, pool, labels, forward: Vec::new(), incoming: frame.incoming() };
    frame.prologue(&mut encoder.out);
    halves::split_arguments(platform.vector_call, &mut encoder.out);
    for step in &allocation.steps {
        match *step {
            Step::Op(ref placed) => encoder.operation(placed),
            Step::Move { to, from, ty } => encoder.copy(to, from, ty),
            Step::AlignLoop => encoder.align(32),
            Step::Label(label) => encoder.labels[label.0 as usize] = Some(encoder.out.code.len()),
            Step::Jump(label) => encoder.jump(&[0xEB], &[0xE9], label),
            Step::Branch { ref test, when, target } => {
                let condition = test.operation.imm as u8 ^ u8::from(!when);
                let near = super::row(test.operation.op).opcodes[0] + condition;
                encoder.jump(&[0x70 + condition], &[0x0F, near], target);
            }
            Step::Return => {
                halves::join_result(platform.vector_call, &mut encoder.out);
                frame.epilogue(&mut encoder.out);
            }
        }
    }
    (encoder.finish(), frame.unwind)
}

impl Encoder<'_> {
    fn finish(self) -> Vec<u8> {
        let Encoder { mut out, labels, forward, .. } = self;
        for (position, label) in forward {
            out.patch(position, labels[label.0 as usize].expect("every label is placed"));
        }
        let pool_start = out.code.len().next_multiple_of(ALIGNMENT);
        for position in std::mem::take(&mut out.pool_references) {
            out.patch(position, pool_start);
        }
        out.code
    }

    fn jump(&mut self, short: &[u8], near: &[u8], label: Label) {
        let code = &mut self.out.code;
        let behind = self.labels[label.0 as usize];
        if let Some(back) = behind.map(|at| code.len() + 2 - at).filter(|&back| back <= 128) {
            code.extend_from_slice(short);
            return code.push(back.wrapping_neg() as u8);
        }
        code.extend_from_slice(near);
        self.forward.push((code.len(), label));
        code.extend_from_slice(&(code.len() as u32 + 4).wrapping_neg().to_le_bytes());
    }

    /// Pads with long no-ops.
    fn align(&mut self, alignment: usize) {
        let code = &mut self.out.code;
        while let gap @ 1.. = code.len().next_multiple_of(alignment) - code.len() {
            code.extend_from_slice(match gap {
                1 | 2 => &[0x90],
                3 | 4 => &[0x0F, 0x1F, 0x00],
                5..8 => &[0x0F, 0x1F, 0x44, 0, 0],
                _ => &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
            });
        }
    }

    fn rm(&mut self, place: Place) -> Rm {
        match place {
            Place::Reg(reg) => Rm::Reg(reg.number()),
            Place::Stack(offset) | Place::StackAddress(offset) => Rm::at(RSP, offset as i32),
            Place::Incoming(offset) => Rm::at(RBP, self.incoming + offset),
            Place::Indirect(base, offset) => Rm::at(base.number(), offset),
            Place::Pool(offset) | Place::PoolAddress(offset) => Rm::Pool(offset),
            Place::Constant(constant) => {
                let lanes = 8 * u32::from(self.out.isa.vector_bytes) / constant.ty.bits();
                Rm::Pool(self.pool.splat(constant, lanes))
            }
        }
    }

    /// `operands` are a base and perhaps an index.
    fn address(&mut self, operands: &[Place], shift: u8, offset: i32) -> Rm {
        let index = operands.get(1).map(|index| Index { reg: index.reg().number(), shift });
        match operands[0] {
            Place::StackAddress(at) => Rm::Memory { base: RSP, index, offset: at as i32 + offset },
            base => Rm::Memory { base: base.reg().number(), index, offset },
        }
    }

    /// `operands` are a table of `ty` and an index.
    fn entry(&mut self, operands: &[Place], ty: Type) -> Rm {
        self.address(operands, if ty.bits() == 64 { 3 } else { 2 }, 0)
    }

    fn two(&mut self, op: MachineOp, ty: Type, reg: u8, rm: Rm) {
        self.out.put(op, ty, Fields::new(reg, 0, rm));
    }

    /// An op of a register with itself, whose result does not depend on it.
    fn idiom(&mut self, op: MachineOp, ty: Type, reg: u8) {
        self.out.put(op, ty, Fields::new(reg, reg, Rm::Reg(reg)));
    }

    fn copy(&mut self, to: Place, from: Place, ty: Type) {
        let Place::Reg(to) = to else {
            let (op, ty) = match from.reg().class() {
                Class::Int => (STORE, Type::I64),
                Class::Float => (FSTORE, VECTOR),
                Class::Mask => (KSTORE, MASK),
            };
            let slot = self.rm(to);
            return self.two(op, ty, from.reg().number(), slot);
        };
        let (op, ty) = match (to.class(), from) {
            (Class::Int, Place::Constant(constant)) => return self.integer(to, constant.bits),
            (Class::Float, Place::Constant(Scalar { bits: 0, .. })) => {
                return self.idiom(FXOR, VECTOR, to.number());
            }
            (Class::Mask, Place::Constant(constant)) => {
                let op = if constant.bits == 0 { KXOR } else { KXNOR };
                return self.idiom(op, MASK, to.number());
            }
            (Class::Int, _) => (if from.is_address() { LEA } else { LOAD }, Type::I64),
            (Class::Float, Place::Incoming(_)) => (FLOAD, ty),
            (Class::Float, _) => (MOVA, VECTOR),
            (Class::Mask, _) => (KLOAD, MASK),
        };
        let source = self.rm(from);
        self.two(op, ty, to.number(), source);
    }

    /// Not `xor` for zero, which would change the flags.
    fn integer(&mut self, to: Reg, bits: u64) {
        let (wide, number) = (bits > u32::MAX.into(), to.number());
        let rex = u8::from(wide) << 3 | number >> 3;
        self.out.code.extend((rex != 0).then_some(0x40 | rex));
        self.out.code.push(0xB8 + (number & 7));
        self.out.code.extend_from_slice(&bits.to_le_bytes()[..if wide { 8 } else { 4 }]);
    }

    fn operation(&mut self, placed: &Placed) {
        let Operation { op, ty, imm } = placed.operation;
        let (row, operands) = (super::row(op), &placed.operands[..]);
        let result = placed.result.map_or(0, Reg::number);
        let number = |index: usize| operands[index].reg().number();
        let fields = match row.form {
            Form::Unary => Fields::new(result, 0, self.rm(operands[0])),
            Form::Merging => {
                let upper = match operands[0] {
                    _ if !row.is_scalar(ty) => 0,
                    Place::Reg(source) if source.class() == Class::Float => source.number(),
                    _ => result,
                };
                Fields::new(result, upper, self.rm(operands[0]))
            }
            Form::Binary => self.binary(placed),
            Form::Extended(extension) => Fields::new(extension, result, Rm::Reg(number(0))),
            Form::Extract => Fields::new(number(0), 0, Rm::Reg(result)),
            Form::Fused => self.fused(placed),
            Form::Logic => return self.logic(placed),
            Form::Permute => {
                // vpermi2 overwrites the indices, and vpermt2 the lower table.
                let (variant, other) = if number(0) == result { (0, 1) } else { (8, 0) };
                Fields { variant, ..Fields::new(result, number(other), self.rm(operands[2])) }
            }
            Form::Masked => {
                Fields { mask: number(3), ..Fields::new(result, number(1), self.rm(operands[2])) }
            }
            Form::Blend => return self.blend(placed),
            Form::Compare => Fields::new(number(0), 0, self.rm(operands[1])),
            Form::CompareExtended(extension) => Fields::new(extension, 0, self.rm(operands[0])),
            Form::Load => Fields::new(result, 0, self.address(operands, 0, imm as i32)),
            Form::Store => Fields::new(number(0), 0, self.address(&operands[1..], 0, imm as i32)),
            Form::MaskedLoad | Form::MaskedStore => {
                let address = self.address(&operands[1..2], 0, imm as i32);
                Fields { mask: number(2), ..Fields::new(number(0), 0, address) }
            }
            Form::Indexed => Fields::new(result, 0, self.entry(operands, ty)),
            Form::InsertIndexed => Fields::new(result, number(0), self.entry(&operands[1..], ty)),
            Form::Gather => self.gather(placed),
            Form::Lane => {
                let Place::Stack(slot) = operands[0] else { unreachable!("it is no constant") };
                Fields::new(result, 0, Rm::at(RSP, slot as i32 + imm as i32))
            }
            Form::ShiftByCl(extension) => {
                self.two(LOAD, Type::I32, RCX, Rm::Reg(number(1)));
                Fields::new(extension, 0, Rm::Reg(result))
            }
            Form::Divide { signed, from } => {
                self.two(LOAD, ty, RAX, Rm::Reg(number(0)));
                match (signed, ty) {
                    (false, _) => self.idiom(XOR, Type::I32, RDX),
                    (true, Type::I64) => self.out.code.extend_from_slice(&[0x48, 0x99]),
                    (true, _) => self.out.code.push(0x99),
                }
                self.two(op, ty, 6 + u8::from(signed), Rm::Reg(number(1)));
                return self.two(LOAD, ty, result, Rm::Reg(from));
            }
            Form::ConditionalMove => Fields { variant: imm as u8, ..self.binary(placed) },
            Form::Set => {
                let fields = Fields { variant: imm as u8, ..Fields::new(0, 0, Rm::Reg(result)) };
                self.out.put(op, ty, fields);
                return self.two(LOADB, Type::I32, result, Rm::Reg(result));
            }
            Form::Branch => unreachable!("a branch is a step of its own"),
        };
        self.out.put(op, ty, fields.with(imm));
    }

    fn binary(&mut self, placed: &Placed) -> Fields {
        let result = placed.result.expect("the form has a result");
        let (mut first, mut second) = (placed.operands[0], placed.operands[1]);
        let commutes = super::row(placed.operation.op).commutes;
        if commutes && (first.is_memory() || second == Place::Reg(result)) {
            (first, second) = (second, first);
        }
        Fields::new(result.number(), first.reg().number(), self.rm(second))
    }

    /// The order follows from which operand is overwritten and which is in memory.
    fn fused(&mut self, placed: &Placed) -> Fields {
        let result = Place::Reg(placed.result.expect("the form has a result"));
        let [mut a, mut b, c] = placed.operands[..] else { unreachable!("an FMA takes three") };
        if b == result || (a != result && a.is_memory()) {
            (a, b) = (b, a);
        }
        let (order_132, order_213, order_231) = (0x00, 0x10, 0x20);
        let (variant, register, last) = match () {
            _ if a != result => (order_231, a, b),
            _ if b.is_memory() => (order_132, c, b),
            _ => (order_213, b, c),
        };
        let fields = Fields::new(result.reg().number(), register.reg().number(), self.rm(last));
        Fields { variant, ..fields }
    }

    /// The operand that is overwritten comes first, and one that is in memory last.
    fn logic(&mut self, placed: &Placed) {
        let (Operation { op, ty, imm }, operands) = (placed.operation, &placed.operands);
        let result = Place::Reg(placed.result.expect("the form has a result"));
        let mut order = [0, 1, 2];
        order.sort_by_key(|&at| (operands[at] != result, operands[at].is_memory()));
        // The first operand is the highest bit of an entry's number.
        let before =
            |entry: i64| (0..3).map(|at| (entry >> (2 - at) & 1) << (2 - order[at])).sum::<i64>();
        let table = (0..8).map(|entry| (imm >> before(entry) & 1) << entry).sum();
        let [_, middle, last] = order.map(|at| operands[at]);
        let fields = Fields::new(result.reg().number(), middle.reg().number(), self.rm(last));
        self.out.put(op, ty, fields.with(table));
    }

    fn blend(&mut self, placed: &Placed) {
        let Operation { op, ty, .. } = placed.operation;
        let (fields, selector) = (self.binary(placed), placed.operands[2].reg().number());
        let fields = match super::row(op).scheme {
            Scheme::Evex => Fields { mask: selector, ..fields },
            Scheme::Vex => fields.with(i64::from(selector) << 4),
            Scheme::Legacy | Scheme::Sse => {
                self.two(MOVA, VECTOR, 0, Rm::Reg(selector));
                fields
            }
        };
        self.out.put(op, ty, fields);
    }

    /// A gather first sets its scratch mask to all lanes, and zeroes its result so as not to wait.
    fn gather(&mut self, placed: &Placed) -> Fields {
        let result = placed.result.expect("the form has a result").number();
        let fields = Fields::new(result, 0, self.entry(&placed.operands, placed.operation.ty));
        let all_lanes = placed.scratch.expect("the form has a scratch register").number();
        self.idiom(FXOR, VECTOR, result);
        if self.out.isa.has_masks() {
            self.idiom(KXNOR, MASK, all_lanes);
            Fields { mask: all_lanes, ..fields }
        } else {
            self.idiom(PCMPEQD, VECTOR, all_lanes);
            Fields { vvvv: all_lanes, ..fields }
        }
    }
}
