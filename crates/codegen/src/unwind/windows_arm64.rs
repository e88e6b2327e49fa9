//! Windows' unwind data for arm64, as Microsoft's "ARM64 exception handling" gives it.
//!
//! Each instruction of the prologue and of the epilogue has exactly one code, so that the unwinder
//! can tell by counting how much of either has run.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use estrin_ir::Diagnostic;

use super::{Change, Fragment, Lines, Unwind};
use crate::machine::{Class, Reg};

/// A record counts its instructions in 18 bits, and its words of codes in eight.
const MOST_BYTES: usize = 4 * ((1 << 18) - 1);
const MOST_WORDS: usize = 255;

const END: u8 = 0xE4;
/// Ends a fragment's own prologue. The codes after it are those of the function's.
const END_CHAINED: u8 = 0xE5;

#[derive(Clone, Copy)]
enum Code {
    Allocate(u32),
    Save(Reg, u32),
    Nop,
}

impl Code {
    fn bytes(self) -> Vec<u8> {
        let save = |opcode, reg: Reg, first: u8, offset| {
            opcode | u32::from(reg.number() - first) << 6 | (offset / 8)
        };
        let (bits, length) = match self {
            Code::Allocate(bytes @ ..512) => (bytes / 16, 1),
            Code::Allocate(bytes @ ..0x4000) => (0xC000 | (bytes / 16), 2),
            Code::Allocate(bytes) => (0xE000_0000 | (bytes / 16), 4),
            Code::Save(reg, at) if reg.class() == Class::Int => (save(0xD000, reg, 19, at), 2),
            Code::Save(reg, at) => (save(0xDC00, reg, 8, at), 2),
            Code::Nop => (0xE3, 1),
        };
        bits.to_be_bytes()[4 - length..].to_vec()
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Code::Allocate(bytes) => write!(f, ".seh_stackalloc {bytes}"),
            Code::Save(reg, offset) if reg.class() == Class::Int => {
                write!(f, ".seh_save_reg x{}, {offset}", reg.number())
            }
            Code::Save(reg, offset) => write!(f, ".seh_save_freg d{}, {offset}", reg.number()),
            Code::Nop => f.write_str(".seh_nop"),
        }
    }
}

/// The prologue, and the one epilogue without its return.
fn parts(unwind: &Unwind) -> [Range<usize>; 2] {
    let at = |mark| unwind.changes.iter().find(|it| it.1 == mark).expect("each is recorded").0;
    [0..at(Change::EndPrologue), at(Change::BeginEpilogue)..at(Change::EndEpilogue) - 4]
}

/// The code of each instruction in `part`, with the offset at which the instruction ends.
fn codes(unwind: &Unwind, part: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, Code)> {
    let code = |change| match change {
        Change::Grow(bytes) => Some(Code::Allocate(bytes.unsigned_abs())),
        Change::Save(reg, at) | Change::Restore(reg, at) => Some(Code::Save(reg, at as u32)),
        _ => None,
    };
    part.step_by(4).map(move |start| {
        let mut changes = unwind.changes.iter().filter(|it| it.0 == start + 4);
        (start + 4, changes.find_map(|it| code(it.1)).unwrap_or(Code::Nop))
    })
}

fn encode(codes: impl Iterator<Item = (usize, Code)>) -> Vec<u8> {
    codes.flat_map(|it| it.1.bytes()).chain([END]).collect()
}

/// One `.xdata` record, or more for a function of over a mebibyte.
pub fn fragments(name: &str, unwind: &Unwind, size: usize) -> Result<Vec<Fragment>, Diagnostic> {
    let [prologue, epilogue] = parts(unwind);
    let undo_prologue = encode(codes(unwind, prologue).rev());
    let finish_epilogue = encode(codes(unwind, epilogue.clone()));
    // Each page of the frame takes three instructions to probe, and so four bytes of codes.
    if 1 + undo_prologue.len() + finish_epilogue.len() > 4 * MOST_WORDS {
        let message = format!("the stack frame of `{name}` is too large for Windows on arm64");
        return Err(Diagnostic::new(message).with_help("split the function"));
    }
    let (mut fragments, mut start) = (Vec::new(), 0);
    while start < size {
        let mut end = size.min(start + MOST_BYTES);
        if (epilogue.start..=epilogue.end).contains(&end) {
            end = epilogue.start;
        }
        let mut codes = Vec::from_iter((start > 0).then_some(END_CHAINED));
        codes.extend(&undo_prologue);
        let scope = (start..end).contains(&epilogue.start).then(|| {
            let index = codes.len();
            codes.extend(&finish_epilogue);
            ((epilogue.start - start) / 4) | index << 22
        });
        fragments.push(Fragment { code: start..end, data: record(end - start, scope, codes) });
        start = end;
    }
    Ok(fragments)
}

/// `scope` says where the epilogue and its codes begin.
fn record(size: usize, scope: Option<usize>, mut codes: Vec<u8>) -> Vec<u8> {
    codes.resize(codes.len().next_multiple_of(4), Code::Nop.bytes()[0]);
    let (length, scopes, words) = (size / 4, scope.iter().len(), codes.len() / 4);
    // A fragment with neither part must name an empty epilogue, which is packed into the header.
    let is_packed = scope.is_none() && codes[0] == END_CHAINED;
    let first = length | usize::from(is_packed) << 21;
    let header = match words {
        ..32 => vec![first | scopes << 22 | words << 27],
        _ => vec![first, scopes | words << 16],
    };
    header.into_iter().chain(scope).flat_map(|it| (it as u32).to_le_bytes()).chain(codes).collect()
}

pub fn directives(unwind: &Unwind) -> Lines {
    let [prologue, epilogue] = parts(unwind);
    let lines = |part| codes(unwind, part).map(|(end, code)| (end, code.to_string()));
    let mut all: Lines = lines(prologue.clone()).collect();
    all.push((prologue.end, ".seh_endprologue".into()));
    all.push((epilogue.start, ".seh_startepilogue".into()));
    all.extend(lines(epilogue.clone()));
    all.push((epilogue.end, ".seh_endepilogue".into()));
    all
}

#[test]
fn a_long_function_is_split_before_its_epilogue() {
    let (mut unwind, epilogue) = (Unwind::default(), 2 * MOST_BYTES - 4);
    unwind.record(4, Change::Grow(32));
    unwind.record(4, Change::EndPrologue);
    unwind.record(epilogue, Change::BeginEpilogue);
    unwind.record(epilogue + 4, Change::Grow(-32));
    unwind.record(epilogue + 8, Change::EndEpilogue);
    let words =
        |it: Fragment| it.data.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    let fragments = fragments("f", &unwind, epilogue + 20).unwrap();
    assert_eq!(
        fragments.into_iter().map(words).collect::<Vec<Vec<u32>>>(),
        [
            &[0x0803_FFFF, 0xE3E3_E402][..],
            &[0x0823_FFFE, 0xE3E4_02E5],
            &[0x1040_0005, 3 << 22, 0x02E4_02E5, 0xE3E3_E3E4],
        ]
    );
}
