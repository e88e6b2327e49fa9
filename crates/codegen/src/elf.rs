//! Relocatable ELF objects: one read-only section of code and constants, and no relocations.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use crate::Code;
use crate::pool::ALIGNMENT;

/// What an object says about the machine that it is for.
pub struct Header {
    architecture: Architecture,
    endianness: Endianness,
    flags: u32,
}

impl Header {
    pub fn new(architecture: Architecture, endianness: Endianness, flags: u32) -> Header {
        Header { architecture, endianness, flags }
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
    // Without this section, linkers take the object to need an executable stack.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    object.write().expect("an object without relocations is always valid")
}
