//! What the tests of several crates share. It is never published.

pub mod files;
pub mod machines;
pub mod rules;
pub mod samples;
