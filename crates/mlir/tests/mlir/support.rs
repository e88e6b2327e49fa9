use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use estrin_mlir::{PrintOptions, locate, parse, print};

/// The name and the text of each file in a folder.
pub fn files(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mlir").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// What `mlir-opt-22` prints for each piece of `text`; nothing for one that it refuses.
pub fn upstream(text: &str, options: PrintOptions) -> Vec<String> {
    let mut child = Command::new("mlir-opt-22")
        .args(["--allow-unregistered-dialect", "--split-input-file"])
        .args(options.generic.then_some("--mlir-print-op-generic"))
        .args(options.locations.then_some("--mlir-print-debuginfo"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("mlir-opt-22, which scripts/test installs");
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(text.as_bytes()).unwrap());
        child.wait_with_output().unwrap()
    });
    assert!(output.status.code().is_some(), "mlir-opt-22 crashed");
    let printed = String::from_utf8(output.stdout).unwrap();
    printed
        .split("// -----\n")
        .map(|piece| piece.strip_suffix('\n').unwrap_or(piece).into())
        .collect()
}

#[track_caller]
pub fn reprint(text: &str, options: PrintOptions) -> String {
    let mut module = parse(text).unwrap_or_else(|error| panic!("{error:?}"));
    locate(&mut module, "<stdin>", text, (1, 1));
    print(&module, options)
}

#[track_caller]
pub fn assert_same_text(ours: &str, expected: &str, label: &str) {
    for (number, (ours, expected)) in (1..).zip(ours.lines().zip(expected.lines())) {
        assert_eq!(ours, expected, "{label}, line {number} of the output");
    }
    assert_eq!(ours.len(), expected.len(), "{label}");
}
