//! An object takes nothing from the program that it joins: neither a protection nor a symbol.

use estrin::{Format, Options, Program};
use estrin_testing::foreign;

use crate::support::Folder;

/// Writes `ours.o`, and `theirs.o` from the listing.
fn compile(triple: &str) -> Folder {
    let folder = Folder::new();
    for (kind, file) in [("obj", "ours.o"), ("asm", "theirs.s")] {
        let words = ["estrin", "compile", "-e", "f(x) = 3.5 * x", "--target", triple];
        folder.succeed(&[&words[..], &["--emit", kind, "-o", file]].concat());
    }
    folder.shell(&format!("clang-22 --target={triple} -c theirs.s"));
    folder
}

/// It calls both forms through pointers, and exits with 7.
const CALLER: &str = r#"
    double f(double);
    void f_map(void *const *, __SIZE_TYPE__);
    double (*volatile scalar)(double) = f;
    void (*volatile map)(void *const *, __SIZE_TYPE__) = f_map;
    int _fltused;
    void start(void) __asm__("_start");
    void start(void) {
        double x = scalar(1) - 1.5;
        map((void *[]){&x, &x}, 1);
    #ifdef __aarch64__
        register long long number __asm__("x8") = 93, status __asm__("x0") = x;
        __asm__ volatile("svc 0" :: "r"(number), "r"(status));
    #else
        __asm__ volatile("syscall" :: "a"(60), "D"((long)x));
    #endif
    }"#;

#[test]
fn a_program_keeps_ibt_and_its_shadow_stack() {
    let folder = compile("x86_64-linux-gnu");
    folder.write("caller.c", CALLER);
    folder.shell("clang-22 --target=x86_64-linux-gnu -fcf-protection -mstackrealign -c caller.c");
    let linkers = ["ld.lld-22", "x86_64-linux-gnu-ld"];
    for (linker, object) in linkers.into_iter().flat_map(|it| [(it, "ours"), (it, "theirs")]) {
        folder.shell(&format!("{linker} -z cet-report=error caller.o {object}.o -o program"));
        assert!(folder.shell("llvm-readelf-22 -n program").contains("IBT, SHSTK"), "{linker}");
        assert_eq!(folder.shell("qemu-x86_64 -cpu Haswell program; echo $?"), "7\n");
        // qemu does not check for the landing pads.
        let first = folder.shell("llvm-objdump-22 -d program | grep -A1 -E '<f(_map)?>:'");
        assert_eq!(first.matches("endbr64").count(), 2, "{first}");
    }
}

#[test]
fn a_program_keeps_bti_and_runs_under_it() {
    let folder = compile("aarch64-linux-gnu");
    folder.write("caller.c", CALLER);
    folder.shell("clang-22 --target=aarch64-linux-gnu -mbranch-protection=standard -c caller.c");
    let run = |object: &str| {
        folder.shell(&format!("ld.lld-22 -z bti-report=error caller.o {object}.o -o program"));
        assert!(folder.shell("llvm-readelf-22 -n program").contains("BTI, PAC, GCS"));
        folder.shell("ulimit -c 0; qemu-aarch64 -cpu max program; echo $?")
    };
    assert_eq!([run("ours"), run("theirs")], ["7\n"; 2]);
    // Without the landing pads it dies of SIGILL, which shows that qemu checks.
    folder.shell(
        "sed '/hint #34/d' theirs.s | clang-22 --target=aarch64 -x assembler - -c -o bare.o",
    );
    assert_eq!(run("bare"), "132\n");
}

#[test]
fn archives_and_dispatch_link_on_other_systems() {
    for (triple, cpu, qemu) in [
        ("x86_64-apple-macos11", "--cpu dispatch", "qemu-x86_64 -cpu Haswell"),
        ("x86_64-pc-windows-msvc", "--cpu dispatch", "qemu-x86_64 -cpu Nehalem"),
        ("arm64-apple-macos11", "", "qemu-aarch64"),
        ("aarch64-pc-windows-msvc", "", "qemu-aarch64"),
    ] {
        let folder = Folder::new();
        let compile = format!("estrin compile -e 'f(x) = 3.5 * x' --target {triple} {cpu} -o");
        folder.write("caller.c", CALLER).shell(&format!(
            "{compile} ours.a && {compile} theirs.s && \
             clang-22 --target={triple} -fno-stack-protector -mstackrealign -c caller.c theirs.s"
        ));
        for file in ["ours.a", "theirs.o"] {
            folder.shell(&format!("{} caller.o {file}", foreign::linker(triple).join(" ")));
            foreign::make_runnable(&folder.path("program"));
            assert_eq!(folder.shell(&format!("{qemu} program; echo $?")), "7\n", "{triple} {file}");
        }
    }
}

