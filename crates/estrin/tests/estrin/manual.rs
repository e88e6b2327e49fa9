//! The commands that the manual shows, and `estrin bench`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Folder;

/// Each `$` line of a `console` block must succeed, print the lines after it and nothing else, and
/// write the file that its `-o` names.
#[test]
fn the_manuals_commands_print_what_it_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let binary = Path::new(env!("CARGO_BIN_EXE_estrin")).parent().unwrap().display();
    let mut commands = 0;
    for page in [vec![root.join("README.md")], pages(&root.join("docs"))].concat() {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), Folder::new());
        let blocks = text.split("```console").skip(1).map(|it| it.split("```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed =
                folder.succeed(&["sh", "-c", &format!("PATH='{binary}':$PATH {command}")]);
            let output = command.split_whitespace().skip_while(|&word| word != "-o").nth(1);
            assert!(matches(shown.trim(), printed.trim()), "{page:?}: {command}\n{printed}");
            assert!(output.is_none_or(|name| !folder.read(name).is_empty()), "{command}");
            commands += 1;
        }
    }
    assert!(commands >= 10, "only {commands} commands were found");
}

/// The lines of each `text ROW` block must be in the last dump of that row, in order.
#[test]
fn the_tour_shows_what_each_stage_gives() {
    /// Without the numbers of values and registers, such as `v12` and `%ymm3`.
    fn unnumbered(line: &str) -> String {
        line.trim().chars().fold(String::new(), |mut kept, next| {
            let is_number = next.is_ascii_digit() && kept.ends_with(['v', 'r', 'f', 'i', 'm']);
            kept.extend((!is_number).then_some(next));
            kept
        })
    }
    let tour = include_str!("../../../../docs/internals/tour.md");
    let command = tour.lines().find(|line| line.contains("ESTRIN_DUMP=")).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_estrin")).parent().unwrap().display();
    let dumps = Folder::new().succeed(&["sh", "-c", &format!("PATH='{binary}' {command} 2>&1")]);
    let blocks: Vec<_> = tour.split("```text ").skip(1).collect();
    assert!(blocks.len() >= 10);
    for block in blocks {
        let (row, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
        let (_, rest) = dumps.rsplit_once(&format!("// after {row}\n")).unwrap();
        let dump = rest.split("// after ").next().unwrap();
        let mut printed = dump.lines().map(unnumbered);
        for line in shown.lines().map(unnumbered).filter(|line| line != "...") {
            assert!(printed.any(|it| it == line), "`{line}` is not in place in {row}:\n{dump}");
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let anchor = |heading: &str| {
        let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        let words: String = heading.to_lowercase().chars().filter(is_kept).collect();
        words.trim().replace(' ', "-")
    };
    let front = ["README.md", "CONTRIBUTING.md"].map(|name| root.join(name));
    for page in front.into_iter().chain(pages(&root.join("docs"))) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|it| it.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = fs::read_to_string(path).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let mut headings = target.lines().filter(|it| it.starts_with('#')).map(anchor);
            assert!(heading.is_empty() || headings.any(|it| it == heading), "{page:?}: {link}");
        }
    }
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.is_dir() {
        true => pages(&path),
        false => Vec::from_iter(path.extension().is_some_and(|it| it == "md").then_some(path)),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| within(entry.unwrap().path())).collect()
}

/// In `shown`, `...` stands for any text, such as a time.
fn matches(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == printed };
    printed.strip_prefix(start).is_some_and(|printed| {
        (0..=printed.len()).filter_map(|skip| printed.get(skip..)).any(|it| matches(rest, it))
    })
}

#[test]
fn only_an_ellipsis_hides_output() {
    assert!(matches("in ... ms\n...", "in 0.5 ms\nrows"));
    for (shown, printed) in [("", "1.0"), ("1.0", "1.0\n2.0"), ("in ... ms", "in 0.5 s")] {
        assert!(!matches(shown, printed), "{shown}");
    }
}

#[test]
fn bench_gives_consistent_figures() {
    let folder = Folder::new();
    let bench = ["estrin", "bench", "-e", "g(x: f32, n: i8, k: uniform f32) = x * n + k"];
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
