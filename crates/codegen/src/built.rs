//! Which back ends this build has: those that its features name, or all if they name none.
//!
//! Every back end is always type-checked. Only one constant here leads to each, so where that is
//! false, none of its code is generated or linked.

const fn has(is_named: bool) -> bool {
    is_named || !cfg!(feature = "only-named")
}

const NATIVE: bool = cfg!(feature = "native");

pub const AMD64: bool = has(cfg!(feature = "amd64") || NATIVE && cfg!(target_arch = "x86_64"));
pub const ARM64: bool = has(cfg!(feature = "arm64") || NATIVE && cfg!(target_arch = "aarch64"));
pub const LOONG64: bool = has(cfg!(feature = "loong64"));
pub const MIPS: bool = has(cfg!(feature = "mips"));
pub const RISCV64: bool = has(cfg!(feature = "riscv64"));
pub const WASM: bool = has(cfg!(feature = "wasm"));
/// This one is another crate, but the same rule holds for it.
pub const SPIRV: bool = has(cfg!(feature = "spirv"));

/// The back end of a feature that this build lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub feature: &'static str,
}
