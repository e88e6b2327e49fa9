//! The different kernels that one function has, by tier and by what the CPU offers.
//!
//! Any target's recipe can run here: it is expanded for that target's features, its estimates are
//! imitated, and the exact ops that remain are compiled for this machine by way of MLIR text. That
//! text has no cold code, so a recipe that a user's kernel on this machine has runs as that kernel.

use std::fmt;
use std::num::NonZeroUsize;

use estrin::{DType, Kernel, Options, Program};
use estrin_ir::{Builder, Flags, Function, MathFeatures, Op, Opcode, Tier, Type, Values, rewrite};
use estrin_math::Spec;
use estrin_passes::{expand, simplify, spell};
use estrin_testing::estimates::{Skew, imitate};
use estrin_testing::{functions, targets};

use crate::Result;

pub struct Variant {
    /// Those that have this very code.
    pub tiers: Vec<Tier>,
    pub has_fma: bool,
    /// Which machine's recipe it is.
    origin: String,
    /// Two variants with the same `code` give the same results.
    code: String,
    pub kernel: Kernel,
}

impl Variant {
    /// The tightest of its tiers' bounds.
    pub fn bound(&self, spec: &Spec) -> f64 {
        self.tiers.iter().map(|&tier| spec.bound.at(tier)).fold(f64::INFINITY, f64::min)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tiers: Vec<_> = self.tiers.iter().map(|tier| tier.name()).collect();
        write!(f, "{}, {}", tiers.join(" and "), self.origin)
    }
}

/// A function as it is expanded for one set of features.
struct Recipe {
    features: MathFeatures,
    has_estimates: bool,
    text: String,
}

/// One function in one type.
pub struct Subject {
    pub spec: &'static Spec,
    pub ty: Type,
    pub variants: Vec<Variant>,
}

impl Subject {
    /// In the tiers that every function has.
    pub fn new(spec: &'static Spec, ty: Type) -> Result<Subject> {
        Subject::in_tiers(spec, ty, &Tier::BOUNDED)
    }

    pub fn in_tiers(spec: &'static Spec, ty: Type, tiers: &[Tier]) -> Result<Subject> {
        let mut subject = Subject { spec, ty, variants: Vec::new() };
        for &tier in tiers {
            for (cpu, features) in targets::host_features() {
                subject.add_native(tier, cpu, subject.recipe(tier, features))?;
            }
            for features in targets::math_features() {
                subject.add_imitation(tier, subject.recipe(tier, features))?;
            }
        }
        Ok(subject)
    }

    pub fn dtype(&self) -> DType {
        match self.ty {
            Type::F16 => DType::F16,
            Type::BF16 => DType::BF16,
            Type::F32 => DType::F32,
            _ => DType::F64,
        }
    }

    /// As it is written.
    pub fn function(&self) -> Function {
        functions::alone(self.spec.opcode, self.ty, Flags::empty())
    }

    fn recipe(&self, tier: Tier, features: MathFeatures) -> Recipe {
        let mut function = self.function();
        expand::expand_math(&mut function, tier, features);
        simplify::simplify(&mut function, features);
        let has_estimates = imitate(&mut function, features, Skew::Alternating);
        if tier == Tier::Correct {
            // Its cold code is many times as long as the rest.
            rewrite(&mut function.ir, function.region, &mut rare_as_branch);
        }
        if features.scale {
            saturate_scales(&mut function, features);
        }
        spell::for_upstream(&mut function);
        Recipe { features, has_estimates, text: estrin_mlir::print_functions(&[function]) }
    }

    /// The function as a user compiles it.
    fn compile(&self, options: &Options) -> Result<Kernel> {
        let program = Program::from_formula(&functions::call(self.spec))?;
        Ok(program.compile(&vec![self.dtype(); self.spec.arity()], options)?)
    }

    /// A user's kernel. It has this machine's own estimates, which differ by level.
    fn add_native(&mut self, tier: Tier, cpu: Option<&str>, recipe: Recipe) -> Result {
        let Recipe { features, has_estimates, text } = recipe;
        let (mut options, mut origin) = (options(tier)?, cpu.unwrap_or("native").to_owned());
        if !features.fma && text == self.recipe(tier, MathFeatures::PLAIN).text {
            // The same recipe, in the widest registers.
            (options.reproducible, origin) = (true, "reproducible".into());
        } else if let Some(cpu) = cpu {
            options.target = options.target.with_cpu(cpu)?;
        }
        let code = if has_estimates { format!("{origin} {text}") } else { text };
        self.add(tier, features.fma, origin, code, |subject| subject.compile(&options))
    }

