//! A call of a kernel: its options, and the checks that make it safe.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

use estrin_formula::DTypeExt;
use estrin_plan::{Layout, Shape, broadcast, element_count, shape_text};
use smallvec::SmallVec;

use super::array::Source;
use super::blocks::{Job, Nest};
use super::map::map;
use super::shape::{misfit, refused};
use super::tasks::Tasks;
use super::view::View;
use super::walk::Walk;
use super::{Input, Kernel, Output};
use crate::{Error, ErrorKind, counted};

/// How to do one run of a kernel. Start from the default, and set what should differ.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct RunOptions<'a> {
    /// The most threads to use, in place of [`Options::threads`](crate::Options::threads).
    pub threads: Option<NonZeroUsize>,
    /// Once this is set, the run soon ends with [`ErrorKind::Stopped`]. The outputs' elements then
    /// hold their old values, their results, or any other value of their type.
    pub stop: Option<&'a AtomicBool>,
    /// Called by each thread of a long run every so many elements, for instance to set `stop`.
    pub between_tasks: Option<&'a (dyn Fn() + Sync)>,
}

impl Kernel {
    /// Computes every element of `outputs`, as if all the inputs had been read first. They
    /// broadcast as in NumPy, and have exactly the types that the kernel was compiled for.
    ///
    /// The results are IEEE 754's whatever rounding or flushing the calling thread has switched on.
    pub fn run(&self, inputs: &[Input], outputs: &mut [Output]) -> Result<(), Error> {
        self.run_with(inputs, outputs, &RunOptions::default())
    }

    /// As [`Kernel::run`], with options.
    #[allow(unsafe_code)]
    pub fn run_with(
        &self,
        inputs: &[Input],
        outputs: &mut [Output],
        options: &RunOptions,
    ) -> Result<(), Error> {
        if (inputs.len(), outputs.len()) != (self.inputs.len(), self.outputs.len()) {
            let wanted =
                [counted(self.inputs.len(), "input"), counted(self.outputs.len(), "output")];
            return Err(misfit(format!("the kernel takes {} and {}", wanted[0], wanted[1])));
        }
        if let Some(index) = inputs.iter().filter_map(Input::output).find(|&it| it >= outputs.len())
        {
            return Err(misfit(format!("there is no output {index}")));
        }
        let never = AtomicBool::new(false);
        let RunOptions { threads, stop, between_tasks } = *options;
        let tasks = Tasks {
            threads: threads.or(self.threads),
            stop: stop.unwrap_or(&never),
            between_tasks,
            is_nested: false,
        };

        let Some(routine) = &self.routine else {
            let views = self.input_views(inputs, |index| &outputs[index].view)?;
            let prepared = self.planned()?.prepare(views.iter().map(|it| it.layout()).collect())?;
            let shapes = prepared.plan.arrays.iter().map(|array| &array.shape[..]);
            let reshaped = self.fit_outputs(outputs, shapes)?;
            let outputs = output_views(outputs, &reshaped);
            // SAFETY: types and shapes were checked. `Input` and `Output` hold the borrows.
            return unsafe { self.planned()?.run(&prepared, &views, &outputs, &tasks) };
        };
        let shape = shape_of_run(inputs, outputs)?;
        let count = element_count(&shape).ok_or_else(|| misfit("the result is too large"))?;
        let reshaped = self.fit_outputs(outputs, std::iter::repeat(&shape[..]))?;
        let stores = &output_views(outputs, &reshaped);
        let inputs = &self.input_views(inputs, |index| stores[index])?;
        let is_repeated = |view: &&View| (2..count).contains(&view.shape.iter().product());
        if self.repays_planning && inputs.iter().any(is_repeated) {
            let whole = Layout { shape, is_row_major: false, fastest_axis: 0 };
            let prepared = self
                .planned()?
                .prepare(inputs.iter().map(|it| it.layout()).chain([whole]).collect())?;
            // SAFETY: as above. No stage reads the last input.
            return unsafe { self.planned()?.run(&prepared, inputs, stores, &tasks) };
        }
        let scalars = inputs.iter().map(|view| view.shape.is_empty()).collect();
        // SAFETY: as above.
        unsafe {
            map(
                &Nest { job: Job::Routine(routine), shape: &shape, inputs, stores, scalars },
                &tasks,
            )
        }
    }

