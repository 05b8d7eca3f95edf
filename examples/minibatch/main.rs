//! Turns a CSV or .npy table into standardized mini-batches.
//!
//! ```sh
//! cargo run --release --example minibatch -- FILE --label species --shuffle 1 \
//!     --out X.npy --labels-out y.npy --save-fit fit.json
//! ```
//!
//! It fits on all rows. Numeric columns get the mean for missing cells and are standardized; text
//! columns are one-hot encoded. Under a launcher such as `mpirun`, each process takes its shard.

mod columns;
mod fit;
mod from_csv;
mod from_npy;
mod labels;
mod launcher;
mod options;
#[path = "../common/outcome.rs"]
mod outcome;
mod output;
#[path = "../common/records/mod.rs"]
mod records;
#[path = "../common/spelling.rs"]
mod spelling;
mod survey;
mod table;
#[cfg(test)]
mod tests;

use std::{env, process::ExitCode, time::Instant};

use fit::Fit;
use indicatif::{ProgressBar, ProgressStyle};
use labels::LabelsOutput;
use launcher::Shard;
use ndarray::{Array2, ArrayView2, Axis};
use nearfork::batch::{Loader, Plan, Remainder};
use options::Options;
use outcome::Result;
use output::{Destinations, Output};
use table::Table;

const PENGUINS: &str = include_str!("../data/penguins.csv");
const FORMATS: &str = "CSV or TSV saved as UTF-8 or UTF-16, and files named .npy";

fn read(options: &Options, fit: Option<&Fit>) -> Result<Table> {
    let Some(path) = &options.file else { return from_csv::parse(PENGUINS, options, fit) };
    let table = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        from_npy::read(path, options, fit)
    } else {
        records::read_text(path, FORMATS).and_then(|text| from_csv::parse(&text, options, fit))
    };
    table.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn run(options: &Options, shard: Shard) -> Result<()> {
    let to = Destinations::new(options, shard)?;
    let loaded = options.load_fit.as_ref().map(|path| Fit::load(path, options)).transpose()?;
    let table = read(options, loaded.as_ref())?;
    table.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let rows = table.features.nrows();
    let plan = Plan::new(0..rows, options.batch_size)?;
    let plan = plan.shard(shard.rank, shard.world_size, Remainder::Uneven)?;
    let plan = options.shuffle.into_iter().fold(plan, Plan::shuffle);

    let fit = loaded.map_or_else(|| Fit::new(&table, options), Ok)?;
    let labels = match &table.label {
        Some((_, labels)) => labels.view().insert_axis(Axis(1)),
        None => ArrayView2::from_shape((rows, 0), &[])?,
    };
    let loader = Loader::<Array2<f32>>::table(table.features.view(), &fit.preprocessor)?;
    let loader = loader.labels(labels)?;
    let shape = [plan.rows_per_epoch(), fit.preprocessor.output_width()];
    println!("{}", table.describe(&fit.preprocessor));
    println!("{shard}: {} rows in {} batches an epoch", shape[0], plan.batches_per_epoch());

    let saved = to.fit.map(|path| Output::text(path, &fit.to_json()?, "the fit")).transpose()?;
    let mut x = to.features.map(|path| Output::npy::<f32>(path, &shape, "float32")).transpose()?;
    let y = to.labels.zip(table.label.as_ref());
    let mut y = y.map(|(path, label)| LabelsOutput::new(path, shape[0], label)).transpose()?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {per_sec}")?;
    let bar = ProgressBar::new((shape[0] as u64).saturating_mul(options.epochs)).with_style(style);
    let start = Instant::now();
    for number in 0..options.epochs {
        loader.try_each(plan.epoch(number), |batch| -> Result {
            // A training step would use `batch.features` and `batch.labels` here.
            bar.inc(batch.rows.len() as u64);
            if let (0, Some(x)) = (number, &mut x) {
                x.append(batch.features.as_slice().expect("a batch is row-major"))?;
            }
            if let (0, Some(y)) = (number, &mut y) {
                y.append(batch.labels.as_slice().expect("a batch is row-major"))?;
            }
            Ok(())
        })?;
    }
    bar.finish_and_clear();

    let (delivered, seconds) = (bar.position(), start.elapsed().as_secs_f64());
    let (rate, threads) = (delivered as f64 / seconds, nearfork::current_num_threads());
    println!("{delivered} rows in {seconds:.4} s: {rate:.0} rows a second, threads {threads}");
    Output::finish_all([x, y.map(|y| y.output), saved].into_iter().flatten().collect())
}

fn main() -> ExitCode {
    let options = Options::from(options::command().get_matches());
    let shard = Shard::from_variables(|name| env::var(name).ok());
    outcome::exit_code(shard.and_then(|shard| run(&options, shard)))
}
