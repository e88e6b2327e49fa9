//! The error over the plane of two arguments, in colours.

use std::fmt::{self, Write};

use super::{Canvas, FOOTER, LEFT, WIDTH, caption, frame, ring, side_caption, ticks};
use crate::check::report::Report;
use crate::check::words::shortest;

/// The arguments past this many are in no pair.
const MOST_PAIRED: usize = 4;
const MAPS_IN_A_ROW: usize = 3;

/// Three for good errors, and four for bad ones.
const COLORS: [&str; 7] =
    ["#4393c3", "#92c5de", "#d1e5f0", "#fddbc7", "#f4a582", "#d6604d", "#8e0f22"];

/// How the maps of a picture are drawn.
struct Layout {
    size: [f64; 2],
    cells: [usize; 2],
    /// A cell shows the error that this share of its inputs are within. Where a third argument
    /// varies, the very worst would make most cells look alike.
    quantile: f64,
    /// The largest error of each colour but the last.
    limits: [f64; 6],
}

impl Report {
    pub(super) fn draw_maps(&self, canvas: &mut Canvas) -> fmt::Result {
        let profiles = self.errors.findings.profiles.iter().take(MOST_PAIRED);
        let places: Vec<usize> = profiles.map(|profile| profile.place).collect();
        let pairs = places.iter().enumerate().flat_map(|(index, &first)| {
            places[index + 1..].iter().map(move |&second| [first, second])
        });
        let pairs: Vec<[usize; 2]> = pairs.collect();

        let bound = self.max_ulp();
        let past = |digits: f64| 10f64.powf(bound.max(1.0).log10().ceil() + digits);
        let limits = [bound / 16.0, bound / 4.0, bound, past(1.0), past(4.0), past(10.0)];
        let side = (WIDTH + LEFT + 12.0) / MAPS_IN_A_ROW as f64 - LEFT - 12.0;
        let (layout, title) = match pairs.len() {
            0 => return Ok(()),
            1 => (
                Layout { size: [WIDTH, 360.0], cells: [60, 30], quantile: 1.0, limits },
                "worst error",
            ),
            _ => (
                Layout { size: [side.floor(); 2], cells: [24; 2], quantile: 0.75, limits },
                "the error that three in four inputs are within, whatever the other arguments are",
            ),
        };
        canvas.line("", &format!("{title} (ULP)"))?;
        let labels = limits.iter().map(|&limit| format!("to {}", shortest(limit)));
        let legend: Vec<_> = COLORS.into_iter().zip(labels.chain(["more".into()])).collect();
        // A bound of zero leaves only one colour for good errors.
        canvas.legend(&[&legend[..if bound > 0.0 { 3 } else { 1 }], &legend[3..]].concat())?;
        for row in pairs.chunks(MAPS_IN_A_ROW) {
            for (index, &pair) in row.iter().enumerate() {
                let x = LEFT + index as f64 * (side + LEFT + 12.0);
                writeln!(canvas.svg, r#"<g transform="translate({x:.0} {})">"#, canvas.height)?;
                self.draw_map(&mut canvas.svg, pair, &layout)?;
                writeln!(canvas.svg, "</g>")?;
            }
            canvas.height += layout.size[1] + FOOTER;
        }
        Ok(())
    }

    fn draw_map(&self, svg: &mut String, places: [usize; 2], layout: &Layout) -> fmt::Result {
        let Layout { size: [width, height], cells, quantile, limits } = *layout;
        let axes = places.map(|place| &self.axes[place]);
        // An argument with few values gets a cell for each.
        let [columns, rows] = [0, 1].map(|it| axes[it].count().min(cells[it] as u128) as usize);
        let mut groups = vec![Vec::new(); columns * rows];
        for point in &self.errors.findings.points {
            let [x, y] = places.map(|place| point.arguments[place]);
            if let (Some(column), Some(row)) = (axes[0].bin(x, columns), axes[1].bin(y, rows)) {
                groups[row * columns + column].push(point.verdict.ulps);
            }
        }
        let mut paths = vec![String::new(); COLORS.len()];
        let (across, down) = (width / columns as f64, height / rows as f64);
        for (cell, errors) in groups.iter_mut().enumerate().filter(|it| !it.1.is_empty()) {
            errors.sort_by(f64::total_cmp);
            let error = errors[((errors.len() - 1) as f64 * quantile).round() as usize];
            let (x, y) =
                ((cell % columns) as f64 * across, height - (cell / columns) as f64 * down);
            let path = &mut paths[limits.partition_point(|&limit| limit < error)];
            write!(path, "M{x:.2} {y:.2}h{across:.2}v-{down:.2}h-{across:.2}z")?;
        }
        for (color, path) in COLORS.iter().zip(paths) {
            writeln!(
                svg,
                r#"<path fill="{color}" stroke="{color}" stroke-width="0.5" d="{path}"/>"#
            )?;
        }

        frame(svg, axes[0], layout.size)?;
        for (at, label) in ticks(axes[1], height, |_| 24.0) {
            let y = height - at;
            writeln!(svg, r##"<path d="M0 {y:.1}h-5" stroke="#888"/>"##)?;
            writeln!(svg, r#"<text x="-7" y="{:.1}" text-anchor="end">{label}</text>"#, y + 4.0)?;
        }
        side_caption(svg, height, &caption(axes[1]))?;
        match [0, 1].map(|it| axes[it].position(self.errors.worst.arguments[places[it]])) {
            [Some(x), Some(y)] => ring(svg, x * width, (1.0 - y) * height),
            _ => Ok(()),
        }
    }
}
