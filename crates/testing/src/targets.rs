//! What tests must cover, as the back ends themselves state it.

use estrin_codegen::{Level, Mips, Target};
use estrin_ir::{Features, MathFeatures};

fn map_features() -> [Features; 8] {
    [
        Target::Amd64(Level::V2),
        Target::Amd64(Level::V3),
        Target::Amd64(Level::V4),
        Target::Arm64,
        Target::Loong64,
        Target::Mips(Mips { wide: true, big_endian: true }),
        Target::Riscv64,
        Target::Wasm,
    ]
    .map(Target::map_features)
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
