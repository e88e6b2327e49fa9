//! Calling conventions, as data: where arguments and results go, and which registers a function must
//! leave as it found them. Registers have the numbers that their instruction set encodes.
//!
//! `legalize` has made every argument at least 32 bits wide by now. It assumes nothing of the bits
//! above a narrow one, and extends a narrow result, which together satisfy every convention here.

use std::fmt;

use estrin_ir::{Function, Type, Value};

use crate::allocate::Boundary;
use crate::machine::{Class, Place, Reg, RegSet};

/// Each pair is for the integer registers, and then for the float registers.
#[derive(PartialEq, Eq, Hash)]
pub struct Convention {
    name: &'static str,
    assignment: Assignment,
    stack: Stack,
    arguments: [&'static [u8]; 2],
    results: [&'static [u8]; 2],
    /// A bit for each register that the caller expects to get back.
    preserved: [u32; 2],
    /// A bit for each register that a function may not use at all.
    reserved: [u32; 2],
}

/// How arguments are matched with registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Assignment {
    /// Each takes the next free register of its class.
    ByClass,
    /// As `ByClass`, but a float that finds no float register takes an integer one.
    ByClassThenInt,
    /// The nth argument takes the nth register of its class.
    ByPosition,
    /// They are laid out as a C struct, whose first words are in the integer registers. Floats that
    /// come before any integer take the float registers instead.
    AsStruct,
}

/// Where the arguments go that find no register, except in `AsStruct`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stack {
    /// Each takes eight bytes, from this offset on.
    Slots { first: i32 },
    /// Each takes its own size, and is aligned to it.
    Packed,
}

const FIRST_EIGHT: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7];

/// Arguments in rdi, rsi, rdx, rcx, r8 and r9. rbx and r12 to r15 are preserved.
pub static SYSTEM_V: Convention = Convention {
    name: "System V",
    assignment: Assignment::ByClass,
    stack: Stack::Slots { first: 0 },
    arguments: [&[7, 6, 2, 1, 8, 9], FIRST_EIGHT],
    results: [&[0], &[0]],
    preserved: [0xF008, 0],
    reserved: [0, 0],
};

/// Arguments in rcx, rdx, r8 and r9, which also have 32 bytes of stack, the *shadow space*. rbx, rsi,
/// rdi, r12 to r15 and the low 128 bits of xmm6 to xmm15 are preserved.
pub static WIN64: Convention = Convention {
    name: "Win64",
    assignment: Assignment::ByPosition,
    stack: Stack::Slots { first: 32 },
    arguments: [&[1, 2, 8, 9], &[0, 1, 2, 3]],
    results: [&[0], &[0]],
    preserved: [0xF0C8, 0xFFC0],
    reserved: [0, 0],
};

/// x19 to x28 and the low halves of v8 to v15 are preserved. x18 belongs to the system.
pub static AAPCS64: Convention = Convention {
    name: "AAPCS64",
    assignment: Assignment::ByClass,
    stack: Stack::Slots { first: 0 },
    arguments: [FIRST_EIGHT, FIRST_EIGHT],
    results: [&[0], &[0]],
    preserved: [0x1FF8_0000, 0xFF00],
    reserved: [1 << 18, 0],
};

/// Apple's differs only on the stack.
pub static APPLE_ARM64: Convention =
    Convention { name: "Apple arm64", stack: Stack::Packed, ..AAPCS64 };

/// For a vector variant that takes each vector as two registers. `amd64::halves` has put the upper
/// half of register `n` in register `8 + n`.
pub static SYSTEM_V_HALVES: Convention = Convention {
    name: "System V, in halves",
    arguments: [&[], &[0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]],
    results: [&[], &[0, 8]],
    ..SYSTEM_V
};

/// A vector variant must preserve all of v8 to v23, and does so by leaving them alone.
pub static AAPCS64_VECTOR: Convention =
    Convention { name: "AAVPCS", reserved: [1 << 18, 0xFF_FF00], ..AAPCS64 };

/// s0 to s11 and fs0 to fs11 are preserved.
pub static RISCV64_LP64D: Convention = Convention {
    name: "RISC-V lp64d",
    assignment: Assignment::ByClassThenInt,
    stack: Stack::Slots { first: 0 },
    arguments: [&[10, 11, 12, 13, 14, 15, 16, 17]; 2],
    results: [&[10], &[10]],
    preserved: [0x0FFC_0300; 2],
    reserved: [0, 0],
};

/// r22 to r31 and f24 to f31 are preserved. r21 belongs to the system.
pub static LOONG64_LP64D: Convention = Convention {
    name: "LoongArch lp64d",
    assignment: Assignment::ByClassThenInt,
    stack: Stack::Slots { first: 0 },
    arguments: [&[4, 5, 6, 7, 8, 9, 10, 11], FIRST_EIGHT],
    results: [&[4], &[0]],
    preserved: [0xFFC0_0000, 0xFF00_0000],
    reserved: [1 << 21, 0],
};

