//! Orders in which to evaluate a polynomial. The order moves the error, so a recipe names one.

use estrin_ir::{Expr, Table};

/// The coefficients of a numerator and of a denominator.
pub(crate) type Rational = [&'static [f64]; 2];

/// A polynomial in `self`, of degree 1 or more. Its coefficients start at the constant term.
pub(crate) trait Polynomial: Sized {
    /// Horner's rule: the fewest ops and the least error, in one chain.
    fn horner(self, coefficients: &[f64]) -> Self;

    /// Horner's rule for one of many polynomials. Each table has one coefficient of them all, and the
    /// integer `cell` picks the entry. If it is a constant, nothing is looked up.
    fn horner_in(self, cell: Self, tables: &'static [Table]) -> Self;

    /// The even and the odd terms as two chains in `square`, each half as long as Horner's.
    fn even_odd(self, square: Self, coefficients: &[f64]) -> Self;

    /// `horner` up to degree 4, and then `even_odd`, once its shorter chains repay the square.
    fn horner_or_even_odd(self, coefficients: &[f64]) -> Self;

    /// A quotient of two polynomials, each by Horner's rule.
    fn rational(self, coefficients: Rational) -> Self;
}

impl Polynomial for Expr<'_> {
    fn horner(self, coefficients: &[f64]) -> Self {
        chain(self, coefficients.iter())
    }

    fn horner_in(self, cell: Self, tables: &'static [Table]) -> Self {
        let mut coefficients = tables.iter().rev().map(|table| match cell.as_constant() {
            Some(known) => {
                self.scope().bits(self.ty(), table.0[known.bits as usize % table.0.len()])
            }
            None => cell.look_up(table, self.ty()),
        });
        let leading = coefficients.next().expect("a polynomial has a term");
        coefficients.fold(leading, |sum, coefficient| sum.mul_add(self, coefficient))
    }

    fn even_odd(self, square: Self, coefficients: &[f64]) -> Self {
        let half = |first: usize| chain(square, coefficients[first..].iter().step_by(2));
        half(1).mul_add(self, half(0))
    }

    fn horner_or_even_odd(self, coefficients: &[f64]) -> Self {
        match coefficients.len() {
            ..=5 => self.horner(coefficients),
            _ => self.even_odd(self * self, coefficients),
        }
    }

    fn rational(self, [numerator, denominator]: Rational) -> Self {
        self.horner(numerator) / self.horner(denominator)
    }
}

/// The coefficients of `factor` times a polynomial. A power of two changes no rounding.
pub(crate) fn scaled_by(factor: f64, coefficients: &[f64]) -> Vec<f64> {
    coefficients.iter().map(|coefficient| coefficient * factor).collect()
}

fn chain<'s, 'c>(
    x: Expr<'s>,
    mut coefficients: impl DoubleEndedIterator<Item = &'c f64>,
) -> Expr<'s> {
    let leading = *coefficients.next_back().expect("a polynomial has a term");
    // A leading 1 trades a multiply-add for an add, which has execution ports of its own.
    let next = if leading == 1.0 { coefficients.next_back() } else { None };
    let leading = next.map_or_else(|| x.like(leading), |&next| x + next);
    coefficients.rfold(leading, |sum, &coefficient| sum.mul_add(x, coefficient))
}
