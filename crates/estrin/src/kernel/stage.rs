//! A stage of a plan, with its arrays at hand.

#![allow(unsafe_code)]

use estrin_plan::{Access, Source, Stage, Work};
use smallvec::SmallVec;

use super::blocks::{Job, Nest};
use super::buffer::Buffer;
use super::lookup::{self, Lookup};
use super::map::map;
use super::reduce::{self, Fold, Reduce};
use super::routine::{Routine, Uniform};
use super::tasks::Tasks;
use super::untake::untake;
use super::view::{Strides, View};
use super::with_ieee_mode;
use crate::Error;

pub(super) struct Bound<'a> {
    pub stage: &'a Stage,
    routine: Option<&'a Routine>,
    lookup: Option<Lookup>,
    /// The inputs, the stores, the reductions' targets, and their sources in memory. Each is over
    /// the stage's whole domain, but for the table that an `Untake` writes.
    pub views: Vec<View>,
    /// The plan's array behind each view, unless the executor made it.
    pub arrays: Vec<Option<usize>>,
    pub input_count: usize,
    scalars: Uniform,
    by_shape_alone: bool,
    _buffer: Option<Buffer>,
}

impl<'a> Bound<'a> {
    /// With `by_shape_alone`, the order of its reductions does not depend on the layout.
    ///
    /// # Safety
    ///
    /// The stage's table may be read.
    pub unsafe fn new(
        stage: &'a Stage,
        routine: Option<&'a Routine>,
        plan_arrays: &[View],
        by_shape_alone: bool,
    ) -> Result<Bound<'a>, Error> {
        let over_domain =
            |it: &Access| (view_of(&plan_arrays[it.array], it, &stage.domain), Some(it.array));
        let mut operands: (Vec<_>, Vec<_>) = stage.inputs.iter().map(over_domain).collect();
        let table =
            stage.table().map(|it| view_of(&plan_arrays[it.access.array], &it.access, &it.shape));
        let (lookup, buffer) = match (table, &stage.work) {
            (Some(table), &Work::Take { axis, .. }) => {
                let offsets = (table.shape.len() > 1)
                    .then(|| lookup::offsets(&table, axis, stage.domain.len()))
                    .transpose()?;
                operands
                    .extend(offsets.iter().map(|it| (it.view.broadcast_to(&stage.domain), None)));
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
        let input_count = operands.0.len();
        let others = stage.writes().chain(stage.reads().skip(stage.inputs.len()));
        operands.extend(others.map(|it| match stage.work {
            Work::Untake { .. } => (plan_arrays[it.array].clone(), Some(it.array)),
            _ => over_domain(it),
        }));
        let is_scalar = |it: &Access| {
            it.map.iter().all(|it| it.step == 0)
                && (it.map.is_empty() || stage.domain.iter().any(|&it| it > 1))
        };
        let ((views, arrays), scalars) = (operands, stage.inputs.iter().map(is_scalar).collect());
        Ok(Bound {
            stage,
            routine,
            lookup,
            views,
            arrays,
            input_count,
            scalars,
            by_shape_alone,
            _buffer: buffer,
        })
    }

    pub fn job(&self) -> Job<'_> {
        self.routine
            .map(Job::Routine)
            .or(self.lookup.as_ref().map(Job::Lookup))
            .unwrap_or(Job::Nothing)
    }

    /// `views` are like its own, but of this `shape`.
    pub fn nest<'v>(&self, shape: &'v [usize], views: &'v [&'v View]) -> Nest<'_, 'v> {
        let (inputs, rest) = views.split_at(self.input_count);
        let stores = &rest[..self.stage.stores.len()];
        Nest { job: self.job(), shape, inputs, stores, scalars: self.scalars }
    }

    /// Of a stage that reduces. The arguments are as for `nest`.
    pub fn fold(&self, shape: &[usize], views: &[&View]) -> Result<Option<Fold<'_>>, Error> {
        let Stage { stores, reductions, reduced, .. } = self.stage;
        let (targets, sources) =
            views[self.input_count + stores.len()..].split_at(reductions.len());
        let mut sources = sources.iter();
        let reductions = reductions.iter().zip(targets).map(|(it, target)| {
            let source = match it.source {
                Source::Result(result) => reduce::Source::Result(result),
                Source::Memory(_) => {
                    reduce::Source::Memory(sources.next().expect("each has a view"))
                }
            };
            Reduce { reduction: it.reduction, ty: it.ty, source, target }
        });
        let reductions: SmallVec<[_; 4]> = reductions.collect();
        Fold::new(&self.nest(shape, views), *reduced, &reductions, self.by_shape_alone)
    }

    /// # Safety
    ///
    /// As for `map` or `Fold::run`. `views` are like its own, but of this `shape`.
    pub unsafe fn run(&self, shape: &[usize], views: &[View], tasks: &Tasks) -> Result<(), Error> {
        let views: SmallVec<[&View; 12]> = views.iter().collect();
        // SAFETY: as the caller promises.
        unsafe {
            if let (&Work::Untake { axis }, &[indices, values, table]) =
                (&self.stage.work, &views[..])
            {
                return with_ieee_mode(|| untake(table, axis, values, indices));
            }
            if self.stage.reductions.is_empty() {
                return map(&self.nest(shape, &views), tasks);
            }
            self.fold(shape, &views)?.map_or(Ok(()), |fold| fold.run(&mut None, tasks))
        }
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
