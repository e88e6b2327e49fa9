//! The values that are computed before the loop. The setup gives each as a scalar or, in SIMD code,
//! as one register with the same value in every lane. Any other shape is made there too, on demand.

use estrin_ir::{Function, Opcode, Region, Type, Value};

use super::Widener;
use super::shapes::{Shape, splat};
use crate::vectorize::batch::{Batch, Unrolling};
use crate::vectorize::emit::Emitter;
use crate::vectorize::varying::Varying;

pub struct Invariants {
    /// One block, with no terminator.
    pub region: Region,
    /// For each result of the setup, what stands for it in each shape.
    shapes: Vec<[Option<Value>; 3]>,
}

impl Invariants {
    /// Widens `setup` at the end of `region`. `arguments` pairs each one that it reads with a scalar.
    pub fn new(
        out: &mut Emitter,
        region: Region,
        setup: &Function,
        arguments: &[(Value, Value)],
    ) -> Self {
        let open = out.reopen(region);
        let is_simd = out.register_bytes > 0;
        // With 64-bit lanes as the narrowest, every value takes one register.
        let unrolling = match is_simd {
            true => Unrolling::new(setup, Varying::of(setup), Some(Batch::default())),
            false => Unrolling::scalar(setup),
        };
        let mut widener = Widener::new(out, setup, &unrolling);
        for &(argument, scalar) in arguments {
            widener.bindings.define(argument, Shape::Scalar, &[scalar]);
            // Before any branch, whose end would forget the register.
            if is_simd {
                widener.get(argument, Shape::Lanes(setup.ir.ty(argument).bits()));
            }
        }
        widener.block(setup.body());
        let mut shapes_of = |&result: &Value| {
            Shape::ALL.map(|shape| {
                widener.bindings.has(result, shape).then(|| widener.get(result, shape)[0])
            })
        };
        let shapes = setup.returned().iter().map(&mut shapes_of).collect();
        Invariants { region: out.leave(open), shapes }
    }

    /// All that stands for a result of the setup.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.shapes.iter().flatten().flatten().copied()
    }

    /// Result `index` of the setup, whose type is `ty`.
    pub(super) fn get(&mut self, out: &mut Emitter, index: usize, ty: Type, shape: Shape) -> Value {
        if let Some(value) = self.shapes[index][shape.index()] {
            return value;
        }
        let open = out.reopen(self.region);
        let value = match shape {
            Shape::Lanes(bits) => {
                let scalar = self.get(out, index, ty, Shape::Scalar);
                splat(out, scalar, ty, bits)
            }
            Shape::Scalar => {
                let register = self.shapes[index].into_iter().flatten().next();
                first_lane(out, register.expect("the setup has computed it"), ty)
            }
        };
        out.leave(open);
        *self.shapes[index][shape.index()].insert(value)
    }
}

fn first_lane(out: &mut Emitter, register: Value, ty: Type) -> Value {
    if ty == Type::I1 {
        return out.cast(Opcode::AnyLane, register, ty);
    }
    let slot = out.stack_slot(out.register_bytes);
    out.store(slot, ty.bits(), 0, register);
    out.load(slot, ty, ty.bits(), 0)
}
