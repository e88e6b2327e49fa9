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

use super::blocks::{BLOCK, Blocks, Buffers, Job, Nest};
use super::buffer::Buffer;
use super::reducer::{self, Reducer, rows_per_line};
use super::tasks::Tasks;
use super::view::View;
use super::walk::{Direction, Walk};
use crate::Error;

/// The bytes of the widest operand in a block. Each block costs a call of the code and one of each
/// reducer, so these are longer than a map's.
const BLOCK_BYTES: usize = 16 * BLOCK;
/// The elements in a block that needs no buffer.
const DIRECT_BLOCK: usize = 1 << 17;
/// With fewer planes and strips than this, threads share the rows of each too.
const FEW: usize = 16;

pub(super) struct Reduce<'a> {
    pub reduction: Reduction,
    pub ty: Type,
    pub source: Source<'a>,
    /// Of the nest's shape. Its strides along the reduced axes do not count.
    pub target: &'a View,
}

impl Reduce<'_> {
    /// Of an element that it is fed.
    fn size(&self) -> usize {
        self.ty.bits().div_ceil(8) as usize
    }
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Result(usize),
    Memory(&'a View),
}

struct Run<'a> {
    blocks: Blocks<'a>,
    reductions: &'a [Reduce<'a>],
    /// For each reduction: its source if that is memory, and its target by column and plane.
    walks: Vec<(Option<Walk>, Walk)>,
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
}

/// A thread's own memory.
struct Worker {
    buffers: Buffers,
    reducers: Vec<Box<dyn Reducer>>,
    /// For each reduction whose source is memory: room for a block of it.
    gathered: Vec<Option<Buffer>>,
    /// Where each reduction's elements of the latest block are.
    sources: Vec<*const u8>,
}

