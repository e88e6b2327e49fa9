//! Types, ops and SSA with regions. Internal to estrin, with no stable API.
//!
//! One [`Ir`] holds everything from an MLIR module as it was read to a vectorized loop. It is
//! built through a [`Builder`] (or as arithmetic on [`Expr`]) and changed through [`rewrite()`].

mod array;
mod attrs;
mod builder;
mod cfg;
mod core_model;
mod diagnostic;
mod dump;
mod expr;
mod features;
mod flags;
mod function;
mod graph;
mod immediate;
mod locations;
mod ops;
mod rewrite;
mod scalar;
pub mod spirv;
mod types;
mod verify;

pub use array::{ArrayFunction, ArrayOp, Axes, Length, Reduction, Signedness, Subscript};
pub use attrs::{Attr, AttrData, Metadata, Resource};
pub use builder::{Builder, Cursor};
pub use core_model::{CoreModel, Timing};
pub use diagnostic::{Diagnostic, Location, Span};
pub use expr::{Bounds, Expr, Operand, Scope};
pub use features::{Features, MathFeatures, OpShape, TailPolicy, Tier};
pub use flags::Flags;
pub use function::{Function, Module, Signature, SlotAccess};
pub use graph::{Block, Def, Details, Ir, Op, OpData, Region, Results, Value, Values};
pub use immediate::{Access, FloatPredicate, Imm, IntPredicate, Table};
pub use locations::Loc;
pub use ops::{Class, Dialect, OpInfo, Opcode, Relation, Traits, Width};
pub use rewrite::{Rewriter, remove_dead, rewrite};
pub use scalar::{Scalar, two_to};
pub use types::{Dim, Float, Lane, Type, TypeData, TypeId};

/// Runs one level of a recursion whose depth the input decides, growing the stack if it is low.
pub fn deeper<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
