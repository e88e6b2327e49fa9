//! Arguments and results that are narrower than a register, passed to and from C on every target.

use estrin::{Format, Options, Program};
use estrin_testing::foreign;

use crate::support::Folder;

/// Each type, and a function of it that `c/narrow.c` knows.
const TYPES: [(&str, &str); 11] = [
    ("bool", "~x"),
    ("i8", "x + 1"),
    ("u8", "x + 1"),
    ("i16", "x + 1"),
    ("u16", "x + 1"),
    ("i32", "x + 1"),
    ("u32", "x + 1"),
    ("i64", "x + 1"),
    ("u64", "x + 1"),
    ("f16", "-x"),
    ("bf16", "-x"),
];

/// Our name, clang's options, and the emulator.
const TARGETS: [(&str, &str, &str); 12] = [
    ("amd64", "x86_64-linux-gnu", "qemu-x86_64 -cpu Haswell"),
    ("arm64", "aarch64-linux-gnu", "qemu-aarch64"),
    ("riscv64", "riscv64-linux-gnu -march=rv64gc", "qemu-riscv64"),
    ("loong64", "loongarch64-linux-gnu -mno-lsx", "qemu-loongarch64"),
    ("mips", "mips-linux-gnu", "qemu-mips -cpu 24Kf"),
    ("mipsle", "mipsel-linux-gnu", "qemu-mipsel -cpu 24Kf"),
    ("mips64", "mips64-linux-gnuabi64", "qemu-mips64 -cpu MIPS64R2-generic"),
    ("mips64le", "mips64el-linux-gnuabi64", "qemu-mips64el -cpu MIPS64R2-generic"),
    ("x86_64-apple-darwin", "x86_64-apple-macos11", "qemu-x86_64 -cpu Haswell"),
    ("aarch64-apple-darwin", "arm64-apple-macos11", "qemu-aarch64"),
    ("x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc", "qemu-x86_64 -cpu Haswell"),
    ("aarch64-pc-windows-msvc", "aarch64-pc-windows-msvc", "qemu-aarch64"),
];

/// Writes `NAME.o` for each function, `all.h` and the caller, and gives the names.
fn prepare(folder: &Folder, target: &str) -> Vec<String> {
    let mut options = Options::default();
    options.target = target.parse().unwrap();
    let (mut names, mut header) = (Vec::new(), Vec::new());
    for (ty, body) in TYPES {
        let unused: String = (0..9).map(|index| format!("a{index}: {ty}, ")).collect();
        // `bool` is a macro in C, which would spoil the names that the caller pastes together.
        let suffix = if ty == "bool" { "bit" } else { ty };
        let functions = [
            (format!("first_{suffix}"), format!("(x: {ty}) = {body}")),
            (format!("tenth_{suffix}"), format!("({unused}x: {ty}) = {body}")),
            (format!("both_{suffix}"), format!("(x: {ty}) = {body}, x")),
            (format!("positive_{suffix}"), format!("(x: {ty}) = x > 0")),
        ];
        for (name, rest) in functions {
            let program = Program::from_formula(&format!("{name}{rest}")).unwrap();
            let emit = |format| program.emit(format, &[], "", &options).unwrap();
            folder.write(&format!("{name}.o"), emit(Format::Object));
            header.extend(emit(Format::Header));
            names.push(name);
        }
    }
    folder.write("all.h", header).write("narrow.c", include_str!("c/narrow.c"));
    names
}

#[test]
fn c_gets_narrow_values_right_on_every_machine() {
    for (target, triple, qemu) in TARGETS {
        let folder = Folder::new();
        prepare(&folder, target);
        folder.write("runner.c", include_str!("../conformance/emulate/runner.c"));
        // Optimized code relies on a result being extended as the convention says.
        folder.shell(&format!(
            "clang-22 --target={triple} -ffreestanding -fno-stack-protector -O2 -DARENA=32 \
             -c runner.c narrow.c && {} *.o",
            foreign::linker(triple).join(" ")
        ));
        foreign::make_runnable(&folder.path("program"));
        let printed = folder.shell(&format!("head -c 32 /dev/zero | {qemu} program"));
        assert_eq!(printed.trim_end_matches('\0'), "ok", "{target}");
    }
}

#[test]
fn c_gets_narrow_values_right_in_wasm() {
    let folder = Folder::new();
    let names = prepare(&folder, "wasm");
    // Each module has a memory of its own, so there are no results through pointers.
    let link = "clang-22 --target=wasm32 -ffreestanding -O2 -DNO_POINTERS -c narrow.c -o caller && \
        wasm-ld-22 caller -o caller.wasm --no-entry --export=first_wrong --import-undefined";
    folder.succeed(&["sh", "-c", link]);
    let script = format!(
        "const load = (file, env) =>
            new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file)), {{ env }}).exports;
        const env = Object.fromEntries({names:?}.map((name) => [name, load(`${{name}}.o`)[name]]));
        const {{ first_wrong, memory }} = load('caller.wasm', env);
        const text = Buffer.from(memory.buffer, first_wrong());
        `${{text.subarray(0, text.indexOf(0))}} ${{env.first_u8(199)}} ${{env.first_i8(199)}}`"
    );
    assert_eq!(folder.succeed(&["node", "-p", &script]), "ok 200 -56\n");
}
