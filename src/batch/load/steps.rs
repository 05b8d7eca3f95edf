//! The user's own transforms of a row.

use super::{Loader, spares::reuse};
use crate::batch::engine::{Pace, Turn};
use crate::batch::error::{BatchError, Result};
use crate::batch::{BatchRows, RowRng};
use ndarray::{Array, ArrayView, ArrayViewMut, Dimension, IntoDimension, RemoveAxis};
use std::{error::Error, sync::Arc};

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

impl<'a, A: Send + Sync + 'a, D: RemoveAxis + 'a, Y> Loader<'a, Array<A, D>, Y> {
    /// Changes each row of features in place, after the steps so far.
    ///
    /// `transform` runs on any thread. Draw only from its [`RowRng`], and the batches stay the same
    /// on any number of threads. Its error becomes a [`BatchError::Transform`].
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::Array2;
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let dropout = Loader::gather(Array2::<f32>::ones((8, 100)))?.augment(|mut row, random| {
    ///     row.map_inplace(|cell| *cell *= f32::from(random.uniform() >= 0.1));
    ///     Ok(())
    /// });
    /// let plan = Plan::new(0..8, 8)?.seed(5);
    /// let first = |epoch| dropout.iter(plan.epoch(epoch))?.next().unwrap().map(|it| it.features);
    /// assert_eq!(first(0)?, first(0)?);
    /// assert_ne!(first(0)?, first(1)?);
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn augment<T>(self, transform: T) -> Self
    where
        T: Fn(ArrayViewMut<'_, A, D::Smaller>, &mut RowRng) -> Outcome + Send + Sync + 'a,
    {
        let (earlier, step, pace) = (self.features, self.steps + 1, Pace::default());
        let features = Arc::new(move |chosen: &BatchRows, turn: Turn<'_>, spare| {
            let mut features = earlier(chosen, turn, spare)?;
            for_each_row(chosen, turn, (step, &pace), features.outer_iter_mut(), |row, rng| {
                transform(row.view_mut(), rng)
            })?;
            Ok(features)
        });
        Self { features, steps: step, ..self }
    }

    /// Like [`augment`](Self::augment), but for a transform that makes rows of another type or `shape`.
    ///
    /// `transform` gets each row, and an output filled with default values.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::{ArrayViewMut1, array};
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let words = Loader::gather(array!["fork", "to"])?;
    /// let tokens = words.map_rows(4, |word, mut tokens: ArrayViewMut1<u8>, _| {
    ///     tokens.iter_mut().zip(word[()].bytes()).for_each(|(token, byte)| *token = byte - b'`');
    ///     Ok(())
    /// });
    /// tokens.for_each(Plan::new(0..2, 2)?.epoch(0), |batch| {
    ///     assert_eq!(batch.features, array![[6, 15, 18, 11], [20, 15, 0, 0]]);
    /// })?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn map_rows<B, E, T>(
        self,
        shape: impl IntoDimension<Dim = E>,
        transform: T,
    ) -> Loader<'a, Array<B, E::Larger>, Y>
    where
        B: Clone + Default + Send,
        E: Dimension<Larger: Dimension<Smaller = E>> + 'a,
        T: Fn(ArrayView<'_, A, D::Smaller>, ArrayViewMut<'_, B, E>, &mut RowRng) -> Outcome,
        T: Send + Sync + 'a,
    {
        let Self { features: earlier, labels, rows, row_bytes, steps, prefetch, .. } = self;
        let (row_shape, step, pace) = (shape.into_dimension(), steps + 1, Pace::default());
        let cells = row_shape.size_checked().unwrap_or(usize::MAX);
        let row_bytes = row_bytes.saturating_add(cells.saturating_mul(size_of::<B>()));
        let features = Arc::new(
            move |chosen: &BatchRows, turn: Turn<'_>, mut spare: Option<Array<B, E::Larger>>| {
                let input = earlier(chosen, turn, None)?;
                let mut shape = E::Larger::zeros(row_shape.ndim() + 1);
                shape[0] = chosen.rows.len();
                (0..row_shape.ndim()).for_each(|axis| shape[axis + 1] = row_shape[axis]);
                spare.iter_mut().for_each(|spare| spare.fill(B::default()));
                let mut output = reuse(spare, shape, B::default());
                let pairs = input.outer_iter().zip(output.outer_iter_mut());
                for_each_row(chosen, turn, (step, &pace), pairs, |(input, output), rng| {
                    transform(input.view(), output.view_mut(), rng)
                })?;
                Ok(output)
            },
        );
        Loader {
            features,
            labels,
            rows,
            row_bytes,
            steps: step,
            prefetch,
            spares: Some(Arc::default()),
        }
    }
}

fn for_each_row<R: Send>(
    chosen: &BatchRows,
    turn: Turn<'_>,
    (step, pace): (u64, &Pace),
    contents: impl Iterator<Item = R>,
    transform: impl Fn(&mut R, &mut RowRng) -> Outcome + Sync,
) -> Result<()> {
    let random = chosen.random(step);
    let apply = |place, content: &mut R| {
        transform(content, &mut random(place))
            .map_err(|source| BatchError::Transform { row: chosen.rows[place], source })
    };
    pace.run(turn, |forks| match forks {
        true => turn.try_for_each(&mut Vec::from_iter(contents), apply),
        false => contents.enumerate().try_for_each(|(place, mut it)| apply(place, &mut it)),
    })
}
