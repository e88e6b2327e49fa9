//! The manual's tables of functions, written from the `Spec`s.
//!
//! A table stands below a comment that names it, and ends at the next blank line.

use std::fs;
use std::path::PathBuf;

use estrin::{DType, Options, Program};
use estrin_ir::{Tier, Type};
use estrin_math::{FAMILIES, PerTier, SPECS, Spec};
use estrin_testing::functions::call;

use crate::{Result, files, sweep};

/// A function's worst errors in one type, with FMA and without.
pub type Measured<'m> = &'m dyn Fn(&Spec, Type) -> PerTier<[f64; 2]>;

pub fn write(measured: Measured) -> Result {
    for (name, table) in tables(measured) {
        let (path, _, new) = with_table(name, &table)?;
        fs::write(path, new)?;
    }
    Ok(())
}

fn tables(measured: Measured) -> [(&'static str, String); 3] {
    [("math functions", names()), ("error bounds", bounds()), ("measured errors", errors(measured))]
}

/// The page that has the table `name`: its path, its text, and its text with `table` there.
fn with_table(name: &str, table: &str) -> Result<(PathBuf, String, String)> {
    let marker = format!("<!-- `cargo xtask docs` writes this table: {name} -->\n");
    let (path, old) = files::containing("docs", &marker)?;
    let (before, rest) = old.split_once(&marker).expect("the page has the marker");
    let rows = rest.split_inclusive('\n').take_while(|line| line.starts_with('|'));
    let new = [before, &marker, table, &rest[rows.map(str::len).sum()..]].concat();
    Ok((path, old, new))
}

/// Names in bold take complex numbers too.
fn names() -> String {
    let spelled = |spec: &&Spec| {
        let (names, types) = (spec.names.join("/"), vec![DType::C128; spec.arity()]);
        let program = Program::from_formula(&call(spec)).expect("a formula can call it");
        if program.compile(&types, &Options::default()).is_ok() {
            format!("**{names}**")
        } else {
            names
        }
    };
    let rows = FAMILIES.iter().map(|family| {
        let names: Vec<_> = family.specs.iter().map(spelled).collect();
        format!("| {} | {} |\n", family.title, names.join(" "))
    });
    format!("| Family | Functions |\n| --- | --- |\n{}", rows.collect::<String>())
}

/// A row for each different bound.
fn bounds() -> String {
    let headings = Tier::BOUNDED.map(|tier| format!(" `{}` |", tier.name())).concat();
    let mut table =
        format!("| Functions |{headings}\n| --- |{}\n", " ---: |".repeat(Tier::BOUNDED.len()));
    let mut rest = SPECS.to_vec();
    while let Some(bound) = rest.first().map(|spec| spec.bound) {
        let alike = rest.extract_if(.., |spec| spec.bound == bound);
        let names: Vec<_> = alike.map(|spec| format!("`{}`", spec.name())).collect();
        let cells = Tier::BOUNDED.map(|tier| format!(" {} |", bound.at(tier))).concat();
        table += &format!("| {} |{cells}\n", names.join(" "));
    }
    table
}

fn errors(measured: Measured) -> String {
    let mut table = error_headings();
    for spec in SPECS {
        for ty in sweep::TYPES {
            table += &error_row(spec, ty, sweep::Inputs::usual(spec, ty), measured(spec, ty));
        }
    }
    table
}

pub fn error_headings() -> String {
    let tiers = Tier::BOUNDED.map(|tier| format!(" `{}` | without FMA |", tier.name())).concat();
    let rule = " ---: |".repeat(2 * Tier::BOUNDED.len());
    format!("| Function | Type | Inputs |{tiers}\n| --- | --- | --- |{rule}\n")
}

pub fn error_row(spec: &Spec, ty: Type, inputs: sweep::Inputs, ulps: PerTier<[f64; 2]>) -> String {
    let cells =
        Tier::BOUNDED.iter().flat_map(|&tier| ulps.at(tier)).map(|it| format!(" {it:.2} |"));
    format!("| `{}` | {ty} | {inputs} |{}\n", spec.name(), cells.collect::<String>())
}

#[test]
fn the_manuals_tables_are_those_of_the_specs() {
    for (name, table) in tables(&Spec::measured) {
        let (path, old, new) = with_table(name, &table).unwrap();
        assert!(old == new, "the table of {name} in {path:?} is stale: run `cargo xtask docs`");
    }
}
