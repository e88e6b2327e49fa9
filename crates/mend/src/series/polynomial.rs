//! The first few terms of a series, as a term in Horner's form.

use estrin_eval::Ball;
use estrin_ir::Type;
use num_integer::Integer;

use super::Expansion;
use crate::algebra::{Ratio, power};
use crate::function::rounded;
use crate::term::Term;

/// How many terms of a series are tried.
const COUNTS: [usize; 22] =
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20, 23, 26, 30, 35, 42, 50];

/// A fraction with a larger part is written in decimal.
const LARGEST_PART: f64 = 1e10;

impl<'t> Expansion<'t> {
    /// Ever longer truncations of the series of `term`, to be computed in `ty`. `None` if it has none.
    pub fn polynomials(&mut self, term: Term<'t>, ty: Type) -> Option<Vec<Term<'t>>> {
        let series = self.series(term)?;
        let (degree, is_negative) = (self.approach.degree, self.approach.is_negative);
        let nonzero = (series.valuation..).zip(&series.coefficients).filter(|it| !it.1.is_zero());
        let stride = nonzero.fold(0, |stride, (power, _)| (power - series.valuation).gcd(&stride));
        let stride = if stride == 0 { degree } else { stride };
        // Without roots, the sign moves into the coefficients, and both sides get the same term.
        let (base, flips) = match (is_negative, degree) {
            (true, 1) => (self.distance(ty), true),
            (true, _) => (-self.distance(ty), false),
            (false, _) => (self.distance(ty), false),
        };
        let coefficients = (series.valuation..).zip(&series.coefficients).step_by(stride as usize);
        let coefficients: Vec<_> = coefficients
            .map(|(power, it)| if flips && power % 2 != 0 { -it } else { it.clone() })
            .map(|it| (it.is_negative(), coefficient(term, &it, ty)))
            .collect();

        let is_far = self.approach.centre.is_none();
        let small = if is_far { term.like(1.0) / base } else { base };
        let step = power(small, Ratio::new(stride.into(), degree.into()));
        let lead = Ratio::new(series.valuation.into(), degree.into());
        let is_last = |&count: &usize| coefficients.get(count - 1).is_some_and(|it| it.1.is_some());
        let polynomials = COUNTS.into_iter().filter(is_last).map(|count| {
            let (is_negative, sum) = horner(&coefficients[..count], step);
            let signed = |term: Term<'t>| if is_negative { -term } else { term };
            match (lead.numerator.signum(), is_far) {
                (0, _) => signed(sum),
                (-1, false) => signed(sum) / power(base, lead.abs()),
                (-1, true) => scaled(signed(power(base, lead.abs())), sum),
                // A higher power could overflow before the result underflows.
                (_, true) if lead.numerator <= lead.denominator => signed(sum) / power(base, lead),
                _ => scaled(signed(power(small, lead)), sum),
            }
        });
        let zero = (series.valuation > 0).then(|| term.like(0.0));
        Some(polynomials.chain(zero).collect())
    }

    /// The argument less the centre, which is taken off in two floats if one does not hold it.
    fn distance(&self, ty: Type) -> Term<'t> {
        let Some(mut rest) = self.approach.centre.clone() else { return self.argument };
        let mut distance = self.argument;
        for _ in 0..2 {
            let part = if rest.may_be_zero() { break } else { rounded(ty, rest.to_f64()) };
            let size = distance.like(part.abs());
            distance = if part < 0.0 { distance + size } else { distance - size };
            rest = &rest - &rest.like(part);
        }
        distance
    }
}

/// The sign and the size of a polynomial, from those of its coefficients. The first and the last are not zero.
fn horner<'t>(coefficients: &[(bool, Option<Term<'t>>)], x: Term<'t>) -> (bool, Term<'t>) {
    let ((is_negative, last), others) = coefficients.split_last().expect("there is a coefficient");
    let last = (*is_negative, last.expect("the last is not zero"));
    let nonzero = others.iter().enumerate().filter_map(|(index, it)| Some((index, it.0, it.1?)));
    let (_, sum) = nonzero.rfold(
        (others.len(), last),
        |(next, (is_tail_negative, tail)), (index, is_negative, size)| {
            let tail = scaled(power(x, Ratio::whole((next - index) as i64)), tail);
            (
                index,
                (
                    is_negative,
                    if is_negative == is_tail_negative { size + tail } else { size - tail },
                ),
            )
        },
    );
    sum
}

/// `x * factor`, written as `x` or `x/6` if the factor is 1 or 1/6.
fn scaled<'t>(x: Term<'t>, factor: Term<'t>) -> Term<'t> {
    match factor.operands()[..] {
        [] if factor.number() == Some(1.0) => x,
        [_, below] if factor.is_constant() && factor == x.like(1.0) / below => x / below,
        _ => x * factor,
    }
}

/// The size of a coefficient, unless it is zero.
fn coefficient<'t>(like: Term<'t>, value: &Ball, ty: Type) -> Option<Term<'t>> {
    let whole = |part: i64| like.like(part.abs() as f64);
    let largest = if ty == Type::F64 { i64::MAX } else { 1 << 19 };
    (!value.is_zero()).then(|| match fraction(value).filter(|it| it.denominator < largest) {
        Some(Ratio { numerator, denominator: 1 }) => whole(numerator),
        Some(Ratio { numerator, denominator }) => whole(numerator) / whole(denominator),
        None => like.like(rounded(ty, value.to_f64().abs())),
    })
}

/// The fraction of small parts that a ball holds, if any, by its continued fraction.
pub(super) fn fraction(value: &Ball) -> Option<Ratio> {
    let (mut rest, mut previous, mut latest) = (value.clone(), [0.0, 1.0], [1.0, 0.0]);
    loop {
        let whole = rest.to_f64().round();
        let next = [0, 1].map(|part| whole * latest[part] + previous[part]);
        if !(next[0] * next[1]).is_finite()
            || (next[0] * next[1]).abs() > LARGEST_PART
            || !rest.is_finite()
        {
            return None;
        }
        rest = &rest - &rest.like(whole);
        if rest.may_be_zero() {
            return Some(Ratio::new(next[0] as i128, next[1] as i128));
        }
        (rest, previous, latest) = (&rest.like(1.0) / &rest, latest, next);
    }
}
