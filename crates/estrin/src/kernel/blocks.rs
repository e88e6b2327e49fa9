//! The elementwise part of a loop nest, a *block* of elements at a time.
//!
//! Compiled code takes packed arrays of one length, and single values. An operand whose rows are
//! long is used where it lies, with one call for each row. Any other goes through a small buffer.

#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::buffer::{CACHE_LINE, Room};
use super::lookup::Lookup;
use super::records::Record;
use super::routine::{Code, Routine, Uniform, advance};
use super::tasks::Tasks;
use super::view::View;
use super::walk::{Direction, Walk};
use crate::Error;

/// Elements in a buffer: few enough that several buffers stay in the first-level cache, and a
/// multiple of most loops' batches.
pub(super) const BLOCK: usize = 768;
/// Blocks are shorter for records of more bytes than this.
const WIDE: usize = 16;
/// A row of so many elements repays a call of its own.
pub(super) const LONG_ROW: usize = 128;
/// So does one of this many, if the job is too cheap to hide the filling of a buffer.
const LONG_ROW_OF_CHEAP_JOB: usize = 48;
const CHEAP: usize = 32;
/// A call on so many elements repays another for the few before its store's first whole cache line.
const WORTH_ALIGNING: usize = 4096;

/// What is computed from one element of each input.
#[derive(Clone, Copy)]
pub(super) enum Job<'a> {
    Nothing,
    Routine(&'a Routine),
    Lookup(&'a Lookup),
}

/// A job over a shape.
#[derive(Clone, Copy)]
pub(super) struct Nest<'j, 'a> {
    pub job: Job<'j>,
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
    /// For each operand, and each further result: the size of an element if it has a buffer, or 0.
    buffered_sizes: SmallVec<[usize; 8]>,
    records: Vec<Record>,
    /// The inputs that the code takes as single values.
    pub uniform: Uniform,
    /// No call crosses a multiple of this. It divides the rows of every operand that has no buffer.
    pub row: usize,
}

/// A thread's own memory for blocks.
pub(super) struct Buffers {
    room: Room,
    /// For each operand, and each further result: where its buffer begins in the room.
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
        nest: &Nest<'a, '_>,
        order: &[usize],
        must_buffer: impl Fn(usize, &Walk) -> bool,
    ) -> Result<Blocks<'a>, Error> {
        let count: usize = order.iter().map(|&axis| nest.shape[axis]).product();
        let long = count.min(match nest.job {
            job if job.is_on_device() => count,
            job if job.cost() < CHEAP => LONG_ROW_OF_CHEAP_JOB,
            _ => LONG_ROW,
        });
        let (mut operands, mut row, mut uniform) =
            (SmallVec::<[_; 8]>::new(), count, Uniform::default());
        let mut buffered_sizes = SmallVec::new();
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
            buffered_sizes.push(if mode == Mode::Buffered { walk.size } else { 0 });
            operands.push((walk, mode));
        }
        let code = if let Job::Routine(routine) = nest.job {
            Some(routine.code(uniform, count)?)
        } else {
            None
        };
        let further = match nest.job {
            Job::Routine(routine) => &routine.outputs[nest.stores.len()..],
            _ => &[],
        };
        buffered_sizes.extend(further.iter().map(|dtype| dtype.size()));
        let input_count = nest.inputs.len();
        let records = records(&operands[..input_count]);
        Ok(Blocks {
            job: nest.job,
            code,
            operands,
            input_count,
            buffered_sizes,
            records,
            uniform,
            row,
        })
    }

    /// The inputs, if there is no store and none has a buffer.
    pub fn inputs_in_place(&self) -> Option<impl Iterator<Item = &Walk>> {
        let is_in_place = |it: &(Walk, Mode)| it.1 != Mode::Buffered;
        (self.operands.len() == self.input_count && self.operands.iter().all(is_in_place))
            .then(|| self.operands.iter().map(|it| &it.0))
    }

    /// The inputs', and then the stores'.
    pub fn walks_mut(&mut self) -> impl Iterator<Item = &mut Walk> {
        self.operands.iter_mut().map(|it| &mut it.0)
    }

    /// The bytes that one element takes in all the buffers.
    pub fn buffered_bytes(&self) -> usize {
        self.buffered_sizes.iter().sum()
    }

    /// How many elements a block should have, if it has any buffer.
    pub fn preferred_length(&self) -> Option<usize> {
        let buffered = self.operands.iter().filter(|it| it.1 == Mode::Buffered);
        // If blocks are whole periods of an operand, its buffer is filled only once.
        let periods = buffered.map(|it| it.0.period()).map(|it| if it < LONG_ROW { it } else { 1 });
        let unit = if self.row <= BLOCK { self.row } else { periods.clone().max()? };
        // A record is in the cache twice: where it lies, and in the buffers.
        let is_wide = !self.records.is_empty() && self.buffered_bytes() > WIDE && unit <= BLOCK / 2;
        let block = if is_wide { BLOCK / 2 } else { BLOCK };
        periods.max().map(|_| block - block % unit)
    }

    /// For blocks of up to `length` elements.
    #[inline]
    pub fn buffers(&self, length: usize) -> Buffers {
        let (mut starts, mut end) = (SmallVec::new(), 0);
        for size in &self.buffered_sizes {
            starts.push(end);
            end += (size * length).next_multiple_of(CACHE_LINE);
        }
        let room =
            if end > 0 { Room::new(end).expect("blocks are small") } else { Room::default() };
        Buffers { room, starts, held: smallvec::smallvec![None; self.input_count] }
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
        if matches!(self.job, Job::Nothing) {
            return tasks.check();
        }
        let buffered = || self.operands.iter().enumerate().filter(|(_, it)| it.1 == Mode::Buffered);
        for (index, (walk, _)) in buffered().take_while(|it| it.0 < self.input_count) {
            let record = self.records.iter().find(|it| it.fields.contains(&index));
            if record.is_some_and(|it| it.fields[0] != index) {
                continue;
            }
            let content = match walk.has_constant_rows().then(|| walk.locate(first)) {
                Some((at, left)) if count <= left => Content::Copies(at),
                _ => Content::Phase(first % walk.period()),
            };
            if buffers.held[index].is_some_and(|(held, length)| held == content && length >= count)
            {
                continue;
            }
            buffers.held[index] = Some((content, count));
            // SAFETY: the input has these elements, and its buffer has room for them.
            unsafe {
                let Some(record) = record else {
                    walk.copy(first, count, buffers.start(index), Direction::ToBuffer);
                    continue;
                };
                let starts = record.fields.iter().map(|&field| buffers.start(field));
                record.copy(walk, first, count, &mut starts.collect::<SmallVec<[_; 8]>>());
            }
        }

        let (mut arrays, mut steps) =
            (SmallVec::<[*mut u8; 10]>::new(), SmallVec::<[isize; 10]>::new());
        let mut done = 0;
        while done < count {
            let (number, left) = (first + done, count - done);
            let place = if number < self.row {
                [0, number]
            } else {
                [number / self.row, number % self.row]
            };
            let mut length = (self.row - place[1]).min(left);
            let mut rows = if length == self.row && length < left { left / length } else { 1 };
            arrays.clear();
            steps.clear();
            for (index, &size) in self.buffered_sizes.iter().enumerate() {
                if size > 0 {
                    arrays.push(buffers.start(index).wrapping_add(done * size));
                    steps.push((length * size) as isize);
                    continue;
                }
                let (at, step, even) = self.operands[index].0.stretches(self.row, place);
                rows = rows.min(even);
                arrays.push(at);
                steps.push(step);
            }
            if length >= WORTH_ALIGNING
                && let Some((store, Mode::Direct)) = self.operands.get(self.input_count)
                && let head @ 1.. =
                    arrays[self.input_count].addr().wrapping_neg() % CACHE_LINE / store.size
                && !self.job.is_on_device()
            {
                (length, rows) = (head, 1);
            }
            // SAFETY: each array is a stretch of a buffer or of a packed, aligned row, or one value
            // for a uniform input. Two overlap only as an input and a store that are the same. The
            // planner gives a look-up's output no other role.
            unsafe { self.call(&mut arrays, &steps, [length, rows], tasks) }?;
            done += length * rows;
        }
        tasks.check()?;

        for (index, (walk, _)) in buffered().skip_while(|it| it.0 < self.input_count) {
            // SAFETY: the job has filled the buffer, and the store has these elements.
            unsafe { walk.copy(first, count, buffers.start(index), Direction::FromBuffer) };
        }
        Ok(())
    }

    /// Does the job on `rows` stretches of `length`. Each array moves by its step after each.
    ///
    /// # Safety
    ///
    /// As for `Code::call` or `Lookup::call`, for each stretch.
    #[inline]
    unsafe fn call(
        &self,
        arrays: &mut SmallVec<[*mut u8; 10]>,
        steps: &[isize],
        [length, rows]: [usize; 2],
        tasks: &Tasks,
    ) -> Result<(), Error> {
        // Compiled code finds the flag after the arrays.
        arrays.push(tasks.stop.as_ptr().cast());
        // SAFETY: as the caller promises.
        unsafe {
            match (self.code, self.job) {
                (Some(code), _) => code.call_on_rows(arrays, steps, [length, rows]),
                (_, Job::Lookup(lookup)) => (0..rows).try_for_each(|_| {
                    lookup.call(&arrays[..steps.len()], length)?;
                    advance(arrays, steps);
                    Ok(())
                }),
                _ => Ok(()),
            }
        }
    }

    /// Where a result lies after `compute` from `first` on. A store must be buffered, or one row.
    pub fn result(&self, buffers: &mut Buffers, result: usize, first: usize) -> *const u8 {
        match self.operands.get(self.input_count + result) {
            Some((walk, Mode::Direct)) => walk.locate(first).0,
            _ => buffers.start(self.input_count + result),
        }
    }
}

/// No input is a field of two.
#[inline]
fn records(inputs: &[(Walk, Mode)]) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let is_gathered =
        |(walk, mode): &(Walk, Mode)| *mode == Mode::Buffered && walk.row_length() >= LONG_ROW;
    for (first, _) in inputs.iter().filter(|it| is_gathered(it)) {
        let is_free = |index| records.iter().all(|it| !it.fields.contains(&index));
        let free = inputs.iter().enumerate().filter(|it| is_gathered(it.1) && is_free(it.0));
        let record = Record::starting_with(first, free.map(|(index, it)| (index, &it.0)));
        records.extend(record);
    }
    records
}

impl Buffers {
    /// For when the inputs have moved or changed.
    pub fn forget(&mut self) {
        self.held.fill(None);
    }

    fn start(&mut self, index: usize) -> *mut u8 {
        self.room.start().wrapping_add(self.starts[index])
    }
}
