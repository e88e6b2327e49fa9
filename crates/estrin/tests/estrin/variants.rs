//! `--vector-abi`: the variants' bits, and the loops from which compilers call them.

use crate::support::Folder;

/// The name, the type, the number of arguments and the rest of each function. They have cold code,
/// a loop, hardware estimates, lanes of the other width, a uniform argument and unused ones.
const FUNCTIONS: [(&str, &str, usize, &str); 8] = [
    ("wave", "float", 1, "(x: f32) = sin(x) * rsqrt(x)"),
    ("power_of", "float", 2, "(x: f32, y: uniform f32) = x ** y"),
    ("narrowed", "double", 1, "(x) = exp(x) + log(f32(x))"),
    ("widened", "float", 1, "(x: f32) = f32(f64(x) / 3 + 1)"),
    ("rest", "double", 2, "(x, y) = fmod(x, y)"),
    ("second", "double", 2, "(x, y) = y"),
    ("seven", "float", 1, "(x: f32) = 7.0"),
    ("many", "double", 8, "(a, b, c, d, g, h, k, m) = (a - b) / (c - 2*d) + g*h - k/m"),
];

/// Writes the formulas, their header and `CLASS.o`, which calls the variants of one class.
fn prepare(folder: &Folder, target: &str, class: char, sizes: &[usize], clang: &str) {
    let formulas = FUNCTIONS.map(|(name, _, _, rest)| format!("{name}{rest}\n"));
    let mut calls = String::new();
    for (name, ty, arity, _) in FUNCTIONS {
        let lanes = sizes.iter().map(|bytes| bytes / if ty == "float" { 4 } else { 8 });
        for lanes in lanes.filter(|&lanes| lanes > 1) {
            let variant = format!("_ZGV{class}N{lanes}{}_{name}", "v".repeat(arity));
            calls += &format!("CHECK({name}, {ty}, {arity}, {lanes}, {variant})\n");
        }
    }
    folder.write("k", formulas.concat()).write("calls.h", calls);
    folder.write("variants.c", include_str!("c/variants.c")).shell(&format!(
        "estrin compile k --vector-abi --target {target} -o kernels.h && \
         clang-22 {clang} -ffreestanding -Wall -Werror -c variants.c -o {class}.o"
    ));
}

/// Each runs on the oldest processor that has both the class and the level. qemu has no AVX-512, so
/// that runs only on a host that has it.
#[cfg(target_arch = "x86_64")]
#[test]
fn every_variant_gives_the_bits_of_the_scalar_form_on_amd64() {
    let folder = Folder::new();
    let classes = [('b', 16, "sse2"), ('c', 32, "avx"), ('d', 32, "avx2"), ('e', 64, "avx512f")];
    for (class, bytes, feature) in classes {
        prepare(&folder, "amd64", class, &[bytes], &format!("-m{feature}"));
    }
    for cpu in ["x86-64-v2", "x86-64-v3", "x86-64-v4", "dispatch"] {
        folder.shell(&format!("estrin compile k --vector-abi --accuracy fast --cpu {cpu} -o k.o"));
        for (class, ..) in classes {
            let emulator = match (class, cpu) {
                ('e', _) | (_, "x86-64-v4") if is_x86_feature_detected!("avx512vl") => "",
                ('e', _) | (_, "x86-64-v4") => "echo this host cannot run",
                ('d', _) | (_, "x86-64-v3") => "qemu-x86_64 -cpu Haswell",
                ('c', _) => "qemu-x86_64 -cpu SandyBridge",
                _ => "qemu-x86_64 -cpu Nehalem",
            };
            let name = format!("{class}-{cpu}");
            print!(
                "{}",
                folder.shell(&format!("ld {class}.o k.o -o {name} && {emulator} ./{name}"))
            );
        }
    }
}

#[test]
fn every_variant_gives_the_bits_of_the_scalar_form_on_arm64() {
    let folder = Folder::new();
    prepare(&folder, "arm64", 'n', &[8, 16], "--target=aarch64-linux-gnu");
    for output in ["k.o", "k.s", "k.so"] {
        folder.shell(&format!("estrin compile k --vector-abi --target arm64 -o {output}"));
    }
    folder.shell("clang-22 --target=aarch64-linux-gnu -c k.s -o assembled.o");
    folder.shell("ld.lld-22 n.o k.o && qemu-aarch64 a.out");
    for file in ["k.o", "assembled.o", "k.so"] {
        let symbols = folder.succeed(&["llvm-readelf-22", "--symbols", file]);
        let is_marked = |line: &str| line.contains("VARIANT_PCS") == line.contains("_ZGVn");
        assert!(symbols.contains("_ZGVnN2v_wave") && symbols.lines().all(is_marked), "{symbols}");
    }
    // A variant must preserve v8 to v23.
    let listing = String::from_utf8(folder.read("k.s")).unwrap();
    let variants = &listing[listing.find("_ZGVn").unwrap()..];
    for word in variants.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let number = word.strip_prefix(['v', 'q', 'd', 's']).and_then(|it| it.parse::<u8>().ok());
        assert!(!matches!(number, Some(8..=23)), "{word}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn gcc_and_clang_vectorize_a_plain_loop() {
    let folder = Folder::new();
    folder
        .write("k", "mish(x: f32) = x*tanh(softplus(x))")
        .write("loop.c", include_str!("c/loop.c"));
    for output in ["mish.o", "mish.h", "mish.csv --emit clang-attributes"] {
        folder.shell(&format!("estrin compile k --vector-abi --cpu dispatch -o {output}"));
    }
    for (compiler, variant) in [
        ("gcc -O3", "_ZGVbN4v_mish"),
        ("g++ -O3 -mavx2", "_ZGVdN8v_mish"),
        ("clang-22 -O2 -mavx2 -mllvm -forceattrs-csv-path=mish.csv", "_ZGVdN8v_mish"),
        ("clang-22 -x c++ -O2 -mllvm -forceattrs-csv-path=mish.csv", "_ZGVbN4v_mish"),
    ] {
        let listing =
            folder.shell(&format!("{compiler} -Wall -Wextra -Werror -S loop.c && cat loop.s"));
        assert!(
            listing.lines().any(|it| it.contains("call") && it.contains(variant)),
            "{compiler}"
        );
        let printed = folder.shell("clang-22 loop.s mish.o && qemu-x86_64 -cpu Haswell ./a.out");
        assert_eq!(printed, "0.8651 same\n", "{compiler}");
    }
}

#[test]
fn a_function_that_can_have_no_variants_is_refused() {
    let folder = Folder::new();
    for (formula, reason) in [
        ("sum(x)", "it reduces"),
        ("x, x", "not one f32 or f64"),
        ("x > 0", "not one f32 or f64"),
        ("g(x: f32, n: i8) = x * n", "`n` has not the type"),
        ("a+b+c+d+f+g+h+i+j", "it has 9 arguments"),
    ] {
        let words =
            ["estrin", "compile", "-e", formula, "--vector-abi", "--target", "amd64", "-o", "f.o"];
        folder.fail(&words, 1, reason);
    }
}
