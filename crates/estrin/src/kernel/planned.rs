//! A kernel that runs by a plan: its arrays, and its groups of stages one after another.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, Mutex};

use estrin_formula::DTypeExt;
use estrin_plan::{Access, Body, Graph, Layout, Plan, Stage, Storage, Work, owner};

use super::buffer::Buffer;
use super::cache::Cache;
use super::routine::Routine;
use super::shape::{misfit, refused};
use super::stage::Bound;
use super::tasks::Tasks;
use super::tiles::Tiles;
use super::view::View;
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
    pub unsafe fn run<'a>(
        &self,
        prepared: &'a Prepared,
        inputs: &[&View],
        outputs: &[&View],
        tasks: &Tasks,
    ) -> Result<(), Error> {
        let plan = &prepared.plan;
        let collide = View::any_collide(outputs);
        let tasks = &if collide { tasks.on_this_thread() } else { *tasks };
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
            // SAFETY: every array that the group touches is in place, and the planner has each
            // written before it is read. An input that overlaps an output was copied above.
            unsafe {
                let bind = |(stage, routine): (_, &'a Option<Arc<Routine>>)| {
                    Bound::new(stage, routine.as_deref(), &views, self.options.reproducible)
                };
                let mut stages = group.stages.iter().zip(&prepared.routines[number]).map(bind);
                match group.tiling {
                    Some(tiling) => {
                        let stages = &stages.collect::<Result<Vec<_>, _>>()?;
                        Tiles { stages, arrays: &plan.arrays, tiling, collide }.run(tasks)
                    }
                    None => stages.try_for_each(|bound| {
                        bound.and_then(|it| it.run(&it.stage.domain, &it.views, tasks))
                    }),
                }
            }?;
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
    matches!(&last.stages[..], [only] if only.reductions.is_empty() && matches!(only.work, Work::Compute(_)))
        && !earlier.iter().flat_map(|it| &it.stages).flat_map(Stage::writes).any(is_output)
}
