//! Names for generated code in Linux's `perf`, which reads them from `/tmp/perf-PID.map`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::sync::LazyLock;

use estrin_codegen::Code;

static IS_WANTED: LazyLock<bool> = LazyLock::new(|| {
    let setting = std::env::var_os("ESTRIN_PERF_MAP").unwrap_or_default();
    cfg!(target_os = "linux") && !setting.is_empty() && setting != "0"
});

/// Names the code at `start` if `ESTRIN_PERF_MAP` asks for that, and says whether it did. The map cannot
/// take a name back, so no other code may ever have the same address.
pub(super) fn name(code: &Code, start: *const u8) -> bool {
    if !*IS_WANTED {
        return false;
    }
    let line = |symbol: &estrin_codegen::Symbol| {
        let address = start.addr() + symbol.offset;
        format!("{address:x} {:x} estrin::{}\n", symbol.size, symbol.name.escape_debug())
    };
    // The process may have forked since the last time.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let written = append(&path, &code.symbols.iter().map(line).collect::<String>());
    if let Err(error) = &written {
        _ = writeln!(io::stderr(), "warning: estrin cannot write {path}: {error}");
    }
    written.is_ok()
}

/// In one write, since other threads and Python's own JIT support add to the same file.
fn append(path: &str, lines: &str) -> io::Result<()> {
    let mut options = OpenOptions::new();
    // Anyone can leave a link in /tmp, and the addresses are nobody else's business.
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.custom_flags(libc::O_NOFOLLOW).mode(0o600);
    }
    options.create(true).append(true).open(path)?.write_all(lines.as_bytes())
}
