//! Measures one kernel and shows the result.

use crate::{Result, kernels::Forms};
use indicatif::{ProgressBar, ProgressStyle};
use nearfork::speedup::Sweep;
use std::{fs, path::Path};

pub struct Runner<'a> {
    pub kernel: &'a str,
    pub threads: Option<Vec<usize>>,
    pub rounds: usize,
    /// The core count to predict for.
    pub cores: usize,
    pub out: Option<&'a Path>,
}

impl Runner<'_> {
    pub fn compare<I: Send, O: Send>(&self, forms: Forms<'_, I, O>) -> Result {
        let Forms { title, input, serial, nearfork, rayon, agree } = forms;
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len} runs")?;
        let bar = ProgressBar::no_length().with_style(style).with_message(title.clone());
        if bar.is_hidden() {
            eprintln!("Measuring {}...", self.kernel);
        }
        let mut sweep = Sweep::strong(title, input, serial, nearfork)
            .contender("rayon", |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
                Ok(move |input| pool.install(|| rayon(input)))
            })
            .rounds(self.rounds)
            .profile(self.cores)
            .on_progress(|done, all| {
                bar.set_length(all as u64);
                bar.set_position(done as u64);
            });
        if let Some(counts) = &self.threads {
            sweep = sweep.threads(counts.iter().copied());
        }
        let report = sweep.run_with_check(agree);
        bar.finish_and_clear();
        let report = report?;
        println!("{report}");

        let Some(folder) = self.out else { return Ok(()) };
        let files =
            [("json", report.to_json()), ("csv", report.to_csv()), ("svg", report.to_svg())];
        for (extension, text) in files {
            let path = folder.join(self.kernel).with_extension(extension);
            fs::write(&path, text)
                .map_err(|it| format!("cannot write {}: {it}", path.display()))?;
        }
        Ok(())
    }
}
