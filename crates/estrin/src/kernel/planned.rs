//! A kernel that runs by a plan: its stages one after another, and its tiles on all cores.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, Mutex};

use estrin_formula::DTypeExt;
use estrin_plan::{
    Access, Body, Graph, Group, Layout, Plan, Source, Stage, Storage, Tiling, Work, owner,
};
use smallvec::SmallVec;

use super::blocks::{Job, Nest};
use super::buffer::Buffer;
use super::cache::Cache;
use super::lookup::{self, Lookup};
use super::map::map;
use super::reduce::{self, Reduce, reduce};
use super::routine::{Routine, Uniform};
use super::shape::{misfit, refused};
use super::tasks::Tasks;
use super::view::{Strides, View};
use crate::{DType, Error, Options};

/// For so many recent layouts the plan is kept. Another is planned again, but compiles nothing new
/// unless it has other axes of length 1, or another short axis.
const RECENT_PLANS: usize = 16;

pub(super) struct Planned {
    graph: Graph,
    options: Options,
    /// Nobody waits for this lock, which a forked child might find held.
    recent: Mutex<Vec<(Vec<Layout>, Arc<Prepared>)>>,
    routines: Cache<Body, Arc<Routine>>,
}

/// A plan, with what its runs have in common.
pub(super) struct Prepared {
    pub plan: Plan,
    /// By group and stage.
    routines: Vec<Vec<Option<Arc<Routine>>>>,
    /// For each array: the first group that touches it, and the last.
    lives: Vec<Range<usize>>,
}

impl Planned {
    pub fn new(graph: Graph, options: Options) -> Planned {
        Planned { graph, options, recent: Mutex::default(), routines: Cache::default() }
    }

    pub fn routines(&self) -> impl Iterator<Item = &Routine> {
        self.routines.values().map(|it| &**it)
    }

    pub fn prepare(&self, layouts: Vec<Layout>) -> Result<Arc<Prepared>, Error> {
        let find = |recent: &[(Vec<Layout>, Arc<Prepared>)]| {
            recent.iter().rev().find(|it| it.0 == layouts).map(|it| it.1.clone())
        };
        if let Some(prepared) = self.recent.try_lock().ok().and_then(|recent| find(&recent)) {
            return Ok(prepared);
        }
        let plan = self.graph.plan(&layouts, self.options.reproducible).map_err(refused)?;
        let routine = |stage: &Stage| {
            let Work::Compute(body) = &stage.work else { return Ok(None) };
            let make = || Ok(Arc::new(Routine::new(self.graph.function(body), &self.options)));
            self.routines.get(body, make).map(|it| Some(it.clone()))
        };
        let routines = plan.groups.iter().map(|it| it.stages.iter().map(routine).collect());
        let routines = routines.collect::<Result<_, _>>()?;
        let mut lives = vec![Range { start: usize::MAX, end: 0 }; plan.arrays.len()];
        for (number, group) in plan.groups.iter().enumerate() {
            for array in group
                .stages
                .iter()
                .flat_map(|it| it.sources().chain(it.writes().map(|it| it.array)))
            {
                let life = &mut lives[owner(&plan.arrays, array)];
                *life = life.start.min(number)..number + 1;
            }
        }
        plan.checks.iter().for_each(|&check| lives[check].end = usize::MAX);
        let prepared = Arc::new(Prepared { plan, routines, lives });
        if let Ok(mut recent) = self.recent.try_lock() {
            let excess = (recent.len() + 1).saturating_sub(RECENT_PLANS);
            recent.drain(..excess);
            recent.push((layouts, prepared.clone()));
        }
        Ok(prepared)
    }

