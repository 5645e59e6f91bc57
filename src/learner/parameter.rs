//! Every parameter's name and allowed values.

use crate::error::{Kind, Result, excerpt, refuse, unknown};
use crate::words::{number_text, parse_number};

/// One checked value of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub(crate) enum Value<'a> {
    Number(f64),
    Word(&'a str),
}

impl Value<'_> {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Word(_) => None,
        }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(value) => formatter.write_str(&number_text(*value)),
            Self::Word(word) => formatter.write_str(word),
        }
    }
}

/// The parameters of one setting.
pub(crate) struct Point<'a>(pub Vec<(&'a str, Value<'a>)>);

impl<'a> Point<'a> {
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.0.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.number()
    }

    pub fn is(&self, name: &str, word: &str) -> bool {
        self.get(name) == Some(Value::Word(word))
    }
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: &'static str,
    /// What it takes, in words, and the test of a number.
    allowed: &'static str,
    accepts: fn(f64) -> bool,
    words: &'static [&'static str],
    /// The points of a range are rounded to whole numbers.
    pub is_whole: bool,
}

const fn numbers(name: &'static str, allowed: &'static str, accepts: fn(f64) -> bool) -> Parameter {
    Parameter { name, allowed, accepts, words: &[], is_whole: false }
}

const fn words(name: &'static str, words: &'static [&'static str]) -> Parameter {
    Parameter { words, ..numbers(name, "", |_| false) }
}

const fn count(name: &'static str, words: &'static [&'static str]) -> Parameter {
    Parameter {
        words,
        is_whole: true,
        ..numbers(name, "a whole number from 1 to 1e9", |x| within(x, 1.0, 1e9))
    }
}

const fn positive(name: &'static str) -> Parameter {
    numbers(name, "above 0, from 1e-12 to 1e12", |x| within(x, 1e-12, 1e12))
}

const fn not_negative(name: &'static str) -> Parameter {
    numbers(name, "0, or from 1e-12 to 1e12", |x| x == 0.0 || within(x, 1e-12, 1e12))
}

fn within(x: f64, least: f64, most: f64) -> bool {
    (least..=most).contains(&x)
}

/// In the order of the result columns. The bounds near 0 keep the arithmetic clear of subnormals.
static PARAMETERS: &[Parameter] = &[
    words("step", &[]),
    numbers("gamma1", "above 0 (at least 1e-12) and below 2", |x| x >= 1e-12 && (x as f32) < 2.0),
    numbers("kappa", "0, or from 1e-24 to 1e24", |x| x == 0.0 || within(x, 1e-24, 1e24)),
    numbers("blend", "from 0 to 1 (and not below 1e-12, unless 0)", |x| x == 0.0 || within(x, 1e-12, 1.0)),
    numbers("c", "above 0, from 1e-24 to 1e24", |x| within(x, 1e-24, 1e24)),
    positive("epsilon"),
    numbers("gamma2", "above 0 (at least 1e-6) and at most 1", |x| within(x, 1e-6, 1.0)),
    words("update", &["prediction", "max-loss"]),
    words("kernel", &["gaussian", "polynomial", "linear"]),
    numbers("gamma", "above 0, from 1e-24 to 1e15", |x| within(x, 1e-24, 1e15)),
    numbers("sigma2", "above 0, from 1e-15 to 1e23", |x| within(x, 1e-15, 1e23)),
    Parameter {
        is_whole: true,
        ..numbers("degree", "a whole number from 1 to 1000", |x| within(x, 1.0, 1e3))
    },
    not_negative("coef0"),
    not_negative("eta"),
    positive("u"),
    count("match_budget", &[]),
    count("budget", &["none"]),
    words("when_full", &["project", "replace"]),
    count("max_support", &["none"]),
    not_negative("beta"),
    count("window", &["all"]),
    positive("rate"),
    not_negative("lambda"),
    not_negative("margin"),
    numbers("decay", "from 0 to 0.999999", |x| within(x, 0.0, 0.999_999)),
];

/// Stands for each name that a formula brings in.
static IN_FORMULA: Parameter =
    numbers("the value", "0, or from 1e-24 to 1e24 in size", Parameter::is_in_formula_range);

/// Options that are easily mistaken for parameters.
const OPTIONS: [&str; 12] = [
    "task",
    "permutations",
    "seed",
    "epochs",
    "rows",
    "scale",
    "intercept",
    "candidates",
    "folds",
    "test",
    "average",
    "bounds",
];

/// The result columns that are no parameters, so that a formula's names cannot repeat them.
const OTHER_COLUMNS: [&str; 37] = [
    "stream",
    "streams",
    "setting",
    "failed",
    "algorithm",
    "permutation",
    "fold",
    "status",
    "rounds",
    "mistakes",
    "ties",
    "error_rate",
    "loss",
    "updates",
    "support",
    "false_positives",
    "false_negatives",
    "balanced_error",
    "f1",
    "mae",
    "rmse",
    "cost",
    "kappa_violations",
    "floor_decisions",
    "weight_norm",
    "test_error",
    "state_hash",
    "window_error_rate",
    "window_mae",
    "window_cost",
    "rank",
    "mean",
    "interval_low",
    "interval_high",
    "difference",
    "p_value",
    "p_adjusted",
];

impl Parameter {
    pub fn all() -> &'static [Self] {
        PARAMETERS
    }

    pub fn find(name: &str) -> Result<&'static Self> {
        if OPTIONS.contains(&name) {
            refuse!(
                "`{name}` is an option, not a parameter; write --{name}, or put it above the first [[learner]]"
            );
        }
        PARAMETERS.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            unknown("parameter", name, &PARAMETERS.iter().map(|parameter| parameter.name).collect::<Vec<_>>())
                .about(Kind::UnknownName, name)
        })
    }

    /// The parameter behind a name in a formula.
    pub fn in_formula(name: &str) -> &'static Self {
        let is_shared = matches!(name, "gamma1" | "kappa" | "epsilon" | "gamma2");
        Self::find(name).ok().filter(|_| is_shared).unwrap_or(&IN_FORMULA)
    }

    pub fn is_in_formula_range(x: f64) -> bool {
        x == 0.0 || within(x.abs(), 1e-24, 1e24)
    }

    /// Refuses a name that would mean two things to a custom learner.
    pub fn check_formula_name(name: &str) -> Result<()> {
        const OF_MEMORIES: [&str; 11] = [
            "kernel",
            "gamma",
            "sigma2",
            "degree",
            "coef0",
            "eta",
            "u",
            "match_budget",
            "budget",
            "when_full",
            "max_support",
        ];
        let metric = name.strip_suffix("_mean").or(name.strip_suffix("_sd")).unwrap_or(name);
        let meaning = match name {
            "step" | "update" => "a parameter with another meaning",
            _ if OF_MEMORIES.contains(&name) => "a parameter of kernel learners",
            _ if OPTIONS.contains(&name) => "an option",
            _ if OTHER_COLUMNS.contains(&metric) => "a column of the results",
            _ => return Ok(()),
        };
        refuse!("`{name}` is {meaning}; choose another name, or one of loss, q, upper, floor and round")
    }

    pub fn parse(&self, text: &str) -> Result<Value<'static>> {
        let text = if self.name == "kernel" && text == "rbf" { "gaussian" } else { text };
        if let Some(word) = self.words.iter().find(|&&word| word == text) {
            return Ok(Value::Word(word));
        }
        match parse_number(text) {
            _ if self.allowed.is_empty() => Err(unknown(self.name, text, self.words)),
            Some(number) => self.check(number),
            None => refuse!(
                "{} is `{}`, which is not a number; give one, a comma list, lin:FROM:TO:COUNT or log:FROM:TO:COUNT",
                self.name,
                excerpt(text)
            ),
        }
    }

    pub fn check(&self, number: f64) -> Result<Value<'static>> {
        if (self.accepts)(number) && !(self.is_whole && number.fract() != 0.0) {
            return Ok(Value::Number(number + 0.0));
        }
        let allowed = match (self.allowed, self.words.join(", ")) {
            ("", words) => format!("one of {words}"),
            (numbers, words) if words.is_empty() => numbers.into(),
            (numbers, words) => format!("{numbers}, or {words}"),
        };
        refuse!("{} is {}, but must be {allowed}", self.name, number_text(number))
    }
}
