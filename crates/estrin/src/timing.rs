//! How long a short piece of work takes.

use std::time::{Duration, Instant};

/// The least time for one call, in batches that grow until the clock's own cost is negligible. It goes
/// on for `patience`, and for three batches at least.
pub(crate) fn best_seconds(patience: Duration, mut call: impl FnMut()) -> f64 {
    let (start, mut batch, mut best) = (Instant::now(), 1_u32, f64::INFINITY);
    for round in 0.. {
        if round >= 3 && start.elapsed() > patience {
            break;
        }
        let before = Instant::now();
        (0..batch).for_each(|_| call());
        let elapsed = before.elapsed();
        best = best.min(elapsed.as_secs_f64() / f64::from(batch));
        if elapsed < Duration::from_micros(50) {
            batch *= 2;
        }
    }
    best
}
