//! The one constant that an op may carry beside its operands: `[this]` in a rule.

use crate::{Attr, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    None,
    /// A constant whose element is an integer or float of at most 64 bits: a scalar, or a splat.
    Bits(u64),
    /// Any other constant; the callee of a call.
    Attr(Attr),
    Int(IntPredicate),
    Float(FloatPredicate),
    /// A position, a size in bytes or a rounding mode.
    Number(u32),
    Table(&'static Table),
    Access(Access),
}

impl From<Scalar> for Imm {
    fn from(constant: Scalar) -> Imm {
        Imm::Bits(constant.bits)
    }
}

macro_rules! immediates {
    ($($variant:ident($ty:ty)),*) => {$(
        impl From<$ty> for Imm {
            fn from(value: $ty) -> Imm {
                Imm::$variant(value)
            }
        }
    )*};
}
immediates!(
    Attr(Attr),
    Int(IntPredicate),
    Float(FloatPredicate),
    Number(u32),
    Table(&'static Table),
    Access(Access)
);

/// The entries of a look-up, as bits of its result type. Their number is a power of two.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Table(pub &'static [u64]);

/// How a load or store touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Bytes to add to the address.
    pub offset: i32,
    /// The width in memory of the scalar or of each lane. Only `i32` may be narrower there than in
    /// a register: a load then extends it with zeros, and a store truncates it.
    pub bits: u32,
}

macro_rules! predicates {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal swapped $swapped:ident not $not:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant,)* }

        impl $name {
            /// In the order of MLIR's numbering.
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            /// The predicate that gives the same answer for the operands exchanged.
            pub const fn swapped(self) -> $name {
                match self { $($name::$variant => $name::$swapped,)* }
            }

            /// The predicate that gives the opposite answer.
            pub const fn negated(self) -> $name {
                match self { $($name::$variant => $name::$not,)* }
            }
        }
    };
}

predicates! {
    /// `S` is signed and `U` unsigned.
    IntPredicate {
        Eq "eq" swapped Eq not Ne,
        Ne "ne" swapped Ne not Eq,
        Slt "slt" swapped Sgt not Sge,
        Sle "sle" swapped Sge not Sgt,
        Sgt "sgt" swapped Slt not Sle,
        Sge "sge" swapped Sle not Slt,
        Ult "ult" swapped Ugt not Uge,
        Ule "ule" swapped Uge not Ugt,
        Ugt "ugt" swapped Ult not Ule,
        Uge "uge" swapped Ule not Ult,
    }
}

predicates! {
    /// With a NaN operand, `O` (ordered) is false and `U` (unordered) is true.
    FloatPredicate {
        False "false" swapped False not True,
        Oeq "oeq" swapped Oeq not Une,
        Ogt "ogt" swapped Olt not Ule,
        Oge "oge" swapped Ole not Ult,
        Olt "olt" swapped Ogt not Uge,
        Ole "ole" swapped Oge not Ugt,
        One "one" swapped One not Ueq,
        Ord "ord" swapped Ord not Uno,
        Ueq "ueq" swapped Ueq not One,
        Ugt "ugt" swapped Ult not Ole,
        Uge "uge" swapped Ule not Olt,
        Ult "ult" swapped Ugt not Oge,
        Ule "ule" swapped Uge not Ogt,
        Une "une" swapped Une not Oeq,
        Uno "uno" swapped Uno not Ord,
        True "true" swapped True not False,
    }
}
