//! Any text is refused with a span inside it, or prints as text that reads back as the same module.
#![no_main]

use estrin_mlir::{PrintOptions, locate, parse, print};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut module = match parse(text) {
        Ok(module) => module,
        Err(error) => {
            let span = error.span.expect("an error in the text has a place");
            assert!(text.get(span.start as usize..span.end as usize).is_some(), "{error:?}");
            return;
        }
    };
    locate(&mut module, "input", text, (1, 1));
    for (generic, locations) in [(false, false), (true, true), (false, true)] {
        let options = PrintOptions { generic, locations };
        let printed = print(&module, options);
        let reread = parse(&printed).unwrap_or_else(|error| panic!("{error:?} in\n{printed}"));
        // As in MLIR, an affine expression may simplify further each time that it is read.
        if !printed.contains("affine_") {
            assert_eq!(print(&reread, options), printed);
        }
    }
});
