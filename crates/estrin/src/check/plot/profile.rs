//! The error along one argument, whatever the others are.

use std::fmt::{self, Write};

use super::{
    ALARM, Canvas, FAINT, FOOTER, LEFT, LINE, SUGGESTED, WIDTH, frame, ring, side_caption,
};
use crate::check::findings::{BINS, Bin, Profile, median};
use crate::check::report::Report;
use crate::check::scale::round_numbers;
use crate::check::words::{locate, shortest};

/// Errors beyond this are drawn on a logarithmic scale, which ends at 10 to this power at most.
const HIGHEST_LINEAR: f64 = 8.0;
const HIGHEST_POWER: f64 = 18.0;

const CURVE_BINS: usize = 90;

const GOOD: &str = "#92c5de";
const BAD: &str = "#f4a582";
const MEDIAN: &str = "#1b3a5c";

impl Report {
    pub(super) fn draw_profiles(&self, canvas: &mut Canvas) -> fmt::Result {
        let profiles = &self.errors.findings.profiles;
        let bins = profiles.iter().flat_map(|profile| &profile.bins);
        let errors = bins.filter_map(|bin| bin.worst);
        let largest = errors.clone().filter(|error| error.is_finite()).fold(0.0, f64::max);
        let is_bad = self.ulps() > self.max_ulp();
        let height = if profiles.len() == 1 { 280.0 } else { 140.0 };
        let ruler = Ruler::new(if is_bad { largest.max(self.max_ulp()) } else { largest }, height);

        let mut legend = Vec::new();
        for (color, meaning) in
            [(GOOD, "worst, if good"), (BAD, "worst, if bad"), (ALARM, "off the scale")]
        {
            if errors.clone().any(|error| self.color(error, &ruler) == color) {
                legend.push((color, meaning.into()));
            }
        }
        legend.extend(profiles.first().map(|_| (MEDIAN, "median".into())));
        legend.extend(self.suggestion().map(|_| (SUGGESTED, "worst of the suggestion".into())));
        canvas.legend(&legend)?;
        for profile in profiles {
            writeln!(canvas.svg, r#"<g transform="translate({LEFT} {})">"#, canvas.height)?;
            self.draw_profile(&mut canvas.svg, profile, &ruler)?;
            writeln!(canvas.svg, "</g>")?;
            canvas.height += height + FOOTER;
        }
        if profiles.len() == 1 { self.draw_culprits(canvas) } else { Ok(()) }
    }

    fn color(&self, error: f64, ruler: &Ruler) -> &'static str {
        match error > self.max_ulp() {
            true if ruler.level(error) > ruler.high => ALARM,
            true => BAD,
            false => GOOD,
        }
    }

