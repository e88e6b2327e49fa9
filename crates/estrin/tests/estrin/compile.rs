//! `estrin compile`, with its objects linked and called.

use std::collections::BTreeSet;

use estrin::{Format, Options, Program};

use crate::support::Folder;

fn compile(folder: &Folder, formula: &str, name: &str, options: &[&str]) {
    for (kind, suffix) in [("obj", "o"), ("header", "h")] {
        let file = format!("{name}.{suffix}");
        let words = ["estrin", "compile", "-e", formula, "--emit", kind, "-o", &file];
        folder.succeed(&[&words, options].concat());
    }
}

#[test]
fn objects_link_into_a_program_and_a_shared_library() {
    let folder = Folder::new();
    compile(&folder, "scale(x: f32, int: u8) = sqrt(x) * int", "scale", &["--prefix", "my_"]);
    compile(&folder, "polar(z: c128) = abs(z), conj(z)", "polar", &[]);
    compile(&folder, "is_odd(n: i16) = n % 2 == 1", "is_odd", &[]);
    folder.write("caller.c", include_str!("c/caller.c"));
    let links = [
        "cc -Wall -Werror -Wl,--fatal-warnings caller.c scale.o polar.o is_odd.o -o caller",
        "c++ -Wall -Werror -x c++ caller.c -x none scale.o polar.o is_odd.o -o caller",
        "cc -shared -nostdlib -Wl,-z,defs,-z,text,--fatal-warnings scale.o polar.o is_odd.o -o all.so \
         && cc caller.c ./all.so -o caller",
    ];
    for link in links {
        let printed = folder.succeed(&["sh", "-c", &format!("{link} && ./caller")]);
        assert_eq!(printed, "1020 1 4 600\n5 3 -4 1 0\n", "{link}");
    }
}

#[test]
fn callee_saved_registers_and_control_bits_survive() {
    let names: Vec<String> = (0..16).map(|index| format!("x{index}")).collect();
    let (sum, product) = (names.join(" + "), names.join(" // 3 * "));
    let formula = format!("int64(floor(sin({sum}))) + {product} + {}", names.join(" * "));
    let folder = Folder::new();
    folder.write("preserved.c", include_str!("c/preserved.c"));
    for cpu in crate::CPUS {
        compile(&folder, &formula, "f", &["--type", "i64", "--cpu", cpu]);
        folder.succeed(&["cc", "preserved.c", "f.o", "-o", "preserved"]);
        assert_eq!(folder.succeed(&["sh", "-c", "./preserved"]), "0 0 0\n", "{cpu}");
    }
}

fn identity(name: &str) -> String {
    format!("func.func {name}(%x: f32) -> f32 {{ return %x : f32 }}\n")
}

#[test]
fn every_public_function_is_exported_in_both_forms() {
    let folder = Folder::new();
    folder.write("m.mlir", ["@a", "private @hidden", "@b"].map(identity).concat());
    folder.succeed(&["estrin", "compile", "m.mlir", "-o", "m.o"]);
    assert_eq!(folder.succeed(&["nm", "-gj", "m.o"]), "a\na_map\nb\nb_map\n");
}

#[test]
fn a_name_that_c_would_misread_is_refused() {
    let rows = [
        ("@exp", "<math.h>"),
        ("@sinf", "<math.h>"),
        ("@main", "starts"),
        ("@double", "keyword"),
        ("@size_t", "standard headers"),
        ("@a.b", "not a C identifier"),
        ("@\"a(); /*\"", "not a C identifier"),
        ("@a_map", "array form of `a`"),
    ];
    let folder = Folder::new();
    for (name, reason) in rows {
        folder.write("m.mlir", identity("@a") + &identity(name));
        for message in [reason, "--prefix"] {
            folder.fail(&["estrin", "compile", "m.mlir", "-o", "m.o"], 1, message);
        }
    }
    folder.succeed(&["estrin", "compile", "-e", "exp(x) = x", "--prefix", "my_", "-o", "m.o"]);
}

/// The names come from the compilers: every word that they see before our declarations.
#[test]
fn every_header_that_is_written_compiles() {
    let header = |name: &str| {
        let program = Program::from_mlir(&identity(&format!("@{name}")))?;
        program.emit(Format::Header, &[], "", &Options::default())
    };
    let is_ours =
        |word: &str| ["f_map", "f_array", "ESTRIN_f_"].iter().any(|it| word.starts_with(it));
    let mut compilers = vec!["cc -x c".to_owned(), "c++ -x c++".into()];
    for machine in ["x86_64", "i686", "aarch64", "riscv64", "loongarch64", "mips", "mips64el"] {
        for language in ["c -std=gnu23", "c++ -std=gnu++26"] {
            compilers
                .push(format!("clang-22 --target={machine}-linux -ffreestanding -x {language}"));
        }
    }
    let folder = Folder::new();
    folder.write("f.h", header("f").unwrap());
    for compiler in compilers {
        let seen = folder.succeed(&["sh", "-c", &format!("{compiler} -E -P -dD f.h")]) + " std";
        let words = seen.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names: BTreeSet<_> = words.filter(|word| !is_ours(word)).collect();
        assert!(names.contains("INT8_MAX") && names.contains("define"), "{compiler}");
        folder.write("all.h", names.into_iter().flat_map(header).collect::<Vec<_>>().concat());
        folder.succeed(&["sh", "-c", &format!("{compiler} -fsyntax-only all.h")]);
    }
    assert!(header("linux").is_err() && header("interval_t").is_ok());
    folder.succeed(&["estrin", "compile", "-e", "linux(x) = x", "-o", "f.o"]);
}

