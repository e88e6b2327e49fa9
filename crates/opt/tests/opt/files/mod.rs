//! A file of tests for each pass. `estrin_testing::files` has the notation.

use estrin_ir::{Diagnostic, Module};
use estrin_opt::Pass;
use estrin_testing::files::{self, Outcome, function_f};

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!(stringify!($name), ".mlir"));
            files::check(text, run);
        }
    )*};
}
files!(
    canonicalize,
    branches,
    cse,
    inline,
    symbol_dce,
    approximate,
    rare_cases,
    arith_expand,
    math_expand,
    small_passes,
    tensors,
    spirv
);

fn run(mut module: Module, passes: &[&str]) -> Result<Outcome, Diagnostic> {
    for pass in passes {
        let mut words = pass.split(' ');
        let pass = Pass::find(words.next().unwrap()).unwrap();
        let options: Vec<_> =
            words.map(|word| word.split_once('=').unwrap_or((word, "true"))).collect();
        pass.configure(&options)?.run(&mut module, &[])?;
        estrin_mlir::verify(&module).unwrap();
    }
    Ok(Outcome { printed: estrin_mlir::print(&module, Default::default()), f: function_f(&module) })
}
