//! What tests must cover, as the back ends themselves state it.

use estrin_codegen::{Level, Platform, wasm};
use estrin_ir::{Features, MathFeatures};

fn map_features() -> Vec<Features> {
    let amd64 =
        Level::ALL.map(|level| Platform::AMD64_ELF.with_level(level).expect("it is an amd64"));
    let others =
        [Platform::ARM64_ELF, Platform::LOONG64_ELF, Platform::MIPS64_ELF, Platform::RISCV64_ELF];
    let features = |platform: Platform| {
        platform.generator().expect("tests have every back end").features(true)
    };
    amd64.into_iter().chain(others).map(features).chain([wasm::features(true)]).collect()
}

/// Each set of features that recipes are chosen for, once. Those without estimates come first.
pub fn math_features() -> Vec<MathFeatures> {
    let mut sets = vec![MathFeatures::PLAIN, MathFeatures::WITH_FMA];
    for Features { math, .. } in map_features() {
        if !sets.contains(&math) {
            sets.push(math);
        }
    }
    sets
}

/// The most elements that one trip of a kernel's loop computes, on any target.
pub fn largest_batch() -> usize {
    map_features()
        .iter()
        .map(estrin_passes::vectorize::largest_batch)
        .max()
        .expect("there are targets")
}
