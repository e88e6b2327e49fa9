//! NumPy's .npy files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use estrin_formula::Kind;
use npyz::{Endianness, NpyHeader, Order, TypeChar};

use crate::cli::array::Array;
use crate::cli::files::cannot;
use crate::kernel::{element_count, shape_text};
use crate::{DType, Error};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

const KINDS: [(TypeChar, Kind); 5] = [
    (TypeChar::Bool, Kind::Bool),
    (TypeChar::Int, Kind::Signed),
    (TypeChar::Uint, Kind::Unsigned),
    (TypeChar::Float, Kind::Float),
    (TypeChar::Complex, Kind::Complex),
];

pub(super) fn read(path: &Path) -> Result<Array, Error> {
    read_array(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => cannot("read", path, &"the file is truncated"),
        _ => cannot("read", path, &cause),
    })
}

fn read_array(path: &Path) -> io::Result<Array> {
    let mut file = File::open(path)?;
    let header = read_header(&mut file)?;
    let npyz::DType::Plain(descr) = header.dtype() else { return Err(structured()) };
    let size = descr.num_bytes().unwrap_or(0);
    let dtype = match KINDS.iter().find(|row| row.0 == descr.type_char()) {
        Some(&(_, kind)) => DType::sized(kind, size),
        // The format has no bf16, and ml_dtypes saves it as two raw bytes.
        None => (descr.type_char() == TypeChar::RawData && size == 2).then_some(DType::BF16),
    };
    let unsupported =
        || io::Error::other(format!("estrin has no type for its elements, `{descr}`"));
    let dtype = dtype.ok_or_else(unsupported)?;
    let shape = header.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX));
    let shape: Vec<usize> = shape.collect();
    let length = element_count(&shape).and_then(|count| count.checked_mul(size));
    let on_disk = file.metadata().ok().filter(|it| it.is_file()).map_or(u64::MAX, |it| it.len());
    if length.is_none_or(|length| length as u64 > on_disk) {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut array = Array::zeros(dtype, shape).map_err(io::Error::other)?;
    array.column_major = header.order() == Order::Fortran;
    file.read_exact(array.bytes_mut())?;
    if ![Endianness::of_machine(), Endianness::Irrelevant].contains(&descr.endianness()) {
        array.bytes_mut().chunks_exact_mut(dtype.part().size()).for_each(<[u8]>::reverse);
    }
    Ok(array)
}

/// npyz would allocate whatever length the file claims, and recurse as deeply as its brackets go.
fn read_header(file: &mut File) -> io::Result<NpyHeader> {
    let mut bytes = Vec::new();
    file.take(8).read_to_end(&mut bytes)?;
    let length_size = match bytes.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([version, _]) => return Err(io::Error::other(format!("format {version} is unknown"))),
        _ if bytes.starts_with(b"PK") => {
            return Err(io::Error::other("it is an .npz archive; save each array with `np.save`"));
        }
        _ if bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) => {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        _ => return Err(io::Error::other("it is not a .npy file")),
    };
    let mut length = [0; 4];
    file.read_exact(&mut length[..length_size])?;
    bytes.extend(&length[..length_size]);
    let mut text = vec![0; MAX_HEADER_BYTES.min(u32::from_le_bytes(length) as usize)];
    file.read_exact(&mut text)?;
    let damaged = || io::Error::other("its header is damaged");
    if text.contains(&b'[') {
        return Err(structured());
    }
    let brackets = text.iter().filter(|byte| b"({".contains(byte)).count();
    if text.len() == MAX_HEADER_BYTES || brackets != 2 || overflows(&text) {
        return Err(damaged());
    }
    NpyHeader::from_reader(bytes.chain(&text[..])).map_err(|_| damaged())
}

/// Whether the numbers in a header multiply to more than a length can be.
fn overflows(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<f64>().ok());
    numbers.map(|number| number.max(1.0)).product::<f64>() > i64::MAX as f64
}

fn structured() -> io::Error {
    io::Error::other("its elements are records; save each field as an array of its own")
}

/// What comes before the elements of `array` in a file of format 1.
pub(super) fn header(array: &Array) -> Vec<u8> {
    let (size, shape) = (array.dtype.size(), shape_text(&array.shape));
    let order = if size == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let kind = KINDS.iter().find(|row| row.1 == array.dtype.kind() && array.dtype != DType::BF16);
    let kind = kind.map_or(TypeChar::RawData, |row| row.0);
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': {shape}, }}");
    let before = MAGIC.len() + 4;
    let width = (before + text.len() + 1).next_multiple_of(64) - before - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
