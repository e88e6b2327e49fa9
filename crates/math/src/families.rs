//! Every [`Spec`], gathered from the folders while the crate compiles.

use estrin_ir::{Opcode, Traits};

use crate::{
    Spec, bessel, exponential, gamma, gaussian, integral, inverse_trigonometric, logarithmic,
    power, trigonometric,
};

/// The functions of one folder, which share their methods.
pub struct Family {
    /// Its heading in the manual.
    pub title: &'static str,
    pub specs: &'static [&'static Spec],
}

pub const FAMILIES: &[Family] = &[
    exponential::FAMILY,
    logarithmic::FAMILY,
    power::FAMILY,
    trigonometric::FAMILY,
    inverse_trigonometric::FAMILY,
    gaussian::FAMILY,
    integral::FAMILY,
    gamma::FAMILY,
    bessel::FAMILY,
];

const COUNT: usize = {
    let (mut count, mut family) = (0, 0);
    while family < FAMILIES.len() {
        count += FAMILIES[family].specs.len();
        family += 1;
    }
    count
};

/// Every real function, family by family.
pub static SPECS: [&Spec; COUNT] = {
    let (mut all, mut rest, mut family) = ([FAMILIES[0].specs[0]; COUNT], 0, 0);
    while family < FAMILIES.len() {
        let specs = FAMILIES[family].specs;
        all.split_at_mut(rest).1.split_at_mut(specs.len()).0.copy_from_slice(specs);
        rest += specs.len();
        family += 1;
    }
    all
};

static BY_OPCODE: [Option<&Spec>; Opcode::ALL.len()] = {
    let (mut table, mut index) = ([None; Opcode::ALL.len()], 0);
    while index < COUNT {
        let spec = SPECS[index];
        assert!(spec.opcode.is(Traits::APPROXIMATE), "a function's op must be approximate");
        assert!(!spec.names.is_empty(), "a function needs a name");
        assert!(spec.everyday.len() == spec.arity(), "each argument needs an everyday interval");
        assert!(table[spec.opcode as usize].replace(spec).is_none(), "an op has two specs");
        index += 1;
    }
    table
};

impl Spec {
    /// The function that `opcode` computes, if that is one real function within a bound.
    pub fn of(opcode: Opcode) -> Option<&'static Spec> {
        BY_OPCODE[opcode as usize]
    }

    /// The function that has this among its names.
    pub fn named(name: &str) -> Option<&'static Spec> {
        SPECS.iter().copied().find(|spec| spec.names.contains(&name))
    }
}
