//! The executor: one kernel over arrays of any layout, for Rust, the command and Python alike.
//!
//! Compiled code takes packed arrays of one length. To get there, a run
//! 1. copies any input that an output would overwrite before it is read;
//! 2. orders the axes as the first output lies in memory, and merges those that it can;
//! 3. splits the elements into *tasks*, which threads share;
//! 4. splits a task into *blocks*. An operand whose block is not packed goes through a buffer.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;

use super::float_mode::with_ieee_mode;
use super::shape::{Shape, element_count};
use super::view::View;
use super::walk::{Direction, Walk};
use super::{Engine, Kernel, RunOptions, share};
use crate::{Error, ErrorKind};

/// Elements in a buffer: few enough that several buffers stay in the first-level cache, and a
/// multiple of most loops' batches.
const BLOCK: usize = 768;
/// Blocks end with rows that have at least this many elements, which then need no buffer.
const LONG_ROW: usize = 128;
/// The ops in one task: some tens of microseconds, which is what waking a thread costs.
const TASK_OPS: usize = 1 << 21;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code)] MaybeUninit<[u8; 64]>);

struct Operand {
    walk: Walk,
    /// Whether compiled code may use a packed stretch of it where it lies.
    is_direct: bool,
}

struct Run<'a> {
    kernel: &'a Kernel,
    /// The inputs, and then the outputs.
    operands: SmallVec<[Operand; 8]>,
    count: usize,
    stop: &'a AtomicBool,
}

/// # Safety
///
/// `views` are the kernel's inputs and then its outputs, of its types. The outputs have `shape`,
/// with `count` elements, and the inputs broadcast to it. The inputs may be read and the outputs
/// written, and nothing else writes to any or reads an output.
pub(super) unsafe fn execute(
    kernel: &Kernel,
    views: &[&View],
    (shape, count): (&[usize], usize),
    options: &RunOptions,
) -> Result<(), Error> {
    let (inputs, outputs) = views.split_at(kernel.inputs.len());
    let Some(leader) = outputs.first().filter(|_| count > 0) else { return Ok(()) };
    let mut order: Shape = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1).collect();
    order.sort_by_key(|&axis| leader.strides[axis].unsigned_abs());

    let outputs_collide = outputs.iter().enumerate().any(|(index, output)| {
        output.may_overlap_itself() || outputs[..index].iter().any(|it| it.may_overlap(output))
    });
    let operand = |view: &View, may_be_direct: bool| {
        let walk = Walk::new(view, shape, &order);
        Operand { is_direct: may_be_direct && walk.has_packed_rows() && view.is_aligned(), walk }
    };
    let never = AtomicBool::new(false);
    let stop = options.stop.unwrap_or(&never);
    let mut run = Run { kernel, operands: SmallVec::new(), count, stop };
    let mut copies = Vec::new();
    for input in inputs {
        // An element may be replaced by its own result, since it is read first.
        let overwrites = |output: &&View| {
            output.may_overlap(input)
                && (outputs_collide || !output.coincides_with(input, shape.len()))
        };
        if outputs.iter().any(overwrites) {
            // SAFETY: the input may be read.
            let (view, storage) = unsafe { packed_copy(input) }?;
            run.operands.push(operand(&view, true));
            copies.push(storage);
        } else {
            run.operands.push(operand(input, true));
        }
    }
    run.operands.extend(outputs.iter().map(|output| operand(output, !outputs_collide)));

    let length = kernel.task_length(count);
    let tasks = (0..count).step_by(length).map(|first| first..count.min(first + length));
    let threads = options.threads.or(kernel.threads);
    let is_serial = outputs_collide || matches!(kernel.engine, Engine::Shader(_));
    share(if is_serial { 1.try_into().ok() } else { threads }, tasks, |task| {
        if let Some(callback) =
            options.between_tasks.filter(|_| task.start > 0 && !run.is_stopped())
        {
            callback();
        }
        if !run.is_stopped() {
            // SAFETY: tasks are disjoint. Several run at once only if each element of an output has
            // its own bytes, which no other element's operands share.
            with_ieee_mode(|| unsafe { run.task(task) });
        }
    });
    if run.is_stopped() {
        return Err(Error::new("the run was stopped").of_kind(ErrorKind::Stopped));
    }
    kernel.health()
}

impl Kernel {
    /// How many of `count` elements make one task. Tasks start on cache lines if the arrays do.
    fn task_length(&self, count: usize) -> usize {
        if count.saturating_mul(self.cost) < 2 * TASK_OPS {
            return count;
        }
        let length = TASK_OPS / self.cost;
        match &self.engine {
            Engine::Shader(shader) => shader.capacity(),
            _ if length < BLOCK => length.max(1).next_multiple_of(256),
            _ => length.next_multiple_of(BLOCK),
        }
    }
}

