//! Any text compiles, or has mistakes that are each on one of its lines.
#![no_main]

use estrin_rulegen::{Source, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(errors) = compile("fuzzed", &[Source { path: "fuzzed.rules", text }]) {
        let lines = 1..=text.lines().count();
        assert!(!errors.is_empty() && errors.iter().all(|error| lines.contains(&error.line)));
    }
});
