//! The command line.

use std::path::PathBuf;

use clap::{ArgAction, ArgMatches, Command, arg, value_parser};

use crate::records::Dialect;

pub struct Options {
    pub file: Option<PathBuf>,
    pub label: Option<String>,
    pub text: Vec<String>,
    pub drop: Vec<String>,
    pub na: Vec<String>,
    pub keeps_empty_rows: bool,
    pub dialect: Dialect,
    pub batch_size: usize,
    pub shuffle: Option<u64>,
    pub epochs: u64,
    pub out: Option<String>,
    pub labels_out: Option<String>,
    pub save_fit: Option<String>,
    pub load_fit: Option<PathBuf>,
    pub ignores_unknown: bool,
}

pub fn command() -> Command {
    let arguments = [
        arg!([FILE] "CSV, or a .npy file of two axes [default: the Palmer penguins]")
            .value_parser(value_parser!(PathBuf)),
        arg!(--label <COLUMN> "Keep this column out of the features: a name, or an index from 0"),
        arg!(--"batch-size" <N> "Rows in a batch")
            .value_parser(value_parser!(usize))
            .default_value("32"),
        arg!(--shuffle <SEED> "Shuffle each epoch").value_parser(value_parser!(u64)),
        arg!(--epochs <N> "Passes over the rows")
            .value_parser(value_parser!(u64).range(1..))
            .default_value("1"),
        arg!(--out <FILE> "Write the first epoch's features as .npy; {rank} becomes the rank"),
        arg!(--"labels-out" <FILE> "Write their labels likewise, in the same order"),
        arg!(--"save-fit" <FILE> "Write the fitted columns as JSON"),
        arg!(--"load-fit" <FILE> "Use a saved fit, whose columns are matched by name")
            .value_parser(value_parser!(PathBuf)),
        arg!(--"ignore-unknown" "Give zeros for a category that the loaded fit does not have")
            .requires("load-fit"),
        arg!(--text <COLUMN> "Treat this column as categories, whatever it holds; may be repeated")
            .action(ArgAction::Append),
        arg!(--drop <COLUMN> "Leave this column out; may be repeated").action(ArgAction::Append),
        arg!(--na <CELL> "Read this as a missing value too; may be repeated")
            .allow_hyphen_values(true)
            .action(ArgAction::Append),
        arg!(--"keep-empty-rows" "Read a CSV line without a value as a row of missing cells"),
    ];
    let about = "Turns a table into standardized mini-batches";
    Command::new("minibatch").about(about).args(arguments).args(Dialect::arguments())
}

impl From<ArgMatches> for Options {
    fn from(mut matches: ArgMatches) -> Self {
        Self {
            file: matches.remove_one("FILE"),
            label: matches.remove_one("label"),
            text: matches.remove_many("text").into_iter().flatten().collect(),
            drop: matches.remove_many("drop").into_iter().flatten().collect(),
            na: matches.remove_many("na").into_iter().flatten().collect(),
            keeps_empty_rows: matches.get_flag("keep-empty-rows"),
            dialect: Dialect::of(&matches),
            batch_size: matches.remove_one("batch-size").expect("it has a default"),
            shuffle: matches.remove_one("shuffle"),
            epochs: matches.remove_one("epochs").expect("it has a default"),
            out: matches.remove_one("out"),
            labels_out: matches.remove_one("labels-out"),
            save_fit: matches.remove_one("save-fit"),
            load_fit: matches.remove_one("load-fit"),
            ignores_unknown: matches.get_flag("ignore-unknown"),
        }
    }
}
