//! Machine IR: a flat list of a target's instructions on virtual registers, in SSA form.
//!
//! Control flow stays structured. Markers open and close each branch and loop, and their operands
//! and results take the place of phi nodes. This is `x = 1.0; while x < y: x = x + x` on riscv64:
//!
//! ```text
//! f (r0: f64) {
//!   r2: f64 = loop #1.0
//!     r3: i1 = FLT r2 r0
//!   while BNEZ r3
//!     r5: f64 = FADD r2 r2
//!   end loop, yielding r5
//!   return r2
//! }
//! ```
//!
//! `verify` checks the invariants:
//! - A virtual register has one definition, which dominates its uses. Or else it has none, and has a
//!   source from which it can be made anywhere, such as the constant `#1.0`.
//! - Markers nest, and pass on as many values as their receivers have.
//! - Between an instruction that sets the condition flags and one that reads them, there are only
//!   other readers.

mod print;
mod verify;

use cranelift_entity::{PrimaryMap, entity_impl};
use estrin_ir::{Scalar, Type};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "r");

pub type VRegs = SmallVec<[VReg; 4]>;

/// The type of condition flags. They take no register, so the instruction that sets them must come
/// directly before the one that reads them, and moves must leave them alone.
pub const FLAGS: Type = Type::Int(0);

/// The index of a row in a target's op table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MachineOp(pub u16);

/// Declares a target's op table: a `MachineOp` for each name, and `ROWS` and `NAMES` for them to index.
macro_rules! machine_ops {
    ($row:ty; $($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        #[allow(clippy::upper_case_acronyms, non_camel_case_types)]
        enum RowIndex { $($name,)* }
        $($(#[$doc])* pub const $name: $crate::machine::MachineOp =
            $crate::machine::MachineOp(RowIndex::$name as u16);)*
        pub static ROWS: &[$row] = &[$($value,)*];
        pub static NAMES: &[&str] = &[$(stringify!($name),)*];
    };
}
pub(crate) use machine_ops;

/// A row of the op table at one type, with its immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: MachineOp,
    /// Picks the width, for a row that serves several.
    pub ty: Type,
    pub imm: i64,
}

/// What the register allocator must know of an instruction. Each mask has a bit for each operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constraints {
    pub result: Option<Type>,
    /// The result is in the register of one of these operands.
    pub tied: u8,
    /// One of these may be a [`Place`] that [`is_memory`](Place::is_memory).
    pub memory: u8,
    /// Its only operand must be, and is spilled for that.
    pub needs_memory: bool,
    /// This one holds an address, and stands for the vector that lies `offset` bytes past it.
    pub indirect: u8,
    pub offset: i32,
    /// These may be a [`Place`] that [`is_address`](Place::is_address).
    pub address: u8,
    /// A further register that it overwrites.
    pub scratch: Option<Type>,
    /// It writes its result before it has read all its operands.
    pub early_result: bool,
    /// It branches, or touches memory that may change: it is neither merged nor removed.
    pub effect: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// The first instruction. Its results are the function's arguments.
    Entry,
    Op(Operation, Constraints),
    /// Goes on to the first arm, or to the second if the test gives `second_when`.
    If {
        test: (Operation, Constraints),
        second_when: bool,
        second_is_cold: bool,
    },
    /// Its operands are what the first arm yields.
    Else,
    /// Its operands are what the second arm yields, and its results are those of the whole.
    EndIf,
    /// Its operands are the first values of its results, which the loop carries.
    Loop,
    /// Leaves the loop unless the test holds. What was defined up to here lives on after the loop.
    While {
        test: (Operation, Constraints),
    },
    /// Its operands are the next carried values.
    EndLoop,
    Return,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub operands: VRegs,
    /// Of an `Op`: its result, then its scratch register.
    pub results: VRegs,
}

#[derive(Clone, Copy, Debug)]
pub struct VRegData {
    pub ty: Type,
    /// A value that no instruction defines is made from this wherever it is needed.
    pub source: Option<Place>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub insts: Vec<Inst>,
    pub vregs: PrimaryMap<VReg, VRegData>,
    /// The bytes at the bottom of the frame that `StackSlot`s take.
    pub local_bytes: u32,
    /// The name of each row of the op table.
    pub names: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Int,
    /// Scalar floats and SIMD registers.
    Float,
    Mask,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::Int, Class::Float, Class::Mask];
}

/// A physical register: one of at most 32 in its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(u8);

impl Reg {
    pub const COUNT: usize = 32 * Class::ALL.len();

    pub const fn new(class: Class, number: u8) -> Reg {
        Reg(32 * class as u8 + number)
    }

    pub const fn class(self) -> Class {
        Class::ALL[self.0 as usize / 32]
    }

    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u128);

impl RegSet {
    /// The registers of `class` whose numbers are the set bits of `numbers`.
    pub const fn of(class: Class, numbers: u32) -> RegSet {
        RegSet((numbers as u128) << (32 * class as u32))
    }

    /// Of the integer registers, and of the float registers.
    pub const fn of_both([ints, floats]: [u32; 2]) -> RegSet {
        RegSet::of(Class::Int, ints).union(RegSet::of(Class::Float, floats))
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub const fn intersection(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }

    pub const fn without(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    pub const fn in_class(self, class: Class) -> RegSet {
        self.intersection(RegSet::of(class, u32::MAX))
    }

    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.0;
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.0);
    }

    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|&reg| self.remove(reg)))
    }
}

/// An integer constant as a register holds it: extended by its sign, except that `true` is 1.
pub fn register_value(constant: Scalar) -> i64 {
    if constant.ty == Type::I1 { constant.bits as i64 } else { constant.signed() }
}

/// A constant as a lane holds it: a true mask is all ones.
pub fn lane_bits(Scalar { ty, bits }: Scalar) -> u64 {
    if ty.is_mask() && bits != 0 { u64::MAX } else { bits }
}

/// Where a value is, or what it is made from. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Reg(Reg),
    /// In the frame, counted from its bottom.
    Stack(u32),
    /// Among the arguments that the caller passed on the stack.
    Incoming(i32),
    /// In the function's [`Pool`](crate::pool::Pool).
    Pool(u32),
    /// At an offset from the address in a register. Only a folded load's operand is there.
    Indirect(Reg, i32),
    /// With a SIMD type, in every lane.
    Constant(Scalar),
    StackAddress(u32),
    PoolAddress(u32),
}

impl Place {
    /// Whether it is in memory, or is a constant that belongs there. All but `Indirect` are aligned.
    pub fn is_memory(self) -> bool {
        match self {
            Place::Stack(_) | Place::Pool(_) | Place::Indirect(..) => true,
            Place::Constant(constant) => !constant.ty.is_int(),
            _ => false,
        }
    }

    pub fn is_address(self) -> bool {
        matches!(self, Place::StackAddress(_) | Place::PoolAddress(_))
    }

    /// The register of an operand whose constraints allow nothing else.
    pub fn reg(self) -> Reg {
        match self {
            Place::Reg(reg) => reg,
            other => panic!("{other:?} is no register"),
        }
    }
}
