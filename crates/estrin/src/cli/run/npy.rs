//! NumPy's .npy files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use estrin_formula::{DTypeExt, Kind};
use py_literal::Value;

use crate::cli::array::Array;
use crate::cli::files::cannot;
use crate::kernel::{element_count, shape_text};
use crate::{DType, Error};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

const KINDS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('i', Kind::Signed),
    ('u', Kind::Unsigned),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

const OWN_ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };

struct Header {
    dtype: DType,
    is_swapped: bool,
    column_major: bool,
    shape: Vec<usize>,
}

pub(super) fn read(path: &Path) -> Result<Array, Error> {
    read_array(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => cannot("read", path, &"the file is truncated"),
        _ => cannot("read", path, &cause),
    })
}

fn read_array(path: &Path) -> io::Result<Array> {
    let mut file = File::open(path)?;
    let text = read_header(&mut file)?;
    let Header { dtype, is_swapped, column_major, shape } =
        parse(&text).map_err(io::Error::other)?;
    let length = element_count(&shape).and_then(|count| count.checked_mul(dtype.size()));
    let length = length.ok_or_else(|| io::Error::other(too_large(&shape_text(&shape))))?;
    if file.metadata().is_ok_and(|it| it.is_file() && it.len() < length as u64) {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut array = Array::zeros(dtype, shape).map_err(io::Error::other)?;
    array.column_major = column_major;
    file.read_exact(array.bytes_mut())?;
    if is_swapped {
        array.bytes_mut().chunks_exact_mut(dtype.part().size()).for_each(<[u8]>::reverse);
    }
    Ok(array)
}

/// The text of the header, which is a Python dict.
fn read_header(file: &mut File) -> io::Result<String> {
    let refuse = |cause: &str| Err(io::Error::other(cause));
    let mut bytes = Vec::new();
    file.take(8).read_to_end(&mut bytes)?;
    let length_size = match bytes.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([version, _]) => return refuse(&format!("format {version} is unknown")),
        _ if bytes.starts_with(b"PK") => {
            return refuse("it is an .npz archive; save each array with `np.save`");
        }
        _ if bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) => {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        _ => return refuse("it is not a .npy file"),
    };
    let mut length = [0; 4];
    file.read_exact(&mut length[..length_size])?;
    let length = u32::from_le_bytes(length) as usize;
    let mut text = vec![0; length.min(MAX_HEADER_BYTES)];
    file.read_exact(&mut text)?;
    let text = String::from_utf8_lossy(&text);
    // Records come first, since they may have any length and any depth of brackets.
    let descr =
        text.split_once("descr").map(|(_, rest)| rest.trim_start_matches(['\'', '"', ':', ' ']));
    if descr.is_some_and(|descr| descr.starts_with(['[', '{'])) {
        refuse("its elements are structured records; save each field as an array of its own")
    } else if descr.is_some_and(|descr| descr.starts_with('(')) {
        refuse("its elements are subarrays; save it with their axes in its shape")
    } else if length > MAX_HEADER_BYTES {
        refuse(&format!("its header is too long: {length} bytes, of at most {MAX_HEADER_BYTES}"))
    } else {
        Ok(text.into())
    }
}

fn parse(text: &str) -> Result<Header, String> {
    // Python 2 wrote a length as `3L`. The parser's time grows steeply with the depth of brackets.
    let text = text.trim().replace("L,", ",").replace("L)", ")");
    let is_shallow = text.matches(['(', '[', '{']).count() <= 4;
    let Some(Ok(Value::Dict(entries))) = is_shallow.then(|| text.parse()) else {
        return Err("its header is not a Python dict of descr, fortran_order and shape".into());
    };
    let entry = |name: &str| {
        let found = entries.iter().find(|(key, _)| key.as_string().is_some_and(|key| key == name));
        found.map(|(_, value)| value).ok_or_else(|| format!("its header has no `{name}`"))
    };
    let (descr, order, shape) = (entry("descr")?, entry("fortran_order")?, entry("shape")?);
    let descr = descr.as_string().ok_or_else(|| format!("its descr, {descr}, names no type"))?;
    let dtype = element_type(descr.trim_start_matches(['<', '>', '|', '=']))
        .map_err(|what| format!("its elements, `{descr}`, are {what}"))?;
    let is_swapped = descr.starts_with(['<', '>']) && !descr.starts_with(OWN_ORDER);
    let not_boolean = || format!("its fortran_order, {order}, is neither True nor False");
    let column_major = order.as_boolean().ok_or_else(not_boolean)?;
    let no_tuple = || format!("its shape, {shape}, is not a tuple of integers");
    let length = |length: &Value| match length.as_integer().ok_or_else(no_tuple)? {
        whole if *whole < 0.into() => Err(format!("its shape, {shape}, has a negative length")),
        whole => usize::try_from(whole).map_err(|_| too_large(shape)),
    };
    let shape =
        shape.as_tuple().ok_or_else(no_tuple)?.iter().map(length).collect::<Result<_, _>>()?;
    Ok(Header { dtype, is_swapped, column_major, shape })
}

fn too_large(shape: &dyn std::fmt::Display) -> String {
    format!("its shape, {shape}, is too large for any array")
}

/// The type that a letter and a size name, or else what such elements are.
fn element_type(code: &str) -> Result<DType, &'static str> {
    let mut letters = code.chars();
    let (letter, size) = (letters.next(), letters.as_str().parse().ok());
    let kind = KINDS.iter().find(|row| Some(row.0) == letter).map(|row| row.1);
    let sized = kind.zip(size).and_then(|(kind, size)| DType::sized(kind, size));
    let named = || DType::all().find(|dtype| dtype.numpy_name() == code);
    sized.or_else(named).map_or_else(
        || match (letter, size) {
            // The format has no bf16, and ml_dtypes saves it as two raw bytes.
            (Some('V'), Some(2)) => Ok(DType::BF16),
            (Some('V'), _) => Err("raw bytes of the type void; view them as numbers"),
            (Some('O'), _) => Err("pickled Python objects; convert them with `.astype(float)`"),
            (Some('S' | 'U' | 'a'), _) => Err("strings; convert them with `.astype(float)`"),
            (Some('M'), _) => Err("dates of the type datetime64; use `.astype(np.int64)`"),
            (Some('m'), _) => Err("durations of the type timedelta64; use `.astype(np.int64)`"),
            (Some('f'), Some(9..)) => Err("long doubles; use `.astype(np.float64)`"),
            (Some('c'), Some(17..)) => Err("complex long doubles; use `.astype(np.complex128)`"),
            _ => Err("of no type that estrin knows, such as `<f8`"),
        },
        Ok,
    )
}

/// What comes before the elements of `array` in a file of format 1.
pub(super) fn header(array: &Array) -> Vec<u8> {
    let (size, shape) = (array.dtype.size(), shape_text(&array.shape));
    let order = if size == 1 { '|' } else { OWN_ORDER };
    let kind = KINDS.iter().find(|row| row.1 == array.dtype.kind() && array.dtype != DType::BF16);
    let kind = kind.map_or('V', |row| row.0);
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': {shape}, }}");
    let before = MAGIC.len() + 4;
    let width = (before + text.len() + 1).next_multiple_of(64) - before - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
