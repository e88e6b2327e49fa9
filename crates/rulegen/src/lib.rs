//! Compiles rewrite rules to Rust. Internal to estrin, with no stable API.
