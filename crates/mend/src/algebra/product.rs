//! Sums of products of powers, and the terms that they stand for.

use estrin_ir::Opcode;

use super::Ratio;
use crate::term::{Term, Terms};

/// A fraction times powers of *atoms*: terms that are not products themselves.
#[derive(Clone, PartialEq)]
pub struct Product<'t> {
    pub coefficient: Ratio,
    /// In the order of the atoms. No exponent is zero.
    pub factors: Vec<(Term<'t>, Ratio)>,
}

/// No two of its products have the same factors, and none is zero.
pub type Sum<'t> = Vec<Product<'t>>;

impl<'t> Product<'t> {
    pub fn constant(coefficient: Ratio) -> Product<'t> {
        Product { coefficient, factors: Vec::new() }
    }

    pub fn power_of(atom: Term<'t>, exponent: Ratio) -> Product<'t> {
        Product { coefficient: Ratio::ONE, factors: vec![(atom, exponent)] }
    }

    pub fn exponent(&self, atom: Term) -> Ratio {
        self.factors.iter().find(|it| it.0.id == atom.id).map_or(Ratio::ZERO, |it| it.1)
    }

    pub fn scaled(self, by: Ratio) -> Product<'t> {
        Product { coefficient: self.coefficient * by, ..self }
    }

    pub fn times(mut self, other: &Product<'t>) -> Product<'t> {
        for &(atom, exponent) in &other.factors {
            match self.factors.binary_search_by_key(&atom, |it| it.0) {
                Ok(index) => self.factors[index].1 = self.factors[index].1 + exponent,
                Err(index) => self.factors.insert(index, (atom, exponent)),
            }
        }
        self.factors.retain(|it| it.1 != Ratio::ZERO);
        self.scaled(other.coefficient)
    }

    pub fn over(self, other: &Product<'t>) -> Product<'t> {
        let factors = other.factors.iter().map(|&(atom, exponent)| (atom, -exponent)).collect();
        self.times(&Product { coefficient: Ratio::ONE / other.coefficient, factors })
    }

    fn is_constant(&self) -> bool {
        self.factors.iter().all(|it| it.0.is_constant())
    }

    /// One quotient at most, with the constants first. Exponentials become one.
    pub fn term(&self, terms: &'t Terms) -> Term<'t> {
        let Ratio { numerator, denominator } = self.coefficient;
        if numerator == 0 || denominator == 0 {
            return terms.number(if numerator == 0 { 0.0 } else { f64::NAN });
        }
        let (exponentials, mut factors): (Vec<_>, Vec<_>) =
            self.factors.iter().partition(|it| it.0.opcode() == Some(Opcode::Exp));
        factors.sort_by_key(|it: &(Term, Ratio)| !it.0.is_constant());
        let exponent = exponentials.iter().map(|&(atom, times)| match atom.operand(0) {
            one if one.number() == Some(1.0) => Product::constant(times),
            other => Product::power_of(other, Ratio::ONE).scaled(times),
        });
        if !exponentials.is_empty() {
            factors
                .push((sum_term(terms, &exponent.collect::<Sum>()).unary(Opcode::Exp), Ratio::ONE));
        }
        let side = |whole: i64, is_below: bool| {
            let own = factors.iter().filter(|it| it.1.is_negative() == is_below);
            let number = (whole.abs() != 1).then(|| terms.number(whole.abs() as f64));
            let mut all = number.into_iter().chain(own.map(|it| power(it.0, it.1.abs())));
            let first = all.next()?;
            Some(all.fold(if whole < 0 { -first } else { first }, |product, next| product * next))
        };
        let above = side(numerator, false).unwrap_or_else(|| terms.number(numerator as f64));
        side(denominator, true).map_or(above, |below| above / below)
    }
}

/// `base` to a positive `exponent`, by roots where there are any.
pub fn power(base: Term<'_>, exponent: Ratio) -> Term<'_> {
    let Ratio { numerator, denominator } = exponent;
    let whole = |base, count| power(base, Ratio::whole(count));
    match denominator {
        1 if numerator == 1 => base,
        2 if numerator == 1 => base.unary(Opcode::Sqrt),
        2 => whole(base, numerator / 2) * base.unary(Opcode::Sqrt),
        3 => whole(base.unary(Opcode::Cbrt), numerator),
        _ if denominator.count_ones() == 1 => {
            base.binary(Opcode::PowF, base.like(numerator as f64 / denominator as f64))
        }
        _ => base.binary(Opcode::PowF, Product::constant(exponent).term(base.terms)),
    }
}

/// Adds `product` to the one that has its factors, if there is one.
pub fn add<'t>(sum: &mut Sum<'t>, product: Product<'t>) {
    match sum.iter_mut().find(|it| it.factors == product.factors) {
        Some(like) => like.coefficient = like.coefficient + product.coefficient,
        None => sum.push(product),
    }
    sum.retain(|it| it.coefficient != Ratio::ZERO);
}

/// The same term whatever the order of `sum`. It begins with a positive product if there is one, and
/// its constants are added up first, where they are not yet rounded to its type.
pub fn sum_term<'t>(terms: &'t Terms, sum: &[Product<'t>]) -> Term<'t> {
    let (constants, mut products): (Sum, Sum) = sum.iter().cloned().partition(Product::is_constant);
    if products.is_empty() || constants.len() == 1 {
        products.extend(constants);
    } else if !constants.is_empty() {
        products.push(Product::power_of(sum_term(terms, &constants), Ratio::ONE));
    }
    // As people write them: `sqrt(x + 1) + sqrt(x) + x**2 + x + y + 1`.
    let place = |&(atom, exponent): &(Term, Ratio)| match atom.opcode() {
        Some(_) => (-i64::from(atom.id), -exponent),
        None => (i64::from(atom.id), -exponent),
    };
    products.sort_by_cached_key(|it| {
        (it.is_constant(), it.factors.iter().map(place).collect::<Vec<_>>())
    });
    let Some(first) = products
        .iter()
        .position(|it| !it.coefficient.is_negative())
        .or(products.first().map(|_| 0))
    else {
        return terms.number(0.0);
    };
    let first = products.remove(first).term(terms);
    products.into_iter().fold(first, |sum, product| match product.coefficient.is_negative() {
        true => sum - product.scaled(-Ratio::ONE).term(terms),
        false => sum + product.term(terms),
    })
}

/// The powers that divide every product.
pub fn common_factor<'t>(sum: &[Product<'t>]) -> Product<'t> {
    let common = |&(atom, first): &(Term<'t>, Ratio)| {
        let exponents = sum.iter().map(|product| product.exponent(atom) * first.sign());
        let least = exponents.reduce(Ratio::lesser).filter(|it| it.numerator > 0)?;
        Some((atom, least * first.sign()))
    };
    Product { coefficient: Ratio::ONE, factors: sum[0].factors.iter().filter_map(common).collect() }
}

/// The common factor, over a common denominator.
pub fn lowest_powers<'t>(sum: &[Product<'t>]) -> Product<'t> {
    let mut factors: Vec<_> = sum.iter().flat_map(|product| product.factors.clone()).collect();
    factors.sort();
    factors.dedup_by_key(|it| it.0);
    for (atom, exponent) in &mut factors {
        *exponent =
            sum.iter().map(|product| product.exponent(*atom)).fold(*exponent, Ratio::lesser);
    }
    factors.retain(|it| it.1 != Ratio::ZERO);
    Product { coefficient: Ratio::ONE, factors }
}
