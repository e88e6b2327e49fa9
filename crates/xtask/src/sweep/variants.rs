//! The different kernels that one function has, by tier and by what the CPU offers.
//!
//! Any target's recipe can run here: it is expanded for that target's features, its estimates are
//! imitated, and the exact ops that remain are compiled for this machine by way of MLIR text.

use std::collections::HashSet;
use std::fmt;

use estrin::{DType, Input, Kernel, Options, Output, Program, Target};
use estrin_ir::{Flags, Function, MathFeatures, Tier, Type};
use estrin_math::Spec;
use estrin_passes::{expand, simplify, spell};
use estrin_testing::estimates::{Skew, imitate};
use estrin_testing::{functions, targets};

use crate::Result;

pub struct Variant {
    pub tier: Tier,
    pub has_fma: bool,
    /// Which machine's recipe it is.
    origin: String,
    pub kernel: Kernel,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, {}", self.tier.name(), self.origin)
    }
}

/// One function in one type.
pub struct Subject {
    pub spec: &'static Spec,
    pub ty: Type,
    pub variants: Vec<Variant>,
}

impl Subject {
    pub fn new(spec: &'static Spec, ty: Type) -> Result<Subject> {
        let mut subject = Subject { spec, ty, variants: Vec::new() };
        for tier in Tier::ALL {
            let has_estimates = subject.add_every_recipe(tier)?;
            // A user's kernel has this machine's own estimates, which differ by level.
            subject.add_native(tier, "native", Target::default())?;
            if has_estimates && cfg!(target_arch = "x86_64") {
                for cpu in ["x86-64-v3", "x86-64-v2"] {
                    subject.add_native(tier, cpu, Target::default().with_cpu(cpu)?)?;
                }
            }
        }
        Ok(subject)
    }

    /// As it is written.
    pub fn function(&self) -> Function {
        functions::alone(self.spec.opcode, self.ty, Flags::empty())
    }

    /// The function as a user compiles it, for arguments of type `ty`.
    pub fn compile(&self, ty: Type, options: &Options) -> Result<Kernel> {
        let dtype = if ty == Type::F32 { DType::F32 } else { DType::F64 };
        let program = Program::from_formula(&functions::call(self.spec))?;
        Ok(program.compile(&vec![dtype; self.spec.arity()], options)?)
    }

    fn add_native(&mut self, tier: Tier, origin: &str, target: Target) -> Result {
        let mut options = Options::default();
        (options.target, options.accuracy) = (target, tier.name().parse()?);
        let kernel = self.compile(self.ty, &options)?;
        self.variants.push(Variant {
            tier,
            has_fma: has_fma(target)?,
            origin: origin.into(),
            kernel,
        });
        Ok(())
    }

    /// Tells whether any of the recipes starts from an estimate.
    fn add_every_recipe(&mut self, tier: Tier) -> Result<bool> {
        let (mut seen, mut any_estimates) = (HashSet::new(), false);
        for features in targets::math_features() {
            let mut function = self.function();
            expand::expand_math(&mut function, tier, features);
            simplify::simplify(&mut function, features);
            let has_estimates = imitate(&mut function, features, Skew::Alternating);
            any_estimates |= has_estimates;
            spell::for_upstream(&mut function);
            let text = estrin_mlir::print_functions(&[function]);
            let program = Program::from_mlir(&text)?;
            if seen.insert((features.fma, text)) {
                let kernel = program.compile(&[], &Options::default())?;
                let origin = describe(features, has_estimates);
                self.variants.push(Variant { tier, has_fma: features.fma, origin, kernel });
            }
        }
        Ok(any_estimates)
    }
}

fn describe(features: MathFeatures, has_estimates: bool) -> String {
    let estimates = format!(", the worst {}-bit estimates", features.rsqrt_estimate_bits);
    let extras =
        [(features.scale, ", scale"), (features.tables, ", tables"), (has_estimates, &estimates)];
    let extras = extras.iter().filter(|it| it.0).map(|it| it.1).collect::<String>();
    format!("{} FMA{extras}", if features.fma { "with" } else { "without" })
}

/// Whether `target` has an FMA here, which shows in whether it takes the permission to contract.
fn has_fma(target: Target) -> Result<bool> {
    let mut options = Options::default();
    (options.target, options.fastmath) = (target, "contract".parse()?);
    let kernel = Program::from_formula("x * x - y")?.compile(&[], &options)?;
    let (x, mut rounding_error) = (0.1_f64, [0.0_f64]);
    kernel
        .run(&[Input::new(&[x]), Input::new(&[x * x])], &mut [Output::new(&mut rounding_error)])?;
    Ok(rounding_error[0] != 0.0)
}
