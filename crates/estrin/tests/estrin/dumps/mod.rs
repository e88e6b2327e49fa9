//! File tests on what `ESTRIN_DUMP` prints after a row of the pass table.
//!
//! Each piece between `// -----` lines is MLIR with three kinds of comment: `// after:` names the
//! rows, `// flags:` gives the options of `estrin compile`, and `filecheck`'s directives say what
//! the dumps hold. `NAME` is compiled before `NAME_map`, so a row that serves both prints twice.
//! `$V` matches the name of any value.

use filecheck::{CheckerBuilder, NO_VARIABLES};

use crate::support::Folder;

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            include_str!(concat!(stringify!($name), ".mlir")).split("// -----\n").for_each(check);
        }
    )*};
}
files!(back_ends, legalize, sink, if_convert, speculate, schedule, interleave, widen, build_loop);

fn directive<'text>(piece: &'text str, name: &str) -> &'text str {
    let prefix = format!("// {name}: ");
    let found = piece.lines().find_map(|line| line.strip_prefix(&prefix));
    found.unwrap_or_else(|| panic!("no `{prefix}` line in\n{piece}"))
}

fn check(piece: &str) {
    let folder = Folder::new();
    let mut command = folder.write("piece.mlir", piece).command(&["estrin", "compile"]);
    command.args(["piece.mlir", "-o", "piece.o"]).args(directive(piece, "flags").split(' '));
    let output = command.env("ESTRIN_DUMP", directive(piece, "after")).output().unwrap();
    let dump = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && dump.starts_with("// after "), "{piece}\n{dump}");
    let checker =
        CheckerBuilder::new().text(r"regex: V=v\d+").unwrap().text(piece).unwrap().finish();
    let (passed, explanation) = checker.explain(&dump, NO_VARIABLES).unwrap();
    assert!(passed && piece.contains("// check: "), "{piece}\n{explanation}");
}
