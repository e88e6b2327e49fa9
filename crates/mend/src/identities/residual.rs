//! A formula for the rounding error of a term, by the error-free transformations.
//!
//! Over the real numbers it is zero, so adding it keeps an identity true. In floats it is what the
//! term lost, to first order: `fma(a, b, -(a*b))` for a product, and Knuth's two-sum for a sum.

use estrin_ir::Opcode::{AddF, DivF, Fma, MulF, NegF, PowF, Sqrt, SubF};

use crate::term::Term;

/// The rounding errors of ops that lie deeper than this are left out.
const DEEPEST: usize = 6;

/// `None` if the term is exact, or nothing tells its error.
pub fn residual(term: Term<'_>) -> Option<Term<'_>> {
    within(term, DEEPEST)
}

fn within(term: Term<'_>, depth: usize) -> Option<Term<'_>> {
    let (opcode, x) =
        (term.opcode().filter(|_| depth > 0 && !term.is_constant())?, term.operands());
    let of = |place: usize| within(x[place], depth - 1);
    let fma = |a, b, c| term.terms.op(Fma, &[a, b, c]);
    let scales = |place: usize| x[place].number().is_some_and(|it| it.to_bits() << 12 == 0);
    let parts = match opcode {
        NegF => [of(0).map(|it| -it), None, None],
        AddF => {
            let kept = term - x[0];
            [Some((x[0] - (term - kept)) + (x[1] - kept)), of(0), of(1)]
        }
        SubF => {
            let kept = x[0] - term;
            [Some((x[0] - (term + kept)) + (kept - x[1])), of(0), of(1).map(|it| -it)]
        }
        MulF => {
            let own = (!scales(0) && !scales(1)).then(|| fma(x[0], x[1], -term));
            [own, of(0).map(|it| it * x[1]), of(1).map(|it| x[0] * it)]
        }
        DivF => {
            let own = (!scales(1)).then(|| fma(-term, x[1], x[0]));
            return Some(total([own, of(0), of(1).map(|it| -term * it)])? / x[1]);
        }
        Sqrt => {
            return Some(
                total([Some(fma(-term, term, x[0])), of(0), None])? / (term.like(2.0) * term),
            );
        }
        PowF if x[1].number() == Some(3.0) => {
            let cube = x[0] * x[0] * x[0];
            [Some(cube - term), within(cube, depth), None]
        }
        _ => return None,
    };
    total(parts)
}

fn total(parts: [Option<Term<'_>>; 3]) -> Option<Term<'_>> {
    parts.into_iter().flatten().reduce(|sum, part| match part.opcode() {
        Some(NegF) => sum - part.operand(0),
        _ => sum + part,
    })
}
