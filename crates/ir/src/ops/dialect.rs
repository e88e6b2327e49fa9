//! The dialects that the op table knows.

macro_rules! dialects {
    ($($(#[$doc:meta])* $dialect:ident $prefix:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Dialect { $($(#[$doc])* $dialect,)* }

        impl Dialect {
            /// How the names of its ops begin.
            pub const fn prefix(self) -> &'static str {
                match self { $(Dialect::$dialect => $prefix,)* }
            }

            /// Fills in a row's column while estrin is built, so that it cannot contradict the name.
            pub(super) const fn of(name: &str) -> Dialect {
                $(if starts_with(name, $prefix) { return Dialect::$dialect; })*
                panic!("an op's name must begin with that of a dialect")
            }
        }
    };
}

dialects! {
    Arith "arith.",
    Builtin "builtin.",
    Cf "cf.",
    Complex "complex.",
    /// Our own ops, and `Unknown`.
    Estrin "estrin.",
    Func "func.",
    Math "math.",
    Scf "scf.",
    Ub "ub.",
    Vector "vector.",
}

/// `str::starts_with` is not `const`.
const fn starts_with(text: &str, prefix: &str) -> bool {
    let (text, prefix, mut at) = (text.as_bytes(), prefix.as_bytes(), 0);
    while at < prefix.len() && at < text.len() && text[at] == prefix[at] {
        at += 1;
    }
    at == prefix.len()
}