    /// The shape of each result for these inputs.
    pub fn output_shapes(&self, inputs: &[Input]) -> Result<Vec<Vec<usize>>, Error> {
        if self.is_elementwise() {
            return Ok(vec![crate::broadcast_shape(inputs)?; self.outputs.len()]);
        }
        let layouts: Option<Vec<_>> =
            inputs.iter().map(|input| Some(input.view()?.layout())).collect();
        let layouts = layouts.filter(|it| it.len() == self.inputs.len()).ok_or_else(|| {
            misfit(format!(
                "the kernel takes {}, each an array of its own",
                counted(self.inputs.len(), "input")
            ))
        })?;
        let plan = &self.planned()?.prepare(layouts)?.plan;
        Ok(plan.arrays[..self.outputs.len()].iter().map(|array| array.shape.to_vec()).collect())
    }

    /// Checks the outputs against their types and `shapes`. Gives a view for each that is a slice
    /// and must be laid over another number of axes than its one.
    fn fit_outputs<'s>(
        &self,
        outputs: &[Output],
        shapes: impl Iterator<Item = &'s [usize]>,
    ) -> Result<Vec<(usize, View)>, Error> {
        let mut reshaped = Vec::new();
        for (index, ((output, &wanted), shape)) in
            outputs.iter().zip(&self.outputs).zip(shapes).enumerate()
        {
            let (own, count) = (
                &output.view.shape[..],
                shape.iter().fold(1_usize, |count, &it| count.wrapping_mul(it)),
            );
            if output.view.dtype != wanted || (output.is_flat && own != [count]) {
                let count = counted(count, "element");
                return Err(misfit(format!("output {index} must have {count} of {wanted}")));
            }
            if output.is_flat && shape.len() != 1 {
                reshaped.push((index, View::row_major(wanted, output.view.start, shape)));
            } else if !own.iter().eq(shape) {
                let (own, shape) = (shape_text(own), shape_text(shape));
                return Err(misfit(format!("output {index} has the shape {own}, not {shape}")));
            }
        }
        Ok(reshaped)
    }

    /// Checks the inputs' types, and the values of the weak integers.
    #[allow(unsafe_code)]
    #[inline]
    fn input_views<'v>(
        &self,
        inputs: &'v [Input],
        output: impl Fn(usize) -> &'v View,
    ) -> Result<SmallVec<[&'v View; 8]>, Error> {
        let mut views = SmallVec::new();
        for ((input, &wanted), name) in inputs.iter().zip(&self.inputs).zip(&self.names) {
            let view = match input.source {
                Source::View(ref view) => view,
                Source::Output(index) => output(index),
            };
            if view.dtype != wanted {
                return Err(misfit(format!("`{name}` must be {wanted}, not {}", view.dtype)));
            }
            views.push(view);
        }
        // SAFETY: the types were checked, and `Input` and `Output` hold the borrows.
        unsafe { self.check_weak_integers(&views) }?;
        Ok(views)
    }

    /// Refuses, as NumPy does, a weak integer that does not fit a type that it meets.
    ///
    /// # Safety
    ///
    /// `views` begin with the inputs, which have the kernel's types and may be read.
    #[allow(unsafe_code)]
    unsafe fn check_weak_integers(&self, views: &[&View]) -> Result<(), Error> {
        for &(input, dtype) in &self.narrowed {
            let shape = &views[input].shape;
            let walk = Walk::row_major(views[input], shape);
            for index in 0..element_count(shape).unwrap_or(0) {
                // SAFETY: the input has this element, and a weak integer is an `i64`.
                let number = unsafe { walk.locate(index).0.cast::<i64>().read_unaligned() };
                if !dtype.holds(number.into()) {
                    let message =
                        format!("integer {number} out of bounds for {}", dtype.numpy_name());
                    return Err(Error::new(message).of_kind(ErrorKind::Overflow));
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn output_views<'v>(
    outputs: &'v [Output],
    reshaped: &'v [(usize, View)],
) -> SmallVec<[&'v View; 4]> {
    let mut views: SmallVec<_> = outputs.iter().map(|output| &output.view).collect();
    reshaped.iter().for_each(|(index, view)| views[*index] = view);
    views
}

/// The shape to which the inputs, and the outputs that have a shape, broadcast.
#[inline]
fn shape_of_run(inputs: &[Input], outputs: &[Output]) -> Result<Shape, Error> {
    let shaped = outputs.iter().filter(|output| !output.is_flat).map(|output| &output.view);
    let views = inputs.iter().filter_map(Input::view).chain(shaped);
    let mut shape = broadcast(views.map(|view| &view.shape[..])).map_err(refused)?;
    for output in inputs.iter().filter_map(Input::output).map(|index| &outputs[index]) {
        // A slice that is read too takes the others' shape if it fits, and else has its one axis.
        if output.is_flat && element_count(&shape) != Some(output.view.shape[0]) {
            shape = broadcast([&shape[..], &output.view.shape].into_iter()).map_err(refused)?;
        }
    }
    Ok(shape)
}
