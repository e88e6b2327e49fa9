//! A group of stages that take turns on each tile.
//!
//! A tile is small, so working out how to run a stage would cost as much as running it. That is
//! done once, for the first tile, and the loops are then only moved from each tile to the next.

#![allow(unsafe_code)]

use std::ops::Range;

use estrin_plan::{Array, Shape, Storage, Tiling};
use smallvec::SmallVec;

use super::blocks::Buffers;
use super::buffer::Buffer;
use super::map::{Sweep, sweeps};
use super::reduce::{Fold, Worker};
use super::stage::Bound;
use super::tasks::Tasks;
use super::view::View;
use crate::Error;

pub(super) struct Tiles<'a> {
    pub stages: &'a [Bound<'a>],
    /// The plan's.
    pub arrays: &'a [Array],
    pub tiling: Tiling,
    /// Whether the kernel's outputs may overlap each other.
    pub collide: bool,
}

/// A thread's own memory for each array that holds one tile.
type Rooms = SmallVec<[(usize, Buffer); 4]>;

/// A stage's work on one tile, with the memory that it keeps for the next.
#[allow(clippy::large_enum_variant, reason = "a group has only a few, and they never move")]
enum Loop<'a> {
    Map(Sweep<'a>, Option<Buffers>),
    Reduce(Fold<'a>, Option<Worker>),
}

impl Tiles<'_> {
    /// # Safety
    ///
    /// As for `Bound::run`, for each stage once the earlier ones have run. No input of the kernel
    /// overlaps an output.
    pub unsafe fn run(&self, tasks: &Tasks) -> Result<(), Error> {
        let Tiling { length, rows } = self.tiling;
        let row_cost =
            |it: &Bound| it.stage.domain.iter().product::<usize>() / length * it.job().cost();
        let (count, cost) =
            (length.div_ceil(rows), self.stages.iter().map(row_cost).sum::<usize>());
        // Otherwise what was found of the first tile might not hold for the next.
        let is_regular =
            |it: &Bound| it.views.iter().all(View::is_aligned) && !it.stage.domain.contains(&0);
        let are_alike = !self.collide && self.stages.iter().all(is_regular);
        tasks.run(count, tasks.length(count, cost.saturating_mul(rows), 1), |tiles| {
            let (rooms, tasks) = (self.rooms()?, &tasks.nested());
            let alike = if are_alike { tiles.end.min(length / rows) } else { 0 }.max(tiles.start);
            // SAFETY: the planner lets a tile touch only its own rows of what the group writes.
            unsafe {
                self.run_alike(tiles.start..alike, &rooms, tasks)?;
                for tile in alike..tiles.end {
                    for bound in self.stages {
                        let (shape, views) = self.views(bound, tile, &rooms);
                        bound.run(&shape, &views, tasks)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// # Safety
    ///
    /// As for `run`. The tiles are whole, and their arrays are aligned and do not collide.
    unsafe fn run_alike(
        &self,
        tiles: Range<usize>,
        rooms: &Rooms,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let mut loops = Vec::with_capacity(self.stages.len());
        for bound in self.stages.iter().filter(|_| !tiles.is_empty()) {
            let (shape, views) = self.views(bound, tiles.start, rooms);
            let views: SmallVec<[&View; 12]> = views.iter().collect();
            let steps: SmallVec<[isize; 12]> =
                (0..views.len()).map(|index| self.step(bound, index)).collect();
            if bound.stage.reductions.is_empty() {
                sweeps(&bound.nest(&shape, &views), false, tasks, |sweep| {
                    loops.push((Loop::Map(sweep, None), steps.clone()));
                    Ok(())
                })?;
            } else if let Some(fold) = bound.fold(&shape, &views)? {
                loops.push((Loop::Reduce(fold, None), steps));
            }
        }
        for _ in tiles {
            for (work, steps) in &mut loops {
                match work {
                    Loop::Map(sweep, buffers) => {
                        // SAFETY: it has been moved to this tile.
                        unsafe { sweep.run(buffers, tasks) }?;
                        sweep.blocks.walks_mut().zip(&*steps).for_each(|(it, &by)| it.shift(by));
                    }
                    Loop::Reduce(fold, worker) => {
                        // SAFETY: likewise.
                        unsafe { fold.run(worker, tasks) }?;
                        fold.shift(steps.iter().copied());
                    }
                }
            }
        }
        Ok(())
    }

    /// The array behind a view of a stage, if it holds one tile at a time.
    fn tile_array(&self, bound: &Bound, index: usize) -> Option<usize> {
        bound.arrays[index].filter(|&it| self.arrays[it].storage == Storage::Tile)
    }

    fn rooms(&self) -> Result<Rooms, Error> {
        let mut rooms = Rooms::new();
        for bound in self.stages {
            for (index, view) in bound.views.iter().enumerate() {
                if let Some(array) = self.tile_array(bound, index)
                    && !rooms.iter().any(|it| it.0 == array)
                {
                    rooms.push((array, Buffer::new(view.dtype, &self.arrays[array].shape)?));
                }
            }
        }
        Ok(rooms)
    }

    /// The bytes by which a view of a stage moves from each tile to the next.
    fn step(&self, bound: &Bound, index: usize) -> isize {
        let (stage, first_target) = (bound.stage, bound.input_count + bound.stage.stores.len());
        let is_target = (first_target..first_target + stage.reductions.len()).contains(&index);
        let rows = match self.tile_array(bound, index) {
            Some(_) => 0,
            // Each tile has its own result.
            None if is_target && stage.reduced.has(stage.tile_axis) => 1,
            None => self.tiling.rows as isize,
        };
        rows * bound.views[index].strides[stage.tile_axis]
    }

    /// A stage's shape and its views, for one tile.
    fn views(&self, bound: &Bound, tile: usize, rooms: &Rooms) -> (Shape, Vec<View>) {
        let (Tiling { length, rows }, axis) = (self.tiling, bound.stage.tile_axis);
        let (mut shape, mut views) = (bound.stage.domain.clone(), bound.views.clone());
        shape[axis] = rows.min(length - tile * rows);
        for (index, view) in views.iter_mut().enumerate() {
            view.shape[axis] = shape[axis];
            let room = rooms.iter().find(|it| Some(it.0) == bound.arrays[index]);
            view.start = match room {
                // Its address so far is an offset from the array's first element.
                Some((_, room)) => room.view.start.wrapping_add(view.start.addr()),
                None => view.start.wrapping_offset(tile as isize * self.step(bound, index)),
            };
        }
        (shape, views)
    }
}
