//! A power whose exponent is an invariant integer: a square needs no loop over the exponent's bits.
//!
//! It changes no result. The recipe of `PowF` has the short cuts for exponents that are floats.

use estrin_ir::{Builder, Function, MathFeatures, Opcode, Values, rewrite};

use super::ops_by_invariant;

pub fn test_for_squares(function: &mut Function) {
    let powers = ops_by_invariant(function, &[Opcode::IPowI]);
    if powers.is_empty() {
        return;
    }
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        let operands = Values::from_slice(builder.ir.operands(*powers.get(&op)?));
        builder.express(MathFeatures::default(), |scope| {
            let [x, y] = [0, 1].map(|index| scope.expr(operands[index]));
            // An `i1` cannot be 2.
            let power = (y.ty().bits() > 1)
                .then(|| y.eq(2).branch(|| x * x, || x.binary(Opcode::IPowI, y)))?;
            Some(Values::from_slice(&[power.value()]))
        })
    });
}
