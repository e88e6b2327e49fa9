//! The environment variables that look inside the pipeline.
//!
//! `ESTRIN_DUMP` prints the IR after each pass that it lists, `ESTRIN_SKIP` leaves optional passes
//! out, and `ESTRIN_TIME` prints how long each step takes.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

struct Probes {
    dump: String,
    skip: String,
    time: bool,
}

static PROBES: LazyLock<Probes> = LazyLock::new(|| {
    let read = |name| std::env::var(name).unwrap_or_default();
    Probes {
        dump: read("ESTRIN_DUMP"),
        skip: read("ESTRIN_SKIP"),
        time: !read("ESTRIN_TIME").is_empty(),
    }
});

fn lists(names: &str, pass: &str) -> bool {
    names.split(',').any(|name| name == pass || name == "all")
}

pub(super) fn skips(pass: &str) -> bool {
    lists(&PROBES.skip, pass)
}

pub(super) fn dump(pass: &str, unit: &impl Display) {
    if lists(&PROBES.dump, pass) {
        _ = std::io::stderr().write_all(format!("// after {pass}\n{unit}").as_bytes());
    }
}

pub(crate) fn timed<R>(name: &str, step: impl FnOnce() -> R) -> R {
    let start = PROBES.time.then(Instant::now);
    let result = step();
    if let Some(start) = start {
        let microseconds = start.elapsed().as_secs_f64() * 1e6;
        _ = writeln!(std::io::stderr(), "{microseconds:10.1} µs  {name}");
    }
    result
}
