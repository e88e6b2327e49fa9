//! `estrin check`

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::common::{Ranges, Subject, Tuning};
use super::{Failure, files, warn};
use crate::check::Request;

#[derive(clap::Args)]
#[command(override_usage = "estrin check [OPTIONS] (FILE | -e FORMULA)")]
pub(super) struct Args {
    /// MLIR, or a formula; - is standard input
    file: Option<PathBuf>,
    #[command(flatten)]
    ranges: Ranges,
    /// Try every input, of which there may be 2^32, in place of samples
    #[arg(long)]
    exhaustive: bool,
    /// Draw the error against each argument
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let options = self.tuning.runnable_options()?;
        self.plot.iter().try_for_each(|plot| files::spare_source(self.file.as_deref(), plot))?;
        let ranges = self.ranges.ranges;
        let is_bound = |name: &str| ranges.iter().any(|range| range.name == name);
        let program = self.subject.read(self.file.as_deref(), &is_bound)?;

        // It shows only on a terminal, and once it has been moved.
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        bar.set_style(style.expect("the template is valid"));
        let progress = |done, count| {
            bar.update(|state| {
                state.set_len(count);
                state.set_pos(done);
            });
        };
        let request = Request { ranges, exhaustive: self.exhaustive, progress: Some(&progress) };
        let report =
            program.check(&program.all_types(&[], self.subject.dtype)?, &options, &request)?;
        drop(bar);

        warn(report.warning());
        if !self.plot.as_deref().is_some_and(files::is_standard) {
            files::print(|out| writeln!(out, "{report}"))?;
        }
        if let Some(path) = &self.plot {
            files::write_whole(path, report.plot().as_bytes())?;
        }
        Ok(())
    }
}
