//! File tests of the passes that simplify kernels. `estrin_testing::files` has the notation.

use estrin_ir::{Diagnostic, MathFeatures, Module};
use estrin_passes::expand::expand_math;
use estrin_passes::simplify::{clean_up, simplify};
use estrin_testing::files::{self, Outcome, function_f};

#[test]
fn simplify_kernels() {
    files::check(include_str!("simplify_kernels.mlir"), run);
}

fn run(module: Module, passes: &[&str]) -> Result<Outcome, Diagnostic> {
    let mut function = function_f(&module).unwrap();
    match passes {
        ["simplify"] => simplify(&mut function, MathFeatures::PLAIN),
        ["simplify fma"] => simplify(&mut function, MathFeatures::WITH_FMA),
        ["clean_up"] => clean_up(&mut function),
        ["expand_math"] => {
            expand_math(&mut function, Default::default(), MathFeatures::PLAIN);
            clean_up(&mut function);
        }
        _ => panic!("cannot run {passes:?}"),
    }
    function.verify()?;
    Ok(Outcome { printed: function.to_string(), f: Some(function) })
}
