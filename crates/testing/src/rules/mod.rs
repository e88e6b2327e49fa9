//! Tests derived from the rules: each is fired on random instances of its own pattern, and what it
//! makes is compared with what it replaced on edge values.

mod instance;
pub mod meaning;

use estrin_ir::{Function, Op};
use estrin_rulegen::Source;
use estrin_rulegen::syntax::Rule;
use fastrand::Rng;

const INSTANCES: usize = 24;
const ATTEMPTS: usize = 20_000;

/// `path` is from the root of the crate under test, which is where Cargo runs its tests.
pub fn parse(path: &str) -> Vec<Rule> {
    let text = std::fs::read_to_string(path).unwrap();
    estrin_rulegen::parse(&[Source { path, text: &text }]).unwrap()
}

/// `fire` rewrites an op by the file's rules, and tells the position of the one that matched.
pub fn check(path: &str, fire: impl Fn(&Function, Op) -> Option<(Function, usize)>) {
    let mut faults = Vec::new();
    for (index, rule) in parse(path).iter().enumerate() {
        let mut rng = Rng::with_seed(index as u64);
        let mut compared = 0;
        for _ in 0..ATTEMPTS {
            let Some((before, root)) = instance::of(rule, &mut rng) else { continue };
            let Some((after, _)) = fire(&before, root).filter(|fired| fired.1 == index) else {
                continue;
            };
            match meaning::compare(&before, &after, &mut rng) {
                Ok(inputs) => compared += usize::from(inputs > 0),
                Err(fault) => {
                    faults.push(format!("{path}:{}: {fault}\n{before}{after}", rule.line));
                    compared = INSTANCES;
                }
            }
            if compared == INSTANCES {
                break;
            }
        }
        if compared == 0 {
            faults.push(format!(
                "{path}:{}: no test fires this form: {:?}",
                rule.line, rule.root.opcode
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Defines a test for each rule set, whose rules are in `FOLDER/NAME.rules`.
#[macro_export]
macro_rules! rule_tests {
    ($folder:literal, $fire:ident: $($name:ident),*) => {$(
        #[test]
        fn $name() {
            let path = concat!($folder, "/", stringify!($name), ".rules");
            $crate::rules::check(path, |function, root| $fire(super::$name, function, root));
        }
    )*};
}
