//! The two entry points of a kernel, made from its legal scalar function.
//!
//! [`Vectorizer`] makes `NAME_map`, by one pass for each of its methods. [`scalar_entry`] makes
//! `NAME`. docs/internals/vectorizer.md follows a function through the passes.
//!
//! Three ideas are kept apart. `widen` copies a block once for each register, from values to
//! values. `map_loop::plan` puts loads and stores around such a body. `map_loop::tail` deals with
//! the elements after the last whole batch. Each knows only of those named before it.

mod arrays;
mod batch;
mod captures;
mod demand;
mod emit;
mod hoist;
mod if_convert;
mod interleave;
mod map_loop;
mod memory;
mod scalar;
mod schedule;
mod sink;
mod speculate;
mod variant;
mod varying;
mod widen;

use std::fmt::{self, Display, Formatter};

use estrin_ir::{Diagnostic, Features, Function, Opcode, TailPolicy};

pub(crate) use arrays::Arrays;
pub use batch::Lengths;
use batch::{Batch, Unrolling};
pub(crate) use captures::Captures;
pub(crate) use emit::Emitter;
pub use interleave::largest_batch;
use map_loop::LoopPlan;
pub(crate) use map_loop::empty_map_entry;
pub(crate) use memory::element_address;
pub use scalar::scalar_entry;
pub use sink::sink;
use varying::Varying;
use widen::Invariants;

/// A legal function on its way to `NAME_map(args, n)`.
///
/// SIMD code takes `if_convert`, `speculate`, `schedule`, `interleave`, `widen` and `build_loop`.
/// Scalar code takes `sink`, `widen` and `build_loop`. With uniform arguments, `hoist` comes first.
pub struct Vectorizer {
    /// Between `hoist` and `build_loop`: what runs once, before the loop.
    setup: Option<Function>,
    lengths: Lengths,
    /// With all its rare cases. After `build_loop`, this is the entry point.
    whole: Path,
    /// From `speculate` on: the function without them. `whole` is then its slow path.
    hot: Option<Path>,
    /// Between `widen` and `build_loop`: the entry point so far, and what its loop is to do.
    widened: Option<(Emitter, LoopPlan)>,
}

struct Path {
    function: Function,
    /// `None` until `interleave` has run, and so for scalar code.
    unrolling: Option<Unrolling>,
}

impl Path {
    fn new(function: Function) -> Self {
        Path { function, unrolling: None }
    }

    fn widen(
        &mut self,
        out: &mut Emitter,
        arrays: &Arrays,
        invariants: Option<&mut Invariants>,
    ) -> widen::Body {
        let unrolling = self.unrolling.take().unwrap_or_else(|| Unrolling::scalar(&self.function));
        widen::body(out, &self.function, &unrolling, arrays.inputs(), invariants)
    }

    /// A long function would take too long to compile again. One with a loop needs its unrolled
    /// copies to hide that loop's latency.
    fn suits_masked_tail(&self) -> bool {
        const MAX_OPS: usize = 150;
        let has_loop = self.function.ir.has_op(self.function.region, Opcode::While);
        !has_loop && widen::op_count(&self.function) <= MAX_OPS
    }

    /// Roughly how many ops it has once it is widened.
    fn widened_ops(&self) -> usize {
        self.unrolling.as_ref().map_or(1, Unrolling::copies) * widen::op_count(&self.function)
    }
}

impl Vectorizer {
    pub fn new(legal: Function, lengths: Lengths) -> Self {
        Vectorizer { setup: None, lengths, whole: Path::new(legal), hot: None, widened: None }
    }

    pub fn hoist(&mut self) {
        self.setup = hoist::hoist(&mut self.whole.function);
    }

    pub fn sink(&mut self) {
        sink(&mut self.whole.function);
    }

    pub fn if_convert(&mut self) {
        if_convert::if_convert(&mut self.whole.function);
        self.setup.iter_mut().for_each(if_convert::if_convert);
    }

    pub fn speculate(&mut self) {
        self.hot = speculate::hot_path(&self.whole.function).map(Path::new);
    }

    /// A slow path runs too seldom to repay it.
    pub fn schedule(&mut self, features: &Features) {
        let path = self.hot.as_mut().unwrap_or(&mut self.whole);
        schedule::schedule(&mut path.function, features.core);
    }