    /// # Safety
    ///
    /// The inputs have the layouts that the plan was prepared for, and the outputs the shapes of its
    /// results. Otherwise as for `map`.
    pub unsafe fn run(
        &self,
        prepared: &Prepared,
        inputs: &[&View],
        outputs: &[&View],
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let plan = &prepared.plan;
        let tasks = &if View::any_collide(outputs) { tasks.on_this_thread() } else { *tasks };
        let mut buffers: Vec<Option<Buffer>> = Vec::with_capacity(plan.arrays.len());
        let mut views: Vec<View> = Vec::with_capacity(plan.arrays.len());
        for array in &plan.arrays {
            let dtype =
                DType::from_ir(array.ty).ok_or_else(|| crate::program::no_array_holds(array.ty))?;
            let unplaced = || View::row_major(dtype, std::ptr::null_mut(), &array.shape);
            let overlaps = |input: &View| outputs.iter().any(|output| output.may_overlap(input));
            let (view, buffer) = match array.storage {
                Storage::Input(index) if overlaps(inputs[index]) && !writes_last(plan) => {
                    // SAFETY: the input may be read.
                    let copy = unsafe { Buffer::copy_of(inputs[index]) }?;
                    (copy.view.clone(), Some(copy))
                }
                Storage::Input(index) => (inputs[index].clone(), None),
                Storage::Output(index) => (outputs[index].clone(), None),
                Storage::Length(length) => {
                    let one = Buffer::new(DType::I64, &[])?;
                    // SAFETY: it has room for one.
                    unsafe { one.view.start.cast::<i64>().write(length as i64) };
                    (one.view.clone(), Some(one))
                }
                Storage::Iota => {
                    let all = Buffer::new(DType::I64, &array.shape)?;
                    for index in 0..array.shape[0] {
                        // SAFETY: it has room for so many.
                        unsafe { all.view.start.cast::<i64>().add(index).write(index as i64) };
                    }
                    (all.view.clone(), Some(all))
                }
                Storage::Constant(number) => {
                    let start = self.graph.constant(number).as_ptr().cast_mut();
                    (View::row_major(dtype, start, &array.shape), None)
                }
                Storage::Temporary | Storage::Tile | Storage::Reshaped(_) => (unplaced(), None),
            };
            views.push(view);
            buffers.push(buffer);
        }

        for (number, group) in plan.groups.iter().enumerate() {
            for (index, (array, life)) in plan.arrays.iter().zip(&prepared.lives).enumerate() {
                match array.storage {
                    Storage::Temporary if life.start == number => {
                        let buffer = Buffer::new(views[index].dtype, &array.shape)?;
                        views[index].start = buffers[index].insert(buffer).view.start;
                    }
                    Storage::Temporary if life.end == number => buffers[index] = None,
                    Storage::Reshaped(other) => views[index].start = views[other].start,
                    _ => {}
                }
            }
            let runner =
                Runner { planned: self, plan, routines: &prepared.routines[number], group };
            // SAFETY: every array that the group touches is in place, and was written if it is read.
            unsafe { runner.run(&views, tasks) }?;
        }
        // SAFETY: a check is one boolean, which has been written.
        let has_failed = |check: &(&usize, &String)| unsafe { views[*check.0].start.read() } != 0;
        plan.checks
            .iter()
            .zip(self.graph.checks())
            .find(has_failed)
            .map_or(Ok(()), |it| Err(misfit(it.1)))
    }
}

/// Whether the outputs are written by the last stage alone, and that is one which sees for itself
/// to inputs that they overlap.
fn writes_last(plan: &Plan) -> bool {
    let Some((last, earlier)) = plan.groups.split_last() else { return true };
    let is_output = |it: &Access| matches!(plan.arrays[it.array].storage, Storage::Output(_));
    matches!(&last.stages[..], [only] if only.reductions.is_empty() && only.table().is_none())
        && !earlier.iter().flat_map(|it| &it.stages).flat_map(Stage::writes).any(is_output)
}

struct Runner<'a> {
    planned: &'a Planned,
    plan: &'a Plan,
    group: &'a Group,
    routines: &'a [Option<Arc<Routine>>],
}

/// A stage with its arrays at hand.
struct Bound<'a> {
    stage: &'a Stage,
    routine: Option<&'a Routine>,
    lookup: Option<Lookup>,
    /// The inputs, the stores, the reductions' targets, and their sources in memory. Each is over
    /// the stage's whole domain, with its array and the bytes by which it moves from tile to tile.
    views: Vec<(View, Option<usize>, isize)>,
    input_count: usize,
    scalars: Uniform,
    _buffer: Option<Buffer>,
}

