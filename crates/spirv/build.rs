//! Compiles the conversions' rules.

fn main() {
    let files = ["src/convert/arith.rules", "src/convert/math.rules", "src/convert/complex.rules"];
    estrin_rulegen::build("convert", &files);
}
