//! The GNU property note, which tells a linker what protections of control flow an ELF object keeps
//! to. A program has a protection only if each of its objects does.
//!
//! Every function starts with a landing pad, jumps only to fixed places, and returns to its caller.
//! None stores its return address, so on arm64 none has to sign it.

use crate::platform::Isa;

pub const SECTION: &str = ".note.gnu.property";
pub const ALIGNMENT: u64 = 8;

/// The section's contents, as little-endian words, if the instruction set has such protections.
pub fn note(isa: Isa) -> Option<[u32; 8]> {
    let (property, features) = match isa {
        // `GNU_PROPERTY_X86_FEATURE_1_AND`: indirect branch tracking, and the shadow stack.
        Isa::Amd64(_) => (0xC000_0002, 0b11),
        // `GNU_PROPERTY_AARCH64_FEATURE_1_AND`: branch target identification, pointer
        // authentication, and the guarded control stack.
        Isa::Arm64 => (0xC000_0000, 0b111),
        _ => return None,
    };
    let (owner, nt_gnu_property_type_0) = (u32::from_le_bytes(*b"GNU\0"), 5);
    // The sizes of the owner and of the property come first. The property has its own, and padding.
    Some([4, 16, nt_gnu_property_type_0, owner, property, 4, features, 0])
}
