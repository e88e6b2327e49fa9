//! The formats of arm64's instructions.
//!
//! In a syntax, `r` is a w or x register, `f` an s or d register and `v` a vector of 4s or 2d, by the
//! instruction's type. `p` is an x register or sp, `B` is a vector of bytes and `V` a bare vector.

use crate::risc::row::{Format, signed, unsigned};

const D: u32 = 1;
const N: u32 = 1 << 5;
const A: u32 = 1 << 10;
const M: u32 = 1 << 16;

/// With the registers in their usual fields, in the usual order.
pub const fn plain(syntax: &'static str) -> Format {
    Format::registers(syntax, &[D, N, M, A])
}

pub const R2: &Format = &two("{r0}, {r1}");
pub const R3: &Format = &three("{r0}, {r1}, {r2}");
pub const R4: &Format = &plain("{r0}, {r1}, {r2}, {r3}");
pub const F2: &Format = &two("{f0}, {f1}");
pub const F3: &Format = &three("{f0}, {f1}, {f2}");
pub const F4: &Format = &plain("{f0}, {f1}, {f2}, {f3}");
pub const V2: &Format = &two("{v0}, {v1}");
pub const V3: &Format = &three("{v0}, {v1}, {v2}");
pub const S3: &Format = &three("{V0}.4s, {V1}.4s, {V2}.4s");
pub const B2: &Format = &two("{B0}, {B1}");
pub const B3: &Format = &three("{B0}, {B1}, {B2}");

pub const fn two(syntax: &'static str) -> Format {
    Format::registers(syntax, &[D, N])
}

pub const fn three(syntax: &'static str) -> Format {
    Format::registers(syntax, &[D, N, M])
}

/// The first source is the zero register, which the row's bits name.
pub const FROM_ZERO: &Format = &Format::registers("{r0}, {r1}", &[D, M]);
pub const MOVE_WORD: &Format = &Format::registers("{w0}, {w1}", &[D, M]);
pub const MOVE_VECTOR: &Format = &Format::registers("{B0}, {B1}", &[D, N | M]);
pub const COMPARE: &Format = &Format::registers("{r0}, {r1}", &[N, M]);
pub const F_COMPARE: &Format = &Format::registers("{f0}, {f1}", &[N, M]);
pub const SELECT: &Format = &Format {
    immediate: |condition, _| Some(unsigned(condition, 4)? << 12),
    ..three("{r0}, {r1}, {r2}, {c}")
};
pub const F_SELECT: &Format = &Format { syntax: "{f0}, {f1}, {f2}, {c}", ..*SELECT };
pub const SET: &Format = &Format {
    syntax: "{r0}, {c}",
    fields: &[D],
    immediate: |condition, _| Some((unsigned(condition, 4)? ^ 1) << 12),
};

pub const IMM12: &Format =
    &Format { immediate: |value, _| scaled(value, 1), ..two("{r0}, {r1}, #{i}") };
pub const COMPARE_IMM12: &Format = &Format { syntax: "{r0}, #{i}", fields: &[N], ..*IMM12 };
pub const LOGICAL: &Format = &Format { immediate: bit_pattern, ..*IMM12 };
pub const IMM16: &Format = &Format {
    syntax: "{r0}, #{i}",
    fields: &[D],
    immediate: |value, _| Some(unsigned(value, 16)? << 5),
};
pub const IMM16_HIGH: &Format = &Format { syntax: "{r0}, #{i}, lsl #16", ..*IMM16 };

// A scalar shift is a bit-field move, and a vector's counts from the width of its lanes.
pub const LEFT: &Format = &Format {
    immediate: |amount, wide| {
        shift(amount, wide).map(|(by, width)| ((width - by) % width) << 16 | (width - 1 - by) << 10)
    },
    ..*IMM12
};
pub const RIGHT: &Format = &Format {
    immediate: |amount, wide| shift(amount, wide).map(|(by, width)| by << 16 | (width - 1) << 10),
    ..*IMM12
};
pub const V_LEFT: &Format = &Format {
    immediate: |amount, wide| shift(amount, wide).map(|(by, width)| (width + by) << 16),
    ..two("{v0}, {v1}, #{i}")
};
pub const V_RIGHT: &Format = &Format {
    immediate: |amount, wide| {
        shift(amount, wide).filter(|&(by, _)| by > 0).map(|(by, width)| (2 * width - by) << 16)
    },
    ..*V_LEFT
};

pub const FROM_LANE: &Format = &Format {
    immediate: |lane, wide| Some(unsigned(lane, 2 - u32::from(wide))? << (19 + u32::from(wide))),
    ..two("{r0}, {e1}[{i}]")
};
pub const TO_LANE: &Format = &Format { syntax: "{e0}[{i}], {r1}", ..*FROM_LANE };

pub const MEMORY: &Format = &Format {
    immediate: |offset, wide| scaled(offset, 4 << u32::from(wide)),
    ..two("{r0}, [{p1}, #{i}]")
};
pub const F_MEMORY: &Format = &Format { syntax: "{f0}, [{p1}, #{i}]", ..*MEMORY };
pub const BYTE: &Format =
    &Format { immediate: |offset, _| scaled(offset, 1), ..two("{w0}, [{p1}, #{i}]") };
pub const HALF: &Format = &Format { immediate: |offset, _| scaled(offset, 2), ..*BYTE };
pub const QUAD: &Format =
    &Format { immediate: |offset, _| scaled(offset, 16), ..two("{q0}, [{p1}, #{i}]") };

pub const ON_FLAGS: &Format =
    &Format { syntax: "{l}", fields: &[], immediate: |bytes, _| Some(words(bytes, 19)? << 5) };
pub const ON_ZERO: &Format = &Format { syntax: "{r0}, {l}", fields: &[D], ..*ON_FLAGS };
pub const ALWAYS: &Format = &Format { immediate: |bytes, _| words(bytes, 26), ..*ON_FLAGS };

fn scaled(value: i64, unit: i64) -> Option<u32> {
    Some(unsigned(value / unit, 12).filter(|_| value % unit == 0)? << 10)
}

fn words(bytes: i64, bits: u32) -> Option<u32> {
    signed(bytes / 4, bits).filter(|_| bytes % 4 == 0)
}

/// The amount and the width.
fn shift(amount: i64, wide: bool) -> Option<(u32, u32)> {
    Some((unsigned(amount, 5 + u32::from(wide))?, 32 << u32::from(wide)))
}

/// A logical immediate is a rotated run of ones, repeated every 2, 4... or 64 bits.
fn bit_pattern(value: i64, wide: bool) -> Option<u32> {
    let value = if wide { value as u64 } else { u64::from(value as u32) * 0x1_0000_0001 };
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&by| value.rotate_left(by) == value)?;
    let ones = value.count_ones() / (64 / period);
    let is_run = |&by: &u32| value.rotate_left(by).trailing_ones() == ones;
    let rotation = (0..period).find(is_run).filter(|_| 0 < ones && ones < period)?;
    let size_and_length = !(2 * period - 1) & 0x3F | (ones - 1);
    Some(u32::from(period == 64) << 22 | rotation << 16 | size_and_length << 10)
}
