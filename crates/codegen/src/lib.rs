//! Machine code for each target. Internal to estrin, with no stable API.

use estrin_ir::{Features, Function};

/// An x86-64 microarchitecture level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    V2,
    V3,
    V4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Amd64(Level),
}

/// Position-independent code with its constants, to be placed at a multiple of 64 bytes.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// One for each function, in order.
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub offset: usize,
    pub size: usize,
}

impl Target {
    /// For `NAME`.
    pub fn scalar_features(self) -> Features {
        todo!()
    }

    /// For `NAME_map`.
    pub fn map_features(self) -> Features {
        todo!()
    }

    pub fn compile(self, _entries: &[Function]) -> Code {
        todo!()
    }

    /// An ELF object or a wasm module.
    pub fn object(self, _entries: &[Function]) -> Vec<u8> {
        todo!()
    }

    pub fn assembly(self, _entries: &[Function]) -> String {
        todo!()
    }
}