#[test]
fn a_disassembler_tells_constants_from_code() {
    for (triple, floats) in [("aarch64-linux-gnu", "neon"), ("riscv64-linux-gnu", "d")] {
        let text = compile(triple).shell(&format!("llvm-objdump-22 -d --mattr=+{floats} ours.o"));
        // The high half of 3.5.
        assert!(text.contains(".word\t0x400c0000"), "{text}");
        assert!(text.matches("\tret").count() == 2 && !text.contains("unknown"), "{text}");
    }
}

fn is_exported(name: &str, target: &str) -> bool {
    let mut options = Options::default();
    options.target = target.parse().unwrap();
    let text = format!("func.func @{name}(%x: f32) -> f32 {{ return %x : f32 }}");
    Program::from_mlir(&text).unwrap().emit(Format::Object, &[], "", &options).is_ok()
}

/// The names come from this machine's C library, as far as they were in glibc 2.36.
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#[test]
fn no_name_of_the_c_library_is_exported() {
    let libraries = "$(cc -print-file-name=libc.so.6) $(cc -print-file-name=libm.so.6)";
    let symbols = Folder::new().shell(&format!("nm -Dj --defined-only {libraries}"));
    let is_old = |version: &str| version.split('.').next().unwrap().parse::<u32>().unwrap() <= 36;
    let public = symbols.lines().filter_map(|line| line.split_once("@@GLIBC_2."));
    let names: Vec<_> = public.filter(|it| !it.0.starts_with('_') && is_old(it.1)).collect();
    assert!(names.len() > 2000);
    for (name, _) in names {
        assert!(!is_exported(name, "amd64"), "{name}");
    }
}

#[test]
fn only_what_would_clash_is_refused() {
    let words = ["estrin", "compile", "-e", "signal(t) = 2 * t", "-o", "f.o"];
    for message in ["`signal`: it would replace the C library's", "--prefix"] {
        Folder::new().fail(&words, 1, message);
    }
    assert!(["step", "signal_r", "abs64", "frees"].iter().all(|name| is_exported(name, "arm64")));
    assert!(is_exported("signal", "wasm") && is_exported("conj", "spirv"));
}

#[test]
fn an_unknown_triple_is_refused_with_those_that_exist() {
    let words = ["estrin", "compile", "-e", "x", "--target", "riscv64-apple-darwin", "-o", "f.o"];
    Folder::new().fail(&words, 2, "aarch64-apple-darwin");
}

/// `perf` reads the map after the process has ended, so the test is the one to remove it.
#[cfg(target_os = "linux")]
#[test]
fn kernels_are_named_for_perf_on_request() {
    let map_after = |setting: &str| {
        let words = ["estrin", "run", "-e", "decay(t) = 1 / t", "1:2:9"];
        let folder = Folder::new();
        let mut command = folder.command(&words);
        command.env("ESTRIN_PERF_MAP", setting).stdout(std::process::Stdio::null());
        let mut child = command.spawn().unwrap();
        assert!(child.wait().unwrap().success());
        let path = format!("/tmp/perf-{}.map", child.id());
        let map = std::fs::read_to_string(&path).ok()?;
        std::fs::remove_file(path).unwrap();
        Some(map)
    };
    assert_eq!(map_after("0"), None);
    let map = map_after("1").unwrap();
    let [start, size, name] = map.split(' ').collect::<Vec<_>>()[..] else { panic!("{map}") };
    assert!([start, size].iter().all(|it| u64::from_str_radix(it, 16).unwrap() > 0), "{map}");
    assert_eq!(name, "estrin::decay_map\n");
}
