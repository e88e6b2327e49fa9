//! The vector variants that compilers call from a vectorized loop, under the names and conventions of
//! the Vector Function ABIs for x86-64 and for AArch64. `_ZGVdN8v_f` is `f` for AVX2 (`d`), with no
//! mask (`N`), on 8 lanes, with one argument that is a vector (`v`).
//!
//! A variant computes in the registers of the object's own level, and so gives the bits of `NAME`.
//! If the ABI's vector is narrower than those, its lanes are repeated to fill one. If it is wider,
//! it is taken as two halves.

use crate::amd64::Level;
use crate::convention::{AAPCS64_VECTOR, SYSTEM_V_HALVES};
use crate::generator::Generator;
use crate::platform::{Isa, Platform};

/// The most arguments that both ABIs pass in registers.
pub const MAX_VARIANT_ARGUMENTS: usize = 8;

/// How the caller of a variant sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VectorCall {
    pub bytes: u8,
    pub arguments: u8,
}

/// A variant of a function whose arguments and result are floats of one type.
pub struct Variant {
    /// The ABI's letter for the instructions that the caller has.
    pub class: char,
    pub lanes: u32,
    pub generator: Generator,
    arguments: usize,
}

impl Variant {
    /// Its signature, as it stands between the `_ZGV` and class of a name and the function's own.
    pub fn shape(&self) -> String {
        format!("N{}{}", self.lanes, "v".repeat(self.arguments))
    }

    pub fn name(&self, function: &str) -> String {
        format!("_ZGV{}{}_{function}", self.class, self.shape())
    }
}

/// SSE, AVX, AVX2 and AVX-512: the class, the bytes of a vector, and a level that its callers have.
/// At that level the vector is at most two registers.
const AMD64_CLASSES: [(char, u8, Level); 4] =
    [('b', 16, Level::V2), ('c', 32, Level::V2), ('d', 32, Level::V3), ('e', 64, Level::V3)];

impl Generator {
    /// All that a compiler may call, for so many arguments with lanes of `bits`.
    pub fn variants(self, bits: u32, arguments: usize) -> Vec<Variant> {
        let variant = |class, bytes: u8, platform: Platform| {
            let vector_call = Some(VectorCall { bytes, arguments: arguments as u8 });
            let generator = Platform { vector_call, ..platform }.generator();
            let generator = generator.expect("the instruction set is the same");
            Variant { class, lanes: 8 * u32::from(bytes) / bits, generator, arguments }
        };
        let platform = self.platform;
        match platform.isa {
            _ if !platform.has_vector_abi() => Vec::new(),
            Isa::Amd64(own) => Vec::from(AMD64_CLASSES.map(|(class, bytes, least)| {
                let level = own.max(least);
                let is_halved = bytes > level.vector_bytes();
                let convention = if is_halved { &SYSTEM_V_HALVES } else { platform.convention };
                variant(class, bytes, Platform { isa: Isa::Amd64(level), convention, ..platform })
            })),
            _ => {
                let platform = Platform { convention: &AAPCS64_VECTOR, ..platform };
                let sizes = [8, 16].into_iter().filter(|&bytes| 8 * u32::from(bytes) > bits);
                sizes.map(|bytes| variant('n', bytes, platform)).collect()
            }
        }
    }
}
