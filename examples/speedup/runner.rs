//! Measures one kernel and shows the result.

use crate::kernels::Forms;
use std::{error::Error, hint::black_box, thread, time::Duration, time::Instant};

pub type Outcome = Result<(), Box<dyn Error>>;

pub struct Runner {
    pub threads: Vec<usize>,
    pub rounds: usize,
}

impl Runner {
    pub fn compare<I: Send, O: Send>(&self, forms: Forms<'_, I, O>) -> Outcome {
        let expected = (forms.serial)((forms.input)());
        let time = |run: &dyn Fn(I) -> O| {
            let input = (forms.input)();
            // Lets the last contender's workers stop spinning.
            thread::sleep(Duration::from_millis(2));
            let start = Instant::now();
            let result = black_box(run(black_box(input)));
            let elapsed = start.elapsed();
            assert!((forms.agree)(&expected, &result), "{}", forms.title);
            elapsed.as_secs_f64()
        };
        println!("\n{}\nthreads  nearfork  rayon", forms.title);
        for &threads in &self.threads {
            let ours = nearfork::ThreadPoolBuilder::new().num_threads(threads).build()?;
            let rayon = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            let speedup = |run: &dyn Fn(I) -> O| {
                let mut ratios: Vec<_> =
                    (0..self.rounds).map(|_| time(forms.serial) / time(run)).collect();
                ratios.sort_by(f64::total_cmp);
                ratios[ratios.len() / 2]
            };
            println!(
                "{threads:7}  {:7.2}x  {:4.2}x",
                speedup(&|input| ours.install(|| (forms.nearfork)(input))),
                speedup(&|input| rayon.install(|| (forms.rayon)(input))),
            );
        }
        Ok(())
    }
}
