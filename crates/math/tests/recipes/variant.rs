//! One op expanded in one way.

use estrin_eval::Interpreter;
use estrin_ir::{
    Bounds, Builder, Flags, Function, Imm, MathFeatures, Opcode, Signature, Tier, Type, Values,
    remove_dead, rewrite,
};

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub opcode: Opcode,
    pub ty: Type,
    pub tier: Tier,
    pub features: MathFeatures,
    pub flags: Flags,
}

impl Variant {
    /// Both tiers, with each set of features that changes the recipe, for each of the types.
    pub fn all(opcode: Opcode, types: &[Type]) -> Vec<Variant> {
        let (plain, fused) = (MathFeatures::PLAIN, MathFeatures::WITH_FMA);
        let mut features = vec![plain, fused];
        if opcode == Opcode::Rsqrt {
            features
                .extend([plain, fused].map(|it| MathFeatures { rsqrt_estimate_bits: 11, ..it }));
        }
        let fullest =
            MathFeatures { fma: true, rsqrt_estimate_bits: 14, scale: true, tables: true };
        let steps = |features| {
            let (ty, tier, flags) = (Type::F32, Tier::Fast, Flags::empty());
            Variant { opcode, ty, tier, features, flags }.steps()
        };
        if steps(fullest) != steps(fused) {
            features.push(fullest);
        }
        let mut variants = Vec::new();
        for &ty in types {
            for tier in [Tier::Precise, Tier::Fast] {
                variants.extend(features.iter().map(|&features| Variant {
                    opcode,
                    ty,
                    tier,
                    features,
                    flags: Flags::empty(),
                }));
            }
        }
        variants
    }

    pub fn arity(self) -> usize {
        self.opcode.info().relation.arity().unwrap()
    }

    /// A function of the op alone.
    pub fn unexpanded(self) -> Function {
        let results = if self.opcode == Opcode::SinCos { 2 } else { 1 };
        let (inputs, outputs) = (vec![self.ty; self.arity()], vec![self.ty; results]);
        let mut function = Function::new("f", Signature { inputs, outputs });
        let (body, arguments) = (function.body(), function.arguments().to_vec());
        let mut builder = Builder::new(&mut function.ir, body);
        builder.cursor.flags = self.flags;
        let op = builder.inferred(self.opcode, Imm::None, &arguments);
        let results: Values = builder.ir.results(op).collect();
        builder.terminate(Opcode::Return, &results);
        function
    }

    pub fn expanded(self) -> Function {
        self.expand(self.unexpanded())
    }

    pub fn expand(self, function: Function) -> Function {
        self.expand_within(Bounds::ANY, function)
    }

    pub fn expand_within(self, bounds: Bounds, mut function: Function) -> Function {
        let changed = rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
            estrin_math::expand_real_within(b, op, bounds, self.tier, self.features)
        });
        assert!(changed, "{self:?} has no recipe");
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
