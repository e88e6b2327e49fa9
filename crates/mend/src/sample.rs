//! Inputs with their true results, and the errors of terms there.

use std::rc::Rc;

use estrin_eval::{Oracle, holds};
use estrin_formula::DTypeExt;
use estrin_ir::{Opcode, Scalar, Type};
use rustc_hash::FxHashMap;

use crate::constants::Constants;
use crate::function::{export, rounded, scalar};
use crate::print::function_name;
use crate::term::{Head, Term};
use crate::{Host, Input, Problem};

/// The values of at most this many terms are kept.
const MOST_KEPT: usize = 4096;

/// The oracle's steps for one set of inputs. Those that are left then are dropped.
const EFFORT: u64 = 1 << 23;

/// Two values near a singularity that agree to this share, or this nearly, have a limit.
const AGREEMENT: f64 = 1e-9;

#[derive(Clone)]
pub struct Point {
    pub input: Input,
    pub truth: f64,
    /// The size of a ULP there.
    unit: f64,
}

/// The true values of the formula that is to be mended.
pub struct Truth {
    oracle: Oracle,
    ty: Type,
}

impl Truth {
    pub fn new(original: Term, problem: &Problem) -> Option<Truth> {
        let oracle = Oracle::new(&export(original, problem.names.len(), Type::F64)).ok()?;
        Some(Truth { oracle, ty: problem.dtype.ir() })
    }

    pub fn at(&mut self, input: &[f64]) -> Option<f64> {
        self.oracle
            .estimate(&input.iter().map(|&it| scalar(Type::F64, it)).collect::<Vec<Scalar>>())
    }

    /// Of those `inputs` at which it matters what a form gives.
    pub fn points(&mut self, inputs: Vec<Input>, host: &dyn Host) -> Vec<Point> {
        let limit = self.oracle.effort() + EFFORT;
        let mut points = Vec::new();
        for input in inputs.into_iter().filter(|input| !input.iter().any(|it| it.is_nan())) {
            if self.oracle.effort() > limit || host.is_late() {
                break;
            }
            let is_ruled_out = |point: &Point| {
                point.input.iter().chain([&point.truth]).any(|&it| host.is_ruled_out(it))
            };
            points.extend(self.point(input).filter(|point| !is_ruled_out(point)));
        }
        points
    }

    /// Outside the original's domain a form must be a NaN too. At a lone 0/0 it must be the limit, if
    /// one variable has one, and otherwise may be anything.
    fn point(&mut self, input: Input) -> Option<Point> {
        let truth = self.at(&input)?;
        let (truth, unit) = match truth {
            // The sign of a zero can make ∞ + ∞ of what would be ∞ - ∞.
            _ if truth.is_infinite() && input == [0.0] => {
                self.limit(0.0).unwrap_or((truth, unit(self.ty, truth)))
            }
            _ if !truth.is_nan() => (truth, unit(self.ty, truth)),
            _ if input.iter().any(|it| it.is_infinite()) => return None,
            _ if self.beside(&input, -1.0)?.is_nan() && self.beside(&input, 1.0)?.is_nan() => {
                (truth, 1.0)
            }
            _ => self.limit(*input.first().filter(|_| input.len() == 1)?)?,
        };
        Some(Point { input, truth, unit })
    }

    /// Each argument takes another number of steps, so as to leave a line such as x = y.
    fn beside(&mut self, input: &[f64], steps: f64) -> Option<f64> {
        let step = |x: f64| if x == 0.0 { 1e-60 } else { x.abs() * f64::EPSILON };
        self.at(&(1..)
            .zip(input)
            .map(|(k, &x)| x + steps * f64::from(k) * step(x))
            .collect::<Input>())
    }

    /// The value that the function nears from each side on which it is defined, and how well that is known.
    fn limit(&mut self, x: f64) -> Option<(f64, f64)> {
        let near: Option<Vec<f64>> =
            [-1.0, 1.0, -2.0, 2.0].map(|steps| self.beside(&[x], steps)).into_iter().collect();
        let near: Vec<f64> = near?.into_iter().filter(|it| !it.is_nan()).collect();
        let first = *near.first().filter(|it| it.is_finite())?;
        let spread = near.iter().map(|it| (it - first).abs()).fold(0.0, f64::max);
        match spread <= AGREEMENT * first.abs().max(1.0) {
            // What changes by as much as its own size is going to zero.
            true if first.abs() <= 8.0 * spread => Some((0.0, unit(self.ty, 0.0))),
            true => Some((first, unit(self.ty, first).max(spread))),
            false => None,
        }
    }
}

/// The largest float of a type, or a little more.
fn top(ty: Type) -> f64 {
    2f64.powi(ty.format().map_or(0, |format| format.bias()) + 1).min(f64::MAX)
}

