//! Any text is refused with a span inside it, or makes a valid function for arguments of any type.
#![no_main]

use estrin_formula::{Binding, DType, lower, parse};
use estrin_ir::{Diagnostic, Flags};

fn check_span(text: &str, error: &Diagnostic) {
    let is_inside =
        |span: estrin_ir::Span| text.get(span.start as usize..span.end as usize).is_some();
    assert!(error.span.is_none_or(is_inside), "{error:?}");
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let graph = match parse(text, &|_| false) {
        Ok(formula) => formula.graph,
        Err(error) => return check_span(text, &error),
    };
    // The length picks the types, so that the seeds stay plain formulas.
    for stride in [0, 1, 5] {
        let dtypes = (0..)
            .map(|index| DType::all().cycle().nth((text.len() + index * stride) % 64).unwrap());
        let bind = |(parameter, dtype): (&estrin_formula::Parameter, _)| {
            parameter.declared.unwrap_or(dtype).into()
        };
        let bindings: Vec<Binding> = graph.parameters().iter().zip(dtypes).map(bind).collect();
        match lower(&graph, &bindings, Flags::empty()) {
            Ok(lowered) => lowered.function.verify().unwrap(),
            Err(error) => check_span(text, &error),
        }
    }
});