    fn add_imitation(&mut self, tier: Tier, recipe: Recipe) -> Result {
        let Recipe { features, has_estimates, text } = recipe;
        self.add(tier, features.fma, describe(features, has_estimates), text.clone(), |_| {
            Ok(Program::from_mlir(&text)?.compile(&[], &options(tier)?)?)
        })
    }

    fn add(
        &mut self,
        tier: Tier,
        has_fma: bool,
        origin: String,
        code: String,
        compile: impl FnOnce(&Subject) -> Result<Kernel>,
    ) -> Result {
        match self.variants.iter_mut().find(|it| it.has_fma == has_fma && it.code == code) {
            Some(same) if same.tiers.contains(&tier) => {}
            Some(same) => same.tiers.push(tier),
            None => {
                let kernel = compile(self)?;
                self.variants.push(Variant { tiers: vec![tier], has_fma, origin, code, kernel });
            }
        }
        Ok(())
    }
}

/// The instruction takes a power of any size, but its spelling does not.
fn saturate_scales(function: &mut Function, features: MathFeatures) {
    let first_new = function.ir.op_count();
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op: Op| {
        let (Opcode::Scale, &[x, n]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
            return None;
        };
        ((op.as_u32() as usize) < first_new).then(|| {
            builder.express(features, |scope| {
                let (x, n) = (scope.expr(x), scope.expr(n));
                let far = if n.ty() == Type::F32 { 246.0 } else { 2038.0 };
                let scaled = x.binary(Opcode::Scale, n).unless(n.ne(n), n);
                let saturated = scaled.unless(n.lt(-far), 0.0).unless(n.gt(far), f64::INFINITY);
                Values::from_slice(&[saturated.value()])
            })
        })
    });
}

fn rare_as_branch(builder: &mut Builder, op: Op) -> Option<Values> {
    (builder.ir[op].opcode == Opcode::Rare).then(|| {
        let operands = Values::from_slice(builder.ir.operands(op));
        let cold = builder.ir.entry_block(builder.ir.regions(op)[0]);
        let then =
            builder.region(&[], Opcode::Yield, |b, _| simplify::control::splice(b, cold, &[]));
        let otherwise = builder.region(&[], Opcode::Yield, |_, _| operands[1..].into());
        builder.control(Opcode::If, &operands[..1], &[then, otherwise])
    })
}

/// The search has a batch on every core, so a kernel keeps to one.
pub fn options(tier: Tier) -> Result<Options> {
    let mut options = Options::default();
    (options.accuracy, options.threads) = (tier.name().parse()?, Some(NonZeroUsize::MIN));
    Ok(options)
}

fn describe(features: MathFeatures, has_estimates: bool) -> String {
    let estimates = format!(", the worst {}-bit estimates", features.rsqrt_estimate_bits);
    let extras = [
        (features.scale, ", scale"),
        (features.tables, ", tables"),
        (features.pairs, ", pairs"),
        (features.rows, ", rows"),
        (features.quick_division, ", quick division"),
        (has_estimates, &estimates),
    ];
    let extras = extras.iter().filter(|it| it.0).map(|it| it.1).collect::<String>();
    format!("{} FMA{extras}", if features.fma { "with" } else { "without" })
}

#[cfg(test)]
mod tests {
    use estrin::{Input, Output};

    use super::*;

    /// A machine that has the instruction runs the real kernel instead, and would never notice.
    #[test]
    fn an_imitated_exponential_saturates() {
        let spec = Spec::of(Opcode::Exp).unwrap();
        let mut subject = Subject { spec, ty: Type::F32, variants: Vec::new() };
        let features = targets::math_features().into_iter().find(|it| it.scale).unwrap();
        subject.add_imitation(Tier::Precise, subject.recipe(Tier::Precise, features)).unwrap();
        let (x, mut y) = ([0.0, 200.0, -200.0, 1e30, -1e30, f32::NAN], [0.0_f32; 6]);
        subject.variants[0].kernel.run(&[Input::new(&x)], &mut [Output::new(&mut y)]).unwrap();
        assert_eq!(y[..5], [1.0, f32::INFINITY, 0.0, f32::INFINITY, 0.0]);
        assert!(y[5].is_nan());
    }
}
