//! Compiles each rules file to a rule set of the same name.

const RULES: [(&str, &[&str]); 2] = [
    ("simplify", &["identities", "generic", "powers", "kernel", "fusion"]),
    ("opt", &["canonical", "algebraic", "uplift"]),
];

fn main() {
    for (folder, names) in RULES {
        for name in names {
            estrin_rulegen::build(name, &[&format!("src/{folder}/{name}.rules")]);
        }
    }
}
