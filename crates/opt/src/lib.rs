//! The passes of `estrin opt`, under upstream's names and with its options.
//! docs/reference/passes.md lists where they differ from upstream's. Internal to estrin, with no
//! stable API.

mod arith;
mod branches;
mod canonicalize;
mod extend;
mod folds;
mod inline;
mod lower;
mod math;
mod nesting;
mod rare;
mod settings;
mod small_floats;
mod symbol_dce;
mod symbols;
mod table;
mod tensors;

use estrin_ir::{Diagnostic, Imm, Ir, Module, Op, Opcode, Region};

use settings::Settings;
pub use table::PASSES;

estrin_passes::rule_sets!(canonical, algebraic, uplift);

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub options: &'static [PassOption],
    run: fn(&mut Module, Op, &Settings) -> Result<(), Diagnostic>,
}

pub struct PassOption {
    pub name: &'static str,
    pub summary: &'static str,
    /// On failure, says what was expected.
    set: fn(&mut Settings, &str) -> Result<(), String>,
}

/// A pass with its options read.
pub struct Configured {
    pass: &'static Pass,
    settings: Settings,
}

fn each_region<R>(
    ir: &mut Ir,
    op: Op,
    mut run: impl FnMut(&mut Ir, Region) -> R,
) -> Result<(), Diagnostic> {
    for region in ir.regions(op).to_vec() {
        run(ir, region);
    }
    Ok(())
}

impl Pass {
    pub fn find(name: &str) -> Option<&'static Pass> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// Takes the options as names and values. The items of a list are separated by commas.
    pub fn configure(&'static self, options: &[(&str, &str)]) -> Result<Configured, Diagnostic> {
        let mut settings = Settings::default();
        for &(name, value) in options {
            let Some(option) = self.options.iter().find(|option| option.name == name) else {
                let names: Vec<_> = self.options.iter().map(|option| option.name).collect();
                let error = Diagnostic::new(format!("`--{}` has no option `{name}`", self.name));
                return Err(error.with_help(match names.is_empty() {
                    true => "it takes no options".into(),
                    false => format!("its options are {}", names.join(", ")),
                }));
            };
            (option.set)(&mut settings, value).map_err(|expected| {
                Diagnostic::new(format!("`--{}` does not offer `{name}={value}`", self.name))
                    .with_help(format!("expected {expected}"))
            })?;
        }
        Ok(Configured { pass: self, settings })
    }
}

impl Configured {
    /// Runs on what the module holds or, with anchors such as `["gpu.module", "any"]`, on what the
    /// ops hold that these choose.
    pub fn run(&self, module: &mut Module, anchors: &[String]) -> Result<(), Diagnostic> {
        let (top, ir) = (module.top, &mut module.ir);
        if anchors.is_empty() {
            return (self.pass.run)(module, top, &self.settings);
        }
        let ops = nesting::anchored(ir, top, anchors)?;
        // A walk's tables are as large as the whole module, so one walk takes all the regions.
        let region = ir.new_region();
        let block = ir.new_block(region);
        ir.ops_mut(block).extend(ops);
        let holder = ir.new_op(Opcode::Unknown, Imm::None, &[], &[]);
        ir.details_mut(holder).regions.push(region);
        (self.pass.run)(module, holder, &self.settings)
    }
}

#[cfg(test)]
mod tests {
    use estrin_passes::simplify::fire;

    estrin_testing::rule_tests!("src", fire: canonical, algebraic, uplift);
}
