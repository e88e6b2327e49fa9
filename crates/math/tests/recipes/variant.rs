//! One op expanded in one way.

use std::collections::HashSet;

use estrin_eval::Interpreter;
use estrin_ir::{
    Bounds, Builder, Flags, Function, MathFeatures, Opcode, Tier, Type, remove_dead, rewrite,
};
use estrin_testing::estimates::{Skew, imitate};
use estrin_testing::{functions, targets};

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub opcode: Opcode,
    pub ty: Type,
    pub tier: Tier,
    pub features: MathFeatures,
    /// How its estimates err, if it has any.
    pub skew: Skew,
    pub flags: Flags,
}

impl Variant {
    /// Those of the tiers that every function has.
    pub fn all(opcode: Opcode, types: &[Type]) -> Vec<Variant> {
        Variant::in_tiers(opcode, types, &Tier::BOUNDED)
    }

    /// For each of the types and each tier, every different code that some target's features and
    /// its worst estimates lead to.
    pub fn in_tiers(opcode: Opcode, types: &[Type], tiers: &[Tier]) -> Vec<Variant> {
        let (mut variants, flags) = (Vec::new(), Flags::empty());
        for (ty, tier) in types.iter().flat_map(|&ty| tiers.iter().map(move |&tier| (ty, tier))) {
            let mut seen = HashSet::new();
            for features in targets::math_features() {
                let skewed = [Skew::Up, Skew::Down].map(|skew| Variant {
                    opcode,
                    ty,
                    tier,
                    features,
                    skew,
                    flags,
                });
                variants.extend(skewed.iter().filter(|it| seen.insert(it.expanded().to_string())));
            }
        }
        variants
    }

    /// A function of the op alone.
    pub fn unexpanded(self) -> Function {
        functions::alone(self.opcode, self.ty, self.flags)
    }

    pub fn expanded(self) -> Function {
        self.expand(self.unexpanded())
    }

    pub fn expand(self, function: Function) -> Function {
        self.expand_within(Bounds::ANY, function)
    }

    pub fn expand_within(self, bounds: Bounds, function: Function) -> Function {
        self.expand_knowing(bounds, false, function)
    }

    /// With its second operand taken to be the same for a whole call.
    pub fn expanded_for_uniform(self) -> Function {
        self.expand_knowing(Bounds::ANY, true, self.unexpanded())
    }

    fn expand_knowing(self, bounds: Bounds, uniform: bool, mut function: Function) -> Function {
        let changed = rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
            estrin_math::expand_real_within(b, op, bounds, uniform, self.tier, self.features)
        });
        assert!(changed, "{self:?} has no recipe");
        imitate(&mut function, self.features, self.skew);
        remove_dead(&mut function.ir, function.region);
        function.verify().unwrap();
        function
    }

    pub fn interpreter(self) -> Interpreter {
        Interpreter::new(&self.expanded()).unwrap()
    }

    /// The opcode and the flags of each step.
    pub fn steps(self) -> Vec<(Opcode, Flags)> {
        let (Function { ir, region, .. }, mut steps) = (self.expanded(), Vec::new());
        ir.walk(region, &mut |op| steps.push((ir[op].opcode, ir[op].flags)));
        steps
    }
}

#[test]
fn variants_meet_every_width_of_estimate_in_both_directions() {
    let variants = Variant::all(Opcode::Rsqrt, &[Type::F32]);
    for bits in [8, 11, 14] {
        for skew in [Skew::Up, Skew::Down] {
            let is_it = |it: &Variant| it.features.rsqrt_estimate_bits == bits && it.skew == skew;
            assert!(variants.iter().any(is_it), "{bits} bits, {skew:?}");
        }
    }
}
