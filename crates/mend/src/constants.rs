//! The values of terms that have no variable: the true one, and the one that a formula gives.

use std::cell::RefCell;

use estrin_eval::{Ball, Balls, evaluate};
use estrin_ir::{Imm, Scalar, Type};
use rustc_hash::FxHashMap;

use crate::function::{rounded, scalar};
use crate::term::Term;

const PRECISION: i64 = 512;

pub struct Constants {
    balls: Balls,
    /// What `both` gave, by term.
    known: RefCell<FxHashMap<u32, (f64, f64)>>,
}

impl Constants {
    pub fn new() -> Self {
        Constants { balls: Balls::new(PRECISION), known: RefCell::default() }
    }

    pub fn ball(&self, number: f64) -> Ball<'_> {
        self.balls.exactly(number)
    }

    pub fn true_value(&self, term: Term) -> Option<Ball<'_>> {
        let mut values = FxHashMap::<u32, Ball>::default();
        for term in term.subterms() {
            let operands: Vec<_> =
                term.operands().iter().map(|it| values[&it.id].clone()).collect();
            let value = match term.number() {
                Some(number) => self.ball(number),
                None => Ball::apply(term.opcode()?, &operands)?,
            };
            values.insert(term.id, value);
        }
        values.remove(&term.id).filter(Ball::is_finite)
    }

    /// With each op rounded to f64.
    pub fn computed(&self, term: Term) -> f64 {
        self.both(term).0
    }

    /// The computed value, and the f64 that is nearest to the true one.
    fn both(&self, term: Term) -> (f64, f64) {
        let Some(opcode) = term.opcode() else {
            return [term.number().unwrap_or(f64::NAN); 2].into();
        };
        if let Some(&known) = self.known.borrow().get(&term.id) {
            return known;
        }
        let operand = |operand| scalar(Type::F64, self.computed(operand));
        let operands: Vec<Scalar> = term.operands().into_iter().map(operand).collect();
        let computed =
            evaluate(opcode, Imm::None, &operands, Type::F64).and_then(|it| it[0].to_f64());
        let computed = computed.unwrap_or(f64::NAN);
        let nearest =
            self.true_value(term).map(|it| if it.may_be_zero() { 0.0 } else { it.to_f64() });
        let both = (computed, nearest.unwrap_or(computed));
        self.known.borrow_mut().insert(term.id, both);
        both
    }

    /// With a number in place of each constant that would lose digits, or is just 0 or 1.
    pub fn folded<'u>(&self, term: Term<'u>, ty: Type) -> Term<'u> {
        term.substituted(|term| {
            let (computed, nearest) = term.is_constant().then(|| self.both(term))?;
            let is_kept = (computed - nearest).abs() <= nearest.abs() * f64::EPSILON
                && ![0.0, 1.0].contains(&nearest);
            Some(if is_kept || term.number().is_some() {
                term
            } else {
                term.like(rounded(ty, nearest))
            })
        })
    }
}
