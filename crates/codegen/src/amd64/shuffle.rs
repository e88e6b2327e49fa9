//! Helpers of the rules that move data between lanes. Below AVX-512, most shuffles stay within each
//! 16 bytes, and a second one puts the halves in order.

use estrin_ir::{Access, Type, Value};

use super::ops::*;
use super::select::Context;
use crate::lower::types::*;
use crate::machine::VReg;

impl Context<'_> {
    pub(super) fn lane_count(&self, ty: Type) -> u64 {
        8 * u64::from(self.isa.vector_bytes) / u64::from(ty.bits())
    }

    /// A register whose lane `i` holds `lane(i)`.
    pub(super) fn lanes(&mut self, ty: Type, lane: impl Fn(u64) -> u64) -> VReg {
        self.data(ty, ty.bits(), (0..self.lane_count(ty)).map(lane))
    }

    /// Lane `i` is lane `from(i)` of `x` and `y` laid end to end.
    fn permute(&mut self, ty: Type, x: Value, y: Value, from: impl Fn(u64) -> u64) -> VReg {
        let indices = self.lanes(if ty.bits() == 32 { VI32 } else { VI64 }, from);
        let ty = if ty.bits() == 32 { VF32 } else { VF64 };
        self.make(PERMI2, ty, 0, &[indices, self.vreg(x), self.vreg(y)])
    }

    pub(super) fn alternate_lanes(&mut self, ty: Type, x: Value, y: Value, first: u64) -> VReg {
        if self.masks() {
            return self.permute(ty, x, y, |lane| 2 * lane + first);
        }
        let both = [self.vreg(x), self.vreg(y)];
        let picked = match ty.bits() {
            32 => self.make(SHUFPS, VF32, [0x88, 0xDD][first as usize], &both),
            _ => self.make([UNPCKL, UNPCKH][first as usize], VF64, 0, &both),
        };
        if self.isa.has_vex() { self.make(PERMQ, VF64, 0xD8, &[picked]) } else { picked }
    }

    pub(super) fn zip(&mut self, ty: Type, x: Value, y: Value, half: u64) -> VReg {
        let count = self.lane_count(ty);
        if self.masks() {
            return self.permute(ty, x, y, |lane| lane / 2 + lane % 2 * count + half * count / 2);
        }
        let both = [self.vreg(x), self.vreg(y)];
        let zipped = [UNPCKL, UNPCKH].map(|op| self.make(op, ty, 0, &both));
        match (self.isa.has_vex(), half) {
            (false, _) => zipped[half as usize],
            (true, 0) => self.make(INSERT128, ty, 1, &zipped),
            (true, _) => self.make(PERM2F128, ty, 0x31, &zipped),
        }
    }

    /// The low `bits` of each 32-bit lane, side by side at the bottom of a register.
    pub(super) fn narrow(&mut self, x: Value, bits: u32) -> VReg {
        if self.masks() {
            return self.make(PMOVDW, VI32, 0, &[self.vreg(x)]);
        }
        // The upper half puts its four after those of the lower, and zeros elsewhere.
        let width = u64::from(bits / 8);
        let source = |byte: u64| match (byte % 16).checked_sub(byte / 16 * 4 * width) {
            Some(at) if at < 4 * width => at / width * 4 + at % width,
            _ => 0x80,
        };
        let order = self.data(VI32, 8, (0..self.isa.vector_bytes.into()).map(source));
        let halves = self.make(PSHUFB, VI32, 0, &[self.vreg(x), order]);
        if !self.isa.has_vex() {
            return halves;
        }
        let upper = self.make(EXTRACT128, VI32, 1, &[halves]);
        self.make(POR, VI32, 0, &[halves, upper])
    }

    pub(super) fn store_narrow(&mut self, address: Value, x: Value, access: Access) -> VReg {
        let narrowed = self.narrow(x, access.bits);
        let (op, ty) = match self.lane_count(VI32) * u64::from(access.bits) {
            32 => (FSTORE, F32),
            64 => (FSTORE, F64),
            _ => (STORE128, VI32),
        };
        self.store(op, ty, address, narrowed, access)
    }
}
