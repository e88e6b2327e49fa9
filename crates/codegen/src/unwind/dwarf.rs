//! DWARF's call frame information (version 5, section 6.4), as bytes and as `.cfi_` directives.
//!
//! It locates everything by the *canonical frame address* (CFA), which is the value that the stack
//! pointer had before the call.

use std::fmt::{self, Display, Formatter};

use super::{Change, Lines, Unwind};
use crate::machine::{Class, Reg};
use crate::mips::Mips;
use crate::platform::Isa;

/// A saved register's offset is encoded as a multiple of this.
pub const DATA_ALIGNMENT: i32 = -4;

/// How an instruction set stands when a function is entered. Registers have DWARF's numbers.
pub struct Entry {
    stack: u8,
    pub return_address: u8,
    /// The bytes that the call has pushed.
    pushed: i32,
    first_float: u8,
}

impl Entry {
    pub fn of(isa: Isa) -> Entry {
        let (stack, return_address, pushed, first_float) = match isa {
            Isa::Amd64(_) => (7, 16, 8, 17),
            Isa::Arm64 => (31, 30, 0, 64),
            Isa::Loong64 => (3, 1, 0, 32),
            Isa::Mips(_) => (29, 31, 0, 32),
            Isa::Riscv64 => (2, 1, 0, 32),
        };
        Entry { stack, return_address, pushed, first_float }
    }

    /// The rules that every function starts with.
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        let pushed = (self.pushed > 0).then_some(Rule::Offset(self.return_address, -self.pushed));
        [Rule::Cfa(self.stack, self.pushed)].into_iter().chain(pushed)
    }
}

/// DWARF's numbers for a register, in the order in which its parts lie in memory, four bytes apart.
fn columns(isa: Isa, reg: Reg) -> Vec<u8> {
    let (number, float) = (reg.number(), Entry::of(isa).first_float + reg.number());
    match (isa, reg.class()) {
        (Isa::Amd64(_), Class::Int) if number < 8 => {
            vec![[0, 2, 1, 3, 7, 6, 4, 5][usize::from(number)]]
        }
        (_, Class::Int) => vec![number],
        // o32 takes an f64 as a pair of registers, of which the even one has the low half.
        (Isa::Mips(Mips::LITTLE_32), _) => vec![float, float + 1],
        (Isa::Mips(Mips::BIG_32), _) => vec![float + 1, float],
        _ => vec![float],
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// The CFA is this register plus so many bytes.
    Cfa(u8, i32),
    CfaOffset(i32),
    CfaRegister(u8),
    /// The caller's value of the register is at this offset from the CFA.
    Offset(u8, i32),
    /// That of the first register is in the second.
    Register(u8, u8),
    /// It is in the register itself again.
    Restore(u8),
    RememberState,
    RestoreState,
}

impl Rule {
    pub fn encode(self, out: &mut Vec<u8>) {
        let (opcode, operands): (u8, &[i32]) = match self {
            Rule::Cfa(reg, offset) => (0x0C, &[reg.into(), offset]),
            Rule::CfaOffset(offset) => (0x0E, &[offset]),
            Rule::CfaRegister(reg) => (0x0D, &[reg.into()]),
            Rule::Offset(reg @ ..64, offset) => (0x80 + reg, &[offset / DATA_ALIGNMENT]),
            Rule::Offset(reg, offset) => (0x05, &[reg.into(), offset / DATA_ALIGNMENT]),
            Rule::Register(reg, holder) => (0x09, &[reg.into(), holder.into()]),
            Rule::Restore(reg @ ..64) => (0xC0 + reg, &[]),
            Rule::Restore(reg) => (0x06, &[reg.into()]),
            Rule::RememberState => (0x0A, &[]),
            Rule::RestoreState => (0x0B, &[]),
        };
        out.push(opcode);
        // None is negative, so each is an unsigned LEB128.
        for &(mut operand) in operands {
            while operand >= 0x80 {
                out.push(operand as u8 | 0x80);
                operand >>= 7;
            }
            out.push(operand as u8);
        }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Rule::Cfa(reg, offset) => write!(f, ".cfi_def_cfa {reg}, {offset}"),
            Rule::CfaOffset(offset) => write!(f, ".cfi_def_cfa_offset {offset}"),
            Rule::CfaRegister(reg) => write!(f, ".cfi_def_cfa_register {reg}"),
            Rule::Offset(reg, offset) => write!(f, ".cfi_offset {reg}, {offset}"),
            Rule::Register(reg, holder) => write!(f, ".cfi_register {reg}, {holder}"),
            Rule::Restore(reg) => write!(f, ".cfi_restore {reg}"),
            Rule::RememberState => f.write_str(".cfi_remember_state"),
            Rule::RestoreState => f.write_str(".cfi_restore_state"),
        }
    }
}

#[derive(Clone, Copy)]
struct State {
    /// From the CFA down to the stack pointer.
    depth: i32,
    /// The frame pointer, with the depth at which it was pushed.
    pointer: Option<(Reg, i32)>,
}

/// The rules of a function of `size` bytes, each with the offset from which it holds.
pub fn rules(isa: Isa, unwind: &Unwind, size: usize) -> Vec<(usize, Rule)> {
    let entry = Entry::of(isa);
    let mut state = State { depth: entry.pushed, pointer: None };
    let (mut remembered, mut rules) = (None, Vec::new());
    for &(offset, change) in unwind.changes.iter().filter(|it| it.0 < size) {
        let mut put = |rule| rules.push((offset, rule));
        let growth = match change {
            Change::Grow(bytes) => bytes,
            Change::Push(_) => 8,
            Change::Pop(_) => -8,
            _ => 0,
        };
        state.depth += growth;
        match state.pointer {
            None if growth != 0 => put(Rule::CfaOffset(state.depth)),
            Some((pointer, depth)) if change == Change::Pop(pointer) => {
                state = State { depth: depth - 8, pointer: None };
                put(Rule::Cfa(entry.stack, state.depth));
            }
            _ => {}
        }
        let mut saved = |reg, above: i32| {
            let parts = columns(isa, reg).into_iter().zip((above - state.depth..).step_by(4));
            parts.for_each(|(column, offset)| put(Rule::Offset(column, offset)));
        };
        match change {
            Change::Push(reg) => saved(reg, 0),
            Change::Save(reg, above) => saved(reg, above),
            Change::Pop(reg) | Change::Restore(reg, _) => {
                columns(isa, reg).into_iter().map(Rule::Restore).for_each(put);
            }
            Change::SetFramePointer(reg) => {
                state.pointer = Some((reg, state.depth));
                put(Rule::CfaRegister(columns(isa, reg)[0]));
            }
            Change::ReturnAddressIn(reg) if reg == entry.return_address => put(Rule::Restore(reg)),
            Change::ReturnAddressIn(reg) => put(Rule::Register(entry.return_address, reg)),
            Change::BeginEpilogue if state.depth > entry.pushed => {
                remembered = Some(state);
                put(Rule::RememberState);
            }
            Change::EndEpilogue if let Some(full) = remembered.take() => {
                state = full;
                put(Rule::RestoreState);
            }
            _ => {}
        }
    }
    rules
}

pub fn directives(isa: Isa, unwind: &Unwind, size: usize) -> Lines {
    let rules = rules(isa, unwind, size).into_iter().map(|(at, rule)| (at, rule.to_string()));
    let [start, end] = [(0, ".cfi_startproc".into()), (size, ".cfi_endproc".into())];
    [start].into_iter().chain(rules).chain([end]).collect()
}
