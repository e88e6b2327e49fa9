//! Unwind data: real unwinders follow it from every instruction, and it says what LLVM's assembler
//! makes of our directives. `scripts/test-objects` runs the tests that are ignored here.

use std::fmt::Write;

use estrin::{Format, Options, Program, Target};

use crate::support::Folder;

/// No frame; cold code; every preserved register and arguments on the stack; a frame of many pages.
fn formulas() -> [String; 4] {
    let names: Vec<_> = (0..16).map(|index| format!("x{index}")).collect();
    let (head, sum, product) = (names.join(": i64, "), names.join(" + "), names.join(" * "));
    let floats = format!("({}) * ({})", names.join(" / 3 + "), names.join(" / 3 * "));
    [
        "bare(x, y) = x + y".into(),
        "wave(x) = sin(x)".into(),
        format!("crowded({head}: i64) = ({sum}) + {floats} + {product}"),
        "deep(x) = sum(x) + sum(x * x)".into(),
    ]
}

/// Writes `ours/N.o` for each formula, and `theirs/N.o` from its listing.
fn compile(formulas: &[String], triple: &str, cpu: Option<&str>) -> Folder {
    let (folder, mut options) = (Folder::new(), Options::default());
    let target: Target = triple.parse().unwrap();
    options.target = cpu.map_or(target, |cpu| target.with_cpu(cpu).unwrap());
    folder.shell("mkdir ours theirs");
    for (index, formula) in formulas.iter().enumerate() {
        let program = Program::from_formula(formula).unwrap();
        let emit = |format| program.emit(format, &[], "", &options).unwrap();
        folder.write(&format!("ours/{index}.o"), emit(Format::Object));
        folder.write(&format!("theirs/{index}.s"), emit(Format::Assembly));
    }
    folder.shell(&format!("cd theirs && clang-22 --target={triple} -Werror -c *.s"));
    folder
}

