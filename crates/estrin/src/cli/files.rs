//! Reading text, and writing files whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::Error;
use crate::error::Source;

const MAX_TEXT_BYTES: u64 = 1 << 30;

/// The text of a file, or of standard input for `-`, without its byte order mark.
pub(super) fn read_source(path: &Path) -> Result<Arc<Source>, Error> {
    let read = || {
        let input: Box<dyn Read> =
            if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        if input.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)? as u64 == MAX_TEXT_BYTES {
            return Err(io::Error::other("it has 1 GiB or more"));
        }
        Ok(bytes)
    };
    let bytes = read().map_err(|cause| cannot("read", path, &cause))?;
    let mut text =
        String::from_utf8(bytes).or_else(|error| escape_stray_bytes(error.as_bytes(), path))?;
    let name = if is_standard(path) { "<stdin>".into() } else { path.display().to_string() };
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(Source::new(text, Some(name)))
}

/// Spells each byte that is not UTF-8 as `\XX`, which is harmless in a comment and means that very
/// byte in an MLIR string. A file with zero bytes is binary or UTF-16, and past such help.
fn escape_stray_bytes(bytes: &[u8], path: &Path) -> Result<String, Error> {
    if let Some(header) = bytes.strip_prefix(b"ML\xefR") {
        // The name of the producer follows one byte of version.
        let is_stablehlo = header.get(1..).is_some_and(|it| it.starts_with(b"StableHLO"));
        let tool = if is_stablehlo { "stablehlo-translate --deserialize" } else { "mlir-opt" };
        return Err(cannot("read", path, &"it is MLIR bytecode")
            .with_help(format!("turn it into text: `{tool} {} -o text.mlir`", path.display())));
    }
    if bytes.contains(&0) {
        return Err(cannot("read", path, &"it is not UTF-8").with_help("save it as UTF-8 text"));
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
    Ok(text)
}

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn cannot(verb: &str, path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(format!("cannot {verb} {}: {cause}", path.display()))
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Refuses an output that is the source under any name: another path, a link, or standard input.
pub(super) fn spare_source(source: Option<&Path>, output: &Path) -> Result<(), Error> {
    // Only plain files are opened: opening a pipe would wait for its other end.
    let identity = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let source = source.and_then(|path| match is_standard(path) {
        true => Handle::stdin().ok(),
        false => identity(path),
    });
    if source.is_some() && !is_standard(output) && identity(output) == source {
        return Err(cannot("write", output, &"it is the source").with_help("name another file"));
    }
    Ok(())
}

/// The file that writing to `path` would replace or create, with links followed.
pub(super) fn destination(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| {
        let path = std::path::absolute(path)?;
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// Writes one file, or standard output for `-`.
pub(super) fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Staged::write(path, &[bytes])?.commit()
}

/// A finished file that does not have its name yet. It vanishes unless it is committed.
pub(super) struct Staged(Option<(NamedTempFile, PathBuf)>);

impl Staged {
    pub fn write(path: &Path, chunks: &[&[u8]]) -> Result<Staged, Error> {
        let fill = |out: &mut dyn Write| chunks.iter().try_for_each(|chunk| out.write_all(chunk));
        if is_standard(path) {
            return print(fill).map(|()| Staged(None));
        }
        let stage = || {
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|it| !it.is_file()) {
                // A device or a pipe cannot be replaced.
                return fill(&mut File::create(path)?).map(|()| Staged(None));
            }
            let destination = destination(path)?;
            let folder = destination.parent().unwrap_or(&destination);
            let create = |path: &Path| File::create_new(path);
            let mut file = tempfile::Builder::new().prefix(".estrin").make_in(folder, create)?;
            if let Some(existing) = existing {
                file.as_file().set_permissions(existing.permissions())?;
            }
            fill(file.as_file_mut())?;
            Ok(Staged(Some((file, destination))))
        };
        stage().map_err(|cause: io::Error| cannot("write", path, &cause))
    }

    pub fn commit(self) -> Result<(), Error> {
        let Some((file, path)) = self.0 else { return Ok(()) };
        file.persist(&path).map(drop).map_err(|failed| cannot("write", &path, &failed.error))
    }
}
