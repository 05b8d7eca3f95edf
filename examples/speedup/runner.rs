//! Measures one kernel or command, and saves the result.

use crate::{Report, Result, kernels::Forms};
use indicatif::{ProgressBar, ProgressStyle};
use nearfork::speedup::Sweep;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Runner<'a> {
    pub threads: Option<Vec<usize>>,
    pub rounds: usize,
    /// The core count to predict for.
    pub cores: usize,
    /// The main curve's name.
    pub curve: Option<String>,
    pub out: Option<&'a Path>,
    /// What is being measured, for the progress bar.
    pub step: String,
}

impl Runner<'_> {
    pub fn compare<I: Send, O: Send>(&self, forms: Forms<'_, I, O>) -> Result<Report> {
        let Forms { title, input, serial, nearfork, rayon, agree } = forms;
        let sweep = Sweep::strong(title, input, serial, nearfork).profile(self.cores);
        let sweep = sweep.contender("rayon", |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            Ok(move |input| pool.install(|| rayon(input)))
        });
        self.measure(if self.out.is_some() { sweep.timeline() } else { sweep }, agree)
    }

    pub fn command(&self, line: &str) -> Result<Report> {
        let name = self.curve.as_deref().unwrap_or(line);
        self.measure(Sweep::command(name, line), PartialEq::eq)
    }

    fn measure<I: Send, O: Send>(
        &self,
        mut sweep: Sweep<'_, I, O>,
        agree: fn(&O, &O) -> bool,
    ) -> Result<Report> {
        if let Some(counts) = &self.threads {
            sweep = sweep.threads(counts.iter().copied());
        }
        if let Some(name) = &self.curve {
            sweep = sweep.curve_name(name);
        }
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs of {msg}")?;
        let bar = ProgressBar::no_length().with_style(style).with_message(self.step.clone());
        if bar.is_hidden() {
            eprintln!("Measuring {}...", self.step);
        }
        let shown = bar.clone();
        let sweep = sweep.rounds(self.rounds).on_progress(move |done, all| {
            shown.set_length(all as u64);
            shown.set_position(done as u64);
        });
        let report = sweep.run_with_check(agree);
        bar.finish_and_clear();
        Ok(report?)
    }

    pub fn save(&self, stem: &str, report: &Report) -> Result {
        let Some(folder) = self.out else { return Ok(()) };
        let files =
            [("json", report.to_json()), ("csv", report.to_csv()), ("svg", report.to_svg())];
        let trace = report.timeline.as_ref().map(|it| ("trace.json", it.to_trace(&report.name)));
        for (extension, text) in files.into_iter().chain(trace) {
            write(folder, &format!("{stem}.{extension}"), &text)?;
        }
        Ok(())
    }
}

pub fn write(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    fs::write(&path, text).map_err(|it| format!("cannot write {}: {it}", path.display()))?;
    Ok(path)
}
