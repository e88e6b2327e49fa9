//! The report of `--mlir-timing`.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};

pub struct Timing {
    start: Instant,
    /// The total for each name, in the order that they first ran.
    rows: Vec<(&'static str, Duration)>,
}

impl Timing {
    pub fn start() -> Timing {
        Timing { start: Instant::now(), rows: Vec::new() }
    }

    pub fn measure<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        match self.rows.iter_mut().find(|row| row.0 == name) {
            Some(row) => row.1 += start.elapsed(),
            None => self.rows.push((name, start.elapsed())),
        }
        result
    }
}

impl Display for Timing {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let total = self.start.elapsed();
        let rest = total.saturating_sub(self.rows.iter().map(|row| row.1).sum());
        let rule = format!("==={}===", "-".repeat(73));
        writeln!(f, "{rule}\n{:25}... Execution time report ...\n{rule}", "")?;
        writeln!(f, "  Total Execution Time: {:.4} seconds\n", total.as_secs_f64())?;
        writeln!(f, "  ----Wall Time----  ----Name----")?;
        self.rows.iter().chain(&[("Rest", rest), ("Total", total)]).try_for_each(|(name, time)| {
            let percent = 100.0 * time.div_duration_f64(total);
            writeln!(f, "{:10.4} ({percent:5.1}%)  {name}", time.as_secs_f64())
        })
    }
}
