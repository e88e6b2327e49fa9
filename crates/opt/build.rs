//! Compiles each rules file to a rule set of the same name.

fn main() {
    for name in ["canonical", "algebraic", "uplift"] {
        estrin_rulegen::build(name, &[&format!("src/{name}.rules")]);
    }
}
