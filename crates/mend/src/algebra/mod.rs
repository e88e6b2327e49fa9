//! Exact algebra: like terms cancel, and so do like factors.
//!
//! An identity seldom helps until its result is simplified. The conjugate of `sqrt(x + 1) - sqrt(x)` is
//!
//! ```text
//! (sqrt(x + 1)**2 - sqrt(x)**2)/(sqrt(x + 1) + sqrt(x))    as written
//! ((x + 1) - x)/(sqrt(x + 1) + sqrt(x))                    with the powers merged
//! 1/(sqrt(x + 1) + sqrt(x))                                with the terms collected
//! ```
//!
//! Each term is read as a sum of products with exact coefficients, and is written out again. The
//! result equals the term wherever that is defined. A sum is multiplied out only if it gets no longer.

mod product;
mod ratio;
mod regroup;

use estrin_ir::Opcode::{self, *};
use rustc_hash::FxHashMap;

pub use self::product::power;
use self::product::{Product, Sum, add, common_factor, sum_term};
pub use self::ratio::Ratio;
use crate::identities::{REDUCTIONS, first_result};
use crate::term::{Term, Terms};

/// Nothing is multiplied out to more products than this, or from a higher power.
const LONGEST_SUM: usize = 48;
const HIGHEST_POWER: i64 = 8;

pub struct Algebra<'t> {
    terms: &'t Terms,
    products: FxHashMap<u32, Product<'t>>,
    /// How many products it has worked on.
    pub steps: usize,
}

