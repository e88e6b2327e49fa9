//! What the tests of several crates, and the sweep, share. It is never published.

pub mod estimates;
pub mod files;
pub mod functions;
pub mod machines;
pub mod peers;
pub mod rules;
pub mod samples;
pub mod targets;
