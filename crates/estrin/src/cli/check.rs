//! `estrin check`

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::common::{Ranges, Subject, Tuning, constant};
use super::{Failure, files, warn};
use crate::Error;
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
    /// Call an input bad past this error, and exit with status 1 if there is one [default: 16, and status 0]
    #[arg(long, value_name = "N", value_parser = bound, allow_negative_numbers = true)]
    max_ulp: Option<f64>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Do not search for a better formula
    #[arg(long)]
    no_suggestion: bool,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

fn bound(text: &str) -> Result<f64, Error> {
    let bound = constant(text).ok().filter(|bound| (0.0..f64::INFINITY).contains(bound));
    bound.ok_or_else(|| Error::new("expected a finite number that is not negative"))
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let options = self.tuning.runnable_options()?;
        self.plot.iter().try_for_each(|plot| files::spare_source(self.file.as_deref(), plot))?;
        let prints_plot = self.plot.as_deref().is_some_and(files::is_standard);
        if self.json && prints_plot {
            let error = Error::new("`--json` and `--plot -` cannot share standard output");
            return Err(Failure::Usage(error.with_help("give the plot a file")));
        }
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
        let Args { exhaustive, max_ulp, no_suggestion, .. } = self;
        let request =
            Request { ranges, exhaustive, progress: Some(&progress), max_ulp, no_suggestion };
        let report =
            program.check(&program.all_types(&[], self.subject.dtype)?, &options, &request)?;
        drop(bar);

        warn(report.warning());
        if !prints_plot {
            let text = if self.json { report.to_json() } else { report.to_string() };
            files::print(|out| writeln!(out, "{text}"))?;
        }
        if let Some(path) = &self.plot {
            files::write_whole(path, report.plot().as_bytes())?;
        }
        match max_ulp.filter(|&bound| report.ulps() > bound) {
            Some(bound) => Err(Error::new(format!("the worst error is past {bound} ULP")).into()),
            None => Ok(()),
        }
    }
}
