//! Errors as C sees them, and the barrier that no panic passes.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use estrin::ErrorKind;

use crate::c_string;

/// `estrin_error`
pub struct Error {
    kind: Kind,
    message: CString,
}

/// `estrin_kind`
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub enum Kind {
    Ok,
    Internal,
    Call,
    Program,
    Option,
    Array,
    Index,
    Memory,
    Device,
}

impl Error {
    pub fn new(kind: Kind, message: impl AsRef<str>) -> Error {
        Error { kind, message: c_string(message.as_ref()) }
    }

    pub fn null(what: &str) -> Error {
        Error::new(Kind::Call, format!("{what} is null"))
    }
}

impl From<estrin::Error> for Error {
    fn from(error: estrin::Error) -> Error {
        let kind = match error.kind() {
            ErrorKind::Option => Kind::Option,
            ErrorKind::Array | ErrorKind::Overflow => Kind::Array,
            ErrorKind::Axis | ErrorKind::Index => Kind::Index,
            ErrorKind::Memory => Kind::Memory,
            ErrorKind::Device => Kind::Device,
            _ => Kind::Program,
        };
        Error::new(kind, error.to_string())
    }
}

/// Does `work`, and gives its error, or its panic as one.
pub fn contain(work: impl FnOnce() -> Result<(), Error>) -> Option<Box<Error>> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::new(Kind::Internal, format!("a fault in estrin: {cause}")))
    });
    outcome.err().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn estrin_error_kind(error: Option<&Error>) -> Kind {
    error.map_or(Kind::Ok, |error| error.kind)
}

#[unsafe(no_mangle)]
extern "C" fn estrin_error_message(error: Option<&Error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn estrin_error_free(_: Option<Box<Error>>) {}

#[cfg(test)]
mod tests {
    use super::*;

    /// A panic that left this function would abort the test.
    extern "C" fn panics(way: u8) -> Option<Box<Error>> {
        contain(|| match way {
            0 => panic!("plain"),
            1 => panic!("way\0{way}"),
            _ => std::panic::panic_any(way),
        })
    }

    #[test]
    fn a_panic_becomes_an_error() {
        for (way, cause) in (0..).zip(["plain", "way\\01", "a panic"]) {
            let error = panics(way).unwrap();
            assert_eq!(error.kind, Kind::Internal);
            assert_eq!(error.message.to_str().unwrap(), format!("a fault in estrin: {cause}"));
        }
    }
}
