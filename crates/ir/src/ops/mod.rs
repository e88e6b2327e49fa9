//! What a row of the op table says. The rows are in `table.rs`.

mod dialect;
mod infer;
mod table;

pub use dialect::Dialect;
pub use table::Opcode;

use crate::Flags;

/// One row. The parser, the printer, the verifier, type inference and the rules compiler read it.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    /// Its name in MLIR. Our own ops are `estrin.*`, and never appear in MLIR that we print.
    pub name: &'static str,
    pub dialect: Dialect,
    /// Its operands and results. Unless this is `Own`, the custom syntax follows from it too.
    pub relation: Relation,
    pub traits: Traits,
    /// The flags that it can carry.
    pub flags: Flags,
}

/// A set of element types. Unless the op is `SCALAR`, vectors and tensors of them belong too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Signless integers, without `index`.
    Int,
    IntOrIndex,
    Float,
    IntOrFloat,
    Complex,
    Any,
}

/// How the width of a cast's result compares with its operand's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Any,
    Wider,
    Narrower,
    Equal,
    /// Exactly one side is `index`.
    Index,
}

/// The types of an op's operands and results, in terms of a type `T` of the given class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `() -> T`, with the value in the immediate.
    Constant(Class),
    /// So many `T`s `-> T`.
    Same(usize, Class),
    /// So many `T`s `-> (T, T)`.
    Pair(usize, Class),
    /// So many `T`s `-> i1`, in the shape of `T`.
    Test(usize, Class),
    /// `(T, T) -> i1`, with the predicate in the immediate.
    Compare(Class),
    /// `(T, T) -> (T, i1)`
    Carry,
    /// `(i1, T, T) -> T`. The condition is a scalar or has the shape of `T`.
    Select,
    /// `T -> U` in the same shape.
    Cast(Class, Class, Width),
    /// `(T, scale) -> U` in the same shape, all of them floats.
    ScaledCast(Width),
    /// `(T, an integer) -> T`
    Power(Class),
    /// `complex<T> -> T`
    Part,
    /// `(T, T) -> complex<T>`
    Compose,
    /// The op has rules and a syntax of its own.
    Own,
}

impl Relation {
    /// The number of operands, where it is fixed.
    pub const fn arity(self) -> Option<usize> {
        use Relation::*;
        Some(match self {
            Constant(_) => 0,
            Cast(..) | Part => 1,
            Compare(_) | Carry | ScaledCast(_) | Power(_) | Compose => 2,
            Select => 3,
            Same(count, _) | Pair(count, _) | Test(count, _) => count,
            Own => return None,
        })
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// It has no effect of its own, though the ops in its regions may have.
        const PURE = 1;
        /// The first two operands may be exchanged.
        const COMMUTES = 1 << 1;
        /// It takes no vectors or tensors.
        const SCALAR = 1 << 2;
        const TERMINATOR = 1 << 3;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 4;
        /// A recipe computes it within an error bound, rather than to the bit.
        const APPROXIMATE = 1 << 5;
    }
}

impl Opcode {
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    pub const fn is(self, traits: Traits) -> bool {
        self.info().traits.contains(traits)
    }

    pub const fn dialect(self) -> Dialect {
        self.info().dialect
    }

    /// Whether it is of the complex dialect, or one of our own functions of complex numbers.
    pub const fn is_complex(self) -> bool {
        matches!(self.dialect(), Dialect::Complex)
            || matches!(self.info().relation, Relation::Same(_, Class::Complex))
    }

    /// Its name without its dialect's.
    pub fn short_name(self) -> &'static str {
        &self.name()[self.dialect().prefix().len()..]
    }
}
