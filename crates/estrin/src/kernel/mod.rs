//! A compiled function, and the executor that runs it over arrays.
//!
//! | Layer | Files |
//! | --- | --- |
//! | what a caller fills in | `array`, `run`, on `view` |
//! | a plan's stages and tiles | `planned`, `stage`, `tiles` |
//! | one loop nest | `map`, or `reduce` with its `reducer`s and `subtrees`, shared out by `tasks` |
//! | one block of elements | `blocks`, which `walk`s the arrays and takes `records` apart |
//! | the work on a block | a `routine`'s code, `lean` at first, or a `lookup`, which may `search` or use `permutes` |

mod array;
mod blocks;
mod buffer;
mod cache;
mod float_mode;
mod lean;
mod lookup;
mod map;
mod memory;
#[cfg(feature = "ndarray")]
mod ndarray;
mod perf;
#[cfg(target_arch = "x86_64")]
mod permutes;
mod planned;
mod records;
mod reduce;
mod reducer;
mod routine;
mod run;
mod search;
mod shape;
mod simd;
mod stage;
mod subtrees;
mod tasks;
mod threads;
mod tiles;
mod untake;
mod view;
mod walk;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

use estrin_formula::DTypeExt;
use estrin_ir::ArrayFunction;
use estrin_plan::Graph;
use smallvec::SmallVec;

pub use array::{Element, Input, Output};
#[cfg(feature = "cli")]
pub(crate) use estrin_plan::{element_count, shape_text};
pub(crate) use float_mode::with_ieee_mode;
pub use run::RunOptions;
pub use shape::broadcast_shape;
pub(crate) use threads::share;

use crate::program::{Typed, no_array_holds};
use crate::target::Runtime;
use crate::{DType, Error, ErrorKind, Options};
use cache::Cache;
use lean::LONG_RUN;
use planned::Planned;
use routine::{Code, Routine, Uniform};

/// A function compiled for one set of argument types. Any number of threads may run it at once.
///
/// The first run on arrays that are laid out in a new way, such as a scalar or a column in the place
/// of an array, may compile more code. A short run then gets code that is quick to compile, and a
/// later run replaces it by faster code once that would pay. The results are the same.
pub struct Kernel {
    /// The whole function, if it is elementwise.
    routine: Option<Routine>,
    /// Whether a plan could spare it work on inputs that are broadcast.
    repays_planning: bool,
    /// Made when it is first needed, unless there is no `routine`.
    planned: Cache<(), Planned>,
    names: Vec<String>,
    inputs: Vec<DType>,
    outputs: Vec<DType>,
    /// Each weak integer input, with a type that its value must fit.
    narrowed: Vec<(usize, DType)>,
    threads: Option<NonZeroUsize>,
}

impl Kernel {
    /// With the full code for contiguous arrays, if the function is elementwise.
    pub(crate) fn new(typed: Typed, options: &Options) -> Result<Kernel, Error> {
        let kernel = Kernel::without_code(typed, options)?;
        if let Some(routine) = &kernel.routine {
            routine.code(Uniform::default(), LONG_RUN)?;
        }
        Ok(kernel)
    }

    pub(crate) fn without_code(typed: Typed, options: &Options) -> Result<Kernel, Error> {
        let Typed { function, names, dtypes, narrowed, array_ops: ops, checks, .. } = typed;
        let Some((inputs, outputs)) = dtypes else {
            let mut types = function.signature.inputs.iter().chain(&function.signature.outputs);
            let odd = types.find(|&&ty| DType::from_ir(ty).is_none());
            return Err(no_array_holds(*odd.expect("some type has no dtype")));
        };
        options.target.check_runs_here()?;
        let (planned, is_on_device) =
            (Cache::default(), matches!(options.target.runtime(), Runtime::Vulkan(_)));
        let repays_planning = !is_on_device && estrin_plan::has_costly_op(&function);
        let routine = if ops.is_empty() {
            Some(Routine::new(function, options))
        } else if is_on_device {
            return Err(Error::new(
                "the target `spirv` cannot yet reduce, slice or index an array",
            )
            .of_kind(ErrorKind::Option));
        } else {
            let graph = Graph::new(ArrayFunction { function, ops, checks }, 0);
            planned.get(&(), || Ok(Planned::new(graph, options.clone())))?;
            None
        };
        Ok(Kernel {
            routine,
            repays_planning,
            planned,
            names,
            inputs,
            outputs,
            narrowed,
            threads: options.threads,
        })
    }

