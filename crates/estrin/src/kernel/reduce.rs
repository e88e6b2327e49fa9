//! A loop nest with reductions.
//!
//! Its axes fall into three sets. From the fastest: *columns* that are kept, *rows* that are
//! reduced, and *planes* that are kept. A sum along a matrix's last axis has one column, and the
//! vector runs along the rows; a sum along its first has one plane, and the vector runs along the
//! columns. Each block that has been computed is fed to the reducers while it is in the cache.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;

use estrin_ir::{Reduction, Type};
use estrin_plan::{AxisSet, Shape};
use smallvec::SmallVec;

use super::blocks::{BLOCK, Blocks, Buffers, Job, Nest};
use super::buffer::Buffer;
use super::reducer::{self, LINE, Reducer, rows_per_line};
use super::routine::Code;
use super::subtrees::{self, SUBTREE};
use super::tasks::Tasks;
use super::view::View;
use super::walk::{Direction, Walk};
use crate::{DType, Error};

/// The bytes of the widest operand in a block. Each block costs a call of the code and one of each
/// reducer, so these are longer than a map's.
const BLOCK_BYTES: usize = 16 * BLOCK;
/// The bytes of all a block's buffers, which share the first-level cache with the operands.
const BUFFER_BYTES: usize = 32 * BLOCK;
/// The elements in a block that needs no buffer.
const DIRECT_BLOCK: usize = 1 << 17;
/// Their totals make a block.
const SUBTREES_PER_BLOCK: usize = BLOCK / LINE;
/// With fewer planes and strips than this, threads share the rows of each too.
const FEW: usize = 16;

pub(super) struct Reduce<'a> {
    pub reduction: Reduction,
    pub ty: Type,
    pub source: Source<'a>,
    /// Of the nest's shape. Its strides along the reduced axes do not count.
    pub target: &'a View,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Result(usize),
    Memory(&'a View),
}

/// A reduction with its arrays in the order of the run.
struct Channel {
    reduction: Reduction,
    ty: Type,
    /// Of an element that it is fed.
    size: usize,
    origin: Origin,
    /// By column and plane.
    target: Walk,
}

enum Origin {
    Result(usize),
    Memory { walk: Walk, dtype: DType, is_aligned: bool },
}

/// A nest with reductions, ready to run.
pub(super) struct Fold<'a> {
    blocks: Blocks<'a>,
    channels: SmallVec<[Channel; 2]>,
    subtrees: Option<&'a Code>,
    /// Nothing is computed, and each source is fed from where it lies.
    is_direct: bool,
    columns: usize,
    rows: usize,
    rows_per_line: usize,
    /// The columns in a strip.
    strip: usize,
    rows_per_block: usize,
    /// More than 1 if a block holds several planes whole.
    planes_per_block: usize,
    planes: usize,
    /// Roughly the ops for one element.
    cost: usize,
}

/// A thread's own memory.
pub(super) struct Worker {
    buffers: Buffers,
    reducers: Vec<Box<dyn Reducer>>,
    /// For each reduction whose source is memory, or subtrees: room for a block of it.
    gathered: Vec<Option<Buffer>>,
    /// Where each reduction's elements of the latest block are.
    sources: Vec<*const u8>,
}

