//! An ES module with a wasm module inside. `runtime.mjs` is its code, and this adds the data.

use estrin_ir::Type;
use estrin_passes::reduce::Admitted;

use super::Exported;
use super::slots::Slot;
use crate::{Error, listed};

const RUNTIME: &str = include_str!("runtime.mjs");

/// `import()` takes a module that exports `then` for a promise, and calls that.
pub(super) fn check_names(functions: &[Exported]) -> Result<(), Error> {
    if functions.iter().all(|exported| exported.name() != "then") {
        return Ok(());
    }
    Err(Error::new("cannot export `then`: JavaScript would take the module for a promise")
        .with_help("rename the function, or give a prefix such as `--prefix my_`"))
}

pub(super) fn module(functions: &[Exported], wasm: &[u8]) -> String {
    let export = |(index, exported): (usize, &Exported)| {
        let (name, (inputs, outputs)) = (exported.name(), exported.slots());
        let reduces = matches!(exported.body, Admitted::Reducing(_));
        let [inputs, outputs] = [inputs, outputs].map(|slots| listed(slots.iter().map(slot)));
        // Under an alias, a name may be one of JavaScript's keywords or of the runtime's own.
        format!(
            "\nconst kernel{index} = wrap(wasm, {{\n  name: {name:?},\n  reduces: {reduces},\n  \
             inputs: [{inputs}],\n  outputs: [{outputs}],\n}});\n\
             export {{ kernel{index} as {name} }};\n"
        )
    };
    let exports: String = functions.iter().enumerate().map(export).collect();
    format!("{RUNTIME}\nconst wasm = await load(\"{}\");\n{exports}", base64(wasm))
}

/// As the runtime's `wrap` takes it.
fn slot(slot: &Slot) -> String {
    let part = match slot.part {
        Type::I1 => "bool".into(),
        Type::F32 => "f32".into(),
        Type::F64 => "f64".into(),
        Type::Float(_) => "half".into(),
        ty => format!("{}{}", if slot.is_unsigned { "u" } else { "i" }, ty.bits()),
    };
    let complex = if slot.is_complex { ", isComplex: true" } else { "" };
    let single = if slot.is_single { ", isSingle: true" } else { "" };
    format!("{{ name: {:?}, type: {part:?}{complex}{single} }}", slot.name)
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut text = String::with_capacity(bytes.len() / 3 * 4 + 4);
    for group in bytes.chunks(3) {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | *group.get(at).unwrap_or(&0) as usize);
        let digit =
            |at: usize| if at > group.len() { b'=' } else { DIGITS[bits >> (18 - 6 * at) & 63] };
        text.extend((0..4).map(digit).map(char::from));
    }
    text
}

#[test]
fn base64_gives_the_vectors_of_rfc_4648() {
    let encoded = [0, 1, 2, 3, 4, 6].map(|length| base64(&b"foobar"[..length]));
    assert_eq!(encoded, ["", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmFy"]);
}
