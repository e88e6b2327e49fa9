//! The commands that the manual shows, and `estrin bench`.

use std::path::Path;

use crate::support::Folder;

/// Each `$` line of a page's `console` blocks must succeed, and print the lines after it, if any.
#[test]
fn the_manuals_commands_print_what_it_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let binary = Path::new(env!("CARGO_BIN_EXE_estrin")).parent().unwrap().display();
    for page in ["README.md", "docs/formulas.md", "docs/cli.md"] {
        let (text, folder) = (std::fs::read_to_string(root.join(page)).unwrap(), Folder::new());
        let blocks = text.split("```console").skip(1).map(|it| it.split("```").next().unwrap());
        let examples: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
        assert!(!examples.is_empty(), "{page}");
        for example in examples {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed =
                folder.succeed(&["sh", "-c", &format!("PATH='{binary}':$PATH {command}")]);
            assert!(shown.is_empty() || printed.trim() == shown.trim(), "{command}\n{printed}");
        }
    }
}

#[test]
fn bench_gives_consistent_figures() {
    let folder = Folder::new();
    let bench = ["estrin", "bench", "-e", "g(x: f32, n: i8) = x * n"];
    let printed = folder.succeed(&[&bench[..], &["--range", "n=-5:5"]].concat());
    assert!(printed.starts_with("g compiles in "), "{printed}");
    let row = printed.lines().nth(3).unwrap().split_whitespace();
    let row: Vec<f64> = row.map(|figure| figure.parse().unwrap()).collect();
    let bytes_each = row[1] * row[2];
    assert!((bytes_each - 9.0).abs() < 0.5, "{printed}");

    for (range, message) in [("y=0:1", "no argument `y`"), ("n=0:200", "i8"), ("x=0:inf", "finite")]
    {
        folder.fail(&[&bench[..], &["--range", range]].concat(), 1, message);
    }
}
