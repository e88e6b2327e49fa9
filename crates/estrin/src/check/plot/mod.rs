//! A report as an SVG picture: a map for each pair of arguments, and a profile along each.

mod map;
mod profile;

use std::fmt::{self, Write};

use super::axis::Axis;
use super::report::Report;
use super::words::{bad_share, shortest, ulps};

const LEFT: f64 = 70.0;
const WIDTH: f64 = 720.0;
const RIGHT: f64 = 36.0;
/// Below a panel, for its ticks and its axis's name.
const FOOTER: f64 = 54.0;
const LINE: f64 = 18.0;

/// The characters that fit across the picture.
const LONGEST_TEXT: usize = 98;

const FAINT: &str = "#666";
const SUGGESTED: &str = "#1a7f37";
const ALARM: &str = "#b2182b";

/// A picture that grows downward.
struct Canvas {
    svg: String,
    height: f64,
}

impl Canvas {
    fn line(&mut self, style: &str, text: &str) -> fmt::Result {
        self.height += LINE;
        writeln!(
            self.svg,
            r#"<text x="{LEFT}" y="{}" {style}>{}</text>"#,
            self.height,
            escaped(text)
        )
    }

    /// A row of colours with their meanings.
    fn legend(&mut self, entries: &[(&str, String)]) -> fmt::Result {
        self.height += LINE;
        let (mut x, y) = (LEFT, self.height);
        for (color, meaning) in entries {
            writeln!(
                self.svg,
                r#"<rect x="{x}" y="{}" width="10" height="10" fill="{color}"/>"#,
                y - 9.0
            )?;
            writeln!(self.svg, r#"<text x="{}" y="{y}">{}</text>"#, x + 14.0, escaped(meaning))?;
            x += 28.0 + 6.6 * meaning.chars().count() as f64;
        }
        self.height += 8.0;
        Ok(())
    }
}

impl Report {
    /// An SVG picture of the error against each of the first six arguments that vary, and against
    /// each pair of the first four.
    pub fn plot(&self) -> String {
        let mut canvas = Canvas { svg: String::new(), height: 6.0 };
        self.draw(&mut canvas).expect("a string takes any text");
        let (width, height, body) = (LEFT + WIDTH + RIGHT, canvas.height + 10.0, canvas.svg);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="white"/>
{body}</svg>
"##
        )
    }

    fn draw(&self, canvas: &mut Canvas) -> fmt::Result {
        let text = self.source.text.trim();
        let is_short = !text.is_empty() && !text.contains('\n') && text.chars().count() <= 80;
        canvas.line(
            r#"font-size="15" font-weight="bold""#,
            if is_short { text } else { &self.name },
        )?;
        let place = match self.axes.is_empty() {
            true => String::new(),
            false => format!(" at {}", self.place(&self.errors)),
        };
        canvas.line("", &format!("worst error {}{place}", self.worst_error(&self.errors)))?;
        let (median, share) = (ulps(self.median_ulps()), bad_share(&self.errors));
        canvas.line("", &format!("median {median}; {}: {share}", self.past()))?;
        canvas.line(&format!(r#"fill="{FAINT}""#), &format!("inputs: {}", self.coverage()))?;
        if let Some(suggestion) = self.suggestion() {
            let line = format!("suggested: {}", suggestion.formula());
            canvas.line(&format!(r#"fill="{SUGGESTED}""#), &line)?;
        }
        canvas.height += 8.0;
        self.draw_maps(canvas)?;
        self.draw_profiles(canvas)
    }
}

/// The labelled values of an axis that is drawn `length` long, each with its distance from the start.
/// `room` is the length that a label of so many characters needs.
fn ticks(axis: &Axis, length: f64, room: impl Fn(usize) -> f64) -> Vec<(f64, String)> {
    let longest = axis.scale.ticks(0.06).into_iter().map(|tick| shortest(tick).len()).max();
    let ticks = axis.scale.ticks(room(longest.unwrap_or(0)) / length).into_iter();
    ticks.map(|tick| (axis.scale.position(tick) * length, shortest(tick))).collect()
}

/// The frame of a panel, with the ticks and the name of its horizontal axis.
fn frame(svg: &mut String, axis: &Axis, [width, height]: [f64; 2]) -> fmt::Result {
    for (x, label) in ticks(axis, width, |length| (length + 2).max(6) as f64 * 7.0) {
        writeln!(svg, r##"<path d="M{x:.1} {height}v5" stroke="#888"/>"##)?;
        writeln!(
            svg,
            r#"<text x="{x:.1}" y="{}" text-anchor="middle">{label}</text>"#,
            height + 19.0
        )?;
    }
    writeln!(
        svg,
        r##"<rect width="{width}" height="{height}" fill="none" stroke="#888"/>
<text x="{}" y="{}" text-anchor="middle" font-size="13">{}</text>"##,
        width / 2.0,
        height + 37.0,
        caption(axis),
    )
}

fn caption(axis: &Axis) -> String {
    escaped(&axis.name) + if axis.scale.is_linear() { "" } else { " (logarithmic)" }
}

/// The name of a panel's vertical axis, which is XML already.
fn side_caption(svg: &mut String, height: f64, caption: &str) -> fmt::Result {
    let turn = format!("translate(-54 {}) rotate(-90)", height / 2.0);
    writeln!(
        svg,
        r#"<text transform="{turn}" text-anchor="middle" font-size="13">{caption}</text>"#
    )
}

/// Marks the worst input.
fn ring(svg: &mut String, x: f64, y: f64) -> fmt::Result {
    writeln!(
        svg,
        r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="none" stroke="black" stroke-width="1.5"/>"#
    )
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