impl<'a> Fold<'a> {
    /// With `by_shape_alone`, the order does not depend on how the inputs lie in memory. Gives `None`
    /// if there is no result to compute.
    pub fn new(
        nest: &Nest<'a, '_>,
        reduced: AxisSet,
        reductions: &[Reduce],
        by_shape_alone: bool,
    ) -> Result<Option<Fold<'a>>, Error> {
        let [columns, rows, planes] = axes(nest, reduced, reductions, by_shape_alone);
        let kept: Shape = columns.iter().chain(&planes).copied().collect();
        let order: Shape = columns.iter().chain(&rows).chain(&planes).copied().collect();
        let [columns, rows, planes] =
            [columns, rows, planes].map(|axes| axes.iter().map(|&it| nest.shape[it]).product());
        if columns == 0 || planes == 0 {
            return Ok(None);
        }
        let channel = |&Reduce { reduction, ty, source, target }: &Reduce| {
            let origin = match source {
                Source::Result(result) => Origin::Result(result),
                Source::Memory(view) => {
                    let walk = Walk::new(view, nest.shape, &order);
                    Origin::Memory { walk, dtype: view.dtype, is_aligned: view.is_aligned() }
                }
            };
            let (size, target) =
                (ty.bits().div_ceil(8) as usize, Walk::new(target, nest.shape, &kept));
            Channel { reduction, ty, size, origin, target }
        };
        let channels: SmallVec<[_; 2]> = reductions.iter().map(channel).collect();
        let is_one_row = |walk: &Walk| walk.row_length() >= columns * rows * planes;
        let is_reduced = |result| {
            channels.iter().any(|it| matches!(it.origin, Origin::Result(own) if own == result))
        };
        let blocks =
            Blocks::new(nest, &order, |store, walk| is_reduced(store) && !is_one_row(walk))?;
        let lies_packed = |it: &Channel| {
            matches!(&it.origin, Origin::Memory { walk, is_aligned: true, .. }
                if walk.has_packed_rows() && is_one_row(walk))
        };
        let is_direct = matches!(nest.job, Job::Nothing) && channels.iter().all(lies_packed);
        let sizes = nest.inputs.iter().chain(nest.stores).map(|it| it.dtype.size());
        let widest = sizes.chain(channels.iter().map(|it| it.size)).fold(1, usize::max);
        let fitting = (BLOCK_BYTES / widest)
            .min((BUFFER_BYTES / blocks.buffered_bytes().max(1) / BLOCK).max(1) * BLOCK);
        let block = if is_direct { DIRECT_BLOCK } else { fitting };
        // Many columns are taken a *strip* at a time, and only one row of a strip is a block.
        let strip = match is_direct {
            true if 8 * columns <= block => columns,
            false if 3 * columns <= 4 * block => columns,
            _ => fitting,
        };
        // Reducers are quickest on eight lines at once.
        let rows_per_line = rows_per_line(columns);
        let lines = match block / (rows_per_line * columns) {
            _ if strip < columns => 1,
            lines @ 6.. => (lines - lines % 8).max(8),
            lines => (lines - lines % 2).max(1),
        };
        // A plane that is a little longer than a block is not cut in two.
        let is_nearly_one = columns == 1 && 3 * rows <= 4 * block;
        let rows_per_block = (lines * rows_per_line).max(if is_nearly_one { rows } else { 0 });
        let planes_per_block = match rows <= rows_per_block {
            true => (block.min(16 * BLOCK) / (columns * rows).max(1)).clamp(1, planes),
            false => 1,
        };
        let total = |it: &Channel| match it.origin {
            Origin::Result(result) => Some((it.reduction, result)),
            Origin::Memory { .. } => None,
        };
        let subtrees = match (nest.job, columns, channels.iter().map(total).collect()) {
            (Job::Routine(routine), 1, Some(totals)) => {
                subtrees::code(routine, &blocks, rows, totals)?
            }
            _ => None,
        };
        Ok(Some(Fold {
            blocks,
            channels,
            subtrees,
            is_direct,
            columns,
            rows,
            rows_per_line,
            strip,
            rows_per_block,
            planes_per_block,
            planes,
            cost: nest.job.cost(),
        }))
    }

    /// The inputs', the stores', the targets', and those of the sources in memory.
    pub fn shift(&mut self, mut steps: impl Iterator<Item = isize>) {
        self.blocks.walks_mut().zip(&mut steps).for_each(|(walk, step)| walk.shift(step));
        self.channels.iter_mut().zip(&mut steps).for_each(|(it, step)| it.target.shift(step));
        for channel in &mut self.channels {
            if let Origin::Memory { walk, .. } = &mut channel.origin {
                walk.shift(steps.next().expect("each array has a step"));
            }
        }
    }

    /// # Safety
    ///
    /// As for `map`, for the sources and the targets too. Nothing that is written overlaps anything.
    /// Only this fold has used `kept`.
    pub unsafe fn run(&self, kept: &mut Option<Worker>, tasks: &Tasks) -> Result<(), Error> {
        let Fold { columns, rows, strip, .. } = *self;
        let (units, cost) =
            (self.planes * columns.div_ceil(strip), self.cost.saturating_mul(strip));
        let span = tasks.length(rows, cost, 1).max(8 * self.rows_per_line).next_power_of_two();
        // SAFETY: tasks have their own elements of the stores and the targets.
        unsafe {
            if rows > span && (units < FEW || rows / span >= FEW) {
                return (0..units).try_for_each(|unit| self.by_spans(unit, span, tasks));
            }
            let length =
                tasks.length(units, cost.saturating_mul(rows.max(1)), self.planes_per_block);
            tasks.run_keeping([units, length], kept, |units, kept| {
                let worker = match kept {
                    Some(worker) => worker,
                    None => kept.insert(self.worker()?),
                };
                worker.buffers.forget();
                self.whole(worker, units, tasks)
            })
        }
    }
}