    /// The type of each argument.
    pub fn inputs(&self) -> &[DType] {
        &self.inputs
    }

    /// The type of each result.
    pub fn outputs(&self) -> &[DType] {
        &self.outputs
    }

    /// Whether each element of a result depends only on the inputs' elements at the same index. All
    /// the results then have the [broadcast shape](broadcast_shape) of all the inputs.
    pub fn is_elementwise(&self) -> bool {
        self.routine.is_some()
    }

    /// Why this kernel is interpreted although native code was asked for: estrin has no back end
    /// for this machine, or the system refused executable memory. Show it to your user.
    pub fn warning(&self) -> Option<&str> {
        self.codes().find_map(|code| code.warning.as_deref())
    }

    /// Whether every call so far has written its results. A device can be lost.
    pub(crate) fn health(&self) -> Result<(), Error> {
        self.codes().try_for_each(Code::health)
    }

    fn codes(&self) -> impl Iterator<Item = &Code> {
        let stages = self.planned.values().flat_map(Planned::routines);
        self.routine.iter().chain(stages).flat_map(Routine::compiled)
    }

    /// An elementwise function's graph has one more input, which gives the results their shape.
    fn planned(&self) -> Result<&Planned, Error> {
        self.planned.get(&(), || {
            let routine = self.routine.as_ref().expect("any other kernel has a graph already");
            let (function, ops, checks) = (routine.function.clone(), Vec::new(), Vec::new());
            Ok(Planned::new(
                Graph::new(ArrayFunction { function, ops, checks }, 1),
                routine.options().clone(),
            ))
        })
    }

    /// Whether [`Kernel::map`] can take this input as a single value.
    #[cfg(feature = "cli")]
    pub(crate) fn takes_as_uniform(&self, input: usize) -> bool {
        self.routine.as_ref().is_some_and(|routine| routine.takes_as_uniform(input, true))
    }

    /// Runs `count` elements of an elementwise kernel from [`Kernel::new`] on this thread. An input
    /// of one element serves them all. Ask [`Kernel::health`] afterwards.
    #[allow(unsafe_code)]
    pub(crate) fn map(&self, inputs: &[&[u8]], outputs: &mut [&mut [u8]], count: usize) {
        assert_eq!((inputs.len(), outputs.len()), (self.inputs.len(), self.outputs.len()));
        let routine = self.routine.as_ref().expect("the kernel is elementwise");
        let is_single = |(bytes, dtype): (&&[u8], &DType)| count > 1 && bytes.len() == dtype.size();
        let uniform: Uniform = inputs.iter().zip(&self.inputs).map(is_single).collect();
        let read = inputs.iter().map(|bytes| (bytes.as_ptr().cast_mut(), bytes.len()));
        let written = outputs.iter_mut().map(|bytes| (bytes.as_mut_ptr(), bytes.len()));
        let check = |(slot, ((start, length), dtype)): (usize, ((*mut u8, usize), &DType))| {
            let is_single = uniform.has(slot) && routine.takes_as_uniform(slot, true);
            assert!(length / dtype.size() >= if is_single { 1 } else { count });
            assert!(start.addr() % dtype.part().size() == 0);
            start
        };
        let slots = read.chain(written).zip(self.inputs.iter().chain(&self.outputs)).enumerate();
        let mut arrays: SmallVec<[_; 10]> = slots.map(check).collect();
        let code = routine.code(uniform, LONG_RUN).expect("`new` has compiled the function");
        let never = AtomicBool::new(false);
        arrays.push(never.as_ptr().cast());
        // SAFETY: lengths and alignments were checked, and the borrows rule out any overlap.
        _ = with_ieee_mode(|| unsafe { code.call(&arrays, count) });
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut kernel = f.debug_struct("Kernel");
        kernel.field("inputs", &self.inputs).field("outputs", &self.outputs).finish_non_exhaustive()
    }
}
