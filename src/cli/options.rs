//! Flags, made from the library's table of options. A flag that is given overrides an experiment file.

use clap::builder::{BoolValueParser, OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use streamsweep::options::{Form, Given, Group, OPTIONS, OptionEntry};
use streamsweep::{Experiment, Result, Spelling};

const fn only(group: Group) -> u32 {
    1 << group as u32
}

const RUN: u32 = only(Group::Run) | only(Group::Machine);

pub type ReadingFlags = Flags<{ only(Group::Reading) }>;
pub type DataFlags = Flags<{ only(Group::Data) | only(Group::Reading) }>;
pub type MachineFlags = Flags<{ only(Group::Machine) }>;
pub type RunFlags = Flags<RUN>;
pub type StudyFlags = Flags<{ RUN | only(Group::Output) | only(Group::Experiment) }>;
pub type ExperimentFlags = Flags<{ !only(Group::Location) }>;

pub const RUN_HEADING: &str = "Run options";

/// The flags of the option groups in the bit mask `GROUPS`, with the values that the user gave.
pub struct Flags<const GROUPS: u32>(Vec<(&'static OptionEntry, Given)>);

impl<const GROUPS: u32> Flags<GROUPS> {
    fn options() -> impl Iterator<Item = &'static OptionEntry> {
        OPTIONS.iter().filter(|option| GROUPS & only(option.group) != 0)
    }

    pub fn over(self, mut experiment: Experiment) -> Result<Experiment> {
        self.0.into_iter().try_for_each(|(option, given)| option.apply(&mut experiment, given))?;
        Ok(experiment)
    }

    pub fn over_defaults(self) -> Result<Experiment> {
        self.over(Experiment::default())
    }
}

fn argument(option: &'static OptionEntry) -> Arg {
    let heading = match option.group {
        Group::Experiment => "Experiment options",
        Group::Location | Group::Data => "Data options",
        Group::Reading => "Reading options",
        Group::Output | Group::Run | Group::Machine => RUN_HEADING,
    };
    let flag = Arg::new(option.name).long(option.flag()).help(option.help).help_heading(heading);
    let check = move |text| {
        let given = Given::Text(text);
        option
            .apply(&mut Experiment::default(), given.clone())
            .map(|()| given)
            .map_err(|error| Spelling::Flag.apply(error.message()))
    };
    let taking = |name| flag.clone().value_name(name).value_parser(OsStringValueParser::new().try_map(check));
    match option.form {
        Form::Switch(short) => flag.short(short).action(ArgAction::SetTrue),
        Form::Truth => taking("true|false")
            .value_parser(BoolValueParser::new().map(Given::Truth))
            .hide_possible_values(true),
        Form::One(name) => taking(name),
        Form::Words(name) => taking(name).allow_hyphen_values(true),
        Form::File(name) | Form::Files(name) => {
            let path = clap::builder::PathBufValueParser::new().map(|path| Given::Text(path.into()));
            let action = if option.form == Form::File(name) { ArgAction::Set } else { ArgAction::Append };
            taking(name).value_parser(path).value_hint(ValueHint::AnyPath).action(action)
        }
        Form::Optional(name, implied) => taking(name).num_args(0..=1).default_missing_value(implied),
        Form::List(name) => taking(name).value_delimiter(',').action(ArgAction::Append),
    }
}

impl<const GROUPS: u32> Args for Flags<GROUPS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::options().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const GROUPS: u32> FromArgMatches for Flags<GROUPS> {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let given = |option: &OptionEntry| match option.form {
            Form::Switch(_) => matches.get_flag(option.name).then_some(Given::Truth(true)),
            Form::List(_) | Form::Files(_) => {
                Some(Given::List(matches.get_many(option.name)?.cloned().collect()))
            }
            _ => matches.get_one(option.name).cloned(),
        };
        Ok(Self(Self::options().filter_map(|option| Some((option, given(option)?))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
