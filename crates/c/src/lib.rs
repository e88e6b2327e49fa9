//! The C library, on `estrin`'s public API. `include/estrin.h` has each function's contract.
//!
//! A pointer to one of our objects is an `Option` of a reference or a box here, which has the same
//! layout and makes null a case to handle. Work that could panic goes through [`contain`].

#![allow(unsafe_code)]

mod array;
mod error;
mod settings;

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::OnceLock;

use estrin::{DType, Program};
use smallvec::SmallVec;

use array::{Array, type_code};
use error::{Error, Kind, contain};
use settings::Settings;

#[cfg(panic = "abort")]
compile_error!("the C library turns a panic into an error, so it needs `panic = \"unwind\"`");

/// `estrin_kernel`
struct Kernel {
    compiled: estrin::Kernel,
    names: Vec<CString>,
    warning: OnceLock<CString>,
}

impl Kernel {
    fn new(text: &str, settings: &Settings) -> Result<Kernel, Error> {
        let read =
            if text.contains("func.func") { Program::from_mlir } else { Program::from_formula };
        let mut program = read(text)?;
        if let Some(entry) = settings.entry {
            program = program.with_entry(entry)?;
        }
        let arguments = program.arguments()?;
        let types: Vec<DType> =
            arguments.iter().map(|it| it.declared.unwrap_or(settings.dtype)).collect();
        Ok(Kernel {
            compiled: program.compile(&types, &settings.options)?,
            names: arguments.iter().map(|it| c_string(&it.name)).collect(),
            warning: OnceLock::new(),
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn estrin_compile(
    text: *const c_char,
    options: *const c_char,
    kernel: Option<&mut MaybeUninit<Option<Box<Kernel>>>>,
) -> Option<Box<Error>> {
    contain(|| {
        let kernel = kernel.ok_or_else(|| Error::null("the place for the kernel"))?.write(None);
        // SAFETY: each is null or a C string, as the header asks.
        let (text, options) = unsafe { (utf8(text, "the text")?, utf8(options, "an option")?) };
        let text = text.ok_or_else(|| Error::null("the text"))?;
        let settings = Settings::parse(options.unwrap_or_default())?;
        *kernel = Some(Box::new(Kernel::new(text, &settings)?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn estrin_run(
    kernel: Option<&Kernel>,
    inputs: *const Array,
    input_count: usize,
    outputs: *const Array,
    output_count: usize,
) -> Option<Box<Error>> {
    contain(|| {
        let kernel = kernel.ok_or_else(|| Error::null("the kernel"))?;
        // SAFETY: each list has so many arrays, which are as the header describes them.
        let (inputs, mut outputs): (SmallVec<[_; 4]>, SmallVec<[_; 2]>) = unsafe {
            let inputs = list(inputs, input_count, "the list of inputs")?.iter().enumerate();
            let outputs = list(outputs, output_count, "the list of outputs")?.iter().enumerate();
            (
                inputs.map(|(index, array)| array.input(index)).collect::<Result<_, _>>()?,
                outputs.map(|(index, array)| array.output(index)).collect::<Result<_, _>>()?,
            )
        };
        Ok(kernel.compiled.run(&inputs, &mut outputs)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn estrin_input_count(kernel: Option<&Kernel>) -> usize {
    kernel.map_or(0, |it| it.compiled.inputs().len())
}

#[unsafe(no_mangle)]
extern "C" fn estrin_output_count(kernel: Option<&Kernel>) -> usize {
    kernel.map_or(0, |it| it.compiled.outputs().len())
}

#[unsafe(no_mangle)]
extern "C" fn estrin_input_name(kernel: Option<&Kernel>, index: usize) -> *const c_char {
    kernel.and_then(|it| it.names.get(index)).map_or(null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn estrin_input_type(kernel: Option<&Kernel>, index: usize) -> i32 {
    type_code(kernel.and_then(|it| it.compiled.inputs().get(index)))
}

#[unsafe(no_mangle)]
extern "C" fn estrin_output_type(kernel: Option<&Kernel>, index: usize) -> i32 {
    type_code(kernel.and_then(|it| it.compiled.outputs().get(index)))
}

#[unsafe(no_mangle)]
extern "C" fn estrin_warning(kernel: Option<&Kernel>) -> *const c_char {
    let mut text = null();
    contain(|| {
        // A run may compile more code, and so be the first to meet the cause.
        if let Some(kernel) = kernel
            && let Some(warning) = kernel.compiled.warning()
        {
            text = kernel.warning.get_or_init(|| c_string(warning)).as_ptr();
        }
        Ok(())
    });
    text
}

#[unsafe(no_mangle)]
extern "C" fn estrin_kernel_free(kernel: Option<Box<Kernel>>) {
    contain(|| {
        drop(kernel);
        Ok(())
    });
}

/// # Safety
///
/// `text` is null, or a C string that lasts for `'a`.
unsafe fn utf8<'a>(text: *const c_char, what: &str) -> Result<Option<&'a str>, Error> {
    // SAFETY: as the caller promises.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| Error::new(Kind::Call, format!("{what} is not UTF-8")))
}

/// An empty list may be null.
///
/// # Safety
///
/// `start` is null, or points to `count` items that last for `'a`.
unsafe fn list<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T], Error> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Error::null(what)),
        // SAFETY: as the caller promises.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