impl Run<'_> {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// # Safety
    ///
    /// As for `execute`, and no other thread touches the outputs' elements in `task`.
    unsafe fn task(&self, task: Range<usize>) {
        // Every row of an operand is a whole number of the shortest rows.
        let rows = self.operands.iter().filter(|it| it.is_direct).map(|it| it.walk.row_length());
        // A device takes a whole task at once, since each dispatch is costly.
        let is_device = matches!(self.kernel.engine, Engine::Shader(_));
        let long_rows = rows.filter(|&length| length >= LONG_ROW && !is_device);
        let row = long_rows.min().unwrap_or(self.count);
        let is_buffered = |operand: &Operand| !operand.is_direct || operand.walk.row_length() < row;
        let is_whole = is_device || !self.operands.iter().any(is_buffered);
        let block = if is_whole { task.len() } else { task.len().min(BLOCK) };

        let lines = |operand: &Operand| match is_buffered(operand) {
            true => (block * operand.walk.size).div_ceil(size_of::<CacheLine>()),
            false => 0,
        };
        let mut storage = SmallVec::<[CacheLine; 16]>::new();
        storage.reserve_exact(self.operands.iter().map(lines).sum());
        let mut free = storage.as_mut_ptr();
        let mut arrays = SmallVec::<[*mut u8; 8]>::new();
        for operand in &self.operands {
            arrays.push(free.cast());
            free = free.wrapping_add(lines(operand));
        }
        // The element that each input's buffer repeats, and how many times.
        let input_count = self.kernel.inputs.len();
        let mut repeated: SmallVec<[_; 8]> = smallvec::smallvec![None; input_count];

        let mut first = task.start;
        while first < task.end {
            let row_end = if first < row { row } else { first - first % row + row };
            let count = block.min(task.end.min(row_end) - first);
            for (index, (operand, array)) in self.operands.iter().zip(&mut arrays).enumerate() {
                let (at, left) = operand.walk.locate(first);
                if !is_buffered(operand) {
                    *array = at;
                } else if let Some(held) = repeated.get_mut(index) {
                    let is_constant = operand.walk.has_constant_rows() && count <= left;
                    if is_constant && held.is_some_and(|(it, times)| it == at && times >= count) {
                        continue;
                    }
                    // SAFETY: the input has these elements, and its buffer holds a block.
                    unsafe { operand.walk.copy(first, count, *array, Direction::ToBuffer) };
                    *held = is_constant.then_some((at, count));
                }
            }
            // SAFETY: each array is a buffer or a packed, aligned stretch of an operand. Two of the
            // latter overlap only as an input and an output that are the very same array.
            unsafe { self.kernel.call(&arrays, count) };
            if self.is_stopped() {
                return;
            }
            for (operand, &array) in self.operands.iter().zip(&arrays).skip(input_count) {
                if is_buffered(operand) {
                    // SAFETY: the kernel has filled the buffer, and the output has these elements.
                    unsafe { operand.walk.copy(first, count, array, Direction::FromBuffer) };
                }
            }
            first += count;
        }
    }
}

/// A view of a copy of `input`, and the memory that it lies in.
///
/// # Safety
///
/// `input` may be read, and has elements.
unsafe fn packed_copy(input: &View) -> Result<(View, Vec<CacheLine>), Error> {
    // An element that repeats along an axis is copied once.
    let distinct = |(&length, &stride): (&usize, &isize)| if stride == 0 { 1 } else { length };
    let shape: Shape = input.shape.iter().zip(&input.strides).map(distinct).collect();
    let count = element_count(&shape).unwrap_or(usize::MAX);
    let lines = count.saturating_mul(input.dtype.size()).div_ceil(size_of::<CacheLine>());
    let mut storage = Vec::<CacheLine>::new();
    storage.try_reserve_exact(lines).map_err(|_| {
        Error::new("there is not enough memory to copy an input that overlaps an output")
            .of_kind(ErrorKind::Memory)
    })?;
    let copy = View::row_major(input.dtype, storage.as_mut_ptr().cast(), &shape);
    let order: Shape = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1).collect();
    // SAFETY: the walk has `count` elements of the input, and the new memory has room for them.
    unsafe { Walk::new(input, &shape, &order).copy(0, count, copy.start, Direction::ToBuffer) };
    Ok((copy, storage))
}
