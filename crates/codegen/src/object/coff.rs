//! COFF objects for Windows, and the same as text for clang or MinGW's assembler.
//!
//! `.pdata` has an entry for each function with a frame, which points to its unwind data in `.xdata`.
//! Windows takes code without an entry for a function that leaves the stack and the preserved
//! registers alone.

use estrin_ir::Diagnostic;
use object::write::Relocation;
use object::{RelocationFlags, SectionKind, pe};

use super::{Code, Relocatable, Syntax};
use crate::generator::Encoded;
use crate::platform::Isa;
use crate::unwind::{Fragment, Lines, windows_amd64, windows_arm64};

pub fn complete(file: &mut Relocatable, isa: Isa, code: &Code) -> Result<(), Diagnostic> {
    let (is_amd64, object) = (matches!(isa, Isa::Amd64(_)), &mut file.object);
    let [xdata, pdata] = [".xdata", ".pdata"].map(|name| {
        let section = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        object.append_section_data(section, &[], 4);
        section
    });
    // An address, as its distance from the start of the image.
    let typ = if is_amd64 { pe::IMAGE_REL_AMD64_ADDR32NB } else { pe::IMAGE_REL_ARM64_ADDR32NB };
    for function in code.symbols.iter().filter(|it| it.unwind.has_frame()) {
        let fragments = match is_amd64 {
            true => vec![windows_amd64::fragment(&function.unwind, function.size)],
            false => windows_arm64::fragments(&function.name, &function.unwind, function.size)?,
        };
        for Fragment { code, data } in fragments {
            let [start, end] = [code.start, code.end].map(|at| (file.text, function.offset + at));
            let data = (xdata, object.append_section_data(xdata, &data, 4) as usize);
            // On arm64 the length is in the unwind data.
            let fields = if is_amd64 { &[start, end, data][..] } else { &[start, data] };
            for &(section, addend) in fields {
                let relocation = Relocation {
                    offset: object.append_section_data(pdata, &[0; 4], 4),
                    symbol: object.section_symbol(section),
                    addend: addend as i64,
                    flags: RelocationFlags::Coff { typ },
                };
                object.add_relocation(pdata, relocation).expect("the addend fits its field");
            }
        }
    }
    Ok(())
}

pub const SYNTAX: Syntax = Syntax {
    local_prefix: ".L",
    declare: |name, linkage| {
        let (external, local, function) = (2, 3, 32);
        let class = if linkage.is_exported() { external } else { local };
        format!("\t.def {name}; .scl {class}; .type {function}; .endef\n")
    },
    directives,
    trailer: |_| String::new(),
};

fn directives(isa: Isa, Encoded { name, code, unwind, .. }: &Encoded) -> Lines {
    let within = match isa {
        _ if !unwind.has_frame() => return Lines::new(),
        Isa::Amd64(_) => windows_amd64::directives(unwind),
        _ => windows_arm64::directives(unwind),
    };
    let [start, end] = [(0, format!(".seh_proc {name}")), (code.len(), ".seh_endproc".into())];
    [start].into_iter().chain(within).chain([end]).collect()
}
