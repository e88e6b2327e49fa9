//! What people link: libraries, their headers, one object for every amd64, and how `compile` is
//! told which to write.

use std::fs;
use std::path::Path;

use crate::support::Folder;

const KERNELS: &str = "twice(x) = 2 * x
    turn(x: u8, k: uniform c64) = x * k
    centre(x: f32, is_twice: uniform bool) = where(is_twice, twice(x), x) - mean(x), argmax(x)";

/// With no `PATH`, and so with no linker.
fn compile(folder: &Folder, words: &str) {
    let words: Vec<_> = ["estrin", "compile"].into_iter().chain(words.split(' ')).collect();
    let output = folder.command(&words).env("PATH", "").output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{words:?}: {output:?}");
}

#[test]
fn c_and_cpp_call_the_typed_arrays_of_each_library() {
    let folder = Folder::new();
    folder.write("k", KERNELS).write("typed.c", include_str!("c/typed.c"));
    for output in ["kernels.h", "libshared.so", "libstatic.a"] {
        compile(&folder, &format!("k -o {output}"));
    }
    let strict = "-Wall -Wextra -Wcast-qual -Wshadow -pedantic -Werror";
    folder.shell(&format!("cc -std=c99 {strict} -c typed.c -o c.o"));
    folder.shell(&format!("c++ -x c++ -std=c++11 {strict} -c typed.c -o cpp.o"));
    for link in [
        "cc c.o -lshared",
        "cc cpp.o -lstatic",
        "clang-22 -fuse-ld=lld cpp.o -lshared",
        "clang-22 -fuse-ld=lld c.o -lstatic",
    ] {
        let script = format!("{link} -L. -Wl,--fatal-warnings && LD_LIBRARY_PATH=. ./a.out");
        assert_eq!(folder.shell(&script), "-2 -400 -1 1 8\n", "{link}");
    }
    let exported = "centre_map\nturn\nturn_map\ntwice\ntwice_map\n";
    assert_eq!(folder.shell("nm -Dj libshared.so"), exported);
    let load = "import ctypes as c; f = c.CDLL('./libshared.so').twice; f.restype = c.c_double; \
        print(f(c.c_double(21)))";
    folder.shell("strip libshared.so");
    assert_eq!(folder.succeed(&["python3", "-c", load]), "42.0\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_backtrace_passes_through_a_shared_library() {
    let folder = Folder::new();
    folder.write("k", KERNELS).write("backtrace.c", include_str!("c/backtrace.c"));
    for output in ["kernels.h", "k.so"] {
        compile(&folder, &format!("k --entry twice -o {output}"));
    }
    let frames = folder.shell("cc -rdynamic backtrace.c ./k.so && ./a.out");
    let (_, callers) = frames.split_once("k.so(twice_map+").expect(&frames);
    assert!(callers.contains("a.out(main+"), "{frames}");
}

/// `scripts/test-examples loaders` runs them, under each machine's own C library.
#[test]
fn every_machine_has_libraries_that_a_linker_takes() {
    let folder = Folder::new();
    folder.write("k", KERNELS);
    for target in ["amd64", "arm64", "riscv64", "loong64", "mips", "mipsle", "mips64", "mips64le"] {
        for library in ["k.so", "k.a"] {
            compile(&folder, &format!("k --entry twice --target {target} -o {library}"));
            let link = "ld.lld-22 --fatal-warnings -shared -u twice_map --trace-symbol=twice_map";
            let traced = folder.shell(&format!("{link} {library}"));
            let found = ["k.so: shared definition", "k.a(estrin.o): definition"];
            assert!(found.iter().any(|it| traced.contains(it)), "{target}: {traced}");
        }
        let read = folder.shell("llvm-readelf-22 --all --unwind k.so 2>&1");
        assert!(!read.contains("warning") && read.contains("fde_count: 2"), "{target}: {read}");
        let has_protections = matches!(target, "amd64" | "arm64");
        assert_eq!(read.contains("GNU_PROPERTY "), has_protections, "{target}: {read}");
        assert!(read.lines().any(|it| it.contains("GNU_STACK") && it.contains(" RW ")), "{read}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn dispatch_takes_the_best_level_that_the_processor_and_the_system_have() {
    let folder = Folder::new();
    let formula = "f(x: f32) = log(x) + exp(-x / 8)
        total(x: f32) = sum(floor(x))
        many(a: i64, b: i64, c: i64, d: i64, g: i64, h: i64, k: i64, x) =
            a + 2*b + 3*c + 4*d + 5*g + 6*h + 7*k + x / 16";
    folder.write("k", formula).write("dispatch.c", include_str!("c/dispatch.c"));
    for level in ["v2", "v3", "v4"] {
        let words = format!("k --entry f --accuracy fast --cpu x86-64-{level} --prefix {level}_");
        for kind in ["o", "h"] {
            compile(&folder, &format!("{words} -o {level}.{kind}"));
        }
    }
    for output in ["k.o", "k.h", "k.s", "k.so"] {
        compile(&folder, &format!("k --accuracy fast --cpu dispatch -o {output}"));
    }
    folder.shell("cat k.h v?.h > all.h && cc -c dispatch.c && clang-22 -c k.s -o assembled.o");
    let symbols = folder.shell("nm -gj k.o; size -A k.o | awk '/data|bss/ {print $1, $2}'");
    assert_eq!(symbols, "f\nf_map\nmany\nmany_map\ntotal_map\n.bss 4\n");

    let host = folder.succeed(&["estrin", "compile", "-e", "x + y", "--emit", "asm", "-o", "-"]);
    let best = ["xmm", "ymm", "zmm"].iter().rposition(|it| host.contains(it)).unwrap() + 2;
    let expected = |level| format!("140.5 v{level} 124434\n");
    for code in ["./k.so", "assembled.o", "k.o"] {
        folder.shell(&format!("cc -Wl,-z,text,--fatal-warnings dispatch.o v?.o {code}"));
        assert_eq!(folder.shell(&format!("./a.out {best}")), expected(best), "{code}");
    }
    let lacking = ["xsave", "avx2", "fma", "f16c", "bmi2", "abm", "movbe"];
    let lesser = lacking.map(|feature| (format!("Haswell,-{feature}"), 2));
    for (cpu, level) in [("Nehalem".into(), 2), ("Haswell".into(), 3)].into_iter().chain(lesser) {
        let printed = folder.shell(&format!("qemu-x86_64 -cpu {cpu} ./a.out {level}"));
        assert_eq!(printed, expected(level), "{cpu}");
    }
    assert_eq!(folder.run("sqrt(x)", "9 --cpu dispatch"), "3.0");
}

#[test]
fn the_extension_supplies_the_options_that_are_not_given() {
    let folder = Folder::new();
    folder.write("k", "g(x: f32) = x + 1");
    for (given, meant) in [
        ("-o a.so", "--emit shared"),
        ("-o a.so.1.2", "--emit shared"),
        ("-o a.a", "--emit archive"),
        ("-o a.h", "--emit header"),
        ("-o a.s", "--emit asm"),
        ("-o a.mlir", "--emit mlir"),
        ("-o a.mjs", "--emit js --target wasm"),
        ("-o a.wasm", "--emit obj --target wasm"),
        ("-o a.spv", "--emit obj --target spirv"),
        ("-o a.so.o", "--emit obj"),
        ("-o a.h.1", "--emit obj"),
        ("--emit js -o a.js", "--emit js --target wasm"),
        ("--target arm64 -o b.so", "--emit shared --target arm64"),
        ("--target wasm -o b.s", "--emit asm --target wasm"),
        ("--target x86_64-windows -o b.lib", "--emit archive --target x86_64-windows"),
        ("--emit obj -o c.so", "--emit obj"),
        ("--emit asm -o c.wasm", "--emit asm"),
        ("--target amd64 -o d.wasm", "--emit obj --target amd64"),
    ] {
        compile(&folder, &format!("k {given}"));
        compile(&folder, &format!("k {meant} -o meant"));
        assert!(folder.read(given.rsplit(' ').next().unwrap()) == folder.read("meant"), "{given}");
    }
    let said = folder.shell("estrin compile k --target wasm -o e.so 2>&1");
    assert!(said.starts_with("warning") && folder.read("e.so") == folder.read("a.wasm"), "{said}");
}

#[test]
fn what_cannot_be_made_is_refused_with_what_can() {
    let folder = Folder::new();
    folder.write("k", "g(x: f32) = x + 1");
    for (options, status, message) in [
        ("--emit shared --target wasm", 1, "choose from obj, asm, header, js, mlir;"),
        ("--emit archive --target spirv", 1, "a target from native, amd64, arm64, riscv64"),
        ("--emit js --target arm64", 1, "a target from wasm"),
        ("--emit obj --target interp", 1, "choose from header, mlir;"),
        ("--vector-abi --target riscv64", 1, "a target from native, amd64, arm64"),
        ("--cpu dispatch --target arm64", 2, "amd64 only"),
        ("--cpu any", 2, "x86-64-v4, dispatch"),
        ("--emit dll", 2, "shared, archive"),
        ("--libmvec", 2, "cannot be used with"),
    ] {
        let words = format!("estrin compile k -o out {options}");
        folder.fail(&words.split(' ').collect::<Vec<_>>(), status, message);
    }
    for (target, output) in
        [("x86_64-windows", "k.dll"), ("arm64-macos", "k.dylib"), ("arm64-macos", "k.so")]
    {
        let words = ["estrin", "compile", "k", "--target", target, "-o", output];
        folder.fail(&words, 1, "choose from obj, archive, asm");
    }
    folder.fail(&["estrin", "compile", "--libmvec", "-o", "m.h"], 2, "obj, shared, archive, asm");
}

#[test]
fn a_function_named_as_the_typed_array_of_another_keeps_its_name() {
    let folder = Folder::new();
    folder.write("k", "g(x) = x; g_array(x) = -x");
    compile(&folder, "k -o k.h");
    folder.shell("cc -Werror -fsyntax-only k.h && grep -q 'double g_array(double' k.h");
}

#[test]
fn the_example_for_c_builds_with_make() {
    let (folder, example) =
        (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/c"));
    for name in ["Makefile", "main.c", "kernels.formula"] {
        folder.write(name, fs::read(example.join(name)).unwrap());
    }
    let printed = folder.shell("make -s && ./main");
    assert_eq!(printed, "density(0, 1) = 0.3989\nweights: 0.054 0.244 0.403 0.244 0.054\n");
}

#[test]
fn the_help_has_every_target_and_function_and_its_examples_run() {
    let folder = Folder::new();
    for command in ["", "run", "compile", "check", "bench"] {
        let help = folder.shell(&format!("estrin {command} --help"));
        let words: Vec<_> = help.split_whitespace().collect();
        let others =
            ["argmax", "diff", "loong64", "mips64le", "spirv-opencl", "aarch64-apple-darwin"];
        for name in estrin::function_names().chain(others) {
            assert!(words.contains(&name), "{command}: {name}");
        }
        let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  estrin ")).collect();
        assert!(!examples.is_empty(), "{help}");
        // The overview repeats the others'. `bench` takes seconds, and has a test of its own.
        if !["", "bench"].contains(&command) {
            examples.iter().for_each(|example| _ = folder.shell(example));
        }
    }
}
