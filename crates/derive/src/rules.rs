//! The derivatives of the exact ops. That of a math function is in its `Spec`.
//!
//! At a kink the derivative is the mean of those on either side.

use estrin_ir::{Diagnostic, Expr, FloatPredicate, Opcode};
use estrin_math::{Derivative, Spec};
use smallvec::{SmallVec, smallvec};

use crate::number::{self, widened};
use crate::tape::Node;
use crate::term::Step::{self, *};
use crate::{Derives, Differentiator, complex};

pub type Steps<'s> = SmallVec<[Step<'s>; 2]>;

/// How an elementwise result varies with one operand.
pub struct Edge<'s> {
    /// It comes first, and needs the operand alone. So in reverse it follows the sum over a broadcast.
    pub own: Option<Step<'s>>,
    pub steps: Steps<'s>,
}

impl<'s> From<Steps<'s>> for Edge<'s> {
    fn from(steps: Steps<'s>) -> Self {
        Edge { own: None, steps }
    }
}

impl<'s> Differentiator<'_, 's> {
    /// From the input at `place` to an elementwise node. There is none if the slope is always zero.
    pub(crate) fn edge(&mut self, node: &Node, place: usize) -> Derives<Option<Edge<'s>>> {
        let (scope, op) = (self.scope, node.op.expect("only a seed has no op"));
        let x: SmallVec<[Expr; 3]> =
            node.inputs.iter().map(|&it| widened(scope.expr(it))).collect();
        let y = widened(scope.expr(node.value));
        let (opcode, is_first) = scope.build(|b| (b.ir[op].opcode, b.ir.result(op) == node.value));
        let composite = node.composite.as_ref().map(|it| (it.name, it.derivative));
        let function = match opcode {
            Opcode::SinCos => Spec::of(if is_first { Opcode::Sin } else { Opcode::Cos }),
            _ => Spec::of(opcode),
        };
        if let Some((name, rule)) = composite.or(function.map(|it| (it.names[0], it.derivative))) {
            let slope = self.slope(node, place, rule, &x, y);
            let slope = slope.ok_or_else(|| self.no_derivative(node, name, place))?;
            return Ok((number::known(slope) != Some(0.0))
                .then(|| smallvec![Times(slope)])
                .map(Steps::into));
        }
        let is_square = matches!(node.inputs[..], [first, second] if first == second);
        Ok(Some(match opcode {
            Opcode::MulF | Opcode::ComplexMul if is_square && place == 1 => return Ok(None),
            Opcode::MulF | Opcode::ComplexMul if is_square => {
                Steps::from([Times(x[0]), Times(number::like(y, 2.0))]).into()
            }
            Opcode::DivF | Opcode::ComplexDiv if place == 1 => {
                Edge { own: Some(Over(number::negate(x[1]))), steps: smallvec![Times(y)] }
            }
            _ => {
                let steps =
                    exact(opcode, place, &x, y).or_else(|| complex::steps(opcode, place, &x, y));
                steps.ok_or_else(|| self.no_derivative(node, opcode.name(), place))?.into()
            }
        }))
    }

    /// It is written once, however many derivatives pass through the node.
    fn slope(
        &mut self,
        node: &Node,
        place: usize,
        rule: Derivative,
        x: &[Expr<'s>],
        y: Expr<'s>,
    ) -> Option<Expr<'s>> {
        let key = (node.value, place, self.scope.build(|b| b.cursor.block));
        if let Some(&slope) = self.notes.slopes.get(&key) {
            return Some(self.scope.expr(slope));
        }
        let slope = rule.at(place, x, y)?;
        self.notes.slopes.insert(key, slope.value());
        Some(slope)
    }

    pub(crate) fn no_derivative(&self, node: &Node, name: &str, place: usize) -> Diagnostic {
        let which = ["first", "second", "third"].get(place).filter(|_| node.inputs.len() > 1);
        let which = which.map_or(String::new(), |it| format!(" in its {it} argument"));
        self.error(node.op, format!("`{name}` has no derivative{which}"))
    }
}

fn exact<'s>(opcode: Opcode, place: usize, x: &[Expr<'s>], y: Expr<'s>) -> Option<Steps<'s>> {
    use Opcode::*;
    Some(match (opcode, place) {
        (AddF | ComplexAdd, _) | (SubF | ComplexSub | RemF, 0) | (Fma, 2) => smallvec![],
        (NegF | ComplexNeg | SubF | ComplexSub, _) => smallvec![Negate],
        (MulF | ComplexMul | Fma, _) => smallvec![Times(x[1 - place])],
        (DivF | ComplexDiv, 0) => smallvec![Over(x[1])],
        // The whole quotient, of which `x / y` may round to the next.
        (RemF, 1) => smallvec![Times(((y - x[0]) / x[1]).unary(RoundEven))],
        (Sqrt, _) => smallvec![Over(y * 2.0)],
        (ExtF | TruncF, _) => smallvec![Convert(x[0].ty(), y.ty())],
        (Select, 1) => smallvec![Only(x[0])],
        (Select, 2) => smallvec![Only(!x[0])],
        (AbsF, _) => smallvec![Times(sign(x[0]))],
        (CopySign, _) => {
            smallvec![Times(sign(x[0]).unless(x[1].to_bits().lt(0), -sign(x[0])))]
        }
        (MaximumF | MinimumF | MaxNumF | MinNumF, _) => {
            let (own, other) = (x[place], x[1 - place]);
            let is_chosen = match opcode {
                MaximumF => own.cmpf(FloatPredicate::Uge, other),
                MinimumF => own.cmpf(FloatPredicate::Ule, other),
                _ => own.eq(y) | y.unary(IsNan),
            };
            smallvec![Times(y.like(1.0).unless(own.eq(other), 0.5)), Only(is_chosen)]
        }
        _ => return None,
    })
}

/// -1, 0 or 1, and a NaN for a NaN. The zero is a constant, so that it has no slope of its own.
fn sign(x: Expr) -> Expr {
    x.unless(x.gt(0.0), 1.0).unless(x.lt(0.0), -1.0).unless(x.eq(0.0), 0.0)
}
