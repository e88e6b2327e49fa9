//! *Records*: inputs whose elements alternate in memory, as the channels of an image do.
//!
//! Gathering each of these *fields* by itself would read every record once for each.

#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::simd::with_widest_simd;
use super::walk::Walk;

/// The numbers of the inputs that are a record's fields, in the order of their addresses.
pub(super) type Fields = SmallVec<[usize; 8]>;

type Split = unsafe fn(*const u8, &[*mut u8], usize);

/// A whole record among some inputs.
pub(super) struct Record {
    pub fields: Fields,
    split: Split,
}

impl Record {
    /// The one whose first field is `first`, if all its fields are among `inputs`.
    pub fn starting_with<'a>(
        first: &Walk,
        inputs: impl Iterator<Item = (usize, &'a Walk)> + Clone,
    ) -> Option<Record> {
        macro_rules! splits {
            ($($ty:ty: $($fields:literal)*;)*) => {
                [$($((size_of::<$ty>(), $fields, split::<$ty, $fields> as Split)),*),*]
            };
        }
        const SPLITS: &[(usize, usize, Split)] =
            &splits!(u8: 3 4; u32: 2 3 4 5 6 7 8; u64: 2 3 4 5 6 7 8;);
        let count = first.elements_per_step()?;
        let split = SPLITS.iter().find(|it| (it.0, it.1) == (first.size, count))?.2;
        let field = |place| inputs.clone().find(|it| it.1.is_beside(first, place)).map(|it| it.0);
        Some(Record { fields: (0..count).map(field).collect::<Option<_>>()?, split })
    }

    /// Copies `count` elements of each field, from number `first` on, to its buffer.
    ///
    /// # Safety
    ///
    /// `walk` is the first field's. As for `Walk::copy`, for each field.
    pub unsafe fn copy(&self, walk: &Walk, first: usize, count: usize, buffers: &mut [*mut u8]) {
        let mut done = 0;
        while done < count {
            let (at, left) = walk.locate(first + done);
            let length = left.min(count - done);
            // SAFETY: the records of a row lie side by side, and every byte of one is in a field.
            unsafe { (self.split)(at, buffers, length) };
            buffers.iter_mut().for_each(|it| *it = it.wrapping_add(length * walk.size));
            done += length;
        }
    }
}

/// # Safety
///
/// `count` records may be read, and each field has an aligned buffer with room for them.
unsafe fn split<T: Copy, const FIELDS: usize>(
    records: *const u8,
    buffers: &[*mut u8],
    count: usize,
) {
    let buffers: [*mut T; FIELDS] = std::array::from_fn(|field| buffers[field].cast());
    let records = records.cast::<[T; FIELDS]>();
    with_widest_simd(
        #[inline(always)]
        move || {
            for index in 0..count {
                // SAFETY: as the caller promises.
                unsafe {
                    let record = records.add(index).read_unaligned();
                    for field in 0..FIELDS {
                        buffers[field].add(index).write(record[field]);
                    }
                }
            }
        },
    );
}
