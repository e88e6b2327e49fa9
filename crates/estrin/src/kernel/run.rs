//! A call of a kernel: its options, and the checks that make it safe.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;

use super::array::Source;
use super::execute::execute;
use super::shape::{Shape, broadcast, element_count, misfit, shape_text};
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
        let shape = shape_of_run(inputs, outputs)?;
        let count = element_count(&shape).ok_or_else(|| misfit("the result is too large"))?;
        self.check_outputs(outputs, &shape, count)?;

        // A slice has one axis, and must be laid over the shape if that has any other number.
        let is_reshaped = |output: &Output| output.is_flat && shape.len() != 1;
        let reshape = |it: &Output| View::row_major(it.view.dtype, it.view.start, &shape);
        let reshaped: Vec<View> = match outputs.iter().any(is_reshaped) {
            true => outputs.iter().map(reshape).collect(),
            false => Vec::new(),
        };
        let output = |index: usize| match is_reshaped(&outputs[index]) {
            true => &reshaped[index],
            false => &outputs[index].view,
        };
        let mut views = SmallVec::<[&View; 8]>::new();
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
        views.extend((0..outputs.len()).map(output));
        // SAFETY: types and shapes were checked. `Input` and `Output` hold the borrows.
        unsafe {
            self.check_weak_integers(&views)?;
            execute(self, &views, (&shape, count), options)
        }
    }

    fn check_outputs(
        &self,
        outputs: &[Output],
        shape: &[usize],
        count: usize,
    ) -> Result<(), Error> {
        for (index, (output, &wanted)) in outputs.iter().zip(&self.outputs).enumerate() {
            let own = &output.view.shape[..];
            if output.view.dtype != wanted || (output.is_flat && own != [count]) {
                let count = counted(count, "element");
                return Err(misfit(format!("output {index} must have {count} of {wanted}")));
            }
            if !output.is_flat && !own.iter().eq(shape) {
                let (own, shape) = (shape_text(own), shape_text(shape));
                return Err(misfit(format!("output {index} has the shape {own}, not {shape}")));
            }
        }
        Ok(())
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
            let walk = Walk::new(views[input], shape, &(0..shape.len()).collect::<Shape>());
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

/// The shape to which the inputs, and the outputs that have a shape, broadcast.
fn shape_of_run(inputs: &[Input], outputs: &[Output]) -> Result<Shape, Error> {
    let shaped = outputs.iter().filter(|output| !output.is_flat).map(|output| &output.view);
    let views = inputs.iter().filter_map(Input::view).chain(shaped);
    let mut shape = broadcast(views.map(|view| &view.shape[..]))?;
    for input in inputs {
        let Source::Output(index) = input.source else { continue };
        let output =
            outputs.get(index).ok_or_else(|| misfit(format!("there is no output {index}")))?;
        // A slice that is read too takes the others' shape if it fits, and else has its one axis.
        if output.is_flat && element_count(&shape) != Some(output.view.shape[0]) {
            shape = broadcast([&shape[..], &output.view.shape].into_iter())?;
        }
    }
    Ok(shape)
}
