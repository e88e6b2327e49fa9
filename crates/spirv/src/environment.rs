//! What a target offers, as `spirv.target_env` says it.

bitflags::bitflags! {
    /// The capabilities that decide how arithmetic is converted.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Capabilities: u16 {
        const SHADER = 1;
        const KERNEL = 1 << 1;
        const INT8 = 1 << 2;
        const INT16 = 1 << 3;
        const INT64 = 1 << 4;
        const FLOAT16 = 1 << 5;
        const FLOAT64 = 1 << 6;
        const BFLOAT16 = 1 << 7;
        const VECTOR16 = 1 << 8;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Extensions: u8 {
        const NO_INTEGER_WRAP_DECORATION = 1;
        const BFLOAT16 = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Environment {
    /// Major and minor.
    pub version: (u8, u8),
    pub capabilities: Capabilities,
    pub extensions: Extensions,
}