/// $16 to $23, $30 and $f20 to $f30 are preserved. Code that keeps off the odd float registers runs
/// in either mode of the float unit.
pub static O32: Convention = Convention {
    name: "o32",
    assignment: Assignment::AsStruct,
    stack: Stack::Slots { first: 0 },
    arguments: [&[4, 5, 6, 7], &[12, 14]],
    results: [&[2, 3], &[0]],
    preserved: [0x40FF_0000, 0x5550_0000],
    reserved: [0, 0xAAAA_AAAA],
};

/// $16 to $23, $30 and $f24 to $f31 are preserved.
pub static N64: Convention = Convention {
    name: "n64",
    assignment: Assignment::ByPosition,
    stack: Stack::Slots { first: 0 },
    arguments: [&[4, 5, 6, 7, 8, 9, 10, 11], &[12, 13, 14, 15, 16, 17, 18, 19]],
    results: [&[2], &[0]],
    preserved: [0x40FF_0000, 0xFF00_0000],
    reserved: [0, 0],
};

impl fmt::Debug for Convention {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Convention {
    pub fn reserved(&self) -> RegSet {
        RegSet::of_both(self.reserved)
    }

    /// The byte order matters to an `i64` that is passed as two words.
    pub fn boundary(&self, entry: &Function, big_endian: bool) -> Boundary {
        let class =
            |&value: &Value| if entry.ir.ty(value).is_int() { Class::Int } else { Class::Float };
        let arguments = match self.assignment {
            Assignment::AsStruct => self.as_struct(&entry.signature.inputs, big_endian),
            _ => self.in_turn(entry.arguments().iter().map(class), &entry.signature.inputs),
        };
        let result =
            |(index, class): (usize, Class)| Reg::new(class, self.results[class as usize][index]);
        let mut results: Vec<_> =
            entry.returned().iter().map(class).enumerate().map(result).collect();
        if big_endian {
            // Two results are the low and the high word of an `i64`.
            results.reverse();
        }
        Boundary { arguments, results, preserved: RegSet::of_both(self.preserved) }
    }

    fn register(&self, class: Class, index: usize) -> Option<Place> {
        self.arguments[class as usize].get(index).map(|&number| Place::Reg(Reg::new(class, number)))
    }

    /// `inputs` are the types as C sees them, before narrow ones were widened.
    fn in_turn(&self, classes: impl Iterator<Item = Class>, inputs: &[Type]) -> Vec<Place> {
        let (mut asked, scalars) = ([0; 2], scalars(inputs));
        let mut end = if let Stack::Slots { first } = self.stack { first } else { 0 };
        let mut on_stack = |position: usize| {
            let size = match self.stack {
                Stack::Slots { .. } => 8,
                Stack::Packed => scalars[position].bits().div_ceil(8) as i32,
            };
            end = (end + size - 1) / size * size + size;
            Place::Incoming(end - size)
        };
        let mut next = |class: Class| {
            asked[class as usize] += 1;
            self.register(class, asked[class as usize] - 1)
        };
        let mut register = |position, class| match self.assignment {
            Assignment::ByPosition => self.register(class, position),
            Assignment::ByClassThenInt => next(class).or_else(|| next(Class::Int)),
            _ => next(class),
        };
        let place = |(at, class)| register(at, class).unwrap_or_else(|| on_stack(at));
        classes.enumerate().map(place).collect()
    }

    /// `inputs` are the types as C sees them, since a pair of words is aligned as one `i64`.
    fn as_struct(&self, inputs: &[Type], big_endian: bool) -> Vec<Place> {
        let word = |offset: i32| {
            self.register(Class::Int, offset as usize / 4).unwrap_or(Place::Incoming(offset))
        };
        let (mut places, mut offset, mut only_floats) = (Vec::new(), 0, true);
        for ty in scalars(inputs) {
            let size = if ty.bits() == 64 { 8 } else { 4 };
            offset = (offset + size - 1) / size * size;
            only_floats &= matches!(ty, Type::F32 | Type::F64);
            match (self.register(Class::Float, places.len()).filter(|_| only_floats), ty) {
                (Some(float), _) => places.push(float),
                // If it came in two registers, the prologue has stored them in their place.
                (None, Type::F64) => places.push(Place::Incoming(offset)),
                _ if size == 4 => places.push(word(offset)),
                _ if big_endian => places.extend([offset + 4, offset].map(word)),
                _ => places.extend([offset, offset + 4].map(word)),
            }
            offset += size;
        }
        places
    }
}

/// C takes a complex number as its two parts.
fn scalars(inputs: &[Type]) -> Vec<Type> {
    let parts = |&ty: &Type| match ty {
        Type::Complex(format) => std::iter::repeat_n(Type::Float(format), 2),
        _ => std::iter::repeat_n(ty, 1),
    };
    inputs.iter().flat_map(parts).collect()
}
