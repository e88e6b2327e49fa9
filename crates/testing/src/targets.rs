//! What tests must cover, as the back ends themselves state it.

use estrin_codegen::{Isa, Level, Platform, wasm};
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

/// What the JIT's recipes are chosen for: on this machine at its best, and then at each lower level
/// of amd64, beside the `--cpu` that asks for it.
pub fn host_features() -> Vec<(Option<&'static str>, MathFeatures)> {
    let host = Platform::host().expect("this machine has a JIT");
    let is_lower = |level| matches!(host.isa(), Isa::Amd64(best) if level < best);
    let lower = [("x86-64-v3", Level::V3), ("x86-64-v2", Level::V2)].into_iter();
    let lower = lower.filter(|row| is_lower(row.1));
    let lower = lower.filter_map(|(cpu, level)| Some((Some(cpu), host.with_level(level)?)));
    let features = |platform: Platform| {
        platform.generator().expect("tests have every back end").features(true).math
    };
    [(None, host)].into_iter().chain(lower).map(|(cpu, it)| (cpu, features(it))).collect()
}

/// The most elements that one trip of a kernel's loop computes, on any target.
pub fn largest_batch() -> usize {
    map_features()
        .iter()
        .map(estrin_passes::vectorize::largest_batch)
        .max()
        .expect("there are targets")
}