    fn draw_profile(&self, svg: &mut String, profile: &Profile, ruler: &Ruler) -> fmt::Result {
        let (axis, height, step) = (&self.axes[profile.place], ruler.height, WIDTH / BINS as f64);
        for (error, label) in ruler.ticks() {
            let y = ruler.y(error);
            writeln!(svg, r##"<path d="M0 {y:.1}H{WIDTH}" stroke="#e4e4e4"/>"##)?;
            writeln!(svg, r#"<text x="-8" y="{:.1}" text-anchor="end">{label}</text>"#, y + 4.0)?;
        }
        for color in [GOOD, BAD, ALARM] {
            write!(svg, r#"<path fill="{color}" d=""#)?;
            for (index, bin) in profile.bins.iter().enumerate() {
                if let Some(error) = bin.worst.filter(|&it| self.color(it, ruler) == color) {
                    let y = ruler.y(error).min(height - 1.0);
                    write!(svg, "M{} {height}V{y:.1}h{step}V{height}z", index as f64 * step)?;
                }
            }
            writeln!(svg, r#""/>"#)?;
        }

        let mut groups = vec![Vec::new(); CURVE_BINS];
        for point in &self.errors.findings.points {
            if let Some(bin) = axis.bin(point.arguments[profile.place], CURVE_BINS) {
                groups[bin].push(point.verdict.ulps);
            }
        }
        let medians: Vec<_> = groups.iter_mut().map(|errors| median(errors)).collect();
        curve(svg, MEDIAN, &medians, ruler)?;
        let suggested = self.suggestion().into_iter().flat_map(|it| &it.errors.findings.profiles);
        for Profile { bins, .. } in suggested.filter(|it| it.place == profile.place) {
            let worst = |bins: &[Bin]| bins.iter().filter_map(|bin| bin.worst).reduce(f64::max);
            curve(
                svg,
                SUGGESTED,
                &bins.chunks(BINS / CURVE_BINS).map(worst).collect::<Vec<_>>(),
                ruler,
            )?;
        }
        if ruler.level(self.max_ulp()) < ruler.high {
            let y = ruler.y(self.max_ulp());
            writeln!(
                svg,
                r#"<path d="M0 {y:.1}H{WIDTH}" stroke="{FAINT}" stroke-dasharray="5 4"/>"#
            )?;
        }
        frame(svg, axis, [WIDTH, height])?;
        side_caption(svg, height, "error (ULP)")?;
        let worst = axis.position(self.errors.worst.arguments[profile.place]);
        worst.map_or(Ok(()), |at| ring(svg, at * WIDTH, ruler.y(self.ulps())))
    }

    /// Under the only profile, a band for each culprit.
    fn draw_culprits(&self, canvas: &mut Canvas) -> fmt::Result {
        canvas.height -= LINE / 2.0;
        for culprit in self.culprits().iter().filter(|it| !it.intervals.is_empty()) {
            let y = canvas.height + 6.0;
            writeln!(
                canvas.svg,
                r##"<path d="M{LEFT} {y}h{WIDTH}" stroke="#eee" stroke-width="6"/>"##
            )?;
            for interval in &culprit.intervals {
                let axis = &self.axes[interval.place];
                let x = |rank| LEFT + WIDTH * axis.position(axis.value(rank)).unwrap_or_default();
                let [start, end] = interval.ranks.map(x);
                let length = (end - start).max(2.0);
                let band = format!("M{start:.1} {y}h{length:.1}");
                writeln!(canvas.svg, r#"<path d="{band}" stroke="{ALARM}" stroke-width="6"/>"#)?;
            }
            canvas.height += 6.0;
            let at = locate(&self.source, culprit.span.clone());
            let at = at.map_or(String::new(), |(line, column)| format!(", at {line}:{column}"));
            canvas.line("", &format!("{}{at}", culprit.description))?;
            canvas.height += 8.0;
        }
        Ok(())
    }
}

/// A line through an error for each of some equal bins.
fn curve(svg: &mut String, color: &str, errors: &[Option<f64>], ruler: &Ruler) -> fmt::Result {
    write!(svg, r#"<polyline fill="none" stroke="{color}" stroke-width="1.5" points=""#)?;
    for (index, error) in errors.iter().enumerate() {
        if let Some(error) = error {
            let x = (index as f64 + 0.5) * WIDTH / errors.len() as f64;
            write!(svg, "{x:.1},{:.1} ", ruler.y(*error))?;
        }
    }
    writeln!(svg, r#""/>"#)
}

/// The vertical scale.
struct Ruler {
    is_logarithmic: bool,
    /// In ULPs, or as their logarithms.
    low: f64,
    high: f64,
    height: f64,
}

impl Ruler {
    fn new(largest: f64, height: f64) -> Ruler {
        let is_logarithmic = largest > HIGHEST_LINEAR;
        let (low, high) = match is_logarithmic {
            true => (-1.0, (largest.log10() * 1.02).ceil().min(HIGHEST_POWER)),
            false => (0.0, (largest * 1.05).ceil().max(1.0)),
        };
        Ruler { is_logarithmic, low, high, height }
    }

    fn level(&self, ulps: f64) -> f64 {
        if self.is_logarithmic { ulps.log10() } else { ulps }
    }

    fn y(&self, ulps: f64) -> f64 {
        let share = (self.level(ulps) - self.low) / (self.high - self.low);
        self.height * (1.0 - share.clamp(0.0, 1.0))
    }

    /// Each with its label.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let levels = round_numbers(self.low, self.high, 24.0 / self.height).into_iter();
        levels.filter_map(|level| match self.is_logarithmic {
            true => (level.fract() == 0.0).then(|| 10f64.powf(level)).map(|ulps| {
                (ulps, if level < 4.0 { shortest(ulps) } else { format!("1e{level}") })
            }),
            false => Some((level, shortest(level))),
        })
    }
}
