//! `estrin compile`, with its objects linked and called.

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
