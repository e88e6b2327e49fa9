//! What the passes' options set, and how their values are read.

use estrin_ir::{Float, Opcode, Tier};
use estrin_math::ComplexRange;
use estrin_spirv::Emulation;

use crate::rare::RareCases;

pub struct Settings {
    pub rounds: u64,
    pub removes_blocks: bool,
    pub must_converge: bool,
    pub canonicalizes: bool,
    pub threshold: u64,
    pub accuracy: Tier,
    pub avx2: bool,
    pub fma: bool,
    pub rare_cases: RareCases,
    pub complex_range: ComplexRange,
    pub bf16: bool,
    pub f4e2m1: bool,
    pub f8e8m0: bool,
    /// Empty stands for all.
    pub expanded: Vec<Opcode>,
    pub supported: Vec<Float>,
    pub target: Float,
    pub emulation: Emulation,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            rounds: 10,
            removes_blocks: true,
            must_converge: false,
            canonicalizes: true,
            threshold: u64::MAX,
            accuracy: Tier::Precise,
            avx2: false,
            // Upstream's approximations use `math.fma` too.
            fma: true,
            rare_cases: RareCases::Select,
            complex_range: ComplexRange::Improved,
            bf16: false,
            f4e2m1: false,
            f8e8m0: false,
            expanded: Vec::new(),
            supported: Vec::new(),
            target: Float::F32,
            emulation: Emulation::default(),
        }
    }
}

pub const COMPLEX_RANGES: &[(&str, ComplexRange)] = &[
    ("improved", ComplexRange::Improved),
    ("basic", ComplexRange::Basic),
    ("none", ComplexRange::Basic),
    ("full", ComplexRange::Full),
];

pub fn choice<T: Copy>(to: &mut T, text: &str, choices: &[(&str, T)]) -> Result<(), String> {
    let names =
        || choices.iter().map(|choice| format!("`{}`", choice.0)).collect::<Vec<_>>().join(" or ");
    *to = choices.iter().find(|choice| choice.0 == text).ok_or_else(names)?.1;
    Ok(())
}

pub fn switch(to: &mut bool, text: &str) -> Result<(), String> {
    choice(to, &text.to_lowercase(), &[("true", true), ("false", false), ("1", true), ("0", false)])
}

/// For an option of upstream's that we offer at its default alone.
pub fn only(text: &str, default: &str) -> Result<(), String> {
    let mut is_on = false;
    let is_default =
        text == default || default == "true" && switch(&mut is_on, text).is_ok() && is_on;
    match default {
        _ if is_default => Ok(()),
        "" => Err("its default, which is empty".into()),
        _ => Err(format!("its default, `{default}`")),
    }
}

/// -1 is no limit.
pub fn number(to: &mut u64, text: &str) -> Result<(), String> {
    *to = if text == "-1" { u64::MAX } else { text.parse().map_err(|_| "a whole number")? };
    Ok(())
}

pub fn list<T>(
    to: &mut Vec<T>,
    text: &str,
    item: fn(&str) -> Result<T, String>,
) -> Result<(), String> {
    for text in text.split(',').map(str::trim).filter(|text| !text.is_empty()) {
        to.push(item(text)?);
    }
    Ok(())
}

pub fn float(text: &str) -> Result<Float, String> {
    Float::from_name(text).ok_or("a float type, such as `f16`".into())
}
