//! LLVM's way with options, in clap's terms: one dash or two, switches that take a value, and a flag
//! for each pass.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use estrin_opt::{PASSES, Pass};

/// Rewrites a command line in the spelling that clap takes.
pub fn respell(words: &mut [OsString]) {
    let (mut is_value, mut options_ended) = (false, false);
    for word in words {
        let is_plain = std::mem::take(&mut is_value) || options_ended;
        let Some(option) =
            word.to_str().and_then(|word| word.strip_prefix('-')).filter(|_| !is_plain)
        else {
            continue;
        };
        options_ended = option == "-";
        let option = option.strip_prefix('-').unwrap_or(option);
        let (name, rest) = option.split_at(option.find(['=', '{']).unwrap_or(option.len()));
        is_value =
            matches!(name, "o" | "p" | "pass-pipeline" | "output-split-marker") && rest.is_empty();
        *word = match rest {
            _ if name.is_empty() => continue,
            _ if name.len() == 1 => format!("-{option}"),
            _ if rest.starts_with('{') => format!("--{name}={rest}"),
            _ => format!("--{option}"),
        }
        .into();
    }
}

/// The value of a switch, in any of LLVM's spellings.
pub fn truth(text: &str) -> Option<bool> {
    match text {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Lets a switch end in `=true` or `=false`. Any other argument is left as it is.
pub fn switch_with_value(argument: Arg) -> Arg {
    if !matches!(argument.get_action(), ArgAction::SetTrue) {
        return argument;
    }
    let is_off = argument.get_default_values().is_empty();
    let argument = with_optional_value(argument, "true")
        .value_name("BOOL")
        .hide_default_value(is_off)
        .value_parser(|text: &str| truth(text).ok_or("expected 'true' or 'false'"));
    if is_off { argument.default_value("false") } else { argument }
}

/// The value is never the next word, so that `--switch FILE` means what it seems to.
fn with_optional_value(argument: Arg, implied: &'static str) -> Arg {
    argument
        .action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value(implied)
}

/// The options of `mlir-opt` that a command line may spell out at these defaults, but not change.
const FIXED: &[(&str, &str)] = &[
    ("dump-pass-pipeline", "false"),
    ("emit-bytecode", "false"),
    ("mlir-output-format", "text"),
    ("mlir-pass-statistics", "false"),
    ("mlir-pretty-debuginfo", "false"),
    ("mlir-print-elementsattrs-with-hex-if-larger", "100"),
    ("mlir-print-ir-after-change", "false"),
    ("mlir-print-ir-after-failure", "false"),
    ("mlir-print-skip-regions", "false"),
    ("mlir-print-stacktrace-on-diagnostic", "false"),
    ("mlir-print-unique-ssa-ids", "false"),
    ("mlir-print-value-users", "false"),
    ("mlir-timing-display", "tree"),
    ("mlir-use-nameloc-as-prefix", "false"),
    ("no-implicit-module", "false"),
    ("run-reproducer", "false"),
    ("verify-roundtrip", "false"),
];

/// Stands for the [`FIXED`] options, which were all left at their defaults.
pub struct FixedFlags;

impl clap::Args for FixedFlags {
    fn augment_args(command: Command) -> Command {
        let hidden = |name| with_optional_value(Arg::new(name).long(name).hide(true), "true");
        command.args(FIXED.iter().map(|&(name, _)| hidden(name)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for FixedFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        for &(name, default) in FIXED {
            if let Some(given) = matches.get_one::<String>(name)
                && given != default
                && truth(given).is_none_or(|given| Some(given) != truth(default))
            {
                let message = format!("'--{name}' is offered only at its default, '{default}'");
                return Err(clap::Error::raw(ErrorKind::InvalidValue, message));
            }
        }
        Ok(FixedFlags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(drop)
    }
}

/// The passes that were given as flags, in order, each with the text of its options.
pub struct PassFlags(pub Vec<(&'static str, String)>);

impl clap::Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        command.args(PASSES.iter().map(|pass| {
            let options = pass.options.iter().map(|it| format!("\n  {}: {}", it.name, it.summary));
            with_optional_value(Arg::new(pass.name), "")
                .long(pass.name)
                .help(pass.summary)
                .long_help(pass.summary.to_owned() + &options.collect::<String>())
                .help_heading("Passes")
                .value_name("OPTIONS")
                .action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for Pass { name, .. } in PASSES {
            let places = matches.indices_of(name).into_iter().flatten();
            let options = matches.get_many::<String>(name).into_iter().flatten();
            given.extend(
                places.zip(options).map(|(place, options)| (place, (*name, options.clone()))),
            );
        }
        given.sort_by_key(|flag| flag.0);
        Ok(PassFlags(given.into_iter().map(|flag| flag.1).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