/// The columns, the rows and the planes, each the fastest first, without the axes of length 1.
fn axes(nest: &Nest, reduced: AxisSet, reductions: &[Reduce], by_shape_alone: bool) -> [Shape; 3] {
    let in_memory = reductions
        .iter()
        .filter_map(|it| if let Source::Memory(view) = it.source { Some(view) } else { None });
    let row_major: Shape =
        (0..nest.shape.len()).rev().filter(|&axis| nest.shape[axis] != 1).collect();
    let steps_everywhere =
        |view: &&View| row_major.iter().all(|&it| view.stride_along(it, nest.shape.len()) != 0);
    let order = match nest.inputs.iter().copied().chain(in_memory).find(steps_everywhere) {
        Some(leader) if !by_shape_alone && !nest.shape.contains(&0) => {
            leader.axes_by_stride(nest.shape)
        }
        _ => row_major.clone(),
    };
    let (columns, rest) = order.split_at(order.iter().take_while(|&&it| !reduced.has(it)).count());
    // An index counts the rows in row-major order.
    let counts_rows =
        |it: &Reduce| matches!(it.reduction, Reduction::ArgMin(_) | Reduction::ArgMax(_));
    let rows = if reductions.iter().any(counts_rows) { &row_major } else { rest };
    let among = |axes: &[usize], is_reduced| {
        axes.iter().copied().filter(|&it| reduced.has(it) == is_reduced).collect()
    };
    [columns.into(), among(rows, true), among(rest, false)]
}

