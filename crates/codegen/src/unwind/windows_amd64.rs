//! Windows' unwind data for amd64, as Microsoft's "x64 exception handling" gives it.
//!
//! It describes only the prologue. The unwinder knows an epilogue by its instructions, which must be
//! an `add` or a `lea` to rsp, the pops and the return, with nothing between them.

use super::{Change, Fragment, Lines, Unwind};

const REGISTERS: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];

fn prologue(unwind: &Unwind) -> impl Iterator<Item = (usize, Change)> {
    unwind.changes.iter().copied().take_while(|it| it.1 != Change::EndPrologue)
}

/// An `UNWIND_INFO`. Its codes undo the prologue, last instruction first.
pub fn fragment(unwind: &Unwind, size: usize) -> Fragment {
    let (push, alloc_large, alloc_small, set_pointer, save_xmm128) = (0, 1, 2, 3, 8);
    let (mut codes, mut pointer, mut length) = (Vec::new(), 0, 0);
    for (end, change) in prologue(unwind) {
        let (operation, info, next_slot) = match change {
            Change::Push(reg) => (push, reg.number(), None),
            Change::Grow(bytes @ ..=128) => (alloc_small, bytes as u8 / 8 - 1, None),
            Change::Grow(bytes) => (alloc_large, 0, Some(bytes as u16 / 8)),
            Change::SetFramePointer(reg) => {
                pointer = reg.number();
                (set_pointer, 0, None)
            }
            Change::Save(reg, offset) => (save_xmm128, reg.number(), Some(offset as u16 / 16)),
            _ => unreachable!("no amd64 prologue has {change:?}"),
        };
        length = u8::try_from(end).expect("it only saves registers, so it is short");
        let slots = [[length, operation | info << 4]].into_iter();
        codes.splice(..0, slots.chain(next_slot.map(u16::to_le_bytes)));
    }
    let version = 1;
    let mut data = [&[version, length, codes.len() as u8, pointer], codes.as_flattened()].concat();
    data.resize(data.len().next_multiple_of(4), 0);
    Fragment { code: 0..size, data }
}

pub fn directives(unwind: &Unwind) -> Lines {
    let name = |number: u8| {
        REGISTERS.get(usize::from(number)).map_or(format!("%r{number}"), |name| format!("%{name}"))
    };
    let directive = |change| match change {
        Change::Push(reg) => format!(".seh_pushreg {}", name(reg.number())),
        Change::Grow(bytes) => format!(".seh_stackalloc {bytes}"),
        Change::SetFramePointer(reg) => format!(".seh_setframe {}, 0", name(reg.number())),
        Change::Save(reg, offset) => format!(".seh_savexmm %xmm{}, {offset}", reg.number()),
        _ => unreachable!("no amd64 prologue has {change:?}"),
    };
    let mut lines: Lines = prologue(unwind).map(|(end, change)| (end, directive(change))).collect();
    lines.extend(lines.last().map(|last| (last.0, ".seh_endprologue".into())));
    lines
}
