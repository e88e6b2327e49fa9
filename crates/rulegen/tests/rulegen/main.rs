//! What the compiler makes of good and bad rules. Its clients' tests run the code that it generates.

use estrin_rulegen::{Source, compile, parse};

fn source(text: &str) -> [Source<'_>; 1] {
    [Source { path: "test.rules", text }]
}

fn errors(text: &str) -> Vec<String> {
    parse(&source(text)).err().unwrap_or_default().iter().map(ToString::to_string).collect()
}

fn rust(text: &str) -> String {
    compile("test", &source(text)).unwrap().swap_remove(0).text
}

#[test]
fn each_mistake_is_reported_at_its_line() {
    let deep = format!("{}x{} => x", "(NegF ".repeat(100), ")".repeat(100));
    for (rule, message) in [
        ("(Addf x y) => x", "unknown op `Addf`; the nearest is `AddF`"),
        ("(AddF x) => x", "`AddF` takes 2 operands, not 1"),
        ("(NegF x) => (SubF x)", "`SubF` takes 2 operands, not 1"),
        ("(NegF x) => y", "`y` is not bound"),
        ("(NegF x) => (Const [c])", "`c` is not bound"),
        ("(NegF x) => (NEG ...)", "the left side has no `...`"),
        ("(If ...) => v", "`...` needs an op with a fixed number of operands"),
        ("(NegF [a] x) => x", "`NegF` has no attribute"),
        ("(CmpI [Olt] x y) => x", "`CmpI` has no predicate `Olt`"),
        ("(IsNan x) => (CmpF x x)", "`CmpF` needs an attribute"),
        ("(Store <t> a x) => x", "`Store` has no result, and so no type"),
        ("(NegF <x> x) => x", "`x` names both a value and a type or attribute"),
        ("(NegF v) => v", "the name `v` is reserved"),
        ("(NegF (SinCos x)) => x", "write `(Result [N] (SinCos …))`"),
        ("(NegF (Result [2] (SinCos x))) => x", "`SinCos` has no result 2"),
        ("(NegF x) && a() || b() => x", "put `||` and its operands in brackets"),
        ("(NegF x) && a()", "missing `=>`"),
        ("(NegF x => x", "missing `)`"),
        ("(NegF x] => x", "unmatched `]`"),
        ("(NegF x) => x x", "`x` is left over after the rule"),
        ("((Add|Sub)F ...) => ((A|B|C) ...)", "`A|B|C` needs 2 alternatives, like those before it"),
        (&deep, "brackets nest more than 64 deep"),
    ] {
        assert_eq!(
            errors(&format!("// A comment\r\n\r\n{rule}\r\n")),
            [format!("test.rules:3: {message}")]
        );
    }
}

#[test]
fn a_shadowed_rule_is_a_mistake() {
    for (first, later, shadowed) in [
        ("(AddF x y)", "(AddF <F32> a (NegF b))", true),
        ("(AddF (NegF x) y)", "(AddF a (NegF (AbsF b)))", true),
        ("(SubF (NegF x) y)", "(SubF a (NegF b))", false),
        ("(SubI x x)", "(SubI a b)", false),
        ("(SubI x x)", "(SubI <I32> a a)", true),
        ("(CmpF [Olt | Ole] x y)", "(CmpF [Ole] x y)", true),
        ("(CmpF [Olt] x y)", "(CmpF [p] x y)", false),
        ("(ExtF <t> x:<u>)", "(ExtF <F64> x)", true),
        ("(Bitcast <t> x:<t>)", "(Bitcast x)", false),
        ("(Rare c ___)", "(Rare c x)", true),
        ("(Rare c x)", "(Rare c ___)", false),
        ("(NegF x) && v.nsz()", "(NegF x)", false),
        ("(NegF x) && v.nsz()", "(NegF x) && v.nnan() && v.nsz()", true),
    ] {
        let expected =
            shadowed.then_some("test.rules:2: this rule never fires: test.rules:1 matches first");
        assert_eq!(
            errors(&format!("{first} => v\n{later} => v")),
            Vec::from_iter(expected),
            "{later}"
        );
    }
}

#[test]
fn alternations_vary_together_within_an_axis() {
    let code = rust("((Add|Sub)F <F{32|64}> ...) => ((ADD|SUB)S{S|D} ...)");
    let variants: Vec<_> = code.split("fn rule").skip(1).collect();
    assert_eq!(variants.len(), 4);
    assert!(variants[2].contains("let F32 =") && variants[2].contains("cx.emit(SUBSS,"));
}

#[test]
fn only_asymmetric_patterns_are_commuted() {
    let commuted = |rule| parse(&source(rule)).unwrap()[0].root.commuted;
    assert!(commuted("(AddI x (Const [0])) => x"));
    assert!(commuted("(AddI x y) && x.is_odd() => x"));
    assert!(commuted("(CmpI [p] x (Const [c])) => x"));
    assert!(!commuted("(AddI x y) => x"));
    assert!(!commuted("(AddI x x) => x"));
    assert!(!commuted("(SubI x (Const [0])) => x"));
}

#[test]
fn a_rule_keeps_its_line() {
    let code =
        rust("\n(NegF m:(NegF x))\n  && m.fits(1.5)\n  => x\n(AbsF x) => (clear_sign x [31])\n");
    let lines: Vec<_> = code.lines().collect();
    assert!(lines[1].contains("if cx.fits(m,1.5)"));
    assert!(lines[4].contains("cx.clear_sign("));
}

#[test]
fn mangled_rules_never_panic() {
    let text = "(Add(F|I) <t> m:(MulF x (Const [-0.5])) _:<F{32|64}>) && let Some(r) = m.f(x) => (OP <t> [r] {x} (g x))\n\
                (CmpF [p @ (Olt | Ole)] (Result [1] (Rare c ___)) ...) // é\n  => (CmpF [p] c ...)";
    assert_eq!(errors(text), [""; 0]);
    let (original, mut rng) = (Vec::from_iter(text.chars()), fastrand::Rng::with_seed(1));
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut mangled = original.clone();
        let start = rng.usize(..mangled.len());
        let end = (start + rng.usize(..4)).min(mangled.len());
        let inserted = original.iter().skip(rng.usize(..original.len())).take(rng.usize(..4));
        mangled.splice(start..end, inserted.copied());
        accepted += usize::from(compile("test", &source(&String::from_iter(mangled))).is_ok());
    }
    assert!((1..3000).contains(&accepted));
}
