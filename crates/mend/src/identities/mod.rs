//! Identities of real numbers. Each holds wherever both of its sides are defined.
//!
//! They are written in the rules notation, without guards: whether a form is better, or is even
//! defined at the inputs that matter, is for measurement to say.

mod residual;

use estrin_ir::{Opcode, Traits};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::residual::residual;
use crate::term::{Operands, Term};

const ONE: f64 = 1.0;
const TWO: f64 = 2.0;

include!(concat!(env!("OUT_DIR"), "/identities.rs"));

pub struct Identity {
    pub left: Shape,
    pub right: Shape,
}

pub enum Shape {
    /// A name. They are numbered in the order in which the left side first has them.
    Any(usize),
    Number(f64),
    Op(Opcode, &'static [Shape]),
    Residual(&'static Shape),
}

/// What each name stands for.
type Bindings<'t> = SmallVec<[Term<'t>; 4]>;

impl Shape {
    /// Every way in which `term` has this shape, given the names that are bound already.
    fn matches<'t>(&self, term: Term<'t>, mut bound: Bindings<'t>, found: &mut Vec<Bindings<'t>>) {
        match *self {
            Shape::Any(name) if name == bound.len() => {
                bound.push(term);
                found.push(bound);
            }
            Shape::Any(name) if bound[name] == term => found.push(bound),
            Shape::Number(number) if term.number() == Some(number) => found.push(bound),
            Shape::Op(opcode, shapes) if term.opcode() == Some(opcode) => {
                let mut operands = term.operands();
                let commutes = opcode.is(Traits::COMMUTES) && operands[0] != operands[1];
                for _ in 0..=usize::from(commutes) {
                    let mut ways = vec![bound.clone()];
                    for (shape, &operand) in shapes.iter().zip(&operands) {
                        for way in std::mem::take(&mut ways) {
                            shape.matches(operand, way, &mut ways);
                        }
                    }
                    found.extend(ways);
                    operands.swap(0, usize::from(commutes));
                }
            }
            _ => {}
        }
    }

    /// `None` if it asks for the residual of a term that has none.
    pub fn build<'t>(&self, bound: &[Term<'t>]) -> Option<Term<'t>> {
        let terms = bound[0].terms;
        match *self {
            Shape::Any(name) => Some(bound[name]),
            Shape::Number(number) => Some(terms.number(number)),
            Shape::Op(opcode, shapes) => {
                let operands: Option<Operands> = shapes.iter().map(|it| it.build(bound)).collect();
                Some(terms.op(opcode, &operands?))
            }
            Shape::Residual(shape) => residual(shape.build(bound)?),
        }
    }
}

/// What each of the identities makes of `term`.
pub fn results<'t>(identities: &[Identity], term: Term<'t>) -> impl Iterator<Item = Term<'t>> {
    identities.iter().flat_map(move |Identity { left, right }| {
        let mut found = Vec::new();
        left.matches(term, Bindings::new(), &mut found);
        found.into_iter().filter_map(|bound| right.build(&bound))
    })
}

pub fn first_result<'t>(identities: &[Identity], term: Term<'t>) -> Option<Term<'t>> {
    results(identities, term).next()
}

/// With each of the specializations made wherever it matches.
pub fn specialized(term: Term<'_>) -> Term<'_> {
    let mut done = FxHashMap::default();
    for old in term.subterms() {
        let new = old.map_operands(|operand| done[&operand.id]);
        let steps = std::iter::successors(Some(new), |&it| first_result(SPECIALIZATIONS, it));
        done.insert(old.id, steps.last().unwrap_or(new));
    }
    done[&term.id]
}
