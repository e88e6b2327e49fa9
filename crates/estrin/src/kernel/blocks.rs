//! The elementwise part of a loop nest, a *block* of elements at a time.
//!
//! Compiled code takes packed arrays of one length, and single values. An operand whose rows are
//! long is used where it lies, with one call for each row. Any other goes through a small buffer.

#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::buffer::CacheLine;
use super::lookup::Lookup;
use super::routine::{Code, Routine, Uniform};
use super::tasks::Tasks;
use super::view::View;
use super::walk::{Direction, Walk};
use crate::Error;

/// Elements in a buffer: few enough that several buffers stay in the first-level cache, and a
/// multiple of most loops' batches.
pub(super) const BLOCK: usize = 768;
/// A row of so many elements repays a call of its own.
pub(super) const LONG_ROW: usize = 128;

/// What is computed from one element of each input.
#[derive(Clone, Copy)]
pub(super) enum Job<'a> {
    Nothing,
    Routine(&'a Routine),
    Lookup(&'a Lookup),
}

/// A job over a shape.
#[derive(Clone, Copy)]
pub(super) struct Nest<'a> {
    pub job: Job<'a>,
    pub shape: &'a [usize],
    /// They broadcast to the shape.
    pub inputs: &'a [&'a View],
    /// Where the job's first results go. Any others are only reduced.
    pub stores: &'a [&'a View],
    /// The inputs that are scalars, and not merely the same throughout.
    pub scalars: Uniform,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Its rows are packed and aligned.
    Direct,
    /// Each row repeats one element, which the code takes as a single value.
    Uniform,
    Buffered,
}

pub(super) struct Blocks<'a> {
    job: Job<'a>,
    code: Option<&'a Code>,
    /// The inputs, and then the stores.
    operands: SmallVec<[(Walk, Mode); 8]>,
    input_count: usize,
    /// No call crosses a multiple of this. It divides the rows of every operand that has no buffer.
    pub row: usize,
}

/// A thread's own memory for blocks.
pub(super) struct Buffers {
    lines: SmallVec<[CacheLine; 8]>,
    /// For each operand, and each further result: where its buffer begins among the lines.
    starts: SmallVec<[usize; 8]>,
    /// For each input: what its buffer holds, and how many elements of it.
    held: SmallVec<[Option<(Content, usize)>; 8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Copies(*mut u8),
    /// The elements from this number on, of an operand that repeats itself.
    Phase(usize),
}

impl Job<'_> {
    /// Roughly the ops for one element.
    pub fn cost(self) -> usize {
        match self {
            Job::Nothing => 8,
            Job::Routine(routine) => routine.cost,
            Job::Lookup(lookup) => lookup.cost(),
        }
    }

    /// A device takes a whole task at once, since each dispatch is costly.
    pub fn is_on_device(self) -> bool {
        matches!(self, Job::Routine(routine) if routine.is_on_device())
    }
}

