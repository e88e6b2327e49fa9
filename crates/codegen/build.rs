fn main() {
    estrin_rulegen::build("amd64", &["src/amd64/lower.rules"]);
}