impl Runner<'_> {
    /// # Safety
    ///
    /// As for `Planned::run`, with `arrays` for the plan's.
    unsafe fn run(&self, arrays: &[View], tasks: &Tasks) -> Result<(), Error> {
        // SAFETY: the planner orders the stages, and lets a tile touch only its own rows of what
        // the group writes. Each task has its own memory for tiles.
        unsafe {
            let bind = |(stage, routine)| self.bind(stage, routine, arrays);
            let stages = self.group.stages.iter().zip(self.routines).map(bind);
            let stages = stages.collect::<Result<Vec<_>, _>>()?;
            let Some(Tiling { length, rows }) = self.group.tiling else {
                return stages.iter().try_for_each(|it| {
                    self.run_stage(
                        it,
                        &it.stage.domain,
                        it.views.iter().map(|it| &it.0).collect(),
                        tasks,
                    )
                });
            };
            let row_cost =
                |it: &Bound| it.stage.domain.iter().product::<usize>() / length * it.job().cost();
            let (tiles, cost) = (length.div_ceil(rows), stages.iter().map(row_cost).sum::<usize>());
            tasks.run(tiles, tasks.length(tiles, cost.saturating_mul(rows), 1), |tiles| {
                self.run_tiles(&stages, arrays, tiles, &tasks.on_this_thread())
            })
        }
    }

    /// # Safety
    ///
    /// As for `run`.
    unsafe fn run_tiles(
        &self,
        stages: &[Bound],
        arrays: &[View],
        tiles: Range<usize>,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let Tiling { length, rows } = self.group.tiling.expect("the group has tiles");
        let mut rooms = SmallVec::<[(usize, Buffer); 4]>::new();
        let mut views: Vec<Vec<View>> = Vec::new();
        for bound in stages {
            views.push(Vec::new());
            for (view, array, _) in &bound.views {
                let mut view = view.clone();
                if let Some(array) =
                    array.filter(|&it| self.plan.arrays[it].storage == Storage::Tile)
                {
                    if !rooms.iter().any(|it| it.0 == array) {
                        rooms.push((array, Buffer::new(view.dtype, &arrays[array].shape)?));
                    }
                    let room =
                        rooms.iter().find(|it| it.0 == array).expect("it was added").1.view.start;
                    view.start = room.wrapping_add(view.start.addr());
                }
                views.last_mut().expect("it was added").push(view);
            }
        }
        let mut at = 0;
        for tile in tiles {
            for (bound, views) in stages.iter().zip(&mut views) {
                let (mut shape, axis) = (bound.stage.domain.clone(), bound.stage.tile_axis);
                shape[axis] = rows.min(length - tile * rows);
                for (view, &(_, _, step)) in views.iter_mut().zip(&bound.views) {
                    view.start = view.start.wrapping_offset((tile - at) as isize * step);
                    view.shape[axis] = shape[axis];
                }
                // SAFETY: the views are of this tile's rows.
                unsafe { self.run_stage(bound, &shape, views.iter().collect(), tasks) }?;
            }
            at = tile;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The stage's table may be read.
    unsafe fn bind<'a>(
        &self,
        stage: &'a Stage,
        routine: &'a Option<Arc<Routine>>,
        arrays: &[View],
    ) -> Result<Bound<'a>, Error> {
        let (rank, rows) = (stage.domain.len(), self.group.tiling.map(|it| it.rows as isize));
        let with_step = |view: View, array: Option<usize>, is_partial: bool| {
            let is_tile = array.is_some_and(|it| self.plan.arrays[it].storage == Storage::Tile);
            let rows = rows.filter(|_| !is_tile).map(|rows| if is_partial { 1 } else { rows });
            let step = rows.map_or(0, |rows| rows * view.strides[stage.tile_axis]);
            (view, array, step)
        };
        let over_domain = |access: &Access, is_partial| {
            with_step(
                view_of(&arrays[access.array], access, &stage.domain),
                Some(access.array),
                is_partial,
            )
        };
        let mut views: Vec<_> = stage.inputs.iter().map(|it| over_domain(it, false)).collect();
        let table =
            stage.table().map(|it| view_of(&arrays[it.access.array], &it.access, &it.shape));
        let (lookup, buffer) = match (table, &stage.work) {
            (Some(table), &Work::Take { axis, .. }) => {
                let offsets = (table.shape.len() > 1)
                    .then(|| lookup::offsets(&table, axis, rank))
                    .transpose()?;
                views.extend(
                    offsets
                        .iter()
                        .map(|it| with_step(it.view.broadcast_to(&stage.domain), None, false)),
                );
                (Some(Lookup::Take { table, axis }), offsets)
            }
            (Some(table), _)
                if table.is_row_major() && table.is_aligned() && !table.shape.contains(&0) =>
            {
                (Some(Lookup::Search(table)), None)
            }
            (Some(table), _) => {
                // SAFETY: as the caller promises.
                let packed = unsafe { Buffer::packed(&table, &table.shape) }?;
                (Some(Lookup::Search(packed.view.clone())), Some(packed))
            }
            (None, _) => (None, None),
        };
        let input_count = views.len();
        views.extend(stage.stores.iter().map(|it| over_domain(it, false)));
        let is_partial = rows.is_some() && stage.reduced.has(stage.tile_axis);
        views.extend(stage.reductions.iter().map(|it| over_domain(&it.target, is_partial)));
        views.extend(stage.reads().skip(stage.inputs.len()).map(|it| over_domain(it, false)));
        let is_scalar = |it: &Access| {
            it.map.iter().all(|it| it.step == 0)
                && (it.map.is_empty() || stage.domain.iter().any(|&it| it > 1))
        };
        let scalars = stage.inputs.iter().map(is_scalar).collect();
        Ok(Bound {
            stage,
            routine: routine.as_deref(),
            lookup,
            views,
            input_count,
            scalars,
            _buffer: buffer,
        })
    }

    /// # Safety
    ///
    /// As for `reduce`. `views` are as in `Bound`, but of this `shape`.
    unsafe fn run_stage(
        &self,
        bound: &Bound,
        shape: &[usize],
        views: SmallVec<[&View; 12]>,
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let stage = bound.stage;
        let (inputs, rest) = views.split_at(bound.input_count);
        let (stores, rest) = rest.split_at(stage.stores.len());
        let (targets, sources) = rest.split_at(stage.reductions.len());
        let nest = Nest { job: bound.job(), shape, inputs, stores, scalars: bound.scalars };
        let mut sources = sources.iter();
        let reductions = stage.reductions.iter().zip(targets).map(|(it, target)| {
            let source = match it.source {
                Source::Result(result) => reduce::Source::Result(result),
                Source::Memory(_) => {
                    reduce::Source::Memory(sources.next().expect("each has a view"))
                }
            };
            Reduce { reduction: it.reduction, ty: it.ty, source, target }
        });
        let reductions: SmallVec<[_; 4]> = reductions.collect();
        // SAFETY: as the caller promises.
        unsafe {
            match reductions.is_empty() {
                true => map(&nest, tasks),
                false => reduce(
                    &nest,
                    stage.reduced,
                    &reductions,
                    self.planned.options.reproducible,
                    tasks,
                ),
            }
        }
    }
}

impl Bound<'_> {
    fn job(&self) -> Job<'_> {
        self.routine
            .map(Job::Routine)
            .or(self.lookup.as_ref().map(Job::Lookup))
            .unwrap_or(Job::Nothing)
    }
}

/// The element of `array` that `access` names at each point of `domain`.
fn view_of(array: &View, access: &Access, domain: &[usize]) -> View {
    let (mut start, mut strides): (_, Strides) =
        (array.start, smallvec::smallvec![0; domain.len()]);
    for (coordinate, &stride) in access.map.iter().zip(&array.strides) {
        start = start.wrapping_offset((coordinate.start as isize).wrapping_mul(stride));
        if coordinate.step != 0 {
            strides[coordinate.axis] += coordinate.step.wrapping_mul(stride);
        }
    }
    View { dtype: array.dtype, start, shape: domain.into(), strides }
}
