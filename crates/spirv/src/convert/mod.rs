//! Replaces arith, math and complex ops by the spirv dialect's. docs/reference/spirv-dialect.md
//! says how.

mod constants;
mod context;
mod helpers;
mod types;

use estrin_ir::{Block, Builder, Diagnostic, Dialect, Ir, Module, Op, Region, Resource};
use estrin_ir::{Values, deeper, rewrite};
use rustc_hash::FxHashMap;

use crate::Environment;
use context::{Casts, Context};
pub use types::Emulation;
use types::Target;

/// What the target lacks to express an op, in words.
type Missing = String;

/// Converts every arith, math and complex op in `region`, or names one that the target cannot express.
pub fn convert(ir: &mut Ir, region: Region, environment: &Environment) -> Result<(), Diagnostic> {
    let target = Target { environment: *environment, emulation: Emulation::default() };
    Conversion { only: None, target_in: &|_| target, resources: &[] }.run(ir, region)
}

/// Converts one dialect's ops within `root`, each for the `spirv.target_env` nearest to it. One that
/// the target cannot express is an error in arith, and is otherwise left as it is.
pub fn convert_dialect(
    module: &mut Module,
    root: Op,
    dialect: Dialect,
    emulation: Emulation,
) -> Result<(), Diagnostic> {
    let mut environments = FxHashMap::default();
    note_environments(module, module.top, Environment::DEFAULT, &mut environments)?;
    let target_in = &|block| Target { environment: environments[&block], emulation };
    let conversion =
        Conversion { only: Some(dialect), target_in, resources: &module.metadata.resources };
    let regions = module.ir.regions(root).to_vec();
    regions.into_iter().try_for_each(|region| conversion.run(&mut module.ir, region))
}

fn note_environments(
    module: &Module,
    op: Op,
    outer: Environment,
    environments: &mut FxHashMap<Block, Environment>,
) -> Result<(), Diagnostic> {
    let ir = &module.ir;
    let environment = Environment::attached_to(module, op)?.unwrap_or(outer);
    for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
        environments.insert(block, environment);
        for &inner in ir.ops(block).iter().filter(|&&inner| !ir.regions(inner).is_empty()) {
            deeper(|| note_environments(module, inner, environment, environments))?;
        }
    }
    Ok(())
}

struct Conversion<'a> {
    only: Option<Dialect>,
    target_in: &'a dyn Fn(Block) -> Target,
    resources: &'a [Resource],
}

impl Conversion<'_> {
    fn run(&self, ir: &mut Ir, region: Region) -> Result<(), Diagnostic> {
        let (mut casts, mut outcome) = (Casts::default(), Ok(()));
        rewrite(ir, region, &mut |builder: &mut Builder, op: Op| {
            outcome.as_ref().ok()?;
            self.replacement(builder, op, &mut casts).unwrap_or_else(|error| {
                outcome = Err(error);
                None
            })
        });
        casts.remove_unused(ir, region);
        outcome
    }

    fn replacement(
        &self,
        builder: &mut Builder,
        op: Op,
        casts: &mut Casts,
    ) -> Result<Option<Values>, Diagnostic> {
        let (opcode, span) = (builder.ir[op].opcode, builder.ir[op].location.span);
        let dialect = opcode.dialect();
        let has_rules = matches!(dialect, Dialect::Arith | Dialect::Math | Dialect::Complex);
        if !has_rules || self.only.is_some_and(|only| only != dialect) {
            return Ok(None);
        }
        let target = (self.target_in)(builder.cursor.block);
        match Context::new(builder, op, target, casts, self.resources).replacement() {
            Ok(values) => Ok(Some(values)),
            Err(_) if matches!(self.only, Some(Dialect::Math | Dialect::Complex)) => Ok(None),
            Err(missing) => {
                let message = format!("cannot convert '{}' to SPIR-V: {missing}", opcode.name());
                Err(Diagnostic::at(span, message))
            }
        }
    }
}

mod rules {
    use std::f64::consts::{LOG2_E, LOG10_E};

    use estrin_ir::spirv::Instruction::{
        Bitcast as OpBitcast, IsFinite as OpIsFinite, IsInf as OpIsInf, IsNan as OpIsNan,
        Select as OpSelect, *,
    };
    use estrin_ir::{Flags, Op};

    use super::context::{Context, Replacement};
    use crate::Capabilities;

    const KERNEL: Capabilities = Capabilities::KERNEL;
    const SHADER: Capabilities = Capabilities::SHADER;
    const NNAN: Flags = Flags::NNAN;
    const NSZ: Flags = Flags::NSZ;

    include!(concat!(env!("OUT_DIR"), "/convert.rs"));

    pub fn apply(context: &mut Context, op: Op) -> Option<Replacement> {
        generated::apply_rules(context, op)
    }
}
