//! The transpose of a look-up: values are added into a table at their indices.

#![allow(unsafe_code)]

use estrin_plan::Shape;

use super::lookup::position;
use super::view::{Strides, View};
use crate::Error;

/// Sets `table` to zeros, and adds each of `values` to the entry that its index along `axis` names.
/// One thread adds them in row-major order, so the sums depend on nothing else.
///
/// # Safety
///
/// `values` are `f64`s and `indices` are `i64`s that may be read. Both have the shape of `table`, with
/// other axes in place of `axis`. `table` has `f64`s that may be written, and overlaps neither.
pub(super) unsafe fn untake(
    table: &View,
    axis: usize,
    values: &View,
    indices: &View,
) -> Result<(), Error> {
    let (length, stride) = (table.shape[axis], table.strides[axis]);
    let index_axes = std::iter::repeat_n(0, values.shape.len() + 1 - table.shape.len());
    let (before, after) = (&table.strides[..axis], &table.strides[axis + 1..]);
    let strides: Strides =
        before.iter().copied().chain(index_axes).chain(after.iter().copied()).collect();
    let firsts = View { shape: values.shape.clone(), strides, ..table.clone() };
    // SAFETY: each address is of an element of its view. An entry is one of the table's, since its
    // index is in range.
    unsafe {
        for_each([table], |[entry]| {
            entry.cast::<f64>().write_unaligned(0.0);
            Ok(())
        })?;
        for_each([values, indices, &firsts], |[value, index, first]| {
            let index = position(index.cast::<i64>().read_unaligned(), axis, length as i64)?;
            let entry = first.wrapping_offset(index * stride).cast::<f64>();
            entry.write_unaligned(entry.read_unaligned() + value.cast::<f64>().read_unaligned());
            Ok(())
        })
    }
}

/// Visits the addresses of the elements of views of one shape, in row-major order.
fn for_each<const N: usize>(
    views: [&View; N],
    mut visit: impl FnMut([*mut u8; N]) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some((&length, outer)) = views[0].shape.split_last() else {
        return visit(views.map(|it| it.start));
    };
    let rows = if views[0].shape.contains(&0) { 0 } else { outer.iter().product() };
    let (steps, mut point) =
        (views.map(|it| it.strides[outer.len()]), Shape::from_elem(0, outer.len()));
    for _ in 0..rows {
        let offset =
            |view: &View| point.iter().zip(&view.strides).map(|(&i, s)| i as isize * s).sum();
        let mut addresses = views.map(|view| view.start.wrapping_offset(offset(view)));
        for _ in 0..length {
            visit(addresses)?;
            addresses = std::array::from_fn(|at| addresses[at].wrapping_offset(steps[at]));
        }
        for (index, &length) in point.iter_mut().zip(outer).rev() {
            *index = (*index + 1) % length;
            if *index > 0 {
                break;
            }
        }
    }
    Ok(())
}
