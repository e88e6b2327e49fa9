//! Where an array's elements lie in memory, and which arrays share any.

use std::ops::Range;

use estrin_formula::DTypeExt;
use estrin_plan::{Layout, Shape};
use smallvec::SmallVec;

use crate::DType;

pub(super) type Strides = SmallVec<[isize; 4]>;

/// The element at index `(i, j, ...)` lies `i * strides[0] + j * strides[1] + ...` bytes from
/// `start`. A view borrows nothing: `Input` and `Output` say who may read and write through it.
#[derive(Clone, Debug)]
pub(super) struct View {
    pub dtype: DType,
    pub start: *mut u8,
    pub shape: Shape,
    pub strides: Strides,
}

#[allow(unsafe_code)]
// SAFETY: a view is only an address. Each use of the address is `unsafe`, and has its own reason.
unsafe impl Send for View {}
#[allow(unsafe_code)]
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

impl View {
    /// Elements side by side, with the last index varying fastest.
    #[inline]
    pub fn row_major(dtype: DType, start: *mut u8, shape: &[usize]) -> View {
        let mut strides: Strides = smallvec::smallvec![0; shape.len()];
        let mut step = dtype.size();
        for (stride, &length) in strides.iter_mut().zip(shape).rev() {
            *stride = step as isize;
            // Only an empty array can overflow, and its strides are never used.
            step = step.wrapping_mul(length);
        }
        View { dtype, start, shape: Shape::from_slice(shape), strides }
    }

    /// The stride along `axis` of a broadcast shape with `rank` axes: 0 where elements repeat.
    pub fn stride_along(&self, axis: usize, rank: usize) -> isize {
        match (axis + self.shape.len()).checked_sub(rank) {
            Some(own) if self.shape[own] > 1 => self.strides[own],
            _ => 0,
        }
    }

    /// The same elements, with an axis and a stride for each of `shape`'s.
    pub fn broadcast_to(&self, shape: &[usize]) -> View {
        let strides = (0..shape.len()).map(|axis| self.stride_along(axis, shape.len())).collect();
        View { shape: shape.into(), strides, ..*self }
    }

    /// The axes of the broadcast `shape` that are longer than 1, the fastest in memory first.
    #[inline]
    pub fn axes_by_stride(&self, shape: &[usize]) -> Shape {
        let mut axes: Shape = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1).collect();
        if axes.len() > 1 {
            axes.sort_by_key(|&axis| self.stride_along(axis, shape.len()).unsigned_abs());
        }
        axes
    }

    pub fn is_row_major(&self) -> bool {
        let packed = View::row_major(self.dtype, self.start, &self.shape);
        self.shape.contains(&0) || self.coincides_with(&packed, self.shape.len())
    }

    pub fn layout(&self) -> Layout {
        let fastest_axis = self.axes_by_stride(&self.shape).first().copied().unwrap_or(0);
        Layout { shape: self.shape.clone(), is_row_major: self.is_row_major(), fastest_axis }
    }

    /// The length and the stride of each axis that has more than one index.
    fn long_axes(&self) -> impl Iterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|axis| axis.0 > 1)
    }

    pub fn is_aligned(&self) -> bool {
        let offsets = self.long_axes().fold(self.start.addr(), |all, axis| all | axis.1 as usize);
        offsets & (self.dtype.part().size() - 1) == 0
    }

    /// The addresses from the lowest element to the end of the highest, of a view that has any.
    fn extent(&self) -> Range<usize> {
        let (mut low, mut high) = (self.start.addr(), self.start.addr() + self.dtype.size());
        for (length, stride) in self.long_axes() {
            let end = if stride < 0 { &mut low } else { &mut high };
            *end = end.wrapping_add_signed((length - 1) as isize * stride);
        }
        low..high
    }

    /// False only if the two surely share no byte.
    pub fn may_overlap(&self, other: &View) -> bool {
        if self.shape.contains(&0) || other.shape.contains(&0) {
            return false;
        }
        let (own, others) = (self.extent(), other.extent());
        if own.end <= others.start || others.end <= own.start {
            return false;
        }
        // Columns of one table interleave. Modulo any common divisor of all the strides, each view
        // has one interval of bytes, and these intervals may be apart.
        let strides = self.long_axes().chain(other.long_axes());
        let period = strides.fold(0, |period, axis| num_integer::gcd(period, axis.1));
        let lead = other.start.addr().wrapping_sub(self.start.addr()) as isize;
        lead.checked_rem_euclid(period).is_none_or(|lead| {
            lead < self.dtype.size() as isize || lead + other.dtype.size() as isize > period
        })
    }

    /// Whether two results could go to the same bytes of these outputs.
    pub fn any_collide(outputs: &[&View]) -> bool {
        outputs.iter().enumerate().any(|(index, output)| {
            output.may_overlap_itself() || outputs[..index].iter().any(|it| it.may_overlap(output))
        })
    }

    /// False only if each index surely has its own bytes: each stride steps past all smaller ones.
    pub fn may_overlap_itself(&self) -> bool {
        if let [stride] = self.strides[..] {
            return self.shape[0] > 1 && stride.unsigned_abs() < self.dtype.size();
        }
        let mut axes: SmallVec<[_; 4]> = self.long_axes().collect();
        axes.sort_unstable_by_key(|axis| axis.1.unsigned_abs());
        let mut span = self.dtype.size();
        axes.into_iter().any(|(length, stride)| {
            let inner = span;
            span = span.saturating_add((length - 1).saturating_mul(stride.unsigned_abs()));
            stride.unsigned_abs() < inner
        })
    }

    /// Whether each index of a broadcast shape with `rank` axes names the same bytes in both.
    pub fn coincides_with(&self, other: &View, rank: usize) -> bool {
        (self.start, self.dtype.size()) == (other.start, other.dtype.size())
            && (0..rank).all(|axis| self.stride_along(axis, rank) == other.stride_along(axis, rank))
    }
}
