//! Taylor and asymptotic series of a term, where no identity removes its cancellation.
//!
//! The coefficients are balls of 512 bits, so those that cancel in `x - sin(x)` are seen to be zero,
//! and the others are right to the last bit of an f64. No remainder is bounded: how many terms to take,
//! and on which interval, is measured.

mod arithmetic;
mod polynomial;
mod zero;

use std::rc::Rc;

use estrin_eval::Ball;
use estrin_ir::Opcode::{self, *};
use rustc_hash::FxHashMap;

use self::arithmetic::{Series, exp, sin_cos};
pub use self::zero::zero_near;
use crate::algebra::Ratio;
use crate::constants::Constants;
use crate::identities::{DEFINITIONS, first_result};
use crate::term::Term;

/// How many coefficients are worked out, zeros included.
pub const LENGTH: usize = 56;

/// The neighbourhood of a point or of an infinity, on one side.
#[derive(Clone)]
pub struct Approach<'t> {
    /// `None` for an infinity.
    pub centre: Option<Ball<'t>>,
    /// Whether the argument is below the centre, or goes to minus infinity.
    pub is_negative: bool,
    /// The distance from the centre, or the reciprocal of the size, is s to this power. A series in
    /// s can then have square or cube roots of the distance.
    pub degree: i64,
}

/// The series of terms that are functions of one `argument`.
pub struct Expansion<'t> {
    argument: Term<'t>,
    approach: Approach<'t>,
    constants: &'t Constants,
    length: usize,
    known: FxHashMap<u32, Option<Rc<Series<'t>>>>,
}

impl<'t> Expansion<'t> {
    pub fn new(
        argument: Term<'t>,
        approach: Approach<'t>,
        constants: &'t Constants,
        length: usize,
    ) -> Self {
        let Approach { centre, is_negative, degree } = approach.clone();
        let sign = constants.ball(if is_negative { -1.0 } else { 1.0 });
        let series = match centre {
            Some(centre) => {
                let mut coefficients = vec![constants.ball(0.0); degree as usize];
                coefficients[0] = centre;
                coefficients.push(sign);
                Series::exact(0, coefficients, length)
            }
            None => Series::exact(-degree, vec![sign], length),
        };
        let known = FxHashMap::from_iter([(argument.id, Some(Rc::new(series)))]);
        Expansion { argument, approach, constants, length, known }
    }

    /// How many terms it has expanded.
    pub fn work(&self) -> usize {
        self.known.values().flatten().count()
    }

    /// `None` if the term has no such series, as `log(x)` has none at zero.
    fn series(&mut self, term: Term<'t>) -> Option<Rc<Series<'t>>> {
        if !self.known.contains_key(&term.id) {
            let series = self.expand(term).map(Rc::new);
            self.known.insert(term.id, series);
        }
        self.known[&term.id].clone()
    }

    fn constant(&self, value: Ball<'t>) -> Series<'t> {
        Series::exact(0, vec![value], self.length)
    }

    fn expand(&mut self, term: Term<'t>) -> Option<Series<'t>> {
        if term.is_constant() {
            return Some(self.constant(self.constants.true_value(term)?));
        }
        let (opcode, x) = (term.opcode()?, term.operands());
        if opcode == Select {
            return None;
        }
        let a = self.series(x[0])?;
        let (zero, length) = (self.constants.ball(0.0), self.length);
        let root = |a: &Series<'t>, degree: i32| {
            a.power(
                &(&zero.like(1.0) / &zero.like(degree.into())),
                Some(Ratio::new(1, degree.into())),
            )
        };
        match opcode {
            AddF => Some(a.plus(&*self.series(x[1])?)),
            SubF => Some(a.plus(&self.series(x[1])?.negated())),
            MulF => Some(a.times(&*self.series(x[1])?)),
            DivF => a.over(&*self.series(x[1])?),
            Fma => self.expand(x[0] * x[1] + x[2]),
            NegF => Some(a.negated()),
            AbsF => Some(if a.is_negative() { a.negated() } else { (*a).clone() }),
            Sqrt => root(&a, 2),
            Cbrt if a.is_negative() => Some(root(&a.negated(), 3)?.negated()),
            Cbrt => root(&a, 3),
            PowF if x[1].is_constant() => {
                let exponent = self.constants.true_value(x[1])?;
                a.power(&exponent, polynomial::fraction(&exponent))
            }
            Exp if a.valuation < 0 && a.is_negative() => Some(Series::negligible()),
            Exp => exp(&a.taylor(&zero, length)?),
            Sin | Cos => {
                sin_cos(&a.taylor(&zero, length)?)?.into_iter().nth(usize::from(opcode == Cos))
            }
            Log if a.valuation == 0 => self.by_slope(Log, &a, term.like(1.0) / x[0]),
            Atan => self.by_slope(Atan, &a, term.like(1.0) / (term.like(1.0) + x[0] * x[0])),
            Erf => {
                let root_of_pi = (term.like(4.0) * term.like(1.0).unary(Atan)).unary(Sqrt);
                self.by_slope(Erf, &a, term.like(2.0) / root_of_pi * (-(x[0] * x[0])).unary(Exp))
            }
            _ => self.series(first_result(DEFINITIONS, term)?).map(Rc::unwrap_or_clone),
        }
    }

    /// f(a) as f(a0) plus the integral of f'(a) a'. `slope` is f'(a).
    fn by_slope(&mut self, opcode: Opcode, a: &Series<'t>, slope: Term<'t>) -> Option<Series<'t>> {
        let start = match a.valuation {
            0 => a.coefficients.first()?.clone(),
            1.. => self.constants.ball(0.0),
            _ => {
                self.constants.ball(if a.is_negative() { f64::NEG_INFINITY } else { f64::INFINITY })
            }
        };
        self.series(slope)?
            .times(&a.derivative())
            .integral(Ball::apply(opcode, &[start])?, self.length)
    }
}