    pub fn interleave(&mut self, features: &Features) {
        let whole = &self.whole.function;
        let varying = Varying::of(whole);
        let single = Batch::single(whole, &varying);
        let Some(hot) = &mut self.hot else {
            self.whole.unrolling =
                Some(interleave::choose(whole, varying, single, self.lengths, features));
            return;
        };
        let unrolling = interleave::choose(
            &hot.function,
            Varying::of(&hot.function),
            single,
            self.lengths,
            features,
        );
        // With one copy, a replay would repeat the whole batch. Cold code in place costs less.
        if unrolling.copies() == 1 {
            self.hot = None;
        } else {
            hot.unrolling = Some(unrolling);
        }
        self.whole.unrolling = Some(Unrolling::new(whole, varying, Some(single)));
    }

    /// In place of `speculate`, `schedule` and `interleave`, for code that is quick to compile.
    pub fn keep_one_copy(&mut self) {
        let Path { function, unrolling } = &mut self.whole;
        let varying = Varying::of(function);
        let single = Batch::single(function, &varying);
        *unrolling = Some(Unrolling::new(function, varying, Some(single)));
    }

    pub fn widen(&mut self, features: &Features) {
        let Vectorizer { setup, whole, hot, .. } = self;
        let ops = whole.widened_ops() + hot.as_ref().map_or(0, Path::widened_ops);
        let mut out = empty_map_entry(&whole.function.name, ops, features);
        let arrays = Arrays::of(&whole.function);
        let mut invariants = setup.as_ref().map(|setup| map_loop::invariants(&mut out, setup));
        let body = hot.as_mut().unwrap_or(whole).widen(&mut out, &arrays, invariants.as_mut());
        let slow_path =
            body.guards.is_some().then(|| whole.widen(&mut out, &arrays, invariants.as_mut()));
        let has_tail = !matches!(self.lengths, Lengths::MultiplesOf(_));
        let is_masked = has_tail && features.tail == TailPolicy::Mask && whole.suits_masked_tail();
        let tail = body.batch.filter(|_| is_masked).map(|batch| {
            let (function, single) = (&whole.function, Batch { copies: 1, ..batch });
            whole.unrolling = Some(Unrolling::new(function, Varying::of(function), Some(single)));
            whole.widen(&mut out, &arrays, invariants.as_mut())
        });
        let stop_slot = whole.function.signature.stop_slot();
        self.widened =
            Some((out, LoopPlan { arrays, body, slow_path, tail, invariants, stop_slot }));
    }

    pub fn build_loop(&mut self) {
        let (out, plan) = self.widened.take().expect("`widen` has run");
        let entry = map_loop::build(out, &plan, self.lengths);
        *self = Vectorizer::new(entry, self.lengths);
    }

    /// In place of `interleave`, `widen` and `build_loop`: makes a vector variant of so many lanes.
    pub fn build_variant(&mut self, lanes: u32, features: &Features) {
        self.whole = Path::new(variant::variant_entry(&self.whole.function, lanes, features));
    }

    /// The entry point, once `build_loop` or `build_variant` has run.
    pub fn finish(self) -> Function {
        self.whole.function
    }

    pub fn verify(&self) -> Result<(), Diagnostic> {
        self.setup.iter().try_for_each(Function::verify)?;
        match &self.widened {
            Some((out, plan)) => plan.extract_bodies(out).try_for_each(|body| body.verify()),
            None => self.paths().try_for_each(|path| path.function.verify()),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.hot.iter().chain([&self.whole])
    }
}

/// The setup, if any. Then the function or, if there is a hot path, that and then the slow path.
impl Display for Vectorizer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let describe = |Path { function, unrolling }: &Path| match unrolling {
            Some(unrolling) => format!("{}{function}", unrolling.describe(function)),
            None => function.to_string(),
        };
        let listings: Vec<String> = match &self.widened {
            Some((out, plan)) => plan.extract_bodies(out).map(|body| body.to_string()).collect(),
            None => self.paths().map(describe).collect(),
        };
        self.setup.iter().try_for_each(|setup| write!(f, "{setup}"))?;
        match &listings[..] {
            [hot, slow] => write!(f, "// hot path\n{hot}// slow path\n{slow}"),
            only => f.write_str(&only.concat()),
        }
    }
}