fn unit(ty: Type, truth: f64) -> f64 {
    let format = ty.format().expect("the type is a float");
    let size = truth.abs().clamp(2f64.powi(1 - format.bias()), top(ty) * 0.75);
    f64::from_bits(size.to_bits() >> 52 << 52) * 0.5f64.powi(format.mantissa_bits() as i32)
}

/// Points, and what terms compute to at each.
pub struct Sample<'a> {
    pub points: Vec<Point>,
    problem: &'a Problem<'a>,
    constants: &'a Constants,
    host: &'a dyn Host,
    values: FxHashMap<u32, Option<Rc<Vec<f64>>>>,
}

impl<'a> Sample<'a> {
    pub fn new(
        points: Vec<Point>,
        problem: &'a Problem,
        constants: &'a Constants,
        host: &'a dyn Host,
    ) -> Self {
        Sample { points, problem, constants, host, values: FxHashMap::default() }
    }

    /// A sample of other points.
    pub fn like(&self, points: Vec<Point>) -> Self {
        Sample::new(points, self.problem, self.constants, self.host)
    }

    pub fn append(&mut self, other: Sample) {
        self.points.extend(other.points);
        self.values.clear();
    }

    /// In ULPs at each point. `None` if the options refuse one of the term's functions.
    pub fn errors(&mut self, term: Term) -> Option<impl Iterator<Item = f64>> {
        if self.values.len() > MOST_KEPT {
            self.values.clear();
        }
        let (values, top) = (self.values(term)?, top(self.problem.dtype.ir()));
        Some(self.points.iter().enumerate().map(move |(index, Point { truth, unit, .. })| {
            let error = (values[index].clamp(-top, top) - truth.clamp(-top, top)).abs() / unit;
            match (values[index].is_nan(), truth.is_nan()) {
                (false, false) => error,
                (true, true) => 0.0,
                _ => f64::INFINITY,
            }
        }))
    }

    /// As a kernel computes them. A condition is 0 or 1.
    pub fn values(&mut self, term: Term) -> Option<Rc<Vec<f64>>> {
        if let Some(known) = self.values.get(&term.id) {
            return known.clone();
        }
        let values = self.compute(term).map(Rc::new);
        self.values.insert(term.id, values.clone());
        values
    }

    fn compute(&mut self, term: Term) -> Option<Vec<f64>> {
        let (dtype, count) = (self.problem.dtype, self.points.len());
        if term.is_constant() {
            return Some(vec![rounded(dtype.ir(), self.constants.computed(term)); count]);
        }
        let x: Vec<_> =
            term.operands().into_iter().map(|it| self.values(it)).collect::<Option<_>>()?;
        let x: Vec<&[f64]> = x.iter().map(|values| &values[..]).collect();
        let opcode = match term.head() {
            Head::Variable(place) => {
                return Some(self.points.iter().map(|it| it.input[place]).collect());
            }
            Head::Compare(predicate) => {
                return Some(pairwise(&x, |a, b| holds(predicate, a.partial_cmp(&b)).into()));
            }
            Head::Number(_) => unreachable!("a number is constant"),
            Head::Op(opcode) => opcode,
        };
        // An f64 has so many more digits than an f32 that these ops can be rounded twice.
        let mut exact = match opcode {
            Opcode::Select => {
                return Some(
                    (0..count).map(|it| x[if x[0][it] == 0.0 { 2 } else { 1 }][it]).collect(),
                );
            }
            Opcode::AndI => return Some(pairwise(&x, f64::min)),
            Opcode::OrI => return Some(pairwise(&x, f64::max)),
            Opcode::NegF => return Some(x[0].iter().map(|it| -it).collect()),
            Opcode::AbsF => return Some(x[0].iter().map(|it| it.abs()).collect()),
            _ if dtype.size() < 4 => return self.call(opcode, &x),
            Opcode::AddF => pairwise(&x, |a, b| a + b),
            Opcode::SubF => pairwise(&x, |a, b| a - b),
            Opcode::MulF => pairwise(&x, |a, b| a * b),
            Opcode::DivF => pairwise(&x, |a, b| a / b),
            _ => return self.call(opcode, &x),
        };
        if dtype.size() == 4 {
            exact.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        }
        Some(exact)
    }

    fn call(&self, opcode: Opcode, operands: &[&[f64]]) -> Option<Vec<f64>> {
        let cast = |name: &&str| format!("{}({name})", self.problem.dtype.numpy_name());
        let casts: Vec<_> = ["a", "b", "c"][..operands.len()].iter().map(cast).collect();
        self.host
            .map(&format!("float64({}({}))", function_name(opcode)?, casts.join(", ")), operands)
    }
}

fn pairwise(operands: &[&[f64]], op: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    operands[0].iter().zip(operands[1]).map(|(&a, &b)| op(a, b)).collect()
}
