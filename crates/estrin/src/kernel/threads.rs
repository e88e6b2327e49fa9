//! Tasks shared among threads.

use std::num::NonZeroUsize;

#[cfg(feature = "threads")]
pub(super) use pool::share_while;

/// Does every task, on the caller's thread and on up to `threads - 1` others.
pub(crate) fn share<T>(
    threads: Option<NonZeroUsize>,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    share_while(threads, tasks, |task| {
        work(task);
        true
    });
}

#[cfg(not(feature = "threads"))]
pub(super) fn share_while<T>(
    _: Option<NonZeroUsize>,
    mut tasks: impl Iterator<Item = T>,
    work: impl Fn(T) -> bool,
) {
    tasks.all(work);
}

#[cfg(feature = "threads")]
mod pool {
    use std::num::NonZeroUsize;
    use std::sync::{Arc, Mutex};

    use rayon::{ThreadPool, ThreadPoolBuilder};

    use crate::options::MAX_THREADS;

    const STACK_BYTES: usize = 8 << 20;

    /// As `share`, but a thread takes no more tasks once `work` has given it false.
    pub fn share_while<T>(
        threads: Option<NonZeroUsize>,
        mut tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> bool + Sync,
    ) {
        let team = if tasks.len() > 1 && threads != Some(NonZeroUsize::MIN) {
            team(threads)
        } else {
            None
        };
        let Some((pool, helpers)) = team else {
            tasks.all(work);
            return;
        };
        let helpers = helpers.min(tasks.len() - 1);
        let tasks = Mutex::new(tasks);
        let drain = || _ = std::iter::from_fn(|| tasks.lock().ok()?.next()).all(&work);
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| drain()));
            drain();
        });
    }

    struct Shared {
        process: u32,
        cores: usize,
        pool: Option<Arc<ThreadPool>>,
    }

    /// A pool, and how many of its threads to use. It is not rayon's global one, whose threads a
    /// forked child would wait for in vain.
    fn team(threads: Option<NonZeroUsize>) -> Option<(Arc<ThreadPool>, usize)> {
        static SHARED: Mutex<Shared> = Mutex::new(Shared { process: 0, cores: 1, pool: None });
        // Never waits: in a child, the lock may be held by a thread that no longer exists.
        let mut shared = SHARED.try_lock().ok()?;
        if shared.process != std::process::id() {
            std::mem::forget(shared.pool.take());
            shared.process = std::process::id();
            shared.cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        }
        let helpers = threads.map_or(shared.cores, NonZeroUsize::get).min(MAX_THREADS) - 1;
        if shared.pool.as_ref().map_or(0, |pool| pool.current_num_threads()) < helpers {
            let builder = ThreadPoolBuilder::new().num_threads(helpers).stack_size(STACK_BYTES);
            let builder = builder.thread_name(|index| format!("estrin-{index}"));
            shared.pool = Some(Arc::new(builder.build().ok()?));
        }
        // A caller that shared a busy pool would have to wait for all the other's work.
        let idle = shared.pool.as_ref().filter(|pool| helpers > 0 && Arc::strong_count(pool) == 1);
        Some((idle?.clone(), helpers))
    }
}
