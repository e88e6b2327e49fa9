//! Relocatable ELF objects: one read-only section of code and constants, and no relocations.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};

use crate::Code;
use crate::pool::ALIGNMENT;

/// What an object says about the machine that it is for.
pub struct Header {
    architecture: Architecture,
    endianness: Endianness,
    flags: u32,
    /// A section that the loader reads: its name, its type and its contents.
    section: Option<(&'static str, u32, Vec<u8>)>,
}

impl Header {
    pub fn new(architecture: Architecture, endianness: Endianness, flags: u32) -> Header {
        Header { architecture, endianness, flags, section: None }
    }

    pub fn with_section(self, name: &'static str, kind: u32, contents: Vec<u8>) -> Header {
        Header { section: Some((name, kind, contents)), ..self }
    }
}

pub fn object(header: &Header, code: &Code) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, header.architecture, header.endianness);
    object.flags = object::FileFlags::Elf {
        os_abi: Default::default(),
        abi_version: 0,
        e_flags: object::elf::FileFlags(header.flags),
    };
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, &code.bytes, ALIGNMENT as u64);
    for symbol in &code.symbols {
        object.add_symbol(Symbol {
            name: symbol.name.clone().into_bytes(),
            value: symbol.offset as u64,
            size: symbol.size as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    if let Some((name, kind, contents)) = &header.section {
        let id = object.add_section(Vec::new(), name.as_bytes().into(), SectionKind::ReadOnlyData);
        let sh_type = object::elf::SectionType(*kind);
        object.section_mut(id).flags =
            SectionFlags::Elf { sh_type, sh_flags: object::elf::SHF_ALLOC };
        object.append_section_data(id, contents, 8);
    }
    // Without this section, linkers take the object to need an executable stack.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    object.write().expect("an object without relocations is always valid")
}
