//! Tables: taking entries by index, and searching a sorted one.

#![allow(unsafe_code)]

use estrin_plan::out_of_bounds;

use super::buffer::Buffer;
use super::shape::refused;
use super::view::View;
use super::walk::Walk;
use crate::{DType, Error};

pub(super) enum Lookup {
    /// Its inputs are the index along `axis` and, if the table has other axes, a byte offset.
    Take { table: View, axis: usize },
    /// A packed table of `i64`s. Its input is the key.
    Search(View),
}

/// The offset of the table's element at each index of its other axes, as an input for a `Take`
/// over a domain of `rank` axes.
pub(super) fn offsets(table: &View, axis: usize, rank: usize) -> Result<Buffer, Error> {
    let mut shape = table.shape.clone();
    shape[axis] = 1;
    let (mut offsets, walk) = (Buffer::new(DType::I64, &shape)?, Walk::row_major(table, &shape));
    for number in 0..shape.iter().product() {
        let offset = walk.locate(number).0.addr().wrapping_sub(table.start.addr()) as isize;
        // SAFETY: the buffer has so many elements.
        unsafe { offsets.view.start.cast::<i64>().add(number).write(offset as i64) };
    }
    let after = shape[axis + 1..].to_vec();
    shape.truncate(axis);
    shape.resize(rank - after.len(), 1);
    shape.extend(after);
    offsets.view = View::row_major(DType::I64, offsets.view.start, &shape);
    Ok(offsets)
}

impl Lookup {
    /// Roughly the ops for one element.
    pub fn cost(&self) -> usize {
        match self {
            Lookup::Take { .. } => 40,
            Lookup::Search(table) => 32 * (1 + table.shape[0].max(1).ilog2() as usize),
        }
    }

    /// # Safety
    ///
    /// `arrays` are the inputs and then the output, packed and aligned, with `count` elements each.
    /// The output overlaps nothing, and the table may be read.
    #[inline(never)]
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) -> Result<(), Error> {
        let (&output, inputs) = arrays.split_last().expect("it has an output");
        // SAFETY: every input of a look-up is `i64`s, and the caller promises the rest.
        unsafe {
            let input = |&start: &*mut u8| std::slice::from_raw_parts(start.cast::<i64>(), count);
            let (keys, offsets) = (input(&inputs[0]), inputs.get(1).map(input));
            match *self {
                Lookup::Take { ref table, axis } => match table.dtype.size() {
                    1 => take::<[u8; 1]>(table, axis, keys, offsets, output.cast()),
                    2 => take::<[u8; 2]>(table, axis, keys, offsets, output.cast()),
                    4 => take::<[u8; 4]>(table, axis, keys, offsets, output.cast()),
                    8 => take::<[u8; 8]>(table, axis, keys, offsets, output.cast()),
                    _ => take::<[u8; 16]>(table, axis, keys, offsets, output.cast()),
                },
                Lookup::Search(ref table) => {
                    let table = std::slice::from_raw_parts(table.start.cast(), table.shape[0]);
                    let (groups, rest) = keys.as_chunks::<8>();
                    let output = output.cast::<i64>();
                    for (index, keys) in groups.iter().enumerate() {
                        output.cast::<[i64; 8]>().add(index).write(search(table, keys));
                    }
                    for (index, &key) in (count - rest.len()..).zip(rest) {
                        output.add(index).write(search(table, &[key])[0]);
                    }
                    Ok(())
                }
            }
        }
    }
}

/// # Safety
///
/// As for `Lookup::call`. `T` is an array of an element's bytes, and the offsets are the table's.
unsafe fn take<T>(
    table: &View,
    axis: usize,
    indices: &[i64],
    offsets: Option<&[i64]>,
    output: *mut T,
) -> Result<(), Error> {
    let (start, length, stride) = (table.start, table.shape[axis], table.strides[axis]);
    for (number, &given) in indices.iter().enumerate() {
        let index = given.wrapping_add(given >> 63 & length as i64);
        if index as u64 >= length as u64 {
            return Err(refused(out_of_bounds(given, axis, length)));
        }
        let offset = index as isize * stride + offsets.map_or(0, |it| it[number] as isize);
        // SAFETY: the index is in range, so this is an element of the table.
        unsafe { output.add(number).write(start.wrapping_offset(offset).cast::<T>().read()) };
    }
    Ok(())
}

/// Binary search without branches, of several keys in step so that their loads overlap.
#[inline(always)]
fn search<const KEYS: usize>(table: &[i64], keys: &[i64; KEYS]) -> [i64; KEYS] {
    // Each answer is within `size` of its `low`, and `low + size` is within the table.
    let (mut lows, mut size) = ([0_i64; KEYS], table.len());
    while size > 0 {
        let step = size.div_ceil(2);
        for index in 0..KEYS {
            let (low, key) = (&mut lows[index], keys[index]);
            // SAFETY: `step` is from 1 to `size`.
            let is_less = unsafe { *table.get_unchecked(*low as usize + step - 1) } < key;
            *low = std::hint::select_unpredictable(is_less, *low + step as i64, *low);
        }
        size -= step;
    }
    lows
}
