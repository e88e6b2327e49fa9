//! Automatic differentiation of an array graph. Internal to estrin, with no stable API.
//!
//! It runs while the graph is being built, before math is expanded, and appends ordinary ops. So a
//! derivative shares the work of its function, is planned and compiled like any other value, and can
//! be differentiated again.
//!
//! ```text
//! e = Exp (MulF a x)                           t = MulF (Broadcast 1 e) e
//! y = Array [Reduce Sum] e          dy/da =        Array [ReduceLike Sum] (MulF t x) a
//! ```
//!
//! | File | Its job |
//! | --- | --- |
//! | `tape` | finds the values through which a derivative flows |
//! | `rules`, `complex` | an elementwise op's derivative, as *edges*: chains of linear steps |
//! | `term` | a tangent or a cotangent, with the mask that keeps NaNs out; the steps and their transposes |
//! | `forward`, `reverse` | the two modes, which follow the same edges in opposite directions |
//! | `regions` | loops and branches, in forward mode |
//! | `arrays` | what both modes need of the array ops |
//!
//! A cotangent `c` and a tangent `t` pair as `Re(c t)`, with no conjugate. So the gradient of a real
//! function of `x + iy` is `df/dx - i df/dy`.

mod arrays;
mod complex;
mod forward;
pub mod number;
mod regions;
mod reverse;
mod rules;
mod tape;
mod term;

use estrin_ir::{ArrayOp, Block, Diagnostic, Expr, Op, Scope, Value};
use estrin_math::Derivative;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use tape::Tape;
use term::Term;

/// Nested derivatives grow quickly. No function gets more ops than this.
const MAX_OPS: usize = 1 << 20;

type Derives<T> = Result<T, Diagnostic>;

/// The `ArrayOp`s of the function that is being built. The number of each is its index.
pub type ArrayOps = IndexSet<ArrayOp, FxBuildHasher>;

/// What the ops of a function do not show, and all of its derivatives must know.
#[derive(Default)]
pub struct Notes {
    variables: FxHashSet<Value>,
    composites: FxHashMap<Value, Composite>,
    /// The slopes that have been written: by result and argument, and the block that they are in.
    slopes: FxHashMap<(Value, usize, Block), Value>,
}

/// A function of several ops, whose derivative is not that of those ops.
#[derive(Clone)]
struct Composite {
    name: &'static str,
    arguments: SmallVec<[Value; 3]>,
    derivative: Derivative,
}

impl Notes {
    /// A copy of the float or complex number `x`, which varies independently of all other copies.
    pub fn variable<'s>(&mut self, x: Expr<'s>) -> Expr<'s> {
        // The simplifier removes both negations.
        let copy = number::negate(number::negate(x));
        self.variables.insert(copy.value());
        copy
    }

    /// Says that `result` is the function `name` of `arguments`, with this derivative.
    pub fn define(
        &mut self,
        result: Expr,
        name: &'static str,
        arguments: &[Expr],
        derivative: Derivative,
    ) {
        let arguments: SmallVec<_> = arguments.iter().map(|it| it.value()).collect();
        if !arguments.contains(&result.value()) {
            self.composites.insert(result.value(), Composite { name, arguments, derivative });
        }
    }
}

/// Appends derivatives at the cursor of `scope`. Each `x` is an argument or a [`Notes::variable`], and
/// each `x` and `y` is a float or a complex number.
pub struct Differentiator<'a, 's> {
    pub scope: &'s Scope,
    pub array_ops: &'a mut ArrayOps,
    pub notes: &'a mut Notes,
}

impl<'s> Differentiator<'_, 's> {
    /// Whether each element of `y` varies with no element of `x` but the one that is broadcast to it.
    pub fn is_elementwise(&self, y: Expr, x: Expr) -> bool {
        let tape = Tape::new(self, &[y.value()], &[x.value()], &[x.value()]);
        let mut ops = tape.nodes.iter().filter_map(|node| self.array_op_of(node.op?));
        ops.all(|op| op == ArrayOp::Broadcast)
    }

    /// The rate at which `y` changes as `x` moves along `direction`, or along 1: forward mode.
    ///
    /// It has the type of `y`, and broadcasts to its shape. But if `y` is real and `x` complex, it is
    /// the gradient's complex product with the direction.
    pub fn tangent(
        &mut self,
        y: Expr<'s>,
        x: Expr<'s>,
        direction: Option<Expr<'s>>,
    ) -> Derives<Expr<'s>> {
        let seed = Term::seed(direction, x);
        let mut along = |seed| {
            let tangent = self.forward(&[y.value()], &[(x.value(), Some(seed))])?[0];
            Ok(number::convert(Term::or_zero(tangent, y).zeroed(), y.ty()))
        };
        if y.ty().is_complex() || !x.ty().is_complex() {
            return along(seed);
        }
        let turned = Term { value: number::times_i(seed.value), ..seed };
        let [real, imaginary] = [along(seed)?, -along(turned)?].map(number::widened);
        Ok(number::from_parts(real, imaginary))
    }

    /// The gradient of the sum of `weights * y` in each of `xs`, with its type and shape: reverse mode.
    pub fn gradients(
        &mut self,
        y: Expr<'s>,
        weights: Option<Expr<'s>>,
        xs: &[Expr<'s>],
    ) -> Derives<Vec<Expr<'s>>> {
        let values: Vec<Value> = xs.iter().map(|x| x.value()).collect();
        let cotangents = self.reverse(y.value(), Term::seed(weights, y), &values)?;
        let finish = |(cotangent, &x): (Option<Term<'s>>, &Expr<'s>)| {
            self.broadcast(number::convert(Term::or_zero(cotangent, x).zeroed(), x.ty()), x)
        };
        Ok(cotangents.into_iter().zip(xs).map(finish).collect())
    }

    /// An error at `op`, or else at the cursor. A traced op has no place in any text.
    fn error(&self, op: Option<Op>, message: String) -> Diagnostic {
        let location = self.scope.build(|b| op.map_or(b.cursor.location, |op| b.ir[op].location));
        Diagnostic { span: Some(location.span).filter(|it| it.end > 0), ..Diagnostic::new(message) }
    }

    fn check_size(&self) -> Derives<()> {
        if self.scope.build(|b| b.ir.op_count()) <= MAX_OPS {
            return Ok(());
        }
        Err(self.error(None, format!("with this derivative the function has over {MAX_OPS} ops")))
    }
}
