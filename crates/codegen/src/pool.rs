//! A function's constants. They follow its code, so that an object needs no relocation.

use estrin_ir::Scalar;
use rustc_hash::FxHashMap;

use crate::machine::lane_bits;

/// The alignment of a pool, and of a function.
pub const ALIGNMENT: usize = 64;

#[derive(Debug, Default)]
pub struct Pool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
    /// Spares each further use of a constant the spelling of its bytes.
    splats: FxHashMap<(Scalar, u32), u32>,
    big_endian: bool,
}

impl Pool {
    pub fn new(big_endian: bool) -> Pool {
        Pool { big_endian, ..Pool::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Appends the contents as assembler directives.
    pub fn list(&self, out: &mut String) {
        let read = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        for line in self.bytes.as_chunks().0.chunks(8) {
            let words: Vec<_> = line.iter().map(|&word| format!("{:#010x}", read(word))).collect();
            *out += &format!("\t.4byte {}\n", words.join(", "));
        }
    }

    /// The offset of a constant, repeated for so many lanes.
    pub fn splat(&mut self, constant: Scalar, lanes: u32) -> u32 {
        if let Some(&offset) = self.splats.get(&(constant, lanes)) {
            return offset;
        }
        let offset = self.intern(constant.ty.bits(), (0..lanes).map(|_| lane_bits(constant)));
        self.splats.insert((constant, lanes), offset);
        offset
    }

    /// The offset of these `bits`-wide elements, aligned to their total size as far as the pool is.
    pub fn intern(&mut self, bits: u32, elements: impl IntoIterator<Item = u64>) -> u32 {
        let (width, elements) = (bits as usize / 8, elements.into_iter());
        let mut entry = Vec::with_capacity(elements.size_hint().0 * width + 8);
        for element in elements {
            // A copy of a fixed size is one store, where one of `width` bytes would be a call.
            let first =
                if self.big_endian { (element << (64 - bits)).swap_bytes() } else { element };
            entry.extend(first.to_le_bytes());
            entry.truncate(entry.len() - 8 + width);
        }
        if let Some(&offset) = self.offsets.get(&entry) {
            return offset;
        }
        let alignment = entry.len().next_power_of_two().min(ALIGNMENT);
        let offset = self.bytes.len().next_multiple_of(alignment);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(&entry);
        self.offsets.insert(entry, offset as u32);
        offset as u32
    }
}
