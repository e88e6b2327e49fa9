use estrin_rulegen::build;

const FLAG: &str = "src/risc/flag.rules";
const SCALAR: &str = "src/risc/scalar.rules";

fn main() {
    build("amd64", &["src/amd64/lower.rules"]);
    build("arm64", &["src/arm64/lower.rules"]);
    build("loong64", &[FLAG, "src/loong64/lower.rules", SCALAR]);
    build("mips", &[FLAG, "src/mips/lower.rules", SCALAR]);
    build("riscv64", &["src/riscv64/lower.rules", SCALAR]);
    build("wasm", &["src/wasm/lower.rules"]);
}
