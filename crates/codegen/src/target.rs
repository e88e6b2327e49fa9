//! The targets, and how the entry points of a kernel are laid out for any of them.

use estrin_ir::{Diagnostic, Features, Function};

use crate::amd64::Level;
use crate::arm64::Arm64;
use crate::elf::{self, Header};
use crate::loong64::Loong64;
use crate::mips::Mips;
use crate::pool::{ALIGNMENT, Pool};
use crate::riscv64::Riscv64;
use crate::wasm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Amd64(Level),
    Arm64,
    Loong64,
    Mips(Mips),
    Riscv64,
    Wasm,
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

/// One function. Its code expects the pool at the next multiple of [`ALIGNMENT`] after its end.
pub(crate) struct Encoded {
    pub code: Vec<u8>,
    pub pool: Pool,
}

/// A processor that runs ELF objects.
pub(crate) trait Machine {
    /// For `NAME_map` if `simd`, else for `NAME`.
    fn features(&self, simd: bool) -> Features;

    fn header(&self) -> Header;

    fn encode(&self, entry: &Function) -> Encoded;

    /// Appends the function's instructions. Labels begin with `prefix`; the pool's ends in `pool`.
    fn list(&self, entry: &Function, prefix: &str, out: &mut String) -> Pool;
}

impl Target {
    fn machine(&self) -> &dyn Machine {
        match self {
            Target::Amd64(level) => level,
            Target::Arm64 => &Arm64,
            Target::Loong64 => &Loong64,
            Target::Mips(mips) => mips,
            Target::Riscv64 => &Riscv64,
            Target::Wasm => panic!("wasm code exists only within a module"),
        }
    }

    fn features(self, simd: bool) -> Features {
        match self {
            Target::Wasm => wasm::features(simd),
            _ => self.machine().features(simd),
        }
    }

    /// For `NAME`.
    pub fn scalar_features(self) -> Features {
        self.features(false)
    }

    /// For `NAME_map`.
    pub fn map_features(self) -> Features {
        self.features(true)
    }

    /// For any target but wasm.
    pub fn compile(self, entries: &[Function]) -> Code {
        let Code { mut bytes, mut symbols } = Code::default();
        for entry in entries {
            let Encoded { code, pool } = self.machine().encode(entry);
            let offset = bytes.len().next_multiple_of(ALIGNMENT);
            symbols.push(Symbol { name: entry.name.clone(), offset, size: code.len() });
            for part in [&code, pool.bytes()] {
                bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
                bytes.extend_from_slice(part);
            }
        }
        Code { bytes, symbols }
    }

    /// An ELF object or a wasm module. Only wasm has limits that it may be past.
    pub fn object(self, entries: &[Function]) -> Result<Vec<u8>, Diagnostic> {
        match self {
            Target::Wasm => wasm::Module::new(entries)?.binary(),
            _ => Ok(elf::object(&self.machine().header(), &self.compile(entries))),
        }
    }

    /// Text for the GNU assembler, or wasm's own. The names of the entries must be C identifiers.
    pub fn assembly(self, entries: &[Function]) -> Result<String, Diagnostic> {
        match self {
            Target::Wasm => Ok(wasm::Module::new(entries)?.text()),
            _ => Ok(self.gnu_assembly(entries)),
        }
    }

    fn gnu_assembly(self, entries: &[Function]) -> String {
        let mut out = String::from("\t.text\n");
        for (index, entry) in entries.iter().enumerate() {
            let (name, prefix) = (&entry.name, format!(".L{index}_"));
            out += &format!("\n\t.globl {name}\n\t.type {name}, @function\n");
            out += &format!("\t.balign {ALIGNMENT}\n{name}:\n");
            let pool = self.machine().list(entry, &prefix, &mut out);
            out += &format!("\t.size {name}, .-{name}\n\t.balign {ALIGNMENT}\n{prefix}pool:\n");
            pool.list(&mut out);
        }
        out + "\n\t.section .note.GNU-stack,\"\",@progbits\n"
    }
}
