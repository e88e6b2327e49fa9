//! The files in the folders beside this one.

use estrin_mlir::{PrintOptions, parse};

use crate::support::{assert_same_text, files, reprint, upstream};

const CUSTOM: PrintOptions = PrintOptions { generic: false, locations: false };
const GENERIC: PrintOptions = PrintOptions { generic: true, locations: false };
const LOCATED: PrintOptions = PrintOptions { generic: false, locations: true };
const GENERIC_LOCATED: PrintOptions = PrintOptions { generic: true, locations: true };

#[test]
fn accepted_files_print_as_upstream_prints_them() {
    for (name, text) in files("accepted") {
        for options in [CUSTOM, GENERIC, LOCATED, GENERIC_LOCATED] {
            let label = format!("{name} {options:?}");
            assert_same_text(&reprint(&text, options), &upstream(&text, options)[0], &label);
        }
    }
}

#[test]
fn either_form_reads_back_as_the_same_module() {
    for (name, text) in files("accepted") {
        for options in [LOCATED, GENERIC_LOCATED] {
            let reread = reprint(&reprint(&text, options), GENERIC);
            assert_same_text(&reread, &reprint(&text, GENERIC), &name);
        }
    }
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    for (name, text) in files("accepted") {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t"));
        assert_same_text(&reprint(&saved, CUSTOM), &reprint(&text, CUSTOM), &name);
    }
}

#[test]
fn other_dialects_pass_through_in_generic_form() {
    for (name, text) in files("foreign") {
        let passed = reprint(&upstream(&text, GENERIC_LOCATED)[0], LOCATED);
        let expected = &upstream(&text, LOCATED)[0];
        assert!(!expected.is_empty());
        assert_same_text(&upstream(&passed, LOCATED)[0], expected, &name);
    }
}

/// The first paragraph of a file goes before each of the others. Those are one line of MLIR, and a
/// comment with a caret under the fault and the message.
#[test]
fn refused_files_get_their_message_and_upstream_refuses_them_too() {
    for (name, text) in files("refused") {
        let (prelude, cases) = text.split_once("\n\n").unwrap();
        let mut inputs = Vec::new();
        for case in cases.split("\n\n") {
            let (line, comment) = case.trim_end().split_once('\n').unwrap();
            let (margin, message) = comment.split_once("^ ").unwrap();
            let input = format!("{prelude}\n{line}\n");
            let Err(error) = parse(&input) else { panic!("{name} accepts {line}") };
            let column = error.span.unwrap().start as usize - prelude.len() - 1;
            assert_eq!((&*error.message, column), (message, margin.len()), "{name}: {line}");
            inputs.push(input);
        }
        let outputs = upstream(&inputs.join("// -----\n"), CUSTOM);
        assert_eq!(outputs, vec![""; inputs.len()], "{name}");
    }
}

#[test]
fn damaged_text_is_refused_or_prints_as_valid_text() {
    let mut random = fastrand::Rng::with_seed(5);
    let texts = files("accepted");
    let paragraphs: Vec<&str> = texts.iter().flat_map(|file| file.1.split("\n\n")).collect();
    let mut accepted = 0;
    for _ in 0..5000 {
        let paragraph = random.choice(&paragraphs).unwrap();
        let mut words: Vec<&str> = paragraph.split_inclusive([' ', '(', '<', '[', ',']).collect();
        let [here, there] = [(); 2].map(|()| random.usize(..words.len()));
        match random.u8(..3) {
            0 => words[here] = words[there],
            1 => words.truncate(here),
            _ => _ = words.remove(here),
        }
        let text = words.concat();
        if parse(&text).is_ok() {
            reprint(&reprint(&text, CUSTOM), GENERIC);
            accepted += 1;
        }
    }
    assert!((100..4900).contains(&accepted), "{accepted}");
}

#[test]
fn aliases_in_opaque_text_keep_their_names() {
    let text = r#"#unused = 1
#map = 2
!word = i32
"my.op"() {a = #my.pair<#map, !word>, b = affine_map<(i) -> (i + 1)>} : () -> ()"#;
    let expected = r#"#map = 2 : i64
!word = i32
#map1 = affine_map<(d0) -> (d0 + 1)>
module {
  "my.op"() {a = #my.pair<#map, !word>, b = #map1} : () -> ()
}
"#;
    assert_eq!(reprint(text, CUSTOM), expected);
}
