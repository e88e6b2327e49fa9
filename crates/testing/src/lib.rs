//! What the tests of several crates share. It is never published.

pub mod machines;
pub mod samples;
