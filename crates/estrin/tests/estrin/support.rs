//! A scratch folder in which to run the command, and .npy files made byte by byte.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `estrin` is the one under test.
    pub fn command(&self, words: &[&str]) -> Command {
        let program = if words[0] == "estrin" { env!("CARGO_BIN_EXE_estrin") } else { words[0] };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(&self.0);
        command
    }

    fn output(&self, words: &[&str]) -> Output {
        self.command(words).output().unwrap_or_else(|error| panic!("{}: {error}", words[0]))
    }

    /// What a command prints, which must succeed.
    #[track_caller]
    pub fn succeed(&self, words: &[&str]) -> String {
        let output = self.output(words);
        let [printed, said] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{words:?}: {printed}{said}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// What a script prints, which must succeed. `estrin` in it is the one under test.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let folder = Path::new(env!("CARGO_BIN_EXE_estrin")).parent().unwrap().display();
        self.succeed(&["sh", "-c", &format!("PATH='{folder}':$PATH\n{script}")])
    }

    /// The command must exit with `status`, say `message`, and leave no new file.
    #[track_caller]
    pub fn fail(&self, words: &[&str], status: i32, message: &str) {
        let before = self.names();
        let output = self.output(words);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{words:?}: {said}");
        assert!(said.contains(message), "{words:?}: {said}");
        assert_eq!(self.names(), before, "{words:?}");
    }

    /// The words that `estrin run -e FORMULA ARGUMENTS` prints, with a space between them.
    #[track_caller]
    pub fn run(&self, formula: &str, arguments: &str) -> String {
        let printed = self.succeed(&run_words(formula, arguments));
        printed.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

pub fn run_words<'w>(formula: &'w str, arguments: &'w str) -> Vec<&'w str> {
    ["estrin", "run", "-e", formula].into_iter().chain(arguments.split_whitespace()).collect()
}

/// A file of the given format version, with any text as its header.
pub fn npy_with(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length_size = if version == 1 { 2 } else { 4 };
    let width = (9 + length_size + header.len()).next_multiple_of(64) - 9 - length_size;
    let header = format!("{header:width$}\n");
    let length = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..length_size], header.as_bytes(), data].concat()
}

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_with(
        1,
        &format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"),
        data,
    )
}

pub fn f32_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
