//! Calls laid out as the arrays of `NAME_map`.

use estrin_ir::{Scalar, Type};

use crate::subject::{Kernel, Results, scalar_types};

#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// The bytes of one element.
pub fn size(ty: Type) -> usize {
    ty.bits().div_ceil(8) as usize
}

impl ByteOrder {
    pub const HOST: ByteOrder = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// An array for each argument. That of a uniform one has one element.
    pub fn inputs(self, kernel: &Kernel) -> Vec<Vec<u8>> {
        let mut arrays = vec![Vec::new(); kernel.signature.inputs.len()];
        for call in &kernel.calls {
            let mut arguments = call.arguments.iter();
            for (array, &ty) in arrays.iter_mut().zip(&kernel.signature.inputs) {
                for part in arguments.by_ref().take(scalar_types(&[ty]).len()) {
                    array.extend(self.arrange(&part.bits.to_le_bytes()[..size(part.ty)]));
                }
            }
        }
        for (slot, (array, &ty)) in arrays.iter_mut().zip(&kernel.signature.inputs).enumerate() {
            if kernel.signature.is_uniform(slot) {
                array.truncate(size(ty));
            }
        }
        arrays
    }

    /// Keeps a whole byte for an `i1`, so that a true other than 1 shows.
    pub fn results(self, kernel: &Kernel, arrays: &[&[u8]]) -> Results {
        let mut results = vec![Vec::new(); kernel.calls.len()];
        let slots = kernel.signature.inputs.len()..;
        for ((array, &ty), slot) in arrays.iter().zip(&kernel.signature.outputs).zip(slots) {
            let array =
                array.repeat(if kernel.signature.is_uniform(slot) { results.len() } else { 1 });
            let part = scalar_types(&[ty])[0];
            for (row, element) in results.iter_mut().zip(array.chunks(size(ty))) {
                for bytes in element.chunks(size(part)).map(|bytes| self.arrange(bytes)) {
                    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                    row.push(Scalar::new(if part == Type::I1 { Type::I8 } else { part }, bits));
                }
            }
        }
        results
    }

    /// To this order from little-endian, or back.
    fn arrange(self, bytes: &[u8]) -> Vec<u8> {
        if self == Self::Big { bytes.iter().rev().copied().collect() } else { bytes.to_vec() }
    }
}
