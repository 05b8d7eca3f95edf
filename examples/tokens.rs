//! Turns the lines of a text file into padded batches of tokens, for a masked language model.
//!
//! ```sh
//! cargo run --release --example tokens -- book/src/batches.md
//! ```
//!
//! A token is a word here. A real tokenizer goes in the place of `encode`.

#[path = "common/outcome.rs"]
mod outcome;

use std::{collections::HashMap, fs, path::PathBuf, process::ExitCode};

use clap::{ArgMatches, Command, arg, value_parser};
use nearfork::batch::{Loader, Padded, Padding, Plan, RowRng};
use outcome::Result;

const PAD: i64 = 0;
const MASK: i64 = 1;
const FIRST_WORD: i64 = 2;
const MASKED_SHARE: f64 = 0.15;
const BATCHES_IN_A_BUCKET: usize = 100;

/// What the model sees, and what it should answer.
struct Example {
    inputs: Padded<i64>,
    targets: Padded<i64>,
}

/// The tokens of each line that has any. Words are numbered as they first appear.
fn encode(text: &str) -> Vec<Vec<i64>> {
    let mut vocabulary = HashMap::new();
    let mut token = |word| {
        let next = FIRST_WORD + vocabulary.len() as i64;
        *vocabulary.entry(word).or_insert(next)
    };
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
    let lines = lines.map(|line| Vec::from_iter(line.split_whitespace().map(&mut token)));
    lines.filter(|tokens| !tokens.is_empty()).collect()
}

/// Other tokens in each epoch, but the same on any number of threads.
fn masked(tokens: &[i64], random: &mut RowRng) -> Vec<i64> {
    tokens.iter().map(|&token| if random.uniform() < MASKED_SHARE { MASK } else { token }).collect()
}

fn loader(lines: &[Vec<i64>], longest: usize) -> Result<Loader<'_, Example>> {
    let padding = Padding::new(PAD).truncate(longest)?;
    Ok(Loader::samples(
        lines.len(),
        |row, random| Ok((masked(&lines[row], random), &lines[row])),
        move |samples| {
            let (inputs, targets): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
            Ok(Example { inputs: padding.apply(&inputs), targets: padding.apply(&targets) })
        },
    ))
}

fn run(arguments: &ArgMatches) -> Result {
    let number = |name| *arguments.get_one::<usize>(name).expect("it has a default");
    let path: &PathBuf = arguments.get_one("FILE").expect("it is required");
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let lines = encode(&text);
    if lines.is_empty() {
        return Err(format!("{}: there are no words", path.display()).into());
    }
    let loader = loader(&lines, number("longest"))?;
    let shuffled = Plan::new(0..lines.len(), number("batch-size"))?.shuffle(1);
    let bucketed = shuffled.clone().bucket(BATCHES_IN_A_BUCKET, |row| lines[row].len())?;
    println!("{} lines in {} batches", lines.len(), shuffled.batches_per_epoch());
    for (name, plan) in [("shuffled", shuffled), ("bucketed", bucketed)] {
        let (mut cells, mut real, mut hidden) = (0, 0, 0);
        loader.for_each(plan.epoch(0), |batch| {
            // A training step would use these two, and `inputs.mask`, here.
            let Example { inputs, targets } = &batch.features;
            cells += inputs.values.len();
            real += inputs.lengths.iter().sum::<usize>();
            hidden += inputs.values.iter().zip(&targets.values).filter(|(a, b)| a != b).count();
        })?;
        let share = 100.0 * real as f64 / cells as f64;
        println!("{name}: {real} tokens, {hidden} of them masked, fill {share:.1}% of the batches");
    }
    Ok(())
}

fn main() -> ExitCode {
    let command = Command::new("tokens").about("Makes padded batches of a text's lines").args([
        arg!(<FILE> "UTF-8 text, with a sequence on each line")
            .value_parser(value_parser!(PathBuf)),
        arg!(--"batch-size" <N> "Lines in a batch")
            .value_parser(value_parser!(usize))
            .default_value("32"),
        arg!(--longest <N> "Cut lines to N tokens")
            .value_parser(value_parser!(usize))
            .default_value("512"),
    ]);
    outcome::exit_code(run(&command.get_matches()))
}
