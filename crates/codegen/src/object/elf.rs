//! Relocatable ELF objects, with one read-only section of code and constants and no relocations, and
//! the same as text for the GNU assembler.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};

use super::Code;
use crate::generator::Encoded;
use crate::mips::Mips;
use crate::platform::Isa;
use crate::pool::ALIGNMENT;

/// The architecture, the byte order and `e_flags`.
fn header(isa: Isa) -> (Architecture, Endianness, u32) {
    let order = |big_endian| if big_endian { Endianness::Big } else { Endianness::Little };
    match isa {
        Isa::Amd64(_) => (Architecture::X86_64, Endianness::Little, 0),
        Isa::Arm64 => (Architecture::Aarch64, Endianness::Little, 0),
        // Double floats, and version 1 of the object ABI.
        Isa::Loong64 => (Architecture::LoongArch64, Endianness::Little, 0x43),
        // Compressed instructions, and double floats.
        Isa::Riscv64 => (Architecture::Riscv64, Endianness::Little, 0x5),
        // Release 2, position-independent, with no reordering; and o32 for 32 bits.
        Isa::Mips(Mips { wide: true, big_endian }) => {
            (Architecture::Mips64, order(big_endian), 0x8000_0007)
        }
        Isa::Mips(Mips { big_endian, .. }) => (Architecture::Mips, order(big_endian), 0x7000_1007),
    }
}

/// The contents of `.MIPS.abiflags`, from which the loader sets the mode of the float unit.
fn mips_abi_flags(mips: Mips) -> Vec<u8> {
    let (double, any_mode) = (1, 5);
    // The level and release of the ISA, the sizes of three kinds of register, the float ABI.
    let fields = if mips.wide { [64, 2, 2, 2, 0, double] } else { [32, 2, 1, 1, 0, any_mode] };
    [&[0; 2][..], &fields, &[0; 16]].concat()
}

pub fn object(isa: Isa, code: &Code) -> Vec<u8> {
    let (architecture, endianness, flags) = header(isa);
    let mut object = Object::new(BinaryFormat::Elf, architecture, endianness);
    object.flags = object::FileFlags::Elf {
        os_abi: Default::default(),
        abi_version: 0,
        e_flags: object::elf::FileFlags(flags),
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
    if let Isa::Mips(mips) = isa {
        let id =
            object.add_section(Vec::new(), b".MIPS.abiflags".into(), SectionKind::ReadOnlyData);
        let sh_type = object::elf::SectionType(0x7000_002A);
        object.section_mut(id).flags =
            SectionFlags::Elf { sh_type, sh_flags: object::elf::SHF_ALLOC };
        object.append_section_data(id, &mips_abi_flags(mips), 8);
    }
    // Without this section, linkers take the object to need an executable stack.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    object.write().expect("an object without relocations is always valid")
}

pub fn assembly(functions: &[Encoded]) -> String {
    let mut out = String::from("\t.text\n");
    for (index, function) in functions.iter().enumerate() {
        let (name, prefix) = (&function.name, format!(".L{index}_"));
        out += &format!("\n\t.globl {name}\n\t.type {name}, @function\n");
        out += &format!("\t.balign {ALIGNMENT}\n{name}:\n");
        function.list(&prefix, &mut out);
        out += &format!("\t.size {name}, .-{name}\n\t.balign {ALIGNMENT}\n{prefix}pool:\n");
        function.pool.list(&mut out);
    }
    out + "\n\t.section .note.GNU-stack,\"\",@progbits\n"
}
