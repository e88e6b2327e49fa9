//! Encoded functions laid end to end: bare for the JIT, in an object file or a library, or as assembly.

mod archive;
mod coff;
mod elf;
mod linkage;
mod macho;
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
use crate::unwind::{Lines, Unwind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
    Coff,
    MachO,
}

impl ObjectFormat {
    /// The symbol of a C name.
    pub(crate) fn symbol(self, name: &str) -> String {
        match self {
            ObjectFormat::Elf | ObjectFormat::Coff => name.into(),
            ObjectFormat::MachO => format!("_{name}"),
        }
    }

    fn has_bsd_archives(self) -> bool {
        self == ObjectFormat::MachO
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
            ObjectFormat::Coff => coff::complete(&mut file, platform.isa, code)?,
            ObjectFormat::MachO => macho::complete(&mut file, platform, code),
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
        let Platform { isa, format, .. } = self.platform;
        let syntax = match format {
            ObjectFormat::Elf => elf::SYNTAX,
            ObjectFormat::Coff => coff::SYNTAX,
            ObjectFormat::MachO => macho::SYNTAX,
        };
        let mut out = String::from("\t.text\n");
        for (index, function) in functions.iter().enumerate() {
            let name = format.symbol(&function.name);
            let prefix = format!("{}{index}_", syntax.local_prefix);
            out.push('\n');
            out.extend(function.linkage.is_exported().then(|| format!("\t.globl {name}\n")));
            out += &(syntax.declare)(&name, function.linkage);
            out += &format!("\t.balign {ALIGNMENT}\n{name}:\n");
            function.list(&prefix, (syntax.directives)(isa, function), &mut out);
            out += &format!("\t.balign {ALIGNMENT}\n{prefix}pool:\n");
            function.pool.list(&mut out);
        }
        if functions.iter().any(Encoded::uses_level_word) {
            out += &format!("\n\t.bss\n\t.balign 4\n{}:\n\t.zero 4\n", format.symbol(LEVEL_WORD));
        }
        out + &(syntax.trailer)(isa)
    }
}

/// How the assembly of one format differs from another's.
struct Syntax {
    /// What starts a label that stays out of the symbol table.
    local_prefix: &'static str,
    /// Says that a symbol is a function.
    declare: fn(&str, Linkage) -> String,
    /// Those that stand among a function's instructions, such as its unwind data.
    directives: fn(Isa, &Encoded) -> Lines,
    trailer: fn(Isa) -> String,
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
            ObjectFormat::Coff => BinaryFormat::Coff,
            ObjectFormat::MachO => BinaryFormat::MachO,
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
