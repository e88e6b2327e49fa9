//! Mach-O objects for macOS, and the same as text for clang.
//!
//! The header lacks `MH_SUBSECTIONS_VIA_SYMBOLS`, so the linker keeps the code in one piece, and
//! distances within it need no relocation. The linker makes its own compact table from `__eh_frame`.

use object::write::{MachOBuildVersion, Relocation, StandardSection, Symbol};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SymbolKind, macho};

use super::{Code, Relocatable, Syntax, label};
use crate::platform::{Isa, Platform};
use crate::unwind::{EhFrame, dwarf};

const EH_FRAME_ALIGNMENT: usize = 8;

/// A linker warns of an object that asks for a newer macOS than the program does.
fn oldest_macos(isa: Isa) -> (u16, u8) {
    if isa == Isa::Arm64 { (11, 0) } else { (10, 12) }
}

pub fn complete(file: &mut Relocatable, platform: Platform, code: &Code) {
    let (mut version, (major, minor)) = (MachOBuildVersion::default(), oldest_macos(platform.isa));
    version.platform = macho::PLATFORM_MACOS;
    version.minos = macho::Version::new(major, minor, 0);
    file.object.set_macho_build_version(version);
    add_eh_frame(file, platform, code);
}

/// Each function is referred to as Apple's assembler would for this instruction set.
fn add_eh_frame(file: &mut Relocatable, platform: Platform, code: &Code) {
    let EhFrame { mut bytes, references, .. } = EhFrame::new(platform, code);
    let (object, alignment) = (&mut file.object, EH_FRAME_ALIGNMENT as u64);
    let section = object.section_id(StandardSection::EhFrame);
    if platform.isa != Isa::Arm64 {
        // By its distance within the object, where this section directly follows the code.
        let start = code.bytes.len().next_multiple_of(EH_FRAME_ALIGNMENT);
        for reference in references {
            let distance = reference.function as i64 - (start + reference.field) as i64;
            bytes[reference.field..][..8].copy_from_slice(&distance.to_le_bytes());
        }
        object.append_section_data(section, &bytes, alignment);
        return;
    }
    // By the difference of two symbols: the function, and the start of this section.
    object.append_section_data(section, &bytes, alignment);
    let start =
        object.add_symbol(Symbol { kind: SymbolKind::Unknown, ..label("ltmp0", section, 0) });
    let (kind, encoding) = (RelocationKind::Absolute, RelocationEncoding::Generic);
    for (reference, &symbol) in references.iter().zip(&file.functions) {
        let (offset, flags) =
            (reference.field, RelocationFlags::Generic { kind, encoding, size: 64 });
        let relocation =
            Relocation { offset: offset as u64, symbol, addend: -(offset as i64), flags };
        object
            .add_relocation_with_subtractor(section, relocation, Some(start))
            .expect("Mach-O has this relocation");
    }
}

pub const SYNTAX: Syntax = Syntax {
    local_prefix: "L",
    declare: |_, _| String::new(),
    directives: |isa, function| dwarf::directives(isa, &function.unwind, function.code.len()),
    trailer: |_| String::new(),
};
