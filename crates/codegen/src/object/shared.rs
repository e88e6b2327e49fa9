//! An ELF shared library, written with no linker. The code needs no other library and no dynamic
//! relocation, so that linking it is only a matter of giving each section its address.
//!
//! ```text
//! read:            the headers, notes, .hash, .dynsym, .dynstr, .eh_frame_hdr, .eh_frame
//! read, execute:   .text
//! read, write:     .dynamic, .got (MIPS), .data (the word of `dispatch`)
//! not loaded:      .symtab, .strtab, .shstrtab
//! ```

use object::Endianness;
use object::elf::{self, ProgramFlags, ProgramType, SectionFlags, SectionType};
use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym,
};

use super::elf::{MIPS_ABI_FLAGS, flags, mapping_symbols, mips_abi_flags, symbol_other};
use super::{Code, Symbol, properties};
use crate::platform::{Isa, Platform};
use crate::pool::ALIGNMENT;
use crate::unwind::EhFrame;

const FITS: &str = "the library is far smaller than its format allows";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Segment {
    Read,
    Execute,
    Write,
    NotLoaded,
}

struct Section {
    name: &'static str,
    segment: Segment,
    bytes: Vec<u8>,
    /// The section that its `sh_link` names.
    link: Option<&'static str>,
    header: SectionHeader,
}

impl Section {
    fn new(name: &'static str, segment: Segment, sh_type: SectionType, bytes: Vec<u8>) -> Section {
        let sh_flags = match segment {
            Segment::Read => elf::SHF_ALLOC,
            Segment::Execute => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Segment::Write => elf::SHF_ALLOC | elf::SHF_WRITE,
            Segment::NotLoaded => SectionFlags(0),
        };
        let sh_addralign = if segment == Segment::Execute { ALIGNMENT as u64 } else { 8 };
        let sh_size = bytes.len() as u64;
        let header =
            SectionHeader { sh_type, sh_flags, sh_addralign, sh_size, ..Default::default() };
        Section { name, segment, bytes, link: None, header }
    }

    /// A table with entries of so many bytes, which refer to the section `link`.
    fn table(mut self, entry_bytes: u64, link: &'static str) -> Section {
        self.header.sh_entsize = entry_bytes;
        Section { link: Some(link), ..self }
    }
}

struct Library<'c> {
    isa: Isa,
    code: &'c Code,
    eh_frame: EhFrame,
    encoder: Encoder<Endianness>,
    /// With their addresses, once `place` has run.
    sections: Vec<Section>,
}

pub fn library(platform: Platform, code: &Code) -> Vec<u8> {
    let isa = platform.isa;
    let is_64 = !matches!(isa, Isa::Mips(mips) if !mips.wide);
    let encoder = Encoder::new(isa.byte_order(), is_64, machine(isa));
    let eh_frame = EhFrame::new(platform, code);
    let mut library = Library { isa, code, eh_frame, encoder, sections: Vec::new() };
    // Sections hold each other's addresses, but no size depends on one. So the first round finds
    // them all, and the second writes them in.
    for _ in 0..2 {
        library.sections = library.contents();
        library.place();
    }
    library.write()
}

fn machine(isa: Isa) -> elf::Machine {
    match isa {
        Isa::Amd64(_) => elf::EM_X86_64,
        Isa::Arm64 => elf::EM_AARCH64,
        Isa::Loong64 => elf::EM_LOONGARCH,
        Isa::Mips(_) => elf::EM_MIPS,
        Isa::Riscv64 => elf::EM_RISCV,
    }
}

/// Appends a name to a string table, and gives its offset.
fn intern(strings: &mut Vec<u8>, name: &str) -> u32 {
    let offset = strings.len() as u32;
    strings.extend(name.bytes().chain([0]));
    offset
}

