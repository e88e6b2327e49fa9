//! Wasm modules as their users load them, and the limits of engines.

use std::fmt::Write;

use crate::support::Folder;

const COMPILE: [&str; 6] = ["estrin", "compile", "--target", "wasm", "-o", "f.wasm"];

fn compile<'w>(words: &[&'w str]) -> Vec<&'w str> {
    [&COMPILE, words].concat()
}

#[test]
fn the_example_calls_both_entry_points() {
    let folder = Folder::new();
    folder.write("mish.mjs", include_str!("../../../../examples/wasm/mish.mjs"));
    folder.succeed(&compile(&["-e", "mish(x: f32) = x*tanh(softplus(x))"]));
    let printed = folder.succeed(&["node", "mish.mjs", "f.wasm"]);
    assert_eq!(printed, "mish(1) = 0.865098\nits minimum is -0.308843\n");
}

#[test]
fn the_es_module_takes_typed_arrays_and_numbers() {
    let folder = Folder::new();
    let formula = "scale(x: f32, k: f32) = sqrt(x) * k
        centre(x: f32, k: uniform f32) = k * (x - mean(x)), argmax(x)
        turn(z: c128, by: uniform c128) = z * by
        odd(n: u8) = n % 2 == 1, n + 1
        bits(n: u64) = n >> 1
        twice(x: f16) = x + x
        function(x) = x + 1
        load() = 42";
    folder.succeed(&["estrin", "compile", "-e", formula, "-o", "kernels.mjs"]);
    folder.write("test.mjs", include_str!("module.mjs")).succeed(&["node", "test.mjs"]);
    folder.fail(&["estrin", "compile", "-e", "then(x) = x", "-o", "f.mjs"], 1, "promise");
}

#[test]
fn c_from_clang_calls_the_scalar_entry_point() {
    let folder = Folder::new();
    let formula =
        "f(c: bool, n: i8, x: f32, m: i64, h: f16, z: c128) = where(c, n * 2, n), z * x + m + h";
    folder.succeed(&compile(&["-e", formula]));
    folder.succeed(&["estrin", "compile", "--emit", "header", "-o", "f.h", "-e", formula]);
    folder.write("caller.c", include_str!("c/wasm_caller.c"));
    folder.succeed(&["clang-22", "--target=wasm32", "-ffreestanding", "-O2", "-c", "caller.c"]);
    // The caller's stack goes in pages that are added to the kernel's memory.
    let link = "wasm-ld-22 caller.o -o caller.wasm --no-entry --export=total --import-undefined \
        --import-memory --no-stack-first --global-base=65536";
    folder.succeed(&link.split_whitespace().collect::<Vec<_>>());
    let script = "
        const load = (file, env) =>
            new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file)), { env }).exports;
        const kernel = load('f.wasm');
        kernel.memory.grow(2);
        load('caller.wasm', kernel).total()";
    assert_eq!(folder.succeed(&["node", "-p", script]), "4999993989.375\n");
}

#[test]
fn the_text_assembles_to_the_module() {
    let (folder, formula) = (Folder::new(), "f(x: f32, y, n: i8) = sin(x), y ** x, n // 3");
    folder.succeed(&compile(&["-e", formula]));
    let text = ["estrin", "compile", "--target", "wasm", "--emit", "asm", "-o", "f.wat"];
    folder.succeed(&[&text[..], &["-e", formula]].concat());
    folder.succeed(&["wat2wasm", "f.wat", "-o", "assembled.wasm"]);
    assert!(folder.read("f.wasm") == folder.read("assembled.wasm"));
}

/// Twice as many values as an engine allows locals, and each is read twice.
#[test]
fn a_function_of_100000_ops_loads_and_runs() {
    let mut text = String::from("func.func @f(%x0: i32, %x1: i32) -> i32 {\n");
    let (mut older, mut newer) = (3i32, 5i32);
    for index in 0..100_000 {
        let (op, next) = match index % 3 {
            0 => ("xori", older ^ newer),
            _ => ("addi", older.wrapping_add(newer)),
        };
        writeln!(text, "%x{} = arith.{op} %x{index}, %x{} : i32", index + 2, index + 1).unwrap();
        (older, newer) = (newer, next);
    }
    let folder = Folder::new();
    folder.write("f.mlir", text + "return %x100001 : i32\n}").succeed(&compile(&["f.mlir"]));
    let script = "
        const module = new WebAssembly.Module(fs.readFileSync('f.wasm'));
        const { f, f_map, memory, __heap_base: { value: at } } = new WebAssembly.Instance(module).exports;
        const words = new Int32Array(memory.buffer, at);
        words.set([at + 12, at + 16, at + 20, 3, 5]);
        f_map(at, 1);
        `${f(3, 5)} ${words[5]}`";
    assert_eq!(folder.succeed(&["node", "-p", script]), format!("{newer} {newer}\n"));
}

#[test]
fn what_no_engine_would_load_is_refused() {
    let folder = Folder::new();
    folder.fail(&compile(&["-e", "memory(x) = x"]), 1, "cannot export `memory`");
    let terms: Vec<_> = (0..1001).map(|index| format!("x{index}")).collect();
    folder.fail(&compile(&["-e", &terms.join("+")]), 1, "1001 parameters");
}
