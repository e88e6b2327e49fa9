//! Helpers of the rules that move data between lanes. Below AVX-512, most shuffles stay within each
//! 16 bytes, and a second one puts the halves in order.

use estrin_ir::{Access, Table, Type, Value};

use super::ops::*;
use super::select::Context;
use crate::lower::types::*;
use crate::machine::VReg;

impl Context<'_> {
    fn lane_count(&self, ty: Type) -> u64 {
        8 * u64::from(self.isa.vector_bytes) / u64::from(ty.bits())
    }

    /// A register whose lane `i` holds `lane(i)`.
    fn lanes(&mut self, ty: Type, lane: impl Fn(u64) -> u64) -> VReg {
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

    pub(super) fn look_up(&mut self, index: Value, ty: Type, table: &Table) -> VReg {
        let (index, entries) = (self.vreg(index), table.0);
        let (length, lanes) = (entries.len() as u64, self.lane_count(ty));
        match ty.bits() {
            _ if !ty.is_simd() => {
                let index = self.make(ANDI, I32, length as i64 - 1, &[index]);
                self.load_entry(index, ty, entries)
            }
            _ if self.masks() && length <= 4 * lanes => self.look_up_in_zmm(index, ty, entries),
            _ if !self.isa.has_vex() => self.gather_by_hand(index, ty, entries),
            32 if length <= 32 && !self.masks() => self.look_up_words(index, entries),
            64 if length == 2 && !self.masks() => {
                // The instruction reads bit 1 of each index.
                let doubled = self.make(PADD, VI64, 0, &[index, index]);
                let table = self.repeated(VF64, entries);
                self.make(PERMILPD, VF64, 0, &[table, doubled])
            }
            64 if length <= 8 && !self.masks() => self.look_up_word_pairs(index, entries),
            _ => {
                let index = self.wrapped(index, ty, length);
                let base = self.table_address(I64, ty.bits(), entries);
                self.make(if ty.bits() == 32 { GATHERD } else { GATHERQ }, ty, 0, &[base, index])
            }
        }
    }

    fn wrapped(&mut self, index: VReg, ty: Type, length: u64) -> VReg {
        let mask = self.bits(ty, length - 1);
        self.make(PAND, ty, 0, &[index, mask])
    }

    fn load_entry(&mut self, index: VReg, ty: Type, entries: &[u64]) -> VReg {
        let base = self.table_address(I64, ty.bits(), entries);
        self.make(if ty.is_int() { LOADAT } else { FLOADAT }, ty, 0, &[base, index])
    }

    /// A register of the entries, repeated to fill it.
    fn repeated(&mut self, ty: Type, entries: &[u64]) -> VReg {
        self.lanes(ty, |lane| entries[lane as usize % entries.len()])
    }

    fn look_up_in_zmm(&mut self, index: VReg, ty: Type, entries: &[u64]) -> VReg {
        let (lower, upper) = entries.split_at(entries.len() / 2);
        match entries.len() as u64 / self.lane_count(ty) {
            0 | 1 => {
                let table = self.repeated(ty, entries);
                self.make(PERM, ty, 0, &[index, table])
            }
            2 => {
                let (lower, upper) = (self.repeated(ty, lower), self.repeated(ty, upper));
                self.make(PERMI2, ty, 0, &[index, lower, upper])
            }
            _ => {
                let [low, high] = [lower, upper].map(|half| self.look_up_in_zmm(index, ty, half));
                let bit = self.bits(ty, lower.len() as u64);
                let is_upper = self.make(KTESTM, ty, 0, &[index, bit]);
                self.make(BLENDM, ty, 0, &[low, high, is_upper])
            }
        }
    }

    fn look_up_words(&mut self, index: VReg, entries: &[u64]) -> VReg {
        if entries.len() > 8 {
            let (lower, upper) = entries.split_at(entries.len() / 2);
            let [low, high] = [lower, upper].map(|half| self.look_up_words(index, half));
            let is_upper = self.make(PSLLI, VI32, (31 - lower.len().ilog2()).into(), &[index]);
            return self.blend(VF32, is_upper, high, low);
        }
        let table = self.repeated(VF32, entries);
        match entries.len() {
            8 => self.make(PERMPS, VF32, 0, &[index, table]),
            _ => self.make(PERMILPS, VF32, 0, &[table, index]),
        }
    }

    /// AVX2 permutes 64-bit lanes only by constants, so the two words of each are looked up apart.
    fn look_up_word_pairs(&mut self, index: VReg, entries: &[u64]) -> VReg {
        let index = self.make(PSHUFD, VI32, 0xA0, &[index]);
        let words = [0, 32].map(|shift| {
            let words: Vec<u64> =
                entries.iter().map(|entry| entry >> shift & 0xFFFF_FFFF).collect();
            match words.iter().all(|&word| word == words[0]) {
                true => self.bits(VI32, words[0]),
                false => self.look_up_words(index, &words),
            }
        });
        self.make(BLENDPS, VF32, 0xAA, &words)
    }

    fn gather_by_hand(&mut self, index: VReg, ty: Type, entries: &[u64]) -> VReg {
        let (indices, int) = (self.wrapped(index, ty, entries.len() as u64), Type::Int(ty.bits()));
        let mut gathered = None;
        for lane in 0..self.lane_count(ty) as i64 {
            let index = self.make(PEXTR, int, lane, &[indices]);
            let entry = self.load_entry(index, int, entries);
            gathered = Some(match gathered {
                None => self.make(TOXMM, int, 0, &[entry]),
                Some(earlier) => self.make(PINSR, int, lane, &[earlier, entry]),
            });
        }
        gathered.expect("a register has lanes")
    }
}
