//! Input that is huge or deep. A test's thread has a stack of 2 MiB.

use estrin_ir::{AttrData, Imm};
use estrin_mlir::{PrintOptions, parse};

use crate::support::{assert_same_text, reprint, upstream};

fn with_attribute(attribute: &str) -> String {
    format!("\"my.op\"() {{a = {attribute}}} : () -> ()")
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inside.into(), close.repeat(depth)].concat()
}

fn nestings(depth: usize) -> [String; 6] {
    [
        format!("%c = ub.poison : i1 {}", nested("scf.if %c {", "", "}", depth)),
        with_attribute(&nested("[", "", "]", depth)),
        with_attribute(&nested("tuple<", "", ">", depth)),
        with_attribute(&format!("loc({})", nested("\"n\"(", "unknown", ")", depth))),
        with_attribute(&format!(
            "affine_map<(i) -> ({})>",
            nested("(", "i", " floordiv 2 + i)", depth)
        )),
        with_attribute(&format!(
            "dense<{}> : tensor<{}i1>",
            nested("[", "1", "]", depth),
            "1x".repeat(depth)
        )),
    ]
}

#[test]
fn deep_nesting_works_up_to_the_limit() {
    for text in nestings(4000) {
        let printed = reprint(&text, PrintOptions::default());
        assert_eq!(reprint(&printed, PrintOptions::default()), printed);
    }
    for text in nestings(100_000) {
        assert_eq!(parse(&text).unwrap_err().message, "this is nested more than 4096 levels deep");
    }
}

#[test]
fn huge_types_are_never_spelled_out() {
    for constant in [
        "dense<1.500000e+00> : tensor<1000000000xf32>",
        "dense<-7> : tensor<1000000000x1000000000x1000000000xi16777215>",
        "dense<[1, -2]> : vector<2xi16777215>",
        "-1 : i16777215",
    ] {
        let printed = reprint(&format!("%0 = arith.constant {constant}"), PrintOptions::default());
        assert!(printed.ends_with(&format!(" = arith.constant {constant}\n}}\n")), "{printed}");
    }
    let digits = "9".repeat(5_000_000);
    assert_eq!(
        parse(&with_attribute(&digits)).unwrap_err().message,
        "this is out of range for 'i64'"
    );
}

#[test]
fn aliases_that_double_on_each_line_are_refused() {
    let doubling = |level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1);
    let text = format!("#a0 = 1\n{}", (0..100).map(doubling).collect::<String>());
    assert_eq!(parse(&text).unwrap_err().message, "aliases stand for over 256 MiB of text");
}

#[test]
fn a_large_constant_stays_in_bytes() {
    let elements: Vec<String> = (0..70_000).map(|index| (index % 7 - 3).to_string()).collect();
    let text = format!("%0 = arith.constant dense<[{}]> : tensor<70000xi12>", elements.join(","));
    let printed = reprint(&text, PrintOptions::default());
    assert_same_text(&printed, &upstream(&text, PrintOptions::default())[0], "as a list");
    assert_same_text(&reprint(&printed, PrintOptions::default()), &printed, "in hex");

    let module = parse(&printed).unwrap();
    let constant = module.ir.ops(module.ir.entry_block(module.region()))[0];
    let Imm::Attr(value) = module.ir[constant].imm else { panic!("it is no splat") };
    assert!(
        matches!(module.ir.attr_data(value), AttrData::Packed { bytes, .. } if bytes.len() == 140_000)
    );
}

#[test]
fn locations_that_double_on_each_line_stay_shared() {
    let doubling = |level| format!("#a{} = loc(callsite(#a{level} at #a{level}))\n", level + 1);
    let aliases = format!("#a0 = loc(unknown)\n{}", (0..100).map(doubling).collect::<String>());
    for attribute in ["#a100", "#my.opaque<#a100>"] {
        let text = aliases.clone() + &with_attribute(attribute);
        assert!(reprint(&text, PrintOptions::default()).len() < 2 * text.len());
    }
}
