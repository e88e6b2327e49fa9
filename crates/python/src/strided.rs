//! A kernel over arrays with any strides. Those that are not contiguous go through small buffers.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use estrin::Kernel;
use smallvec::SmallVec;

use crate::threads;

/// Elements in a buffer: few enough that several buffers stay in the first-level cache.
const BLOCK: usize = 512;

#[derive(Clone, Copy)]
pub struct Operand {
    pub start: *mut u8,
    /// In bytes.
    pub stride: isize,
    pub size: usize,
}

// SAFETY: it is only an address. `run` lets threads write to separate elements alone.
unsafe impl Sync for Operand {}

/// The order in which elements must be computed, from the freest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Any,
    /// An input runs ahead of an output in the same memory, which NumPy leaves to the loop.
    Blocks,
    /// An element may need the one before it.
    Elements,
}

impl Operand {
    fn at(self, index: usize) -> *mut u8 {
        self.start.wrapping_offset(index as isize * self.stride)
    }

    fn is_contiguous(self) -> bool {
        self.stride == self.size as isize
    }

    fn extent(self, count: usize) -> Range<usize> {
        let (first, last) = (self.start.addr(), self.at(count - 1).addr());
        first.min(last)..first.max(last) + self.size
    }

    /// What writing `self` demands, if `other` is an input or another output.
    fn order_beside(self, other: Operand, is_input: bool, count: usize) -> Order {
        let (own, others) = (self.extent(count), other.extent(count));
        let lead = other.start.addr().wrapping_sub(self.start.addr()) as isize;
        let (low, high) = (lead.min(0), (lead + other.size as isize).max(self.size as isize));
        let stays_in_its_element = self.stride == other.stride && high - low <= self.stride.abs();
        let direction = self.stride.signum();
        let runs_ahead = lead * direction > 0 && other.stride * direction >= self.stride.abs();
        let are_apart = own.end <= others.start || others.end <= own.start;
        if are_apart || (stays_in_its_element && (is_input || lead != 0)) {
            Order::Any
        } else if runs_ahead && is_input {
            Order::Blocks
        } else {
            Order::Elements
        }
    }
}

/// # Safety
///
/// `operands` are the kernel's inputs and then its outputs, with `count` aligned elements each.
pub unsafe fn run(kernel: &Kernel, operands: &[Operand], count: usize) {
    if count == 0 {
        return;
    }
    let inputs = kernel.inputs().len();
    let mut order = Order::Any;
    for (position, output) in operands.iter().enumerate().skip(inputs) {
        if output.stride.unsigned_abs() < output.size {
            order = Order::Elements;
        }
        for (index, &other) in operands[..position].iter().enumerate() {
            order = order.max(output.order_beside(other, index < inputs, count));
        }
    }
    // SAFETY: the ranges are within `count`, and several run at once only if no element's result
    // touches another element's operands.
    let work = |range| unsafe { run_range(kernel, operands, range, order) };
    if order == Order::Any { kernel.split(threads(), count, work) } else { work(0..count) }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code)] MaybeUninit<[u8; 64]>);

/// # Safety
///
/// As for `run`, with `range` among the elements and `order` what their overlaps demand.
unsafe fn run_range(kernel: &Kernel, operands: &[Operand], range: Range<usize>, order: Order) {
    let is_direct = |operand: &Operand| order == Order::Any && operand.is_contiguous();
    let block = match order {
        _ if operands.iter().all(is_direct) => range.len(),
        Order::Elements => 1,
        _ => BLOCK.min(range.len()),
    };
    let lines = |it: &Operand| if is_direct(it) { 0 } else { (block * it.size).div_ceil(64) };
    let mut storage = Vec::<CacheLine>::with_capacity(operands.iter().map(lines).sum());
    let mut free = storage.as_mut_ptr();
    let mut take = |operand| {
        let buffer = free;
        free = free.wrapping_add(lines(operand));
        buffer.cast::<u8>()
    };
    let mut arrays: SmallVec<[*mut u8; 8]> = operands.iter().map(&mut take).collect();
    let inputs = kernel.inputs().len();
    for first in range.clone().step_by(block) {
        let count = block.min(range.end - first);
        let packed =
            |operand: Operand, start| Operand { start, stride: operand.size as isize, ..operand };
        let rest = |operand: Operand| Operand { start: operand.at(first), ..operand };
        for (index, (&operand, array)) in operands.iter().zip(&mut arrays).enumerate() {
            let is_filled = operand.stride == 0 && order == Order::Any && first > range.start;
            if is_direct(&operand) {
                *array = operand.at(first);
            } else if index < inputs && !is_filled {
                // SAFETY: the operand has `count` elements left, and its buffer has room for them.
                unsafe { copy(rest(operand), packed(operand, *array), count) };
            }
        }
        // SAFETY: each array is a filled buffer, room for a result, or a contiguous operand, and
        // two of the last overlap only as an input and an output that are the very same array.
        unsafe { kernel.map_raw(&arrays, count) };
        for (&operand, &array) in operands.iter().zip(&arrays).skip(inputs) {
            if !is_direct(&operand) {
                // SAFETY: the kernel has filled the buffer, and the operand has room.
                unsafe { copy(packed(operand, array), rest(operand), count) };
            }
        }
    }
}

/// # Safety
///
/// Both have `count` elements of the same size, and they do not overlap.
unsafe fn copy(from: Operand, to: Operand, count: usize) {
    unsafe fn sized<const SIZE: usize>(from: Operand, to: Operand, count: usize) {
        let element = |operand: Operand, index| operand.at(index).cast::<[u8; SIZE]>();
        // SAFETY: the indices are below `count`, and byte arrays need no alignment.
        unsafe {
            if from.stride == 0 && to.is_contiguous() {
                let value = element(from, 0).read();
                (0..count).for_each(|index| element(to, 0).add(index).write(value));
            } else {
                (0..count).for_each(|index| element(to, index).write(element(from, index).read()));
            }
        }
    }
    // SAFETY: the caller's promise is passed on.
    unsafe {
        match from.size {
            1 => sized::<1>(from, to, count),
            2 => sized::<2>(from, to, count),
            4 => sized::<4>(from, to, count),
            8 => sized::<8>(from, to, count),
            _ => sized::<16>(from, to, count),
        }
    }
}