/// The command itself runs on an emulated processor of the lowest level.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_named_cpu_is_written_whatever_this_machine_has() {
    let folder = Folder::new();
    let on_nehalem = |words: &str| {
        let start = ["qemu-x86_64", "-cpu", "Nehalem", env!("CARGO_BIN_EXE_estrin")];
        folder.succeed(&start.into_iter().chain(words.split(' ')).collect::<Vec<_>>())
    };
    for (cpu, kind) in [("x86-64-v3", "asm"), ("x86-64-v4", "asm"), ("x86-64-v3", "mlir")] {
        let words = format!("compile -e exp(x) --cpu {cpu} --emit {kind} -o -");
        let named: Vec<_> = ["estrin"].into_iter().chain(words.split(' ')).collect();
        let named = folder.succeed(&[&named[..], &["--target", "amd64"]].concat());
        assert!(on_nehalem(&words) == named, "{words}");
    }
    assert_eq!(on_nehalem("run -e sqrt(x) 9 --cpu x86-64-v4"), "3.0\n");
}

#[test]
fn without_a_head_the_signature_is_printed() {
    let folder = Folder::new();
    let printed =
        folder.succeed(&["estrin", "compile", "-e", "y - x", "--type", "f32", "-o", "f.o"]);
    assert_eq!(printed, "float f(float /* x */, float /* y */);\n");
}

#[test]
fn the_cpu_decides_the_assembly() {
    let folder = Folder::new();
    for (cpu, register) in crate::CPUS.into_iter().zip(["xmm", "ymm", "zmm"]) {
        let words = ["estrin", "compile", "-e", "sqrt(x)", "--emit", "asm", "-o", "-"];
        let listing = folder.succeed(&[&words[..], &["--target", "x86_64", "--cpu", cpu]].concat());
        assert!(
            listing.lines().any(|it| it.contains("sqrtpd") && it.contains(register)),
            "{listing}"
        );
    }
}

#[test]
fn emitted_mlir_is_upstreams_and_computes_the_formula() {
    let folder = Folder::new();
    let formula = "expit(x), hypot(x, 4), softplus(x), sin(x) // 0.1, abs(x + 4j)";
    folder.succeed(&["estrin", "compile", "-e", formula, "--emit", "mlir", "-o", "f.mlir"]);
    folder.succeed(&["mlir-opt-22", "f.mlir"]);
    let printed = folder.succeed(&["estrin", "run", "f.mlir", "3"]);
    assert_eq!(printed.trim().replace('\t', " "), folder.run(formula, "3"));
}

#[test]
fn the_header_says_which_slots_are_one_value() {
    let folder = Folder::new();
    compile(&folder, "f(x: u8, k: uniform c64) = x * k", "scaled", &[]);
    compile(
        &folder,
        "g(x: f32, k: uniform f32) = x - mean(x), argmax(x) + 1, 2 * k",
        "centred",
        &[],
    );
    let [scaled, centred] =
        ["scaled.h", "centred.h"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    assert!(scaled.contains("void f(uint8_t /* x */,"), "{scaled}");
    assert!(
        scaled.contains("/* args[0]: uint8_t[n], x */\n/* args[1]: float[1][2], k */\n"),
        "{scaled}"
    );
    let results = "/* args[2]: float[n], result 0 */\n/* args[3]: int64_t[1], result 1 */\n\
        /* args[4]: float[n], result 2 */\nvoid g_map(";
    assert!(centred.contains(results) && !centred.contains(" g("), "{centred}");
    folder.succeed(&["cc", "-Wall", "-Werror", "-fsyntax-only", "scaled.h", "centred.h"]);
    assert_eq!(
        folder.succeed(&["nm", "--extern-only", "--format=just-symbols", "centred.o"]),
        "g_map\n"
    );
}

#[test]
fn a_uniform_argument_is_still_so_in_mlir() {
    let folder = Folder::new();
    folder.succeed(&[
        "estrin",
        "compile",
        "-e",
        "f(x, k: uniform) = x * k",
        "--emit",
        "mlir",
        "-o",
        "f.mlir",
    ]);
    let header = folder.succeed(&["estrin", "compile", "f.mlir", "--emit", "header", "-o", "-"]);
    assert!(
        header.contains("args[0]: double[n]") && header.contains("args[1]: double[1]"),
        "{header}"
    );
}

#[test]
fn what_an_output_cannot_hold_is_refused_by_name() {
    let folder = Folder::new();
    for (formula, option, message) in [
        ("x[1:] - x[:-1]", "--target=arm64", "compiled code cannot hold an index or a slice"),
        ("f(t, i: i64) = take(t, i)", "--target=wasm", "cannot hold a look-up in a table"),
        ("1 + sum(x, axis=1)", "--target=amd64", "it has no axes [1]"),
        ("1 + sum(x, axis=1)", "--emit=header", "1 + sum(x, axis=1)"),
        ("f(x, k: uniform) = x @ k", "--target=amd64", "take two arrays"),
        ("x - mean(x)", "--target=spirv", "a SPIR-V module cannot hold a reduction"),
        ("f(x, k: uniform) = x * k", "--target=spirv-opencl", "the uniform argument `k`"),
        ("sum(x)", "--emit=mlir", "cannot hold a reduction"),
    ] {
        folder.fail(&["estrin", "compile", "-e", formula, option, "-o", "out"], 1, message);
    }
}
