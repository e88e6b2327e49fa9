//! The flags of `mlir-opt` that real command lines carry.

use crate::support::Folder;

const ALIASED: &str = r#"#map = affine_map<(d0) -> (d0 + 1)>
func.func private @unused()
func.func @f(%x: f32, %m: memref<4xf32, #map>) -> f32 attributes {blob = dense_resource<b> : tensor<1xi8>} {
  %a = math.exp %x : f32 loc(callsite("inner" at "outer":1:2))
  %b = math.exp %x : f32
  return %a : f32
}
{-# dialect_resources: { builtin: { b: "0x0100000001" } } #-}
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in.mlir", ALIASED);
    folder
}

fn estrin<'w>(flags: &[&'w str]) -> Vec<&'w str> {
    [&["estrin", "opt", "in.mlir"], flags].concat()
}

fn upstream<'w>(flags: &[&'w str]) -> Vec<&'w str> {
    [&["mlir-opt-22", "in.mlir"], flags].concat()
}

#[test]
fn they_give_what_upstream_gives() {
    let folder = folder();
    for flags in [
        &["--mlir-print-local-scope"][..],
        &["-mlir-print-local-scope", "-mlir-print-debuginfo", "-mlir-print-op-generic"],
        &["--symbol-dce", "--verify-each", "--mlir-disable-threading", "--verify-diagnostics"],
        &["--cse", "--symbol-dce", "--verify-each=0", "--mlir-print-op-on-diagnostic=false"],
        &["--mlir-print-op-generic", "--mlir-print-op-generic=false"],
        &["--mlir-print-op-generic=False", "--mlir-print-op-generic=TRUE"],
        &["--emit-bytecode", "--emit-bytecode=0", "--mlir-timing-display=tree"],
        &["--split-input-file=// -----", "--output-split-marker", "// -----"],
        &["--canonicalize=top-down disable-patterns= enable-patterns={}"],
    ] {
        assert_eq!(folder.succeed(&estrin(flags)), folder.succeed(&upstream(flags)), "{flags:?}");
    }
}

/// Upstream's dump of a pipeline spells out every option at its default.
#[test]
fn a_pipeline_that_upstream_dumps_means_the_same_as_its_flags() {
    let folder = Folder::new();
    folder.write(
        "in.mlir",
        "func.func private @twice(%x: f32) -> f32 {
           %y = arith.addf %x, %x : f32
           return %y : f32
         }
         func.func @f(%x: f32) -> f32 {
           %y = call @twice(%x) : (f32) -> f32
           return %y : f32
         }",
    );
    let theirs = folder.succeed(&["mlir-opt-22", "--list-passes"]);
    let flags = estrin_opt::PASSES.iter().map(|pass| format!("--{}", pass.name));
    let flags: Vec<_> =
        flags.filter(|flag| theirs.split_whitespace().any(|it| it == flag)).collect();
    assert!(flags.len() >= 15, "{flags:?}");
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    folder.write("empty.mlir", "");
    let dumping = [&["mlir-opt-22", "empty.mlir", "--dump-pass-pipeline"], &flags[..]].concat();
    let said = String::from_utf8(folder.command(&dumping).output().unwrap().stderr).unwrap();
    let pipeline = &said[said.find("builtin.module(").unwrap()..];
    assert!(pipeline.contains("top-down=true"), "{pipeline}");
    assert_eq!(folder.succeed(&estrin(&["-p", pipeline])), folder.succeed(&estrin(&flags)));
}

#[test]
fn a_value_that_is_not_offered_is_refused_by_name() {
    let folder = folder();
    for (flags, message) in [
        (&["--emit-bytecode=false", "--emit-bytecode"][..], "'--emit-bytecode' is offered only"),
        (&["--mlir-timing-display=list"], "its default, 'tree'"),
        (&["--canonicalize=top-down=false"], "does not offer `top-down=false`"),
        (&["--canonicalize=disable-patterns=A"], "its default, which is empty"),
        (&["--verify-each=maybe"], "expected 'true' or 'false'"),
        (&["--math-approximate=rare-cases=skip"], "`select` or `branch`"),
    ] {
        folder.fail(&estrin(flags), 2, message);
    }
    folder.fail(&estrin(&["-p", "builtin.module(func.func(symbol-dce))"]), 1, "runs on a module");
}

#[test]
fn symbol_dce_in_a_named_module_keeps_what_the_outside_may_use() {
    let folder = Folder::new();
    let inner = "module @m {\n func.func nested @kept()\n func.func private @gone()\n}";
    folder.write("in.mlir", format!("func.func private @outside()\n{inner}"));
    let flags = ["-p", "builtin.module(builtin.module(symbol-dce))"];
    let printed = folder.succeed(&estrin(&flags));
    assert!(printed.contains("@kept") && !printed.contains("@gone"), "{printed}");
    assert_eq!(printed, folder.succeed(&upstream(&flags)));
}

