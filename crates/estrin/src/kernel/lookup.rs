//! Tables: taking entries by index, and searching a sorted one.

#![allow(unsafe_code)]

use estrin_plan::out_of_bounds;

use super::buffer::Buffer;
use super::search::search;
use super::shape::refused;
use super::simd::with_widest_simd;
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
                    search(table, keys, std::slice::from_raw_parts_mut(output.cast(), count));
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
    let (start, length, stride) = (table.start, table.shape[axis] as i64, table.strides[axis]);
    // Most tables are packed vectors, and most indices count from the start.
    let is_packed = offsets.is_none() && stride == size_of::<T>() as isize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a packed table has these entries, and the output has room for one for each index.
    let (indices, output) = unsafe {
        let mut done = 0;
        if is_packed && size_of::<T>() == 8 && length > 0 && output.cast::<i64>().is_aligned() {
            let table = std::slice::from_raw_parts(start.cast(), length as usize);
            let output = std::slice::from_raw_parts_mut(output.cast(), indices.len());
            done = super::permutes::take(table, indices, output);
        }
        (&indices[done..], output.add(done))
    };
    if is_packed && are_below(indices, length) {
        for (number, &index) in indices.iter().enumerate() {
            // SAFETY: the index is in range, so this is an element of the table.
            unsafe { output.add(number).write(start.cast::<T>().add(index as usize).read()) };
        }
        return Ok(());
    }
    for (number, &given) in indices.iter().enumerate() {
        let index = position(given, axis, length)?;
        let offset = index * stride + offsets.map_or(0, |it| it[number] as isize);
        // SAFETY: the index is in range, so this is an element of the table.
        unsafe { output.add(number).write(start.wrapping_offset(offset).cast::<T>().read()) };
    }
    Ok(())
}

/// The place that an index names along an `axis` of this `length`. A negative one counts from the end.
#[inline(always)]
pub(super) fn position(given: i64, axis: usize, length: i64) -> Result<isize, Error> {
    let index = given.wrapping_add(given >> 63 & length);
    if index as u64 >= length as u64 {
        return Err(refused(out_of_bounds(given, axis, length as usize)));
    }
    Ok(index as isize)
}

/// Whether every index is from 0 to `length - 1`.
#[inline(never)]
fn are_below(indices: &[i64], length: i64) -> bool {
    with_widest_simd(
        #[inline(always)]
        || {
            let mut signs = 0;
            for &index in indices {
                signs |= index | (length - 1).wrapping_sub(index);
            }
            signs >= 0
        },
    )
}
