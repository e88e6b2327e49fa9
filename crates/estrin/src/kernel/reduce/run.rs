//! Running a fold: computing its blocks, feeding them to reducers, and sharing that among threads.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;

use super::{Channel, Fold, Origin};
use crate::kernel::blocks::{BLOCK, Buffers};
use crate::kernel::buffer::Buffer;
use crate::kernel::reducer::{self, LINE, Reducer};
use crate::kernel::subtrees::{self, SUBTREE};
use crate::kernel::tasks::Tasks;
use crate::kernel::walk::Direction;
use crate::kernel::with_ieee_mode;
use crate::{DType, Error};

/// Their totals make a block.
const SUBTREES_PER_BLOCK: usize = BLOCK / LINE;
/// With fewer planes and strips than this, threads share the rows of each too.
const FEW: usize = 16;

/// A thread's own memory.
pub(in crate::kernel) struct Worker {
    buffers: Buffers,
    reducers: Vec<Box<dyn Reducer>>,
    /// For each reduction whose source is memory, or subtrees: room for a block of it.
    gathered: Vec<Option<Buffer>>,
    /// Where each reduction's elements of the latest block are.
    sources: Vec<*const u8>,
}

impl Fold<'_> {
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
        with_ieee_mode(|| unsafe { self.finish(&mut totals, unit) });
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