impl Fold<'_> {
    fn worker(&self) -> Result<Worker, Error> {
        let length = self.strip * self.rows_per_block.min(self.rows) * self.planes_per_block;
        let room = |it: &Channel| match it.origin {
            Origin::Memory { dtype, .. } if !self.is_direct => {
                Buffer::new(dtype, &[length]).map(Some)
            }
            Origin::Result(_) if self.subtrees.is_some() => {
                Buffer::new(DType::U8, &[SUBTREES_PER_BLOCK * LINE * it.size]).map(Some)
            }
            _ => Ok(None),
        };
        Ok(Worker {
            buffers: self.blocks.buffers(length),
            reducers: self.channels.iter().map(|it| reducer::new(it.reduction, it.ty)).collect(),
            gathered: self.channels.iter().map(room).collect::<Result<_, _>>()?,
            sources: vec![std::ptr::null(); self.channels.len()],
        })
    }

    /// The plane and the columns of a *unit*: one strip of one plane.
    fn unit(&self, unit: usize) -> (usize, Range<usize>) {
        if self.strip == self.columns {
            return (unit, 0..self.columns);
        }
        let strips = self.columns.div_ceil(self.strip);
        let first = unit % strips * self.strip;
        (unit / strips, first..self.columns.min(first + self.strip))
    }

    /// # Safety
    ///
    /// As for `run`, and no other thread has these units.
    unsafe fn whole(
        &self,
        worker: &mut Worker,
        units: Range<usize>,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let plane = self.rows * self.columns;
        // SAFETY: the units are within the nest, and a worker has room for a block of planes.
        unsafe {
            if self.rows > self.rows_per_block || plane == 0 || self.strip < self.columns {
                for unit in units {
                    self.feed(worker, unit, 0..self.rows, tasks)?;
                    self.finish(&mut worker.reducers, unit);
                }
                return Ok(());
            }
            for first in units.clone().step_by(self.planes_per_block) {
                let planes = self.planes_per_block.min(units.end - first);
                self.compute(worker, first * plane, planes * plane, tasks)?;
                if self.columns == 1 {
                    for (index, reducer) in worker.reducers.iter_mut().enumerate() {
                        let results = reducer.of_each_plane(worker.sources[index], plane, planes);
                        self.channels[index].target.copy(
                            first,
                            planes,
                            results,
                            Direction::FromBuffer,
                        );
                    }
                    continue;
                }
                for index in 0..planes {
                    for ((reducer, source), it) in
                        worker.reducers.iter_mut().zip(&worker.sources).zip(&self.channels)
                    {
                        reducer.start(self.columns, self.rows_per_line);
                        reducer.feed(source.add(index * plane * it.size), plane);
                    }
                    self.finish(&mut worker.reducers, first + index);
                }
            }
        }
        Ok(())
    }

    /// One unit, whose rows threads share in stretches of `span`, which is a power of two.
    ///
    /// # Safety
    ///
    /// As for `whole`.
    unsafe fn by_spans(&self, unit: usize, span: usize, tasks: &Tasks) -> Result<(), Error> {
        let mut totals = self.worker()?.reducers;
        totals.iter_mut().for_each(|it| it.start(self.unit(unit).1.len(), self.rows_per_line));
        // The totals take each span as soon as they have all the earlier ones.
        let state = Mutex::new((totals, 0, std::collections::BTreeMap::new()));
        tasks.run(self.rows, span, |rows| {
            let mut worker = self.worker()?;
            // SAFETY: each task has its own rows.
            unsafe { self.feed(&mut worker, unit, rows.clone(), tasks) }?;
            let (totals, next, waiting) = &mut *state.lock().expect("no task panicked");
            waiting.insert(rows.start, worker.reducers);
            while let Some(reducers) = waiting.remove(next) {
                totals.iter_mut().zip(reducers).for_each(|(total, later)| total.append(later));
                *next += span;
            }
            Ok(())
        })?;
        let mut totals = state.into_inner().expect("no task panicked").0;
        // SAFETY: as the caller promises.
        super::with_ieee_mode(|| unsafe { self.finish(&mut totals, unit) });
        Ok(())
    }

    /// Starts the worker's reducers, and feeds them these rows of a unit.
    ///
    /// # Safety
    ///
    /// As for `whole`. The rows begin with a line.
    unsafe fn feed(
        &self,
        worker: &mut Worker,
        unit: usize,
        mut rows: Range<usize>,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let (plane, columns) = self.unit(unit);
        worker.reducers.iter_mut().for_each(|it| it.start(columns.len(), self.rows_per_line));
        while let Some(code) = self.subtrees.filter(|_| rows.len() >= SUBTREE) {
            let count = (rows.len() / SUBTREE).min(SUBTREES_PER_BLOCK);
            let rooms = worker.gathered.iter().flatten().map(|room| room.view.start);
            let outputs = rooms.clone().zip(self.channels.iter().map(|it| it.size));
            let first = plane * self.rows + rows.start;
            // SAFETY: the rows are within one plane, and there is room for so many lines.
            unsafe {
                subtrees::compute(code, &self.blocks, [first, count], outputs, tasks)?;
                for (reducer, room) in worker.reducers.iter_mut().zip(rooms) {
                    reducer.feed_subtrees(room, count * LINE);
                }
            }
            rows.start += count * SUBTREE;
        }
        for row in rows.clone().step_by(self.rows_per_block) {
            let first = (plane * self.rows + row) * self.columns + columns.start;
            let count = self.rows_per_block.min(rows.end - row) * columns.len();
            // SAFETY: a block has one row of a strip, or whole rows, which are whole lines.
            unsafe {
                self.compute(worker, first, count, tasks)?;
                worker
                    .reducers
                    .iter_mut()
                    .zip(&worker.sources)
                    .for_each(|(it, &source)| it.feed(source, count));
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `Blocks::compute`.
    unsafe fn compute(
        &self,
        worker: &mut Worker,
        first: usize,
        count: usize,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe { self.blocks.compute(&mut worker.buffers, first, count, tasks) }?;
        for (index, channel) in self.channels.iter().enumerate() {
            worker.sources[index] = match &channel.origin {
                &Origin::Result(result) => self.blocks.result(&mut worker.buffers, result, first),
                Origin::Memory { walk, is_aligned, .. } => {
                    let (at, left) = walk.locate(first);
                    let lies_packed = *is_aligned && walk.has_packed_rows() && left >= count;
                    match worker.gathered[index].as_ref().filter(|_| !lies_packed) {
                        Some(room) => {
                            // SAFETY: the source has these elements, and there is room for a block.
                            unsafe {
                                walk.copy(first, count, room.view.start, Direction::ToBuffer)
                            };
                            room.view.start
                        }
                        None => at,
                    }
                }
            };
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `whole`. The reducers were started for this unit.
    unsafe fn finish(&self, reducers: &mut [Box<dyn Reducer>], unit: usize) {
        let (plane, columns) = self.unit(unit);
        for (reducer, Channel { target, .. }) in reducers.iter_mut().zip(&self.channels) {
            let first = plane * self.columns + columns.start;
            // SAFETY: the reducer has a result of the target's type for each of these columns.
            unsafe { target.copy(first, columns.len(), reducer.finish(), Direction::FromBuffer) };
        }
    }
}
