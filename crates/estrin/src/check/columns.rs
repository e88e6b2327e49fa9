//! Arrays for a kernel, addressed by row and by flat place.

use estrin_formula::DTypeExt;
use estrin_ir::Scalar;

use crate::DType;

const ALIGNMENT: usize = 64;

/// One array for each argument or result. A complex one has two places in a row.
pub(super) struct Columns {
    dtypes: Vec<DType>,
    arrays: Vec<Vec<u8>>,
}

impl Columns {
    pub fn new(dtypes: &[DType], rows: usize) -> Columns {
        let arrays = dtypes.iter().map(|dtype| vec![0; rows * dtype.size() + ALIGNMENT]);
        Columns { dtypes: dtypes.to_vec(), arrays: arrays.collect() }
    }

    pub fn arrays(&self) -> Vec<&[u8]> {
        self.arrays.iter().map(|array| &array[start(array)..]).collect()
    }

    pub fn arrays_mut(&mut self) -> Vec<&mut [u8]> {
        self.arrays.iter_mut().map(|array| aligned(array)).collect()
    }

    /// The array, the part within an element, and the type of each place.
    fn places(&self) -> impl Iterator<Item = (usize, usize, DType)> {
        self.dtypes.iter().enumerate().flat_map(|(array, &dtype)| {
            (0..dtype.size() / dtype.part().size()).map(move |part| (array, part, dtype))
        })
    }

    pub fn row(&self, row: usize) -> Vec<Scalar> {
        let scalar = |(array, part, dtype): (usize, usize, DType)| {
            let (array, size) = (&self.arrays[array], dtype.part().size());
            let mut bytes = [0; 8];
            let at = start(array) + row * dtype.size() + part * size;
            bytes[low_bytes(size)].copy_from_slice(&array[at..][..size]);
            Scalar::new(dtype.part().ir(), u64::from_ne_bytes(bytes))
        };
        self.places().map(scalar).collect()
    }

    /// Sets one place of the first `rows` rows, in order.
    pub fn fill(&mut self, place: usize, rows: usize, mut bits: impl FnMut(usize) -> u64) {
        let (array, part, dtype) = self.places().nth(place).expect("the place exists");
        let (array, size) = (aligned(&mut self.arrays[array]), dtype.part().size());
        if dtype == DType::F32 {
            // With its size known, this loop is vectorized.
            for (row, element) in array.as_chunks_mut().0[..rows].iter_mut().enumerate() {
                *element = (bits(row) as u32).to_ne_bytes();
            }
            return;
        }
        for (row, element) in array.chunks_exact_mut(dtype.size()).take(rows).enumerate() {
            element[part * size..][..size]
                .copy_from_slice(&bits(row).to_ne_bytes()[low_bytes(size)]);
        }
    }
}

fn start(array: &[u8]) -> usize {
    array.as_ptr().addr().wrapping_neg() % ALIGNMENT
}

fn aligned(array: &mut [u8]) -> &mut [u8] {
    let start = start(array);
    &mut array[start..]
}

/// Where a `u64` keeps its `count` least significant bytes.
fn low_bytes(count: usize) -> std::ops::Range<usize> {
    if cfg!(target_endian = "little") { 0..count } else { 8 - count..8 }
}
