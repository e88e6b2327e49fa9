//! A table of passes: its rows, and the loop that runs them.

use std::fmt::Display;

use estrin_ir::{Diagnostic, Function};

use super::probes;

/// What the rows of a table transform. `Display` gives its dump.
pub(super) trait Unit: Display {
    /// Debug builds call this after every row.
    fn verify(&self) -> Result<(), Diagnostic>;
}

impl Unit for Function {
    fn verify(&self) -> Result<(), Diagnostic> {
        Function::verify(self)
    }
}

/// A row, which transforms a `U`. All the rows of a table read one `Context`.
pub(super) struct Pass<U, Context> {
    name: &'static str,
    run: fn(&mut U, &Context),
    optional: bool,
    is_needed: fn(&Context) -> bool,
    /// The pass that must come earlier, and why.
    #[cfg_attr(not(test), expect(dead_code))]
    after: Option<(&'static str, &'static str)>,
}

impl<U, Context> Pass<U, Context> {
    pub const fn required(name: &'static str, run: fn(&mut U, &Context)) -> Self {
        Pass { name, run, optional: false, is_needed: |_| true, after: None }
    }

    /// A pass that only makes the code better, so that `ESTRIN_SKIP` may leave it out.
    pub const fn optional(name: &'static str, run: fn(&mut U, &Context)) -> Self {
        Pass { optional: true, ..Pass::required(name, run) }
    }

    pub const fn when(self, is_needed: fn(&Context) -> bool) -> Self {
        Pass { is_needed, ..self }
    }

    pub const fn after(self, pass: &'static str, reason: &'static str) -> Self {
        Pass { after: Some((pass, reason)), ..self }
    }
}

pub(super) fn run<U: Unit, Context>(table: &[Pass<U, Context>], unit: &mut U, context: &Context) {
    for pass in table.iter().filter(|pass| (pass.is_needed)(context)) {
        if !(pass.optional && probes::skips(pass.name)) {
            probes::timed(pass.name, || (pass.run)(unit, context));
            probes::dump(pass.name, unit);
            debug_assert_eq!(unit.verify(), Ok(()), "after {}", pass.name);
        }
    }
}

/// Each table has a test that calls this.
#[cfg(test)]
pub(super) fn check_order<U, Context>(table: &[Pass<U, Context>]) {
    for (position, pass) in table.iter().enumerate() {
        let is_earlier = |name| table[..position].iter().any(|other| other.name == name);
        assert!(!is_earlier(pass.name), "two passes are named {}", pass.name);
        if let Some((earlier, reason)) = pass.after {
            assert!(is_earlier(earlier), "{} must follow {earlier}: {reason}", pass.name);
        }
    }
}
