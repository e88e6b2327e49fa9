//! Helpers of the rules for `Lookup`. A small table is permuted in registers, and a large one is read
//! from memory.

use estrin_ir::{Table, Type, Value};

use super::ops::*;
use super::select::Context;
use crate::lower::types::*;
use crate::machine::{VReg, VRegs};

impl Context<'_> {
    pub(super) fn look_up(&mut self, index: Value, ty: Type, table: &'static Table) -> VReg {
        let (index, entries) = (self.vreg(index), table.0);
        let length = entries.len() as u64;
        match ty.bits() {
            _ if !ty.is_simd() => {
                let index = self.make(ANDI, I32, length as i64 - 1, &[index]);
                self.load_entry(index, ty, entries)
            }
            _ if !self.isa.has_vex() => self.gather_by_hand(index, ty, entries),
            bits if self.stays_in_memory(ty, table) => {
                let index = self.wrapped(index, ty, length);
                let base = self.table_address(I64, bits, entries);
                self.make(if bits == 32 { GATHERD } else { GATHERQ }, ty, 0, &[base, index])
            }
            _ if self.masks() => self.look_up_in_zmm(index, ty, entries),
            32 => self.look_up_words(index, entries),
            _ if length == 2 => {
                // The instruction reads bit 1 of each index.
                let doubled = self.make(PADD, VI64, 0, &[index, index]);
                let table = self.repeated(VF64, entries);
                self.make(PERMILPD, VF64, 0, &[table, doubled])
            }
            _ => self.look_up_word_pairs(index, entries),
        }
    }

    /// Whether the table is too large to be permuted, for vectors with VEX.
    pub(super) fn stays_in_memory(&self, ty: Type, table: &Table) -> bool {
        let most = if ty.bits() == 64 && !self.masks() { 8 } else { 4 * self.lane_count(ty) };
        ty.is_simd() && self.isa.has_vex() && table.0.len() as u64 > most
    }

    /// One column of the row that holds the entry at `index`. The other column shares all but the
    /// last instruction, and together they cost far less than two gathers.
    ///
    /// Each 16 bytes of the result have two or four lanes. As many registers get a row in each of
    /// their 16 bytes, and are then transposed.
    pub(super) fn look_up_in_rows(
        &mut self,
        index: Value,
        ty: Type,
        table: &'static Table,
        column: usize,
    ) -> VReg {
        let mask = self.bits(ty, table.0.len() as u64 - 2);
        let indices = self.make(PAND, ty, 0, &[self.vreg(index), mask]);
        let base = self.table_address(I64, ty.bits(), table.0);
        let (lane_bytes, blocks) =
            (i64::from(ty.bits() / 8), i64::from(self.isa.vector_bytes / 16));
        let insert = if self.masks() { INSERT_ROW4 } else { INSERT_ROW };
        let mut rows = |lane: i64| {
            let mut index_in =
                |block: i64| self.make(LOAD_LANE, I32, 16 * block + lane * lane_bytes, &[indices]);
            let in_blocks: VRegs = (0..blocks).map(&mut index_in).collect();
            let first = self.make(LOAD_ROW, ty, 0, &[base, in_blocks[0]]);
            (1..blocks).fold(first, |rows, block| {
                self.make(insert, ty, block, &[rows, base, in_blocks[block as usize]])
            })
        };
        let halves = match ty.bits() {
            64 => [0, 1].map(rows),
            _ => [[0, 1], [2, 3]]
                .map(|lanes| lanes.map(&mut rows))
                .map(|two| self.make(UNPCKL, VF32, 0, &two)),
        };
        self.make([UNPCKL, UNPCKH][column], VF64, 0, &halves)
    }

    fn wrapped(&mut self, index: VReg, ty: Type, length: u64) -> VReg {
        let mask = self.bits(ty, length - 1);
        self.make(PAND, ty, 0, &[index, mask])
    }

    fn load_entry(&mut self, index: VReg, ty: Type, entries: &'static [u64]) -> VReg {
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

    fn gather_by_hand(&mut self, index: VReg, ty: Type, entries: &'static [u64]) -> VReg {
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
