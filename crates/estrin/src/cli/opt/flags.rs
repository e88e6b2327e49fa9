//! LLVM's way with options, in clap's terms: one dash or two, and a flag for each pass.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command};
use estrin_opt::{PASSES, Pass};

/// Rewrites a command line in the spelling that clap takes.
pub fn respell(words: &mut Vec<OsString>) {
    let (mut is_value, mut options_ended) = (false, false);
    words.retain_mut(|word| {
        let is_plain = std::mem::take(&mut is_value) || options_ended;
        let Some(option) =
            word.to_str().and_then(|word| word.strip_prefix('-')).filter(|_| !is_plain)
        else {
            return true;
        };
        options_ended = option == "-";
        let option = option.strip_prefix('-').unwrap_or(option);
        let (name, rest) = option.split_at(option.find(['=', '{']).unwrap_or(option.len()));
        let takes_value = matches!(name, "o" | "p" | "pass-pipeline");
        is_value = takes_value && rest.is_empty();
        let is_switch = !takes_value && Pass::find(name).is_none();
        *word = match rest {
            _ if name.is_empty() => return true,
            _ if name.len() == 1 => format!("-{option}"),
            "=true" | "=1" if is_switch => format!("--{name}"),
            "=false" | "=0" if is_switch && is_known_switch(name) => return false,
            _ if rest.starts_with('{') => format!("--{name}={rest}"),
            _ => format!("--{option}"),
        }
        .into();
        true
    });
}

fn is_known_switch(name: &str) -> bool {
    let command = <super::Args as clap::Args>::augment_args(Command::new("opt"));
    command.get_arguments().any(|argument| argument.get_long() == Some(name))
}

/// The passes that were given as flags, in order, each with the text of its options.
pub struct PassFlags(pub Vec<(&'static str, String)>);

impl clap::Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        command.args(PASSES.iter().map(|pass| {
            let options = pass.options.iter().map(|it| format!("\n  {}: {}", it.name, it.summary));
            Arg::new(pass.name)
                .long(pass.name)
                .help(pass.summary)
                .long_help(pass.summary.to_owned() + &options.collect::<String>())
                .help_heading("Passes")
                .value_name("OPTIONS")
                .action(ArgAction::Append)
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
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