/// With `by_shape_alone`, the order does not depend on how the inputs lie in memory.
///
/// # Safety
///
/// As for `map`, for the sources and the targets too. Nothing that is written overlaps anything.
pub(super) unsafe fn reduce(
    nest: &Nest,
    reduced: AxisSet,
    reductions: &[Reduce],
    by_shape_alone: bool,
    tasks: &Tasks,
) -> Result<(), Error> {
    let [columns, rows, planes] = axes(nest, reduced, reductions, by_shape_alone);
    let (order, kept) = ([&columns[..], &rows, &planes].concat(), [&columns[..], &planes].concat());
    let [columns, rows, planes] =
        [columns, rows, planes].map(|axes| axes.iter().map(|&it| nest.shape[it]).product());
    if columns == 0 || planes == 0 {
        return Ok(());
    }
    let is_reduced = |result| {
        reductions.iter().any(|it| matches!(it.source, Source::Result(own) if own == result))
    };
    let must_buffer =
        |store, walk: &Walk| is_reduced(store) && walk.row_length() < columns * rows * planes;
    let walks = |it: &Reduce| {
        let source = if let Source::Memory(view) = it.source {
            Some(Walk::new(view, nest.shape, &order))
        } else {
            None
        };
        (source, Walk::new(it.target, nest.shape, &kept))
    };
    let walks: Vec<_> = reductions.iter().map(walks).collect();
    let lies_packed = |(it, (walk, _)): (&Reduce, &(Option<Walk>, Walk))| {
        matches!((it.source, walk), (Source::Memory(view), Some(walk))
            if view.is_aligned() && walk.has_packed_rows() && walk.row_length() >= columns * rows * planes)
    };
    let is_direct =
        matches!(nest.job, Job::Nothing) && reductions.iter().zip(&walks).all(lies_packed);
    let sizes = nest.inputs.iter().chain(nest.stores).map(|it| it.dtype.size());
    let widest = sizes.chain(reductions.iter().map(Reduce::size)).fold(1, usize::max);
    let block = if is_direct { DIRECT_BLOCK } else { BLOCK_BYTES / widest };
    // Many columns are taken a *strip* at a time, and only one row of a strip is a block.
    let strip = match is_direct {
        true if 8 * columns <= block => columns,
        false if 3 * columns <= 4 * block => columns,
        _ => block.min(BLOCK_BYTES / widest),
    };
    // Reducers are quickest on many lines at once.
    let rows_per_line = rows_per_line(columns);
    let lines = match block / (rows_per_line * columns) {
        _ if strip < columns => 1,
        lines @ 64.. => lines - lines % 64,
        lines @ 6.. => (lines - lines % 8).max(8),
        lines => (lines - lines % 2).max(1),
    };
    let run = Run {
        blocks: Blocks::new(nest, &order, must_buffer)?,
        reductions,
        walks,
        is_direct,
        columns,
        rows,
        rows_per_line,
        strip,
        rows_per_block: lines * rows_per_line,
        planes_per_block: if rows <= lines * rows_per_line {
            (block.min(16 * BLOCK) / (columns * rows).max(1)).max(1)
        } else {
            1
        },
    };

    let (units, cost) = (planes * columns.div_ceil(strip), nest.job.cost().saturating_mul(strip));
    let span = tasks.length(rows, cost, 1).max(8 * rows_per_line).next_power_of_two();
    // SAFETY: tasks have their own elements of the stores and the targets.
    unsafe {
        if rows > span && (units < FEW || rows / span >= FEW) {
            return (0..units).try_for_each(|unit| run.by_spans(unit, span, tasks));
        }
        let length = tasks.length(units, cost.saturating_mul(rows.max(1)), run.planes_per_block);
        tasks.run(units, length, |units| run.whole(units, tasks))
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

impl Run<'_> {
    fn worker(&self) -> Result<Worker, Error> {
        let length = self.strip * self.rows_per_block.min(self.rows) * self.planes_per_block;
        let room = |it: &Reduce| match it.source {
            Source::Memory(view) => {
                Buffer::new(view.dtype, &[if self.is_direct { 0 } else { length }]).map(Some)
            }
            Source::Result(_) => Ok(None),
        };
        Ok(Worker {
            buffers: self.blocks.buffers(length),
            reducers: self.reductions.iter().map(|it| reducer::new(it.reduction, it.ty)).collect(),
            gathered: self.reductions.iter().map(room).collect::<Result<_, _>>()?,
            sources: vec![std::ptr::null(); self.reductions.len()],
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
    /// As for `reduce`, and no other thread has these units.
    unsafe fn whole(&self, units: Range<usize>, tasks: &Tasks) -> Result<(), Error> {
        let (mut worker, plane) = (self.worker()?, self.rows * self.columns);
        // SAFETY: the units are within the nest, and a worker has room for a block of planes.
        unsafe {
            if self.planes_per_block == 1 || plane == 0 || self.strip < self.columns {
                for unit in units {
                    self.feed(&mut worker, unit, 0..self.rows, tasks)?;
                    self.finish(&mut worker.reducers, unit);
                }
                return Ok(());
            }
            for first in units.clone().step_by(self.planes_per_block) {
                let planes = self.planes_per_block.min(units.end - first);
                self.compute(&mut worker, first * plane, planes * plane, tasks)?;
                if self.columns == 1 {
                    for (index, reducer) in worker.reducers.iter_mut().enumerate() {
                        let results = reducer.of_each_plane(worker.sources[index], plane, planes);
                        self.walks[index].1.copy(first, planes, results, Direction::FromBuffer);
                    }
                    continue;
                }
                for index in 0..planes {
                    for ((reducer, source), it) in
                        worker.reducers.iter_mut().zip(&worker.sources).zip(self.reductions)
                    {
                        reducer.start(self.columns, self.rows_per_line);
                        reducer.feed(source.add(index * plane * it.size()), plane);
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
        rows: Range<usize>,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let (plane, columns) = self.unit(unit);
        worker.reducers.iter_mut().for_each(|it| it.start(columns.len(), self.rows_per_line));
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
        for (index, reduce) in self.reductions.iter().enumerate() {
            worker.sources[index] =
                match (reduce.source, &self.walks[index].0, &worker.gathered[index]) {
                    (Source::Memory(view), Some(walk), Some(room)) => match walk.locate(first) {
                        (at, left)
                            if self.is_direct
                                || walk.has_packed_rows() && left >= count && view.is_aligned() =>
                        {
                            at
                        }
                        _ => {
                            // SAFETY: the source has these elements, and there is room for a block.
                            unsafe {
                                walk.copy(first, count, room.view.start, Direction::ToBuffer)
                            };
                            room.view.start
                        }
                    },
                    (Source::Result(result), ..) => {
                        self.blocks.result(&mut worker.buffers, result, first)
                    }
                    _ => unreachable!("a source in memory has a walk and a buffer"),
                };
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `whole`. The reducers were started for this unit.
    unsafe fn finish(&self, reducers: &mut [Box<dyn Reducer>], unit: usize) {
        let (plane, columns) = self.unit(unit);
        for (reducer, (_, target)) in reducers.iter_mut().zip(&self.walks) {
            let first = plane * self.columns + columns.start;
            // SAFETY: the reducer has a result of the target's type for each of these columns.
            unsafe { target.copy(first, columns.len(), reducer.finish(), Direction::FromBuffer) };
        }
    }
}
