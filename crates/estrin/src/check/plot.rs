//! The worst error against each argument, as an SVG picture.

use std::fmt::{self, Write};

use super::axis::{Axis, number};
use super::findings::BINS;
use super::report::Report;
use super::scale::round_numbers;

const LEFT: f64 = 70.0;
const WIDTH: f64 = 2.0 * BINS as f64;
const RIGHT: f64 = 36.0;
const HEADER: f64 = 78.0;
const HEIGHT: f64 = 260.0;
const FOOTER: f64 = 62.0;

/// Errors beyond this are drawn on a logarithmic scale.
const HIGHEST_LINEAR: f64 = 8.0;
const LONGEST_TEXT: usize = 84;

const BAR: &str = "#3b76af";
const ALARM: &str = "#c8372d";

impl Report {
    /// An SVG picture of the error, with a panel for each of the first few arguments.
    pub fn plot(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("a string takes any text");
        svg
    }

    fn draw(&self, svg: &mut String) -> fmt::Result {
        let profiles = &self.findings.profiles;
        let (width, height) =
            (LEFT + WIDTH + RIGHT, HEADER + profiles.len() as f64 * (HEIGHT + FOOTER));
        writeln!(
            svg,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="white"/>"##
        )?;
        let text = self.source.text.trim();
        let title = if text.is_empty() || text.contains('\n') { &self.name } else { text };
        let place =
            if self.axes.is_empty() { String::new() } else { format!(" at {}", self.place()) };
        let summary = format!("worst error {}{place}", self.error());
        writeln!(
            svg,
            r#"<text x="{LEFT}" y="24" font-size="15" font-weight="bold">{}</text>"#,
            escaped(title)
        )?;
        writeln!(svg, r#"<text x="{LEFT}" y="44">{}</text>"#, escaped(&summary))?;
        writeln!(
            svg,
            r##"<text x="{LEFT}" y="61" fill="#666">inputs: {}</text>"##,
            escaped(&self.coverage())
        )?;

        let errors = profiles.iter().flatten().flatten().map(|&error| f64::from(error));
        if errors.clone().any(f64::is_infinite) {
            let place = format!(r#"x="{}" y="{}" text-anchor="end""#, LEFT + WIDTH, height - 22.0);
            writeln!(
                svg,
                r#"<text {place} fill="{ALARM}">red: infinite, or over 1e38 ULP</text>"#
            )?;
        }
        let ruler = Ruler::new(errors.filter(|error| error.is_finite()).fold(0.0, f64::max));
        for (index, (axis, profile)) in self.axes.iter().zip(profiles).enumerate() {
            let top = HEADER + index as f64 * (HEIGHT + FOOTER);
            writeln!(svg, r#"<g transform="translate({LEFT} {top})">"#)?;
            grid(svg, axis, &ruler)?;
            bars(svg, profile, &ruler)?;
            let at = number(axis.dtype, self.worst.arguments[index]);
            if at.is_finite() {
                let (x, y) = (axis.scale.position(at) * WIDTH, ruler.y(self.ulps()));
                writeln!(
                    svg,
                    r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="none" stroke="{ALARM}" stroke-width="2"/>"#
                )?;
            }
            writeln!(svg, "</g>")?;
        }
        writeln!(svg, "</svg>")
    }
}

/// The vertical scale.
struct Ruler {
    is_logarithmic: bool,
    /// In ULPs, or as their logarithms.
    low: f64,
    high: f64,
}

impl Ruler {
    fn new(largest: f64) -> Ruler {
        match largest > HIGHEST_LINEAR {
            true => {
                Ruler { is_logarithmic: true, low: -1.0, high: (largest.log10() * 1.02).ceil() }
            }
            false => {
                Ruler { is_logarithmic: false, low: 0.0, high: (largest * 1.05).ceil().max(1.0) }
            }
        }
    }

    fn y(&self, ulps: f64) -> f64 {
        let level = if self.is_logarithmic { ulps.log10() } else { ulps };
        HEIGHT * (1.0 - ((level - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }

    /// Each with its label.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let levels = round_numbers(self.low, self.high, 0.1).into_iter();
        levels.filter_map(|level| match self.is_logarithmic {
            true => (level.fract() == 0.0)
                .then(|| 10f64.powf(level))
                .map(|ulps| (ulps, if level < 4.0 { label(ulps) } else { format!("1e{level}") })),
            false => Some((level, label(level))),
        })
    }
}

fn grid(svg: &mut String, axis: &Axis, ruler: &Ruler) -> fmt::Result {
    for (ulps, label) in ruler.ticks() {
        let y = ruler.y(ulps);
        writeln!(svg, r##"<path d="M0 {y:.1}H{WIDTH}" stroke="#ddd"/>"##)?;
        writeln!(svg, r#"<text x="-8" y="{:.1}" text-anchor="end">{label}</text>"#, y + 4.0)?;
    }
    let longest = axis.scale.ticks(0.06).into_iter().map(|tick| label(tick).len()).max();
    for tick in axis.scale.ticks((longest.unwrap_or(0) + 2).max(6) as f64 * 7.0 / WIDTH) {
        let x = axis.scale.position(tick) * WIDTH;
        writeln!(svg, r##"<path d="M{x:.1} 0V{}" stroke="#ddd"/>"##, HEIGHT + 5.0)?;
        writeln!(
            svg,
            r#"<text x="{x:.1}" y="{}" text-anchor="middle">{}</text>"#,
            HEIGHT + 19.0,
            label(tick)
        )?;
    }
    writeln!(
        svg,
        r##"<rect width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#888"/>
<text x="{}" y="{}" text-anchor="middle" font-size="14">{}</text>
<text transform="translate(-50 {}) rotate(-90)" text-anchor="middle">worst error (ULP)</text>"##,
        WIDTH / 2.0,
        HEIGHT + 40.0,
        escaped(&axis.name),
        HEIGHT / 2.0,
    )
}

fn bars(svg: &mut String, profile: &[Option<f32>], ruler: &Ruler) -> fmt::Result {
    let step = WIDTH / BINS as f64;
    for (color, is_finite) in [(BAR, true), (ALARM, false)] {
        write!(svg, r#"<path fill="{color}" fill-opacity="0.85" d=""#)?;
        for (bin, error) in profile.iter().enumerate() {
            if let Some(error) = error.filter(|error| error.is_finite() == is_finite) {
                let y = ruler.y(error.into()).min(HEIGHT - 1.0);
                write!(svg, "M{} {HEIGHT}V{y:.1}h{step}V{HEIGHT}z", bin as f64 * step)?;
            }
        }
        writeln!(svg, r#""/>"#)?;
    }
    Ok(())
}

/// The shorter of a number's plain and scientific forms.
fn label(number: f64) -> String {
    let (plain, scientific) = (format!("{number}"), format!("{number:e}"));
    if plain.len() <= scientific.len().max(5) { plain } else { scientific }
}

/// A user's text as XML that shows it, cut to fit on a line.
fn escaped(text: &str) -> String {
    let shown = text.chars().take(LONGEST_TEXT).map(|c| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        _ if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => " ".into(),
        _ => c.to_string(),
    });
    shown.chain(text.chars().nth(LONGEST_TEXT).map(|_| "…".into())).collect()
}