/// The sections' contents.
impl Library<'_> {
    fn contents(&self) -> Vec<Section> {
        use Segment::*;
        let (exported, local): (Vec<_>, Vec<_>) =
            self.code.symbols.iter().partition(|symbol| symbol.linkage.is_exported());
        let [text, frames, index] =
            [".text", ".eh_frame", ".eh_frame_hdr"].map(|it| self.address(it));
        let [frames, index] = self.eh_frame.linked(text, frames, index);

        let mut all = Vec::new();
        if let Some(note) = properties::note(self.isa) {
            let bytes = note.map(u32::to_le_bytes).concat();
            all.push(Section::new(properties::SECTION, Read, elf::SHT_NOTE, bytes));
        }
        if let Isa::Mips(mips) = self.isa {
            all.push(Section::new(".MIPS.abiflags", Read, MIPS_ABI_FLAGS, mips_abi_flags(mips)));
        }
        all.push(
            Section::new(".hash", Read, elf::SHT_HASH, self.hash(&exported)).table(4, ".dynsym"),
        );
        all.extend(self.symbols([".dynsym", ".dynstr"], Read, &[], &exported));
        all.push(Section::new(".eh_frame_hdr", Read, elf::SHT_PROGBITS, index));
        all.push(Section::new(".eh_frame", Read, elf::SHT_PROGBITS, frames));
        let code = self.code.linked(text, self.address(".data"));
        all.push(Section::new(".text", Execute, elf::SHT_PROGBITS, code));
        let dynamic =
            Section::new(".dynamic", Write, elf::SHT_DYNAMIC, self.dynamic(exported.len()));
        all.push(dynamic.table(self.encoder.dyn_size(), ".dynstr"));
        if let Isa::Mips(_) = self.isa {
            let reserved = vec![0; 2 * self.encoder.address_size() as usize];
            all.push(Section::new(".got", Write, elf::SHT_PROGBITS, reserved));
        }
        if !self.code.level_fields.is_empty() {
            all.push(Section::new(".data", Write, elf::SHT_PROGBITS, vec![0; 4]));
        }
        all.extend(self.symbols([".symtab", ".strtab"], NotLoaded, &local, &exported));

        let mut names = vec![0];
        all.iter_mut()
            .for_each(|section| section.header.sh_name = intern(&mut names, section.name));
        let own_name = intern(&mut names, ".shstrtab");
        let mut last = Section::new(".shstrtab", NotLoaded, elf::SHT_STRTAB, names);
        last.header.sh_name = own_name;
        all.push(last);
        all
    }

    fn hash(&self, exported: &[&Symbol]) -> Vec<u8> {
        let (mut bytes, count) = (Vec::new(), exported.len() as u32 + 1);
        let hash =
            |index: u32| Some(elf::hash(exported[index.checked_sub(1)? as usize].name.as_bytes()));
        self.encoder.hash_table(&mut bytes, count, count, hash);
        bytes
    }

    /// A symbol table and its strings. The one that is not loaded serves debuggers and profilers.
    fn symbols(
        &self,
        [table, strings_name]: [&'static str; 2],
        segment: Segment,
        local: &[&Symbol],
        exported: &[&Symbol],
    ) -> [Section; 2] {
        let (mut bytes, mut strings) = (Vec::new(), vec![0]);
        let (section, text) = (Some(self.index(".text")), self.address(".text"));
        self.encoder.null_symbol(&mut bytes);
        let mut put = |name: &str, offset: usize, size: usize, st_info, st_other| {
            let (st_name, st_value) = (intern(&mut strings, name), text + offset as u64);
            let (st_size, st_shndx) = (size as u64, elf::SHN_UNDEF);
            let symbol = Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size };
            self.encoder.symbol(&mut bytes, &symbol);
        };
        let is_dynamic = segment != Segment::NotLoaded;
        let marks = if is_dynamic { Vec::new() } else { mapping_symbols(self.isa, self.code) };
        for &(name, offset) in &marks {
            let info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_NOTYPE);
            put(name, offset, 0, info, Default::default());
        }
        for (symbols, binding) in [(local, elf::STB_LOCAL), (exported, elf::STB_GLOBAL)] {
            for Symbol { name, offset, size, linkage, .. } in symbols {
                let info = elf::SymbolInfo::new(binding, elf::STT_FUNC);
                put(name, *offset, *size, info, symbol_other(*linkage));
            }
        }
        let kind = if is_dynamic { elf::SHT_DYNSYM } else { elf::SHT_SYMTAB };
        let mut table =
            Section::new(table, segment, kind, bytes).table(self.encoder.sym_size(), strings_name);
        // The index of the first global symbol.
        table.header.sh_info = (1 + marks.len() + local.len()) as u32;
        [table, Section::new(strings_name, segment, elf::SHT_STRTAB, strings)]
    }

    /// There is no `DT_SONAME`, so a program asks for the library by the name that it was linked with.
    fn dynamic(&self, exported: usize) -> Vec<u8> {
        let mut entries = vec![
            (elf::DT_HASH, self.address(".hash")),
            (elf::DT_SYMTAB, self.address(".dynsym")),
            (elf::DT_SYMENT, self.encoder.sym_size()),
            (elf::DT_STRTAB, self.address(".dynstr")),
            (elf::DT_STRSZ, self.find(".dynstr").map_or(0, |it| it.header.sh_size)),
        ];
        // MIPS's loader expects a global offset table. Ours has the loader's own two words, and no symbol.
        if let Isa::Mips(_) = self.isa {
            let count = exported as u64 + 1;
            entries.extend([
                (elf::DT_PLTGOT, self.address(".got")),
                (elf::DT_MIPS_RLD_VERSION, 1),
                (elf::DT_MIPS_BASE_ADDRESS, 0),
                (elf::DT_MIPS_LOCAL_GOTNO, 2),
                (elf::DT_MIPS_SYMTABNO, count),
                (elf::DT_MIPS_GOTSYM, count),
            ]);
        }
        let mut bytes = Vec::new();
        for (tag, value) in entries.into_iter().chain([(elf::DT_NULL, 0)]) {
            self.encoder.dynamic(&mut bytes, tag, value).expect(FITS);
        }
        bytes
    }
}

