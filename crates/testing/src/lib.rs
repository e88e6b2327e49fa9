//! What the tests of several crates, and the sweep, share. It is never published.

pub mod estimates;
pub mod files;
pub mod foreign;
pub mod functions;
pub mod made_up_targets;
pub mod midpoints;
#[cfg(not(windows))]
pub mod peers;
pub mod rules;
pub mod samples;
pub mod targets;
