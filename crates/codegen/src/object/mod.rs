//! Encoded functions laid end to end: bare for the JIT, in an object file, or as assembly.

mod elf;
mod properties;

use estrin_ir::Diagnostic;
use object::write::{Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, SymbolFlags, SymbolKind, SymbolScope};

use crate::generator::{Encoded, Generator};
use crate::mips::Mips;
use crate::platform::{Isa, Platform};
use crate::pool::ALIGNMENT;
use crate::unwind::Unwind;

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
    /// Without its pool.
    pub size: usize,
    pub unwind: Unwind,
}

impl Code {
    /// Each function is followed by its pool, so that nothing needs a relocation.
    pub fn new(functions: &[Encoded]) -> Code {
        let Code { mut bytes, mut symbols } = Code::default();
        for Encoded { name, code, pool, unwind, .. } in functions {
            let offset = bytes.len().next_multiple_of(ALIGNMENT);
            symbols.push(Symbol {
                name: name.clone(),
                offset,
                size: code.len(),
                unwind: unwind.clone(),
            });
            for contents in [code, pool.bytes()] {
                bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
                bytes.extend_from_slice(contents);
            }
        }
        Code { bytes, symbols }
    }
}

impl Generator {
    /// A relocatable object. It fails only if the format cannot describe a function's frame.
    pub fn object(self, functions: &[Encoded]) -> Result<Vec<u8>, Diagnostic> {
        let (platform, code) = (self.platform, &Code::new(functions));
        let mut file = Relocatable::new(platform, code);
        match platform.format {
            ObjectFormat::Elf => elf::complete(&mut file, platform, code),
        }
        Ok(file.object.write().expect("each relocation is one that the format has"))
    }

    /// Text that assembles to the same code. The functions' names must be C identifiers.
    pub fn assembly(self, functions: &[Encoded]) -> String {
        match self.platform.format {
            ObjectFormat::Elf => elf::assembly(self.platform.isa, functions),
        }
    }
}

/// What an object has in every format: one section of code and constants, and the symbols in it.
struct Relocatable {
    object: Object<'static>,
    text: SectionId,
    /// One for each of the code's symbols.
    functions: Vec<SymbolId>,
}

impl Relocatable {
    fn new(Platform { isa, format, .. }: Platform, code: &Code) -> Relocatable {
        let format = match format {
            ObjectFormat::Elf => BinaryFormat::Elf,
        };
        let mut object = Object::new(format, architecture(isa), isa.byte_order());
        let text = object.section_id(StandardSection::Text);
        object.append_section_data(text, &code.bytes, ALIGNMENT as u64);
        let mut file = Relocatable { object, text, functions: Vec::new() };
        for symbol in &code.symbols {
            let function = file.object.add_symbol(object::write::Symbol {
                size: symbol.size as u64,
                kind: SymbolKind::Text,
                scope: SymbolScope::Dynamic,
                ..label(&symbol.name, text, symbol.offset)
            });
            file.functions.push(function);
        }
        file
    }
}

/// A local symbol with no type and no size.
fn label(name: &str, section: SectionId, offset: usize) -> object::write::Symbol {
    object::write::Symbol {
        name: name.into(),
        value: offset as u64,
        size: 0,
        kind: SymbolKind::Label,
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    }
}

fn architecture(isa: Isa) -> Architecture {
    match isa {
        Isa::Amd64(_) => Architecture::X86_64,
        Isa::Arm64 => Architecture::Aarch64,
        Isa::Loong64 => Architecture::LoongArch64,
        Isa::Mips(Mips { wide: true, .. }) => Architecture::Mips64,
        Isa::Mips(_) => Architecture::Mips,
        Isa::Riscv64 => Architecture::Riscv64,
    }
}
