//! Relocatable ELF objects, and the same as text for the GNU assembler. Only the unwind table and the
//! stubs of `dispatch` have relocations.

use object::elf::{self, RelocationType, SectionType};
use object::write::{Relocation, SectionId};
use object::{Endian, RelocationFlags, SectionFlags, SectionKind, SymbolFlags};

use super::{Code, Linkage, Relocatable, Syntax, label, properties};
use crate::generator::Encoded;
use crate::mips::Mips;
use crate::platform::{Isa, Platform};
use crate::unwind::{EhFrame, Lines, dwarf};

const R_MIPS_PC32: RelocationType = RelocationType(248);

pub const MIPS_ABI_FLAGS: SectionType = SectionType(0x7000_002A);

/// `e_flags`
pub fn flags(isa: Isa) -> u32 {
    match isa {
        Isa::Amd64(_) | Isa::Arm64 => 0,
        // Double floats, and version 1 of the object ABI.
        Isa::Loong64 => 0x43,
        // Compressed instructions, and double floats.
        Isa::Riscv64 => 0x5,
        // Release 2, position-independent, with no reordering; and o32 for 32 bits.
        Isa::Mips(Mips { wide: true, .. }) => 0x8000_0007,
        Isa::Mips(_) => 0x7000_1007,
    }
}

/// The relocation that writes the 32-bit distance from a field to a symbol.
fn relative_32(isa: Isa) -> RelocationType {
    match isa {
        Isa::Amd64(_) => elf::R_X86_64_PC32,
        Isa::Arm64 => elf::R_AARCH64_PREL32,
        Isa::Loong64 => elf::R_LARCH_32_PCREL,
        Isa::Mips(_) => R_MIPS_PC32,
        Isa::Riscv64 => elf::R_RISCV_32_PCREL,
    }
}

/// The contents of `.MIPS.abiflags`, from which the loader sets the mode of the float unit.
pub fn mips_abi_flags(mips: Mips) -> Vec<u8> {
    let (double, any_mode) = (1, 5);
    // The level and release of the ISA, the sizes of three kinds of register, the float ABI.
    let fields = if mips.wide { [64, 2, 2, 2, 0, double] } else { [32, 2, 1, 1, 0, any_mode] };
    [&[0; 2][..], &fields, &[0; 16]].concat()
}

pub fn complete(file: &mut Relocatable, platform: Platform, code: &Code) {
    let isa = platform.isa;
    let e_flags = elf::FileFlags(flags(isa));
    file.object.flags =
        object::FileFlags::Elf { os_abi: Default::default(), abi_version: 0, e_flags };
    for (name, offset) in mapping_symbols(isa, code) {
        file.object.add_symbol(label(name, file.text, offset));
    }
    for (symbol, &id) in code.symbols.iter().zip(&file.functions) {
        if symbol.linkage == Linkage::VariantPcs {
            let st_info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC);
            let st_other = symbol_other(symbol.linkage);
            file.object.symbol_mut(id).flags = SymbolFlags::Elf { st_info, st_other };
        }
    }
    add_eh_frame(file, isa, EhFrame::new(platform, code));
    if let Some(note) = properties::note(isa) {
        let bytes = note.map(u32::to_le_bytes).concat();
        add_loaded(file, properties::SECTION, elf::SHT_NOTE, &bytes);
    }
    if let Isa::Mips(mips) = isa {
        add_loaded(file, ".MIPS.abiflags", MIPS_ABI_FLAGS, &mips_abi_flags(mips));
    }
    // Without this section, linkers take the object to need an executable stack.
    file.object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
}

/// A read-only section that is part of the running program.
fn add_loaded(file: &mut Relocatable, name: &str, sh_type: SectionType, bytes: &[u8]) -> SectionId {
    let id = file.object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
    file.object.section_mut(id).flags = SectionFlags::Elf { sh_type, sh_flags: elf::SHF_ALLOC };
    file.object.append_section_data(id, bytes, 8);
    id
}

/// `$x` starts instructions and `$d` data. Disassemblers go by them, and so do the linker's
/// workarounds for processor errata, which would otherwise patch a constant that looks like code.
pub fn mapping_symbols(isa: Isa, code: &Code) -> Vec<(&'static str, usize)> {
    let mut marks = Vec::new();
    if matches!(isa, Isa::Arm64 | Isa::Riscv64) {
        let ends = code.symbols.iter().skip(1).map(|next| next.offset).chain([code.bytes.len()]);
        for (symbol, end) in code.symbols.iter().zip(ends) {
            let pool = symbol.offset + symbol.size;
            marks.push(("$x", symbol.offset));
            marks.extend((pool < end).then_some(("$d", pool)));
        }
    }
    marks
}

/// `st_other`
pub fn symbol_other(linkage: Linkage) -> elf::SymbolOther {
    if linkage == Linkage::VariantPcs { elf::STO_AARCH64_VARIANT_PCS } else { Default::default() }
}

/// It refers to the section, since a shared library's global symbols may be overridden.
fn add_eh_frame(file: &mut Relocatable, isa: Isa, EhFrame { mut bytes, references, .. }: EhFrame) {
    let symbol = file.object.section_symbol(file.text);
    let flags = RelocationFlags::Elf { r_type: relative_32(isa) };
    let mut relocations = Vec::new();
    for reference in references {
        let (field, mut addend) = (reference.field, reference.function as u32);
        // o32 keeps an addend in the field itself.
        if let Isa::Mips(Mips { wide: false, .. }) = isa {
            bytes[field..field + 4].copy_from_slice(&isa.byte_order().write_u32(addend));
            addend = 0;
        }
        relocations.push(Relocation { offset: field as u64, symbol, addend: addend.into(), flags });
    }
    let section = add_loaded(file, ".eh_frame", elf::SHT_PROGBITS, &bytes);
    for relocation in relocations {
        file.object.add_relocation(section, relocation).expect("ELF takes any type as it is");
    }
}

pub const SYNTAX: Syntax = Syntax {
    local_prefix: ".L",
    declare: |name, linkage| match linkage {
        Linkage::VariantPcs => format!("\t.variant_pcs {name}\n\t.type {name}, @function\n"),
        _ => format!("\t.type {name}, @function\n"),
    },
    directives,
    trailer: notes,
};

fn directives(isa: Isa, Encoded { name, code, unwind, .. }: &Encoded) -> Lines {
    let mut lines = dwarf::directives(isa, unwind, code.len());
    lines.push((code.len(), format!(".size {name}, .-{name}")));
    lines
}

fn notes(isa: Isa) -> String {
    let mut out = String::new();
    if let Some(note) = properties::note(isa) {
        let words = note.map(|word| format!("{word:#x}")).join(", ");
        out += &format!("\n\t.section {},\"a\",@note\n", properties::SECTION);
        out += &format!("\t.balign {}\n\t.4byte {words}\n", properties::ALIGNMENT);
    }
    out + "\n\t.section .note.GNU-stack,\"\",@progbits\n"
}
