//! Encoded functions laid end to end: bare for the JIT, in an object file, or as assembly.

mod elf;

use crate::generator::{Encoded, Generator};
use crate::pool::ALIGNMENT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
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

impl Code {
    /// Each function is followed by its pool, so that nothing needs a relocation.
    pub fn new(functions: &[Encoded]) -> Code {
        let Code { mut bytes, mut symbols } = Code::default();
        for Encoded { name, code, pool, .. } in functions {
            let offset = bytes.len().next_multiple_of(ALIGNMENT);
            symbols.push(Symbol { name: name.clone(), offset, size: code.len() });
            for contents in [code, pool.bytes()] {
                bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
                bytes.extend_from_slice(contents);
            }
        }
        Code { bytes, symbols }
    }
}

impl Generator {
    pub fn object(self, functions: &[Encoded]) -> Vec<u8> {
        match self.platform.format {
            ObjectFormat::Elf => elf::object(self.platform.isa, &Code::new(functions)),
        }
    }

    /// Text that assembles to the same code. The functions' names must be C identifiers.
    pub fn assembly(self, functions: &[Encoded]) -> String {
        match self.platform.format {
            ObjectFormat::Elf => elf::assembly(functions),
        }
    }
}
