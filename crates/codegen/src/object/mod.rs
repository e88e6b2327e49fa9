//! Encoded functions laid end to end: bare for the JIT, in an object file or a library, or as assembly.

mod archive;
mod elf;
mod linkage;
mod properties;
mod shared;

use estrin_ir::Diagnostic;
use object::write::{Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, SymbolFlags, SymbolKind, SymbolScope};

pub(crate) use self::linkage::{LEVEL_WORD, Linkage, Referent};
use crate::generator::{Encoded, Generator};
use crate::mips::Mips;
use crate::platform::{Isa, Platform};
use crate::pool::ALIGNMENT;
use crate::unwind::Unwind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
}

impl ObjectFormat {
    /// The symbol of a C name.
    pub(crate) fn symbol(self, name: &str) -> String {
        match self {
            ObjectFormat::Elf => name.into(),
        }
    }

    fn has_bsd_archives(self) -> bool {
        match self {
            ObjectFormat::Elf => false,
        }
    }
}

/// Position-independent code with its constants, to be placed at a multiple of 64 bytes.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// One for each function, in order.
    pub symbols: Vec<Symbol>,
    /// The fields that refer to the word of `dispatch`. No other code has any data.
    level_fields: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub offset: usize,
    /// Without its pool.
    pub size: usize,
    pub unwind: Unwind,
    linkage: Linkage,
}

impl Code {
    /// Each function is followed by its pool, so that nothing needs a relocation.
    pub fn new(functions: &[Encoded]) -> Code {
        let Code { mut bytes, mut symbols, .. } = Code::default();
        for Encoded { name, code, pool, unwind, linkage, .. } in functions {
            let offset = bytes.len().next_multiple_of(ALIGNMENT);
            symbols.push(Symbol {
                name: name.clone(),
                offset,
                size: code.len(),
                unwind: unwind.clone(),
                linkage: *linkage,
            });
            for contents in [code, pool.bytes()] {
                bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
                bytes.extend_from_slice(contents);
            }
        }
        let level_fields = linkage::resolve(functions, &symbols, &mut bytes);
        Code { bytes, symbols, level_fields }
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

    /// That object in a static library.
    pub fn archive(self, functions: &[Encoded]) -> Result<Vec<u8>, Diagnostic> {
        Ok(archive::archive(self.platform, &Code::new(functions), &self.object(functions)?))
    }

    /// For a platform that `has_shared_libraries`.
    pub fn shared_library(self, functions: &[Encoded]) -> Vec<u8> {
        shared::library(self.platform, &Code::new(functions))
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
                scope: symbol.linkage.scope(),
                ..label(&symbol.name, text, symbol.offset)
            });
            file.functions.push(function);
        }
        linkage::add_level_word(&mut file, code);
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
