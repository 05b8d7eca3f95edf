//! Trains a softmax classifier on 8 x 8 images of digits, and prints its validation accuracy.
//!
//! ```sh
//! cargo run --release --example softmax
//! ```

use std::error::Error;

use ndarray::{Array1, Array2, Axis, s};
use nearfork::batch::{Batch, Column, Loader, Plan, Preprocessor, Rows};
use nearfork::linalg::{matmul, matmul_into};

const PIXELS: usize = 64;
const CLASSES: usize = 10;
const EPOCHS: u64 = 20;
const LEARNING_RATE: f32 = 0.2;
const SEED: u64 = 1;

type Digits = Batch<Array2<f32>, Array1<u8>>;

struct Model {
    weights: Array2<f32>,
    biases: Array1<f32>,
}

impl Model {
    /// The probability of each class, for each row.
    fn predict(&self, batch: &Digits) -> Array2<f32> {
        let product = matmul(batch.features.view(), self.weights.view());
        let mut scores = product.expect("there is a weight for each pixel") + &self.biases;
        for mut row in scores.rows_mut() {
            let highest = row.fold(f32::MIN, |highest, &score| highest.max(score));
            row.mapv_inplace(|score| (score - highest).exp());
            row /= row.sum();
        }
        scores
    }

    /// Takes one step down the gradient of the cross-entropy.
    fn learn(&mut self, batch: &Digits) {
        let mut errors = self.predict(batch);
        for (row, &label) in batch.labels.iter().enumerate() {
            errors[[row, label.into()]] -= 1.0;
        }
        let step = -LEARNING_RATE / batch.rows.len() as f32;
        matmul_into(step, batch.features.t(), errors.view(), 1.0, self.weights.view_mut())
            .expect("the shapes agree");
        self.biases.scaled_add(step, &errors.sum_axis(Axis(0)));
    }

    fn count_right(&self, batch: &Digits) -> usize {
        let probabilities = self.predict(batch);
        let rows = probabilities.outer_iter().zip(&batch.labels);
        rows.filter(|&(row, &label)| row.iter().all(|&other| other <= row[usize::from(label)]))
            .count()
    }
}

/// Returns how many validation rows the trained model gets right, and how many there are.
fn train() -> Result<(usize, usize), Box<dyn Error>> {
    let mut reader = csv::Reader::from_reader(include_bytes!("data/digits.csv").as_slice());
    let cells = reader.deserialize().collect::<Result<Vec<Vec<u8>>, _>>()?;
    let table = Array2::from_shape_vec((cells.len(), PIXELS + 1), cells.concat())?;
    let (pixels, labels) = (table.slice(s![.., ..PIXELS]), table.column(PIXELS));

    // Only the training rows are fitted on, so nothing leaks from the validation rows.
    let (training, validation) = Rows::all(table.nrows()).split(0.2, SEED)?;
    let fitted = Preprocessor::fit(pixels, &training, &[Column::standardize(); PIXELS])?;
    let loader = Loader::table(pixels, &fitted)?.labels(labels)?;

    let mut model =
        Model { weights: Array2::zeros((PIXELS, CLASSES)), biases: Array1::zeros(CLASSES) };
    let plan = Plan::new(training, 32)?.shuffle(SEED);
    for number in 0..EPOCHS {
        loader.for_each(plan.epoch(number), |batch| model.learn(batch))?;
    }

    let mut right = 0;
    let epoch = Plan::new(&validation, 128)?.epoch(0);
    loader.for_each(epoch, |batch| right += model.count_right(batch))?;
    Ok((right, validation.len()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (right, rows) = train()?;
    let percent = 100.0 * right as f64 / rows as f64;
    println!("validation accuracy {percent:.1}% ({right} of {rows}) after {EPOCHS} epochs");
    Ok(())
}

#[test]
fn it_learns_the_digits() {
    let (right, rows) = train().unwrap();
    assert!(rows == 359 && right * 100 >= rows * 94, "{right} of {rows}");
}
