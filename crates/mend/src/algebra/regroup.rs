//! Other ways to bracket a sum or a product, so that an identity need be written in only one.
//!
//! `(SubF (Exp x) (Const [1.0]))` does not match `2 - y - 2*exp(x)`. It does match the inner pair of
//! `-2*(exp(x) - 1) - y`, which is one of that term's regroupings.

use estrin_ir::Opcode::{DivF, MulF};

use super::product::{Product, Sum, common_factor, lowest_powers, sum_term};
use super::{Algebra, Ratio};
use crate::term::Term;

/// A longer sum or product is not taken apart into pairs.
const MOST_OPERANDS: usize = 6;

/// A term, and a sum, difference, product or quotient within it.
#[derive(Clone, Copy, PartialEq)]
pub struct Regrouping<'t> {
    pub whole: Term<'t>,
    pub pair: Term<'t>,
}

impl<'t> Algebra<'t> {
    pub fn regroupings(&mut self, term: Term<'t>) -> Vec<Regrouping<'t>> {
        let mut all = match term.opcode() {
            _ if term.is_sum() => self.pairs_of_sum(term),
            Some(MulF | DivF) => self.pairs_of_product(term),
            _ => Vec::new(),
        };
        all.sort_by_key(|it| (it.pair, it.whole));
        all.dedup();
        all
    }

    /// A sum or a product multiplied out, and a sum over its common denominator.
    pub fn rearrangements(&mut self, term: Term<'t>) -> Vec<Term<'t>> {
        let sum = self.collected(term);
        let mut all = Vec::from_iter(self.expanded(&sum).map(|it| sum_term(self.terms, &it)));
        if sum.len() > 1 {
            let lowest = lowest_powers(&sum);
            let above: Sum =
                sum.into_iter().map(|product| self.merged(product.over(&lowest))).collect();
            let expanded = self.expanded(&above);
            for above in expanded.into_iter().chain([above]) {
                let above = self.product(sum_term(self.terms, &above));
                all.push(above.times(&lowest).term(self.terms));
            }
        }
        all
    }

    fn pairs_of_sum(&mut self, term: Term<'t>) -> Vec<Regrouping<'t>> {
        let (sum, terms) = (self.collected(term), self.terms);
        let mut all = Vec::new();
        for (first, second) in ordered_pairs(sum.len()) {
            let pair = [sum[first].clone(), sum[second].clone()];
            let [a, b] = [pair[0].coefficient, pair[1].coefficient];
            // An identity's pattern is tried in both orders of a sum.
            if a.sign() == b.sign() && first > second {
                continue;
            }
            let rest = (0..sum.len()).filter(|index| ![first, second].contains(index));
            let rest: Sum = rest.map(|index| sum[index].clone()).collect();
            for factor in
                [Product::constant(Ratio::ONE), common_factor(&pair), lowest_powers(&pair)]
            {
                for scale in [a.sign(), a, b.abs() * a.sign()] {
                    let factor = factor.clone().scaled(scale);
                    let [a, b] = pair.clone().map(|product| self.merged(product.over(&factor)));
                    let pair = binary_sum(a.term(terms), &[b]);
                    let mut whole = rest.clone();
                    whole.push(factor.times(&Product::power_of(pair, Ratio::ONE)));
                    all.push(Regrouping { whole: sum_term(terms, &whole), pair });
                }
            }
        }
        // One product against all the others, as the conjugate of a root needs.
        for index in (0..sum.len()).filter(|_| (3..=MOST_OPERANDS).contains(&sum.len())) {
            let sign = sum[index].coefficient.sign();
            let mut others: Sum = sum.iter().map(|product| product.clone().scaled(sign)).collect();
            let pair = binary_sum(others.remove(index).term(terms), &others);
            all.push(Regrouping { whole: if sign.is_negative() { -pair } else { pair }, pair });
        }
        all
    }

    fn pairs_of_product(&mut self, term: Term<'t>) -> Vec<Regrouping<'t>> {
        let product = self.product(term);
        let regrouping = |(first, second): (usize, usize)| {
            let [(a, m), (b, n)] = [product.factors[first], product.factors[second]];
            let size = m.abs().lesser(n.abs());
            let pair = if m.sign() == n.sign() { a * b } else { a / b };
            let taken =
                Product::power_of(a, size * m.sign()).times(&Product::power_of(b, size * n.sign()));
            let whole =
                product.clone().over(&taken).times(&Product::power_of(pair, size * m.sign()));
            Regrouping { whole: whole.term(self.terms), pair }
        };
        let is_whole = |index: usize| product.factors[index].1.is_whole();
        ordered_pairs(product.factors.len())
            .filter(|it| is_whole(it.0) && is_whole(it.1))
            .map(regrouping)
            .collect()
    }
}

fn ordered_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let count = if count <= MOST_OPERANDS { count } else { 0 };
    (0..count * count).map(move |index| (index / count, index % count)).filter(|it| it.0 != it.1)
}

/// `first` plus the others, as one sum or one difference.
fn binary_sum<'t>(first: Term<'t>, others: &[Product<'t>]) -> Term<'t> {
    if others.iter().any(|product| !product.coefficient.is_negative()) {
        return first + sum_term(first.terms, others);
    }
    let negated: Sum = others.iter().map(|product| product.clone().scaled(-Ratio::ONE)).collect();
    first - sum_term(first.terms, &negated)
}
