//! A run's work as *tasks*, which threads share and between which it can be stopped.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::threads::share_while;
use super::with_ieee_mode;
use crate::{Error, ErrorKind};

/// The ops in one task: some tens of microseconds, which is what waking a thread costs.
const TASK_OPS: usize = 1 << 21;

#[derive(Clone, Copy)]
pub(super) struct Tasks<'a> {
    pub threads: Option<NonZeroUsize>,
    pub stop: &'a AtomicBool,
    pub between_tasks: Option<&'a (dyn Fn() + Sync)>,
    /// These are parts of another task, which has set the processor's floating-point mode.
    pub is_nested: bool,
}

impl Tasks<'_> {
    /// How many of `count` items make a task, if each takes `cost` ops. It is a multiple of `step`.
    pub fn length(&self, count: usize, cost: usize, step: usize) -> usize {
        // One thread has nothing to share, and needs tasks only to be stopped between them.
        let ops = if self.threads == Some(NonZeroUsize::MIN) { 16 * TASK_OPS } else { TASK_OPS };
        if count.saturating_mul(cost) < 2 * ops {
            return count.max(1);
        }
        (ops / cost).max(1).next_multiple_of(step)
    }

    pub fn on_this_thread(self) -> Self {
        Tasks { threads: Some(NonZeroUsize::MIN), ..self }
    }

    /// For use within a task.
    pub fn nested(self) -> Self {
        Tasks { is_nested: true, ..self.on_this_thread() }
    }

    pub fn check(&self) -> Result<(), Error> {
        match self.stop.load(Ordering::Relaxed) {
            true => Err(Error::new("the run was stopped").of_kind(ErrorKind::Stopped)),
            false => Ok(()),
        }
    }

    /// As `run`, for work that needs memory, which it makes if it finds none. A lone task leaves it
    /// in `kept`, for the next time.
    pub fn run_keeping<Memory>(
        &self,
        [count, length]: [usize; 2],
        kept: &mut Option<Memory>,
        work: impl Fn(Range<usize>, &mut Option<Memory>) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        if count <= length {
            let mut task = || work(0..count, kept);
            return if self.is_nested { task() } else { with_ieee_mode(task) }
                .and_then(|()| self.check());
        }
        self.run(count, length, |task| work(task, &mut None))
    }

    /// Does `work` on each stretch of `length` in `0..count`. Of several errors it gives the one
    /// that a single thread would have met.
    pub fn run(
        &self,
        count: usize,
        length: usize,
        work: impl Fn(Range<usize>) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        if count <= length {
            return with_ieee_mode(|| work(0..count)).and_then(|()| self.check());
        }
        let failure = Mutex::new(None::<(usize, Error)>);
        let has_failed_before =
            |first| failure.lock().is_ok_and(|it| it.as_ref().is_some_and(|it| it.0 < first));
        let firsts = (0..count).step_by(length);
        share_while(self.threads, firsts, |first| {
            if has_failed_before(first) {
                return false;
            }
            self.between_tasks.iter().filter(|_| first > 0).for_each(|callback| callback());
            let task = || work(first..count.min(first + length));
            let Err(error) = self.check().and_then(|()| with_ieee_mode(task)) else { return true };
            let mut failure = failure.lock().expect("no task panicked");
            *failure =
                [failure.take(), Some((first, error))].into_iter().flatten().min_by_key(|it| it.0);
            false
        });
        failure.into_inner().expect("no task panicked").map_or_else(|| self.check(), |it| Err(it.1))
    }
}
