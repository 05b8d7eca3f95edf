//! Turns a CSV or .npy table into standardized mini-batches.
//!
//! ```sh
//! cargo run --release --example minibatch -- FILE --label species --shuffle 1 --out X.npy
//! ```
//!
//! It fits on all rows. Numeric columns get the mean for missing cells and are standardized; text
//! columns are one-hot encoded. Under a launcher such as `mpirun`, each process takes its shard.

mod from_csv;
mod from_npy;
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

use std::{env, ops::ControlFlow, process::ExitCode, time::Instant};

use indicatif::{ProgressBar, ProgressStyle};
use launcher::Shard;
use ndarray::Array2;
use nearfork::batch::{Loader, Plan, Preprocessor, Remainder};
use options::Options;
use outcome::Result;
use output::Output;
use table::Table;

const PENGUINS: &str = include_str!("../data/penguins.csv");

fn read(options: &Options) -> Result<Table> {
    let Some(path) = &options.file else { return from_csv::parse(PENGUINS, options) };
    let table = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        from_npy::read(path, options)
    } else {
        records::read_text(path).and_then(|text| from_csv::parse(&text, options))
    };
    table.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn run(options: &Options, shard: Shard) -> Result<()> {
    let destination = output::destination(options, shard)?;
    let table = read(options)?;
    table.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let rows = table.features.nrows();
    let plan = Plan::new(0..rows, options.batch_size)?;
    let plan = plan.shard(shard.rank, shard.world_size, Remainder::Uneven)?;
    let plan = options.shuffle.into_iter().fold(plan, Plan::shuffle);

    let fitted = Preprocessor::fit(table.features.view(), 0..rows, &table.columns())?;
    let loader = Loader::<Array2<f32>>::table(table.features.view(), &fitted)?;
    let loader = loader.labels(table.labels.view())?;
    let shape = (plan.rows_per_epoch(), fitted.output_width());
    println!("{}", table.describe(&fitted));
    println!("{shard}: {} rows in {} batches an epoch", shape.0, plan.batches_per_epoch());

    let mut output = destination.map(|path| Output::create(path, shape)).transpose()?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {per_sec}")?;
    let bar = ProgressBar::new((shape.0 as u64).saturating_mul(options.epochs)).with_style(style);
    let start = Instant::now();
    for number in 0..options.epochs {
        let flow = loader.try_for_each(plan.epoch(number), |batch| {
            // A training step would use `batch.features` and `batch.labels` here.
            bar.inc(batch.rows.len() as u64);
            let output = output.as_mut().filter(|_| number == 0);
            let written = output.map_or(Ok(()), |output| output.append(&batch.features));
            written.err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
        })?;
        flow.break_value().map_or(Ok(()), Err)?;
    }
    bar.finish_and_clear();

    let (delivered, seconds) = (bar.position(), start.elapsed().as_secs_f64());
    let (rate, threads) = (delivered as f64 / seconds, nearfork::current_num_threads());
    println!("{delivered} rows in {seconds:.4} s: {rate:.0} rows a second, threads {threads}");
    if let Some(output) = output {
        println!("wrote {} x {} float32 to {}", shape.0, shape.1, output.finish()?.display());
    }
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::from(options::command().get_matches());
    let shard = Shard::from_variables(|name| env::var(name).ok());
    outcome::exit_code(shard.and_then(|shard| run(&options, shard)))
}