impl<'a> Blocks<'a> {
    /// `order` has the axes that are longer than 1, the fastest first. `must_buffer` is asked of
    /// each store.
    #[inline]
    pub fn new(
        nest: &Nest<'a>,
        order: &[usize],
        must_buffer: impl Fn(usize, &Walk) -> bool,
    ) -> Result<Blocks<'a>, Error> {
        let count: usize = order.iter().map(|&axis| nest.shape[axis]).product();
        let long = if nest.job.is_on_device() { count } else { LONG_ROW.min(count) };
        let (mut operands, mut row, mut uniform) = (SmallVec::new(), count, Uniform::default());
        for (index, view) in nest.inputs.iter().chain(nest.stores).enumerate() {
            let walk = Walk::new(view, nest.shape, order);
            let store = index.checked_sub(nest.inputs.len());
            let is_scalar = nest.scalars.has(index);
            let mode = match nest.job {
                _ if walk.row_length() < long || !view.is_aligned() => Mode::Buffered,
                Job::Routine(routine)
                    if store.is_none()
                        && (is_scalar || walk.has_constant_rows())
                        && routine.takes_as_uniform(index, is_scalar) =>
                {
                    uniform = uniform.with(index);
                    Mode::Uniform
                }
                _ if walk.has_packed_rows() && !store.is_some_and(|it| must_buffer(it, &walk)) => {
                    Mode::Direct
                }
                _ => Mode::Buffered,
            };
            if mode != Mode::Buffered {
                row = row.min(walk.row_length());
            }
            operands.push((walk, mode));
        }
        let code =
            if let Job::Routine(routine) = nest.job { Some(routine.code(uniform)?) } else { None };
        Ok(Blocks { job: nest.job, code, operands, input_count: nest.inputs.len(), row })
    }

    /// How many elements a block should have, if it has any buffer.
    pub fn preferred_length(&self) -> Option<usize> {
        let buffered = self.operands.iter().filter(|it| it.1 == Mode::Buffered);
        // If blocks are whole periods of an operand, its buffer is filled only once.
        let periods = buffered.map(|it| it.0.period()).map(|it| if it < LONG_ROW { it } else { 1 });
        let unit = if self.row <= BLOCK { self.row } else { periods.clone().max()? };
        periods.max().map(|_| BLOCK - BLOCK % unit)
    }

    /// The size of an element of each operand and each further result, if it has a buffer.
    fn buffered_sizes(&self) -> impl Iterator<Item = usize> {
        let stored = self.operands.len() - self.input_count;
        let further = match self.job {
            Job::Routine(routine) => &routine.outputs[stored..],
            _ => &[],
        };
        let sizes = self
            .operands
            .iter()
            .map(|(walk, mode)| if *mode == Mode::Buffered { walk.size } else { 0 });
        sizes.chain(further.iter().map(|dtype| dtype.size()))
    }

    /// For blocks of up to `length` elements.
    #[inline]
    pub fn buffers(&self, length: usize) -> Buffers {
        let (mut lines, mut starts, mut end) = (SmallVec::new(), SmallVec::new(), 0);
        for size in self.buffered_sizes() {
            starts.push(end);
            end += CacheLine::count_for(size * length);
        }
        lines.reserve_exact(end);
        Buffers { lines, starts, held: smallvec::smallvec![None; self.input_count] }
    }

    /// Computes `count` elements from number `first` on.
    ///
    /// # Safety
    ///
    /// The nest has these elements, and `buffers` have room for them. The inputs may be read and the
    /// stores written. A store overlaps an input only at the same elements, and has a buffer if it
    /// overlaps a store. No other thread touches these elements of the stores.
    pub unsafe fn compute(
        &self,
        buffers: &mut Buffers,
        first: usize,
        count: usize,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let buffered = || self.operands.iter().enumerate().filter(|(_, it)| it.1 == Mode::Buffered);
        for (index, (walk, _)) in buffered().take_while(|it| it.0 < self.input_count) {
            let (at, left) = walk.locate(first);
            let is_constant = walk.has_constant_rows() && count <= left;
            let content = if is_constant {
                Content::Copies(at)
            } else {
                Content::Phase(first % walk.period())
            };
            if !buffers.held[index].is_some_and(|(held, length)| held == content && length >= count)
            {
                // SAFETY: the input has these elements, and its buffer has room for them.
                unsafe { walk.copy(first, count, buffers.start(index), Direction::ToBuffer) };
                buffers.held[index] = Some((content, count));
            }
        }

        let (mut arrays, mut done) = (SmallVec::<[*mut u8; 10]>::new(), 0);
        while done < count {
            let column =
                if first + done < self.row { first + done } else { (first + done) % self.row };
            let length = (self.row - column).min(count - done);
            arrays.clear();
            for (index, size) in self.buffered_sizes().enumerate() {
                arrays.push(match size {
                    0 => self.operands[index].0.locate(first + done).0,
                    _ => buffers.start(index).wrapping_add(done * size),
                });
            }
            // SAFETY: each array is a stretch of a buffer or of a packed, aligned row, or one value
            // for a uniform input. Two overlap only as an input and a store that are the same.
            match (self.code, self.job) {
                (Some(code), _) => unsafe { code.call(&mut arrays, length, tasks.stop) },
                // SAFETY: likewise, and the planner gives a look-up's output no other role.
                (_, Job::Lookup(lookup)) => unsafe { lookup.call(&arrays, length) },
                _ => Ok(()),
            }?;
            done += length;
        }
        tasks.check()?;

        for (index, (walk, _)) in buffered().skip_while(|it| it.0 < self.input_count) {
            // SAFETY: the job has filled the buffer, and the store has these elements.
            unsafe { walk.copy(first, count, buffers.start(index), Direction::FromBuffer) };
        }
        Ok(())
    }

    /// Where a result lies after `compute` from `first` on. A store must be buffered, or one row.
    pub fn result(&self, buffers: &mut Buffers, result: usize, first: usize) -> *const u8 {
        match self.operands.get(self.input_count + result) {
            Some((walk, Mode::Direct)) => walk.locate(first).0,
            _ => buffers.start(self.input_count + result),
        }
    }
}

impl Buffers {
    fn start(&mut self, index: usize) -> *mut u8 {
        self.lines.as_mut_ptr().wrapping_add(self.starts[index]).cast()
    }
}
