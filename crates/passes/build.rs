//! Compiles each rules file to a rule set of the same name.

fn main() {
    for name in ["identities", "generic", "powers", "kernel", "fusion"] {
        estrin_rulegen::build(name, &[&format!("src/simplify/{name}.rules")]);
    }
}
