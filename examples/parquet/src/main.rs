//! Streams a Parquet file as shuffled, standardized mini-batches, with a row group for each chunk.
//!
//! ```sh
//! cargo build --release --manifest-path examples/parquet/Cargo.toml
//! stream=examples/parquet/target/release/parquet-stream
//! mpirun -n 2 $stream FILE --label class --steps 100 --save first
//! mpirun -n 3 $stream FILE --label class --resume first
//! ```
//!
//! The second run has three ranks, and delivers exactly the rows that the first did not.

mod checkpoint;
#[path = "../../minibatch/launcher.rs"]
mod launcher;
#[path = "../../common/outcome.rs"]
mod outcome;
mod source;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, process::ExitCode};

use clap::{ArgMatches, Command, arg, value_parser};
use launcher::Shard;
use ndarray::{Array1, Array2};
use nearfork::batch::{Column, Impute, Preprocessor, Stream};
use outcome::Result;
use source::Source;

type Data = (Array2<f32>, Array1<f64>);

fn command() -> Command {
    Command::new("parquet-stream").about(env!("CARGO_PKG_DESCRIPTION")).args([
        arg!(<FILE> "A Parquet file; its numeric columns are used")
            .value_parser(value_parser!(PathBuf)),
        arg!(--label <COLUMN> "The name of the labels").required(true),
        arg!(--"batch-size" <N> "Rows in a batch")
            .value_parser(value_parser!(usize))
            .default_value("256"),
        arg!(--buffer <N> "Row groups to shuffle together, and to fit on")
            .value_parser(value_parser!(usize))
            .default_value("8"),
        arg!(--shuffle <SEED> "The seed of the order")
            .value_parser(value_parser!(u64))
            .default_value("0"),
        arg!(--steps <N> "Stop after N batches").value_parser(value_parser!(usize)),
        arg!(--save <FOLDER> "Write each rank's cursor there at the end")
            .value_parser(value_parser!(PathBuf)),
        arg!(--resume <FOLDER> "Go on from the cursors there").value_parser(value_parser!(PathBuf)),
    ])
}

/// Fits on up to `groups` row groups, spread evenly. Every rank takes the same, and so gets the same bits.
fn fit(source: &Source, groups: usize) -> Result<Preprocessor> {
    let chosen = (0..source.groups()).step_by(source.groups().div_ceil(groups.max(1)).max(1));
    let columns = vec![Column::standardize().impute(Impute::Mean); source.width()];
    let read = |group| {
        source.read(group).map(|(x, _)| x).map_err(|error| format!("row group {group}: {error}"))
    };
    Ok(Preprocessor::fit_chunks(chosen.map(read), &columns)?)
}

fn about(path: &Path) -> impl Fn(Box<dyn Error>) -> Box<dyn Error> {
    move |error| format!("{}: {error}", path.display()).into()
}

fn run(arguments: &ArgMatches, shard: Shard, mut train: impl FnMut(Data)) -> Result {
    let (number, path) =
        (|name| arguments.get_one(name).copied(), |name| arguments.get_one::<PathBuf>(name));
    let [batch_size, buffer] =
        ["batch-size", "buffer"].map(|it| number(it).expect("it has a default"));
    let file = path("FILE").expect("it is required");
    let label: &String = arguments.get_one("label").expect("it is required");
    if let (Some(old), Some(new)) = (path("resume"), path("save"))
        && fs::canonicalize(new).is_ok_and(|new| fs::canonicalize(old).is_ok_and(|old| old == new))
    {
        return Err(
            "--save needs a new folder: a slow rank may still read those of --resume".into()
        );
    }

    let source = Source::open(file.clone(), label).map_err(about(file))?;
    if shard.rank == 0 && !source.left_out().is_empty() {
        eprintln!(
            "warning: left out {:?}, which hold no numbers or are an index",
            source.left_out()
        );
    }
    let (groups, fitted) = (source.groups(), fit(&source, buffer).map_err(about(file))?);
    if groups < shard.world_size {
        let cause = format!("{} ranks cannot share its {groups} row groups", shard.world_size);
        return Err(about(file)(format!("{cause}: write it with smaller ones").into()));
    }
    let stream = Stream::gather(groups, batch_size, move |group| {
        let (x, y) = source.read(group)?;
        Ok((fitted.transform(x.view())?, y))
    })?;
    let seed = *arguments.get_one("shuffle").expect("it has a default");
    let stream = stream.shuffle(seed, buffer)?.shard(shard.rank, shard.world_size)?;
    let mut batches = match path("resume") {
        Some(folder) => checkpoint::load(folder)
            .and_then(|it| Ok(stream.reshard(&it)?))
            .map_err(about(folder))?,
        None => stream.epoch(0),
    };

    let (mut steps, mut rows) = (0, 0);
    for batch in batches.by_ref().take(number("steps").unwrap_or(usize::MAX)) {
        let batch = batch?;
        (steps, rows) = (steps + 1, rows + batch.rows.len());
        train(batch.data);
    }
    println!("{shard}: {rows} rows in {steps} batches");
    let save = |it: &PathBuf| checkpoint::save(it, shard.rank, batches.cursor()).map_err(about(it));
    path("save").map_or(Ok(()), save)
}

fn main() -> ExitCode {
    let arguments = command().get_matches();
    let shard = Shard::from_variables(|name| env::var(name).ok());
    // A training step goes in the place of `drop`.
    outcome::exit_code(shard.and_then(|shard| run(&arguments, shard, drop)))
}
