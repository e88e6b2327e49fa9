//! Hexadecimal floats, as Sollya prints them, read while the crate compiles.

use estrin_ir::two_to;

/// The value of a literal such as `-0x1.62e43p-1`, which must be a normal f64 or zero.
pub const fn hex(text: &str) -> f64 {
    let (negative, mut rest) = strip_minus(text.as_bytes());
    let (mut digits, mut fraction_bits, mut in_fraction) = (0u64, 0, false);
    while let [first, tail @ ..] = rest {
        rest = tail;
        match *first {
            b'p' => break,
            b'x' => {}
            b'.' => in_fraction = true,
            digit => {
                digits = digits * 16 + value_of(digit, 16) as u64;
                fraction_bits += if in_fraction { 4 } else { 0 };
            }
        }
    }
    assert!(digits as f64 as u64 == digits, "more bits than an f64 has");
    let magnitude = digits as f64 * two_to(-fraction_bits) * two_to(decimal(rest));
    if negative { -magnitude } else { magnitude }
}

pub const fn hexes<const N: usize>(texts: [&str; N]) -> [f64; N] {
    let (mut values, mut index) = ([0.0; N], 0);
    while index < N {
        values[index] = hex(texts[index]);
        index += 1;
    }
    values
}

/// The entries of a `Table` of floats that are `width` bits wide.
pub const fn float_bits<const N: usize>(width: u32, texts: [&str; N]) -> [u64; N] {
    let (mut bits, mut index) = ([0; N], 0);
    while index < N {
        let value = hex(texts[index]);
        assert!(width == 64 || value as f32 as f64 == value, "not an f32");
        bits[index] = if width == 64 { value.to_bits() } else { (value as f32).to_bits() as u64 };
        index += 1;
    }
    bits
}

const fn decimal(text: &[u8]) -> i32 {
    let (negative, mut rest) = strip_minus(text);
    let mut value = 0;
    while let [digit, tail @ ..] = rest {
        value = value * 10 + value_of(*digit, 10) as i32;
        rest = tail;
    }
    if negative { -value } else { value }
}

const fn strip_minus(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        _ => (false, text),
    }
}

const fn value_of(digit: u8, radix: u32) -> u32 {
    (digit as char).to_digit(radix).expect("not a digit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_read_exactly() {
        assert_eq!(hex("0"), 0.0);
        assert_eq!(hex("-0x1.8p1"), -3.0);
        assert_eq!(hex("0x1.921fb54442d18p1"), std::f64::consts::PI);
        assert_eq!(hex("0x1p-1022"), f64::MIN_POSITIVE);
        assert_eq!(hex("0x1.fffffffffffffp1023"), f64::MAX);
        assert_eq!(float_bits(32, ["0x1p0", "-0x1.000002p1"]), [0x3f80_0000, 0xc000_0001]);
    }
}
