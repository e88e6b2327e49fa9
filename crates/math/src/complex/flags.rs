//! What the flags of a complex op let its recipe leave out, and the steps that must not carry them.

use estrin_ir::{Expr, Flags};

pub(super) trait Permissions: Copy {
    fn allows(self, flags: Flags) -> bool;

    /// Runs steps that are scaled or rounded as written, so none may be fused or reordered.
    fn as_written<R>(self, steps: impl FnOnce() -> R) -> R;

    /// Runs steps that may overflow although the op's arguments and results are finite.
    fn overflowing<R>(self, steps: impl FnOnce() -> R) -> R;

    /// Runs steps that may make a NaN although the op has none among its arguments and results.
    fn making_nans<R>(self, steps: impl FnOnce() -> R) -> R;

    /// Runs steps that go without every flag.
    fn exactly<R>(self, steps: impl FnOnce() -> R) -> R;

    /// The short formula will do.
    fn is_approximate(self) -> bool {
        self.allows(Flags::AFN)
    }

    fn may_be_nan(self) -> bool {
        !self.allows(Flags::NNAN)
    }

    fn may_be_infinite(self) -> bool {
        !self.allows(Flags::NINF)
    }
}

impl Permissions for Expr<'_> {
    fn allows(self, flags: Flags) -> bool {
        self.scope().flags().contains(flags)
    }

    fn as_written<R>(self, steps: impl FnOnce() -> R) -> R {
        self.scope().without(Flags::REASSOC | Flags::CONTRACT, steps)
    }

    fn overflowing<R>(self, steps: impl FnOnce() -> R) -> R {
        self.scope().without(Flags::NINF, steps)
    }

    fn making_nans<R>(self, steps: impl FnOnce() -> R) -> R {
        self.scope().without(Flags::NNAN, steps)
    }

    fn exactly<R>(self, steps: impl FnOnce() -> R) -> R {
        self.scope().without(Flags::FAST, steps)
    }
}
