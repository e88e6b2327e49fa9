//! Programs for macOS and Windows, run by qemu as if they were Linux's.
//!
//! Such a program is compiled by clang and linked by lld for its own system, so its calling convention,
//! objects and relocations are real. It uses no library, and makes Linux's system calls.

use std::fs;
use std::path::Path;

/// The command that links `program` from the objects that follow it, to start at `_start`.
pub fn linker(triple: &str) -> Vec<&'static str> {
    let words = match triple.split('-').collect::<Vec<_>>()[..] {
        [.., "msvc"] => {
            "lld-link-22 -wx -subsystem:console -nodefaultlib -entry:_start -out:program"
        }
        [machine, "apple", _] => {
            // Without chains, a pointer holds its value for the address that it was linked at.
            let all = "ld64.lld-22 -fatal_warnings -no_fixup_chains -platform_version macos 11 11 \
                -e _start -o program -arch";
            let machine = if machine == "x86_64" { "x86_64" } else { "arm64" };
            return all.split(' ').chain([machine]).collect();
        }
        // A low image base, because the MIPS entry code builds 32-bit addresses.
        _ => "ld.lld-22 --image-base=0x400000 --entry=_start -o program",
    };
    words.split(' ').collect()
}

/// Rewrites a Mach-O or PE program, in place, as an ELF one with the same memory.
pub fn make_runnable(program: &Path) {
    let file = fs::read(program).unwrap();
    let image = match file[..] {
        [b'M', b'Z', ..] => Image::of_pe(&file),
        [0xCF, 0xFA, 0xED, 0xFE, ..] => Image::of_macho(&file),
        _ => return,
    };
    fs::write(program, image.to_elf()).unwrap();
}

/// What a loader would put in memory.
#[derive(Default)]
struct Image {
    is_arm64: bool,
    base: usize,
    /// From the base.
    entry: usize,
    memory: Vec<u8>,
}

fn number(file: &[u8], at: usize, width: usize) -> usize {
    file[at..at + width].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl Image {
    fn of_macho(file: &[u8]) -> Image {
        let (lc_segment_64, lc_main, cpu_type_arm64) = (0x19, 0x8000_0028, 0x0100_000C);
        let is_arm64 = number(file, 4, 4) == cpu_type_arm64;
        let (mut image, mut at) = (Image { is_arm64, base: 1 << 32, ..Image::default() }, 32);
        for _ in 0..number(file, 16, 4) {
            let (command, field) = (number(file, at, 4), |offset| number(file, at + offset, 8));
            // The segment below the base only catches null pointers.
            if command == lc_segment_64 && field(24) >= image.base {
                image.map(field(24) - image.base, field(32), &file[field(40)..][..field(48)]);
            } else if command == lc_main {
                image.entry = field(8);
            }
            at += number(file, at + 4, 4);
        }
        image
    }

    fn of_pe(file: &[u8]) -> Image {
        let header = number(file, 0x3C, 4) + 4;
        let (optional, is_arm64) = (header + 20, number(file, header, 2) == 0xAA64);
        let (base, entry) = (number(file, optional + 24, 8), number(file, optional + 16, 4));
        let mut image = Image { is_arm64, base, entry, memory: Vec::new() };
        let sections = (optional + number(file, header + 16, 2)..).step_by(40);
        for at in sections.take(number(file, header + 2, 2)) {
            let field = |offset| number(file, at + offset, 4);
            image.map(field(12), field(8), &file[field(20)..][..field(16)]);
        }
        image
    }

    /// Parts come in the order of their addresses.
    fn map(&mut self, offset: usize, size: usize, contents: &[u8]) {
        self.memory.resize(offset, 0);
        self.memory.extend_from_slice(contents);
        self.memory.resize(offset + size, 0);
    }

    /// With one segment, which may be read, written and run.
    fn to_elf(&self) -> Vec<u8> {
        const START: usize = 0x1_0000;
        let (machine, size) = (if self.is_arm64 { 183 } else { 62 }, self.memory.len());
        let header = [(2, 2), (machine, 2), (1, 4), (self.base + self.entry, 8), (64, 8), (0, 8)];
        let counts = [(0, 4), (64, 2), (56, 2), (1, 2), (0, 6)];
        let segment = [1 | 7 << 32, START, self.base, self.base, size, size, START];
        let mut file = b"\x7FELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
        for (value, width) in header.into_iter().chain(counts).chain(segment.map(|it| (it, 8))) {
            file.extend(&value.to_le_bytes()[..width]);
        }
        file.resize(START, 0);
        [&file[..], &self.memory].concat()
    }
}