/// Their places, and the headers that tell of them.
impl Library<'_> {
    fn find(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    fn address(&self, name: &str) -> u64 {
        self.find(name).map_or(0, |section| section.header.sh_addr)
    }

    /// Number 0 is the null section.
    fn index(&self, name: &str) -> u32 {
        self.sections.iter().position(|it| it.name == name).map_or(0, |index| index as u32 + 1)
    }

    /// The largest that a system with this instruction set may have.
    fn page_bytes(&self) -> u64 {
        if matches!(self.isa, Isa::Amd64(_) | Isa::Riscv64) { 1 << 12 } else { 1 << 16 }
    }

    /// The file has no gaps. In memory, each segment lies a page further on than the last, so that
    /// no page has two sets of permissions.
    fn place(&mut self) {
        let headers = self.program_headers().len() as u64 * self.encoder.program_header_size();
        let (mut offset, page) = (self.encoder.file_header_size() + headers, self.page_bytes());
        for Section { header, segment, .. } in &mut self.sections {
            header.sh_offset = offset.next_multiple_of(header.sh_addralign);
            offset = header.sh_offset + header.sh_size;
            if *segment != Segment::NotLoaded {
                header.sh_addr = header.sh_offset + *segment as u64 * page;
            }
        }
    }

    fn program_headers(&self) -> Vec<ProgramHeader> {
        let header = |p_type: ProgramType,
                      p_flags: ProgramFlags,
                      [offset, address, size]: [u64; 3],
                      p_align| {
            let (p_offset, p_vaddr, p_paddr) = (offset, address, address);
            ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr,
                p_filesz: size,
                p_memsz: size,
                p_align,
            }
        };
        let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
        let mut headers = Vec::new();
        for (segment, flags) in
            [(Segment::Read, read), (Segment::Execute, read | elf::PF_X), (Segment::Write, write)]
        {
            let mut members =
                self.sections.iter().filter(|it| it.segment == segment).map(|it| &it.header);
            let first = members.next().expect("each segment has a section");
            let last = members.next_back().unwrap_or(first);
            // The first segment starts with the file's own headers.
            let [offset, address] =
                if segment == Segment::Read { [0, 0] } else { [first.sh_offset, first.sh_addr] };
            let size = last.sh_offset + last.sh_size - offset;
            headers.push(header(elf::PT_LOAD, flags, [offset, address, size], self.page_bytes()));
        }
        for (kind, flags, name) in [
            (elf::PT_DYNAMIC, write, ".dynamic"),
            (elf::PT_NOTE, read, properties::SECTION),
            (elf::PT_GNU_PROPERTY, read, properties::SECTION),
            (elf::PT_MIPS_ABIFLAGS, read, ".MIPS.abiflags"),
            (elf::PT_GNU_EH_FRAME, read, ".eh_frame_hdr"),
        ] {
            let place = |it: &Section| [it.header.sh_offset, it.header.sh_addr, it.header.sh_size];
            headers.extend(self.find(name).map(|section| header(kind, flags, place(section), 8)));
        }
        // Without this, the loader would make the stack executable.
        headers.push(header(elf::PT_GNU_STACK, write, [0; 3], 16));
        headers
    }

    fn write(&self) -> Vec<u8> {
        let (encoder, segments) = (self.encoder, self.program_headers());
        let last = &self.sections.last().expect("there are sections").header;
        let layout = FileHeaderLayout {
            e_phoff: encoder.file_header_size(),
            segment_num: segments.len() as u32,
            e_shoff: (last.sh_offset + last.sh_size).next_multiple_of(8),
            section_num: self.sections.len() as u32 + 1,
            shstrtab_index: self.index(".shstrtab"),
        };
        let (e_machine, e_flags) = (machine(self.isa), elf::FileFlags(flags(self.isa)));
        let header = FileHeader { e_type: elf::ET_DYN, e_machine, e_flags, ..Default::default() };
        let mut out = Vec::new();
        encoder.file_header(&mut out, &header, &layout).expect(FITS);
        segments.iter().for_each(|segment| encoder.program_header(&mut out, segment));
        for Section { header, bytes, .. } in &self.sections {
            out.resize(header.sh_offset as usize, 0);
            out.extend(bytes);
        }
        out.resize(layout.e_shoff as usize, 0);
        encoder.null_section_header(&mut out, &layout);
        for Section { header, link, .. } in &self.sections {
            let sh_link = link.map_or(0, |name| self.index(name));
            encoder.section_header(&mut out, &SectionHeader { sh_link, ..header.clone() });
        }
        out
    }
}
