//! Where a number lies along the axis of a plot.

/// Ranges of more than this ratio, or this far on both sides of zero, are not drawn linearly.
const WIDEST_LINEAR: f64 = 4096.0;

/// The binades on each side of 1 that a compressed scale spaces almost evenly.
const EVEN_BINADES: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    /// In a compressed scale, the size that is drawn at zero. Such a scale is logarithmic near 1,
    /// and ever tighter toward the ends of a type's range.
    least: Option<f64>,
}

impl Scale {
    /// `least` is the smallest positive value of the type.
    pub fn new(low: f64, high: f64, least: f64) -> Scale {
        let (near, far) = (low.abs().min(high.abs()), low.abs().max(high.abs()));
        let unit = if low <= 0.0 && high >= 0.0 { 1.0 } else { near };
        Scale {
            low,
            high,
            least: (far > unit * WIDEST_LINEAR).then_some((least / 2.0).max(5e-324)),
        }
    }

    /// The same range, compressed so that every size up to `least` is drawn at zero.
    pub fn compressed(self, least: f64) -> Scale {
        Scale { least: Some(least), ..self }
    }

    pub fn is_linear(self) -> bool {
        self.least.is_none()
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn position(self, number: f64) -> f64 {
        let [low, at, high] = [self.low, number, self.high].map(|number| self.stretch(number));
        if low < high { (at - low) / (high - low) } else { 0.5 }
    }

    pub fn number(self, position: f64) -> f64 {
        let at = self.stretch(self.low) * (1.0 - position) + self.stretch(self.high) * position;
        let Some(least) = self.least else { return at };
        ((at.abs() + compress(least)).sinh() * EVEN_BINADES).exp2().copysign(at)
    }

    fn stretch(self, number: f64) -> f64 {
        let Some(least) = self.least else { return number };
        (compress(number.abs().max(least)) - compress(least)).copysign(number)
    }

    /// Round numbers whose positions are at least `gap` apart.
    pub fn ticks(self, gap: f64) -> Vec<f64> {
        let candidates: Vec<f64> = match self.least {
            Some(least) => {
                let powers = [0, 3, 30, 1, 10, 300, 6, 100, 2, 20, 4, 5, 9, 15, 50, 200, 7, 8, 12];
                let sizes = powers
                    .into_iter()
                    .flat_map(|power| [power, -power])
                    .map(|power| decimal(1, power))
                    .filter(|&size| size > least);
                std::iter::once(0.0).chain(sizes.flat_map(|size| [size, -size])).collect()
            }
            None => round_numbers(self.low, self.high, gap),
        };
        let mut ticks: Vec<f64> = Vec::new();
        for tick in candidates.into_iter().filter(|tick| (self.low..=self.high).contains(tick)) {
            let is_clear =
                |&other: &f64| (self.position(other) - self.position(tick)).abs() > gap * 0.99;
            if ticks.iter().all(is_clear) {
                ticks.push(tick);
            }
        }
        ticks
    }
}

fn compress(size: f64) -> f64 {
    (size.log2() / EVEN_BINADES).asinh()
}

/// The multiples of 1, 2 or 5 times a power of ten that are at least `gap` of the range apart.
pub(super) fn round_numbers(low: f64, high: f64, gap: f64) -> Vec<f64> {
    let least_step = (high - low) * gap;
    if !least_step.is_normal() {
        return vec![low];
    }
    let power = least_step.log10().floor() as i32;
    let digit =
        [1, 2, 5].into_iter().find(|&digit| decimal(digit, power) >= least_step).unwrap_or(10);
    let step = decimal(digit, power);
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    multiples.map(|multiple| decimal(multiple * digit, power)).collect()
}

/// The nearest number of so many significant digits that is no less than `number`.
pub(super) fn round_up(number: f64, digits: usize) -> f64 {
    let text = format!("{number:.*e}", digits - 1).replace('.', "");
    let Some((whole, power)) = text.split_once('e') else { return number };
    let [whole, power] = [whole, power].map(|it| it.parse::<i64>().expect("these are digits"));
    let rounded = |whole| decimal(whole, power as i32 + 1 - digits as i32);
    if rounded(whole) >= number { rounded(whole) } else { rounded(whole + 1) }
}

/// The f64 that prints as these digits, which a product need not.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().expect("this is a number")
}