#[test]
fn local_scope_defines_only_the_aliases_that_opaque_text_mentions() {
    let folder = Folder::new();
    let map = "affine_map<(d0) -> (d0)>";
    folder
        .write("in.mlir", format!("#m = {map}\n\"my.op\"() {{a = #m, b = #my.b<#m>}} : () -> ()"));
    let printed = folder.succeed(&estrin(&["--mlir-print-local-scope"]));
    let start = format!("#m = {map}\nmodule {{\n  \"my.op\"() {{a = {map}, b = #my.b<#m>}}");
    assert!(printed.starts_with(&start), "{printed}");
}

#[test]
fn local_scope_stops_at_its_limit_when_locations_double() {
    let link = |n| format!("#l{} = loc(callsite(#l{n} at #l{n}))\n", n + 1);
    let chain: String = (0..60).map(link).collect();
    let text = format!("#l0 = loc(\"a\")\n{chain}\"my.op\"() : () -> () loc(#l60)");
    let options = estrin_mlir::PrintOptions { locations: true, ..Default::default() };
    let module = estrin_mlir::parse(&text).unwrap();
    assert_eq!(estrin_mlir::print_in_local_scope(&module, options, 10_000), None);
}

#[test]
fn markers_may_be_chosen() {
    let folder = Folder::new();
    folder.write("in.mlir", "\n#cut\n#cut  ?");
    let words = estrin(&["--split-input-file=#cut", "--output-split-marker=// cut"]);
    folder.fail(&words, 1, "in.mlir:3:7");
    let printed = folder.command(&words).output().unwrap().stdout;
    assert_eq!(printed, b"module {\n}\n\n// cut\nmodule {\n}\n\n// cut\n");
}

#[test]
fn verifying_and_dumping_happen_where_they_are_asked_for() {
    let flags = ["--symbol-dce", "--cse", "--mlir-timing"];
    let said = |more: &str| {
        let output = folder().command(&estrin(&[&flags[..], &[more]].concat())).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    // The report lists its rows in the order that they first ran.
    let is_verified_first =
        |said: String| said.find("Verifier").unwrap() < said.find("  cse").unwrap();
    assert!(is_verified_first(said("--verify-each")));
    assert!(!is_verified_first(said("--verify-each=false")));
    let dumps = said("--mlir-print-ir-before-all");
    let has_unused: Vec<_> =
        dumps.split("IR Dump Before").skip(1).map(|dump| dump.contains("@unused")).collect();
    assert_eq!(has_unused, [true, false]);
}

/// Both tools name the value in their message for this.
const BAD: &str = "func.func @f(%x: f32, %x: f32) { return }";

#[test]
fn expected_diagnostics_pass_and_fail_as_upstream_has_them() {
    let folder = Folder::new();
    let good = "func.func private @g()";
    for (text, check, failure) in [
        (format!("{BAD} // expected-error {{{{'%x'}}}}"), "all", ""),
        (format!("{good}\n// -----\n// expected-error@+2 {{{{%x}}}}  \n\n{BAD}"), "all", ""),
        (
            format!(
                "// expected-error @below {{{{%}}}}\n// expected-error @below {{{{x}}}}\n{BAD}"
            ),
            "all",
            "",
        ),
        (
            format!("{BAD}\n// expected-error @above {{{{%x}}}}\n// expected-error@-2{{{{x}}}}"),
            "all",
            "",
        ),
        (format!("{good} // expected-error, in prose"), "all", ""),
        (BAD.into(), "only-expected", ""),
        (BAD.into(), "all", "unexpected error: "),
        (format!("{BAD} // expected-error {{{{other words}}}}"), "all", "\"other words\" was not"),
        (format!("// expected-error {{{{%x}}}}\n{BAD}"), "only-expected", "\"%x\" was not"),
        (format!("{BAD} // expected-warning {{{{%x}}}}"), "all", "expected warning"),
        (format!("{good}\n// -----\n// expected-error @unknown {{{{x}}}}"), "all", "in.mlir:3:4"),
    ] {
        folder.write("in.mlir", &text);
        let check = format!("--verify-diagnostics={check}");
        let flags = ["--split-input-file", &check];
        let theirs = folder.command(&upstream(&flags)).output().unwrap();
        if failure.is_empty() {
            assert_eq!(folder.succeed(&estrin(&flags)).as_bytes(), theirs.stdout, "{text}");
        } else {
            folder.fail(&estrin(&[&flags[..], &["-o", "out.mlir"]].concat()), 1, failure);
            assert!(!theirs.status.success(), "{text}");
        }
    }
    folder.write("in.mlir", format!("{BAD} // expected-error-re {{{{{{{{.*}}}}}}}}"));
    folder.fail(&estrin(&["--verify-diagnostics"]), 1, "'expected-error-re' is not supported");
}
