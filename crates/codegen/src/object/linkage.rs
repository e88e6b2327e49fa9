//! Who sees a function, and what it refers to outside itself. Only the code of `dispatch` has local
//! functions or references.

use object::write::{Relocation, StandardSection};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SymbolKind, SymbolScope};
use rustc_hash::FxHashMap;

use super::{Code, Relocatable, Symbol, label};
use crate::generator::Encoded;
use crate::platform::{Isa, Platform};

/// The local symbol of the word in which `dispatch` keeps the processor's level.
pub const LEVEL_WORD: &str = "estrin.level";
const FIELD_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Exported,
    /// Exported, with a mark that tells arm64's dynamic linker to keep the vector registers that it uses.
    VariantPcs,
    Local,
}

impl Linkage {
    pub fn of_entry_point(platform: Platform) -> Linkage {
        match (platform.isa, platform.vector_call) {
            (Isa::Arm64, Some(_)) => Linkage::VariantPcs,
            _ => Linkage::Exported,
        }
    }

    pub fn is_exported(self) -> bool {
        self != Linkage::Local
    }

    pub(super) fn scope(self) -> SymbolScope {
        if self.is_exported() { SymbolScope::Dynamic } else { SymbolScope::Compilation }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Referent {
    Function(String),
    LevelWord,
}

impl Encoded {
    pub(super) fn uses_level_word(&self) -> bool {
        self.references.iter().any(|(_, referent)| *referent == Referent::LevelWord)
    }
}

fn write_distance(bytes: &mut [u8], field: usize, target: usize) {
    let distance = target.wrapping_sub(field + FIELD_BYTES) as u32;
    bytes[field..field + FIELD_BYTES].copy_from_slice(&distance.to_le_bytes());
}

/// Fills in the references to functions. Gives the fields that are left, which refer to the level's word.
pub(super) fn resolve(functions: &[Encoded], symbols: &[Symbol], bytes: &mut [u8]) -> Vec<usize> {
    let local = symbols.iter().filter(|symbol| !symbol.linkage.is_exported());
    let offsets: FxHashMap<_, _> = local.map(|symbol| (&symbol.name, symbol.offset)).collect();
    let mut level_fields = Vec::new();
    for (function, symbol) in functions.iter().zip(symbols) {
        for (field, referent) in &function.references {
            match referent {
                Referent::Function(name) => {
                    write_distance(bytes, symbol.offset + field, offsets[name])
                }
                Referent::LevelWord => level_fields.push(symbol.offset + field),
            }
        }
    }
    level_fields
}

impl Code {
    /// The bytes, for a linked file in which they and the level's word have these addresses.
    pub(super) fn linked(&self, address: u64, level_word: u64) -> Vec<u8> {
        let (mut bytes, target) = (self.bytes.clone(), level_word.wrapping_sub(address) as usize);
        self.level_fields.iter().for_each(|&field| write_distance(&mut bytes, field, target));
        bytes
    }
}

/// Adds the word and the relocations that lead to it, if the code has any.
pub(super) fn add_level_word(file: &mut Relocatable, code: &Code) {
    if code.level_fields.is_empty() {
        return;
    }
    let (object, bytes) = (&mut file.object, FIELD_BYTES as u64);
    let section = object.section_id(StandardSection::UninitializedData);
    object.append_section_bss(section, bytes, bytes);
    let word = object::write::Symbol {
        kind: SymbolKind::Data,
        size: bytes,
        ..label(LEVEL_WORD, section, 0)
    };
    let symbol = object.add_symbol(word);
    let (kind, encoding) = (RelocationKind::Relative, RelocationEncoding::Generic);
    let (flags, addend) = (RelocationFlags::Generic { kind, encoding, size: 32 }, -(bytes as i64));
    for &field in &code.level_fields {
        let relocation = Relocation { offset: field as u64, symbol, addend, flags };
        object.add_relocation(file.text, relocation).expect("every format has this for amd64");
    }
}