impl<'t> Algebra<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        Algebra { terms, products: FxHashMap::default(), steps: 0 }
    }

    pub fn simplified(&mut self, term: Term<'t>) -> Term<'t> {
        self.product(term).term(self.terms)
    }

    fn product(&mut self, term: Term<'t>) -> Product<'t> {
        if let Some(known) = self.products.get(&term.id) {
            return known.clone();
        }
        // Should a term come back to itself, it is an atom.
        self.products.insert(term.id, Product::power_of(term, Ratio::ONE));
        let product = self.read(term);
        let product = self.merged(product);
        self.products.insert(term.id, product.clone());
        product
    }

    fn read(&mut self, term: Term<'t>) -> Product<'t> {
        let x = term.operands();
        let Some(opcode) = term.opcode() else {
            return match term.number() {
                Some(number) if let Some(ratio) = Ratio::of(number) => Product::constant(ratio),
                Some(number) if number < 0.0 => self.product(-term).scaled(-Ratio::ONE),
                // A condition is left as it is, since its rounding decides which way it goes.
                _ => Product::power_of(term, Ratio::ONE),
            };
        };
        match opcode {
            AddF | SubF | Fma => {
                let sum = self.shortest_sum(term);
                self.factored(sum)
            }
            NegF => self.product(x[0]).scaled(-Ratio::ONE),
            MulF => self.product(x[0]).times(&self.product(x[1])),
            DivF => self.product(x[0]).over(&self.product(x[1])),
            Sqrt => self.power(x[0], Ratio::new(1, 2)),
            Rsqrt => self.power(x[0], Ratio::new(-1, 2)),
            Cbrt => self.power(x[0], Ratio::new(1, 3)),
            PowF if let Some(exponent) = self.ratio(x[1]) => self.power(x[0], exponent),
            Exp => self.exponential(x[0]),
            AbsF => self.absolute(x[0]),
            _ => self.function(opcode, term),
        }
    }

    fn ratio(&mut self, term: Term<'t>) -> Option<Ratio> {
        Some(self.product(term)).filter(|it| it.factors.is_empty()).map(|it| it.coefficient)
    }

    /// A function of simplified operands, which a reduction may make simpler still.
    fn function(&mut self, opcode: Opcode, term: Term<'t>) -> Product<'t> {
        if opcode == Log
            && let Product { coefficient: Ratio::ONE, factors } = self.product(term.operand(0))
            && let [(base, exponent)] = factors[..]
            && exponent != Ratio::ONE
        {
            let base = if exponent.numerator % 2 == 0 { base.unary(AbsF) } else { base };
            return self.product(base.unary(Log)).scaled(exponent);
        }
        let term = term.map_operands(|operand| self.simplified(operand));
        match first_result(REDUCTIONS, term) {
            Some(reduced) => self.product(reduced),
            None => Product::power_of(term, Ratio::ONE),
        }
    }

    /// e^(2x - y) is (e^x)^2 / e^y, so that exponentials cancel as other factors do.
    fn exponential(&mut self, exponent: Term<'t>) -> Product<'t> {
        let mut product = Product::constant(Ratio::ONE);
        for Product { coefficient, factors } in self.shortest_sum(exponent) {
            let unit = Product { coefficient: Ratio::ONE, factors }.term(self.terms);
            product = product.times(&match unit.opcode() {
                Some(Log) => self.power(unit.operand(0), coefficient),
                _ => Product::power_of(unit.unary(Exp), coefficient),
            });
        }
        product
    }

    fn absolute(&mut self, term: Term<'t>) -> Product<'t> {
        let Product { coefficient, factors } = self.product(term);
        let (signed, factors): (Vec<_>, _) = factors.into_iter().partition(has_sign);
        let size = Product { coefficient: coefficient.abs(), factors };
        if signed.is_empty() {
            return size;
        }
        let signed = Product { coefficient: Ratio::ONE, factors: signed }.term(self.terms);
        size.times(&Product::power_of(signed.unary(AbsF), Ratio::ONE))
    }

    fn power(&mut self, base: Term<'t>, exponent: Ratio) -> Product<'t> {
        let base = self.product(base);
        if exponent == Ratio::ZERO {
            return Product::constant(Ratio::ONE);
        }
        let (coefficient, is_even_root) =
            (base.coefficient.pow(exponent), exponent.denominator % 2 == 0);
        // The root of a product is the product of the roots only if no factor can be negative. Where
        // just one can, it is not, or the root would be undefined.
        let signed = base.factors.iter().filter(|it| has_sign(it)).count();
        let is_whole = is_even_root && signed > 1
            || coefficient.is_none() && (signed > 0 || base.coefficient.is_negative());
        if is_whole {
            return Product::power_of(base.term(self.terms), exponent);
        }
        let mut product = Product::constant(coefficient.unwrap_or(Ratio::ONE));
        if coefficient.is_none() {
            let Ratio { numerator, denominator } = base.coefficient;
            for (whole, exponent) in [(numerator, exponent), (denominator, -exponent)] {
                let number = self.terms.number(whole as f64);
                product = product.times(&Product::power_of(number, exponent));
            }
        }
        for (atom, own) in base.factors {
            let loses_sign = is_even_root && own.numerator % 2 == 0 && !is_never_negative(atom);
            let atom = if loses_sign { atom.unary(AbsF) } else { atom };
            product = product.times(&Product::power_of(atom, own * exponent));
        }
        product
    }

    /// Opens the atoms that were closed only for the sake of a root that is now gone.
    fn merged(&mut self, product: Product<'t>) -> Product<'t> {
        self.steps += 1;
        let mut merged = Product::constant(product.coefficient);
        for (atom, exponent) in product.factors {
            let exact = atom.number().and_then(Ratio::of).and_then(|it| it.pow(exponent));
            merged = merged.times(&match atom.opcode() {
                _ if let Some(exact) = exact => Product::constant(exact),
                Some(MulF | DivF | NegF) if exponent.abs() == Ratio::ONE => {
                    self.power(atom, exponent)
                }
                Some(AbsF) if exponent.is_whole() && exponent.numerator % 2 == 0 => {
                    self.power(atom.operand(0), exponent)
                }
                _ => Product::power_of(atom, exponent),
            });
        }
        merged
    }

    /// The products of a sum as it is written, with like ones collected.
    fn collected(&mut self, term: Term<'t>) -> Sum<'t> {
        let mut sum = Vec::new();
        let mut open = vec![(term, Ratio::ONE)];
        // A term that is shared is met once for each path to it.
        let mut steps_left = 8 * LONGEST_SUM;
        while let Some((term, scale)) = open.pop() {
            (steps_left, self.steps) = (steps_left.saturating_sub(1), self.steps + 1);
            let x = term.operands();
            match term.opcode() {
                _ if steps_left == 0 => {
                    add(&mut sum, Product::power_of(term, Ratio::ONE).scaled(scale))
                }
                Some(AddF) => open.extend([(x[1], scale), (x[0], scale)]),
                Some(SubF) => open.extend([(x[1], -scale), (x[0], scale)]),
                Some(Fma) => open.extend([(x[2], scale), (x[0] * x[1], scale)]),
                Some(NegF) => open.push((x[0], -scale)),
                _ => match self.product(term).scaled(scale) {
                    Product { coefficient, factors }
                        if let [(atom, Ratio::ONE)] = factors[..]
                            && atom.is_sum() =>
                    {
                        open.push((atom, coefficient));
                    }
                    product => add(&mut sum, product),
                },
            }
        }
        sum
    }

    fn shortest_sum(&mut self, term: Term<'t>) -> Sum<'t> {
        let collected = self.collected(term);
        let cost = |terms, sum: &Sum<'t>| sum_term(terms, sum).cost();
        match self.expanded(&collected).filter(|it| collected.len() > 1 && *it != collected) {
            Some(expanded) if cost(self.terms, &expanded) < cost(self.terms, &collected) + 0.1 => {
                expanded
            }
            _ => collected,
        }
    }

    /// With every whole power of a sum multiplied out. `None` if that takes too long.
    fn expanded(&mut self, sum: &[Product<'t>]) -> Option<Sum<'t>> {
        let (mut open, mut expanded) = (sum.to_vec(), Vec::new());
        for _ in 0..16 * LONGEST_SUM {
            let Some(product) = open.pop() else { return Some(expanded) };
            let openable = |&(atom, exponent): &(Term<'t>, Ratio)| {
                let is_low =
                    exponent.is_whole() && (1..=HIGHEST_POWER).contains(&exponent.numerator);
                match atom.operands()[..] {
                    _ if is_low && atom.is_sum() => {
                        Some((Product::power_of(atom, Ratio::ONE), atom))
                    }
                    [a, b] if is_low && atom.opcode() == Some(Hypot) && exponent.numerator > 1 => {
                        Some((Product::power_of(atom, Ratio::whole(2)), a * a + b * b))
                    }
                    _ => None,
                }
            };
            let Some((factor, inner)) = product.factors.iter().find_map(openable) else {
                add(&mut expanded, product);
                continue;
            };
            let rest = product.over(&factor);
            for summand in self.collected(inner) {
                let product = self.merged(summand.times(&rest));
                add(&mut open, product);
            }
            if open.len().max(expanded.len()) > LONGEST_SUM {
                break;
            }
        }
        None
    }

    /// What the products have in common, times the sum of what is left.
    fn factored(&mut self, sum: Sum<'t>) -> Product<'t> {
        if sum.len() < 2 {
            return { sum }.pop().unwrap_or(Product::constant(Ratio::ZERO));
        }
        let coefficients = sum.iter().map(|product| product.coefficient);
        let content = coefficients.clone().fold(sum[0].coefficient, Ratio::common_factor);
        let content = if { coefficients }.all(Ratio::is_negative) { -content } else { content };
        let common = common_factor(&sum).scaled(content);
        let rest: Sum = sum.into_iter().map(|product| product.over(&common)).collect();
        let rest = sum_term(self.terms, &rest);
        match common.factors.is_empty() {
            true => common.times(&Product::power_of(rest, Ratio::ONE)),
            // With a root or a denominator gone, more may cancel.
            false => common.times(&self.product(rest)),
        }
    }
}

/// Whether a factor may be negative.
fn has_sign(&(atom, exponent): &(Term, Ratio)) -> bool {
    exponent.numerator % 2 != 0 && exponent.denominator % 2 != 0 && !is_never_negative(atom)
}

fn is_never_negative(atom: Term) -> bool {
    atom.number().is_some_and(|number| number >= 0.0)
        || matches!(atom.opcode(), Some(AbsF | Exp | Exp2 | Exp10 | Cosh | Hypot | Expit | Erfc))
}