/// Runs `script` on each set of objects, beside the C program `source`.
fn step_through(folder: &Folder, source: &str, script: &str) {
    folder.write("end.c", "void end_of_ours(void) {}");
    for objects in ["ours", "theirs"] {
        let mut table = String::new();
        for line in folder.shell(&format!("llvm-nm-22 -gP {objects}/*.o")).lines() {
            if let [name, "T", _, size] = line.split(' ').collect::<Vec<_>>()[..] {
                writeln!(table, "F({name}, 0x{size})").unwrap();
            }
        }
        folder.write("table.h", table).write("functions.h", include_str!("c/functions.h"));
        let printed = folder.write("main.c", source).shell(&script.replace("OBJECTS", objects));
        // Each line has a name, how often it was stopped, and the pages of stack that it took.
        let figure = |name: &str, column: usize| -> u32 {
            let mut rows = printed.lines().map(|line| line.split(' ').collect::<Vec<_>>());
            rows.find(|row| row[0] == name).expect(name)[column].parse().unwrap()
        };
        assert_eq!(printed.lines().count(), 7, "{printed}");
        assert!(figure("bare", 1) >= 2 && figure("wave_map", 1) > 100, "{printed}");
        assert!(figure("deep_map", 2) > 2, "{printed}");
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[test]
fn backtrace_passes_through_every_instruction() {
    for cpu in crate::CPUS.into_iter().chain(["dispatch"]) {
        // AVX-512 has the same frames, so an older machine misses little.
        if cpu != "x86-64-v4" || is_x86_feature_detected!("avx512vl") {
            let folder = compile(&formulas(), "x86_64-linux-gnu", Some(cpu));
            let script = "cc -O2 -mno-red-zone main.c OBJECTS/*.o end.c -o main && ./main";
            step_through(&folder, include_str!("c/unwind.c"), script);
        }
    }
}

#[test]
#[ignore = "needs each machine's C library: run scripts/test-objects"]
fn backtrace_passes_through_every_instruction_on_other_machines() {
    for triple in ELF_MACHINES.into_iter().filter(|triple| !triple.starts_with("loong")) {
        let machine = triple.split('-').next().unwrap();
        let script = format!(
            "clang-22 --target={triple} -O2 -funwind-tables -static -fuse-ld=lld -Wl,-z,execstack \
             main.c OBJECTS/*.o end.c -o main && timeout 120 qemu-{machine} main"
        );
        step_through(&compile(&formulas(), triple, None), include_str!("c/unwind.c"), &script);
    }
}

#[test]
#[ignore = "needs Wine and MinGW: run scripts/test-objects"]
fn windows_unwinds_from_every_instruction() {
    // Wine 8 does not keep AVX-512's registers through an exception.
    for cpu in ["x86-64-v2", "x86-64-v3"] {
        let folder = compile(&formulas(), "x86_64-w64-mingw32", Some(cpu));
        // Here the listings go through the GNU assembler.
        let script = "(cd theirs && x86_64-w64-mingw32-gcc -c *.s) && \
            x86_64-w64-mingw32-gcc -O2 main.c OBJECTS/*.o -o main.exe && timeout 120 wine main.exe";
        step_through(&folder, include_str!("c/unwind_windows.c"), script);
    }
}

/// Those whose listings assemble to the very same bytes. On amd64 an assembler shortens jumps.
const ELF_MACHINES: [&str; 7] = [
    "aarch64-linux-gnu",
    "riscv64-linux-gnu",
    "loongarch64-linux-gnu",
    "mips-linux-gnu",
    "mipsel-linux-gnu",
    "mips64-linux-gnuabi64",
    "mips64el-linux-gnuabi64",
];

/// The addresses of each entry and the rows of its table, without the bytes that encode them.
const ROWS: &str = "llvm-dwarfdump-22 --eh-frame all | grep -oE 'pc=.*|0x[0-9a-f]+: CFA.*'";

#[test]
fn linked_tables_are_those_of_the_listing() {
    for triple in ELF_MACHINES {
        let folder = compile(&formulas()[2..], triple, None);
        let link = "ld.lld-22 -shared -z text --fatal-warnings --section-start=.text=0x100000";
        let [ours, theirs] =
            ["ours", "theirs"].map(|it| folder.shell(&format!("{link} {it}/*.o -o all && {ROWS}")));
        assert!(ours.matches("pc=").count() == 3 && ours.contains("=[CFA-"), "{triple}: {ours}");
        assert_eq!(ours, theirs, "{triple}");
    }
}

#[test]
fn lld_finds_the_unwind_table_of_each_macho_function() {
    for (machine, by_dwarf) in [("x86_64", "encoding=0x04"), ("arm64", "encoding=0x03")] {
        let folder = compile(&formulas()[2..], &format!("{machine}-apple-macos11"), None);
        let link = |objects| {
            folder.shell(&format!(
                "ld64.lld-22 -dylib -dead_strip -fatal_warnings -arch {machine} \
                 -platform_version macos 11 11 {objects}/*.o -o all && {ROWS}"
            ))
        };
        let (theirs, ours) = (link("theirs"), link("ours"));
        let index = folder.shell("llvm-objdump-22 --macho --unwind-info all");
        let index = index.replace(|c: char| "[]".contains(c), "");
        let addresses = folder.shell("llvm-nm-22 -g all");
        assert_eq!(addresses.lines().count(), 3, "{addresses}");
        for address in addresses.lines().map(|line| &line[8..16]) {
            let entry = index.lines().rfind(|line| line.contains(&format!("offset=0x{address}")));
            let encoding = entry.expect(address).rsplit('=').next().unwrap();
            assert!(format!("encoding={encoding}").starts_with(by_dwarf), "{index}");
            assert!(ours.contains(&format!("pc={address}")), "{address} {ours}");
        }
        let rules = |rows: &str| -> Vec<String> {
            rows.lines().filter_map(|row| Some(row.split_once(": ")?.1.into())).collect()
        };
        assert_eq!(rules(&ours), rules(&theirs), "{machine}");
    }
}

/// Compares what `llvm-readobj` decodes of each record, and gives it.
fn compare_arm64_records(formulas: &[String]) -> String {
    // The assembler also checks that each instruction has one directive.
    let folder = compile(formulas, "aarch64-pc-windows-msvc", None);
    let [ours, theirs] = ["ours", "theirs"].map(|objects| {
        let wanted = "FunctionLength|StartOffset|; [a-z]";
        folder.shell(&format!("llvm-readobj-22 --unwind {objects}/*.o | grep -oE '({wanted}).*'"))
    });
    assert_eq!(ours.matches("FunctionLength").count(), theirs.matches("FunctionLength").count());
    for (ours, theirs) in ours.split("FunctionLength").zip(theirs.split("FunctionLength")) {
        if theirs.contains("StartOffset") {
            assert_eq!(ours, theirs);
        } else {
            // LLVM packs an epilogue at the very end. It has no offset, and may have no codes of its own.
            let codes = ours.split_inclusive('\n').filter(|line| !line.starts_with("StartOffset"));
            assert!(codes.collect::<String>().starts_with(theirs), "{ours}{theirs}");
        }
    }
    theirs
}

#[test]
fn windows_arm64_codes_are_those_of_the_listing() {
    let records = compare_arm64_records(&formulas());
    let kinds = ["str x19", "ldr d8", "nop", "StartOffset"];
    assert!(kinds.iter().all(|kind| records.contains(kind)), "{records}");
}

#[test]
#[ignore = "compiles megabytes of code: run scripts/test-objects"]
fn windows_arm64_has_a_record_for_each_mebibyte() {
    let terms: Vec<_> = (1..50_000).map(|index| format!("{index}.5 * x")).collect();
    let records = compare_arm64_records(&[format!("f(x) = {}", terms.join(" + "))]);
    assert!(records.contains("end_c"), "{records}");
}

#[test]
fn a_frame_that_windows_arm64_cannot_describe_is_refused() {
    let sums: Vec<_> = (1..60).map(|index| format!("sum(x + {index})")).collect();
    let words = ["estrin", "compile", "-e", &sums.join(", "), "-o", "f.o"];
    let words = [&words[..], &["--target", "aarch64-pc-windows-msvc"]].concat();
    Folder::new().fail(&words, 1, "the stack frame of `f_map` is too large");
}
