//! The files of the repository that the commands rewrite.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The path and the text of the only file under `folder` that contains `marker`.
pub fn containing(folder: &str, marker: &str) -> Result<(PathBuf, String)> {
    let (mut pending, mut found) = (vec![in_repository(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                pending.push(entry?.path());
            }
        } else if path.extension().is_some_and(|it| it == "md" || it == "rs") {
            let text = fs::read_to_string(&path)?;
            found.extend(text.contains(marker).then_some((path, text)));
        }
    }
    let [only] =
        found.try_into().map_err(|_| format!("`{marker}` must be in one file of {folder}"))?;
    Ok(only)
}
