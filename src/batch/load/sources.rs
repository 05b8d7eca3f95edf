//! Where a loader's features and labels come from.

use super::Loader;
use super::{loader::Build, spares::reuse};
use crate::batch::engine::Turn;
use crate::batch::error::{BatchError, Cause, Result};
use crate::batch::{Float, ImageSteps, Preprocessor, RowRng, Table};
use crate::prelude::*;
use ndarray::{Array, Array2, Array4, ArrayBase, Axis, Data, Dimension, Ix2, Ix4, RemoveAxis};
use std::{ops::Range, sync::Arc};

/// The output that makes a piece of work worth stealing.
const PIECE_BYTES: usize = 256 << 10;

/// Writes the rows at these places of a batch.
type WriteRows<'a, A> = &'a (dyn Fn(Range<usize>, &mut [A]) -> Result<()> + Sync);

impl<'a, X> Loader<'a, X> {
    fn new(rows: usize, row_bytes: usize, features: Build<'a, X>) -> Self {
        Self {
            features,
            labels: Arc::new(|_, _, _| Ok(())),
            rows,
            row_bytes,
            steps: 0,
            prefetch: None,
            spares: Some(Arc::default()),
        }
    }

    /// Loads any data set, given its number of `rows`. `sample` makes one row's sample, and `collate`
    /// makes a batch's features from its samples, which come in order.
    ///
    /// Both run on any thread, and the samples of one batch are made in parallel. Draw only from the
    /// [`RowRng`], and the batches stay the same on any number of threads. An error becomes a
    /// [`BatchError::Transform`] or a [`BatchError::Collate`]. [`Padding`](crate::batch::Padding) and
    /// [`stack`](crate::batch::stack) collate the usual samples, and `Ok` leaves them in their `Vec`.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::array;
    /// use nearfork::batch::{Loader, Padding, Plan};
    ///
    /// let sentences = [vec![4, 8, 15], vec![16], vec![23, 42]];
    /// let loader = Loader::samples(
    ///     sentences.len(),
    ///     |row, _random| Ok(&sentences[row]),
    ///     |samples| Ok(Padding::new(0).apply(&samples)),
    /// );
    /// loader.for_each(Plan::new(1..3, 2)?.epoch(0), |batch| {
    ///     assert_eq!(batch.features.values, array![[16, 0], [23, 42]]);
    /// })?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn samples<S: Send>(
        rows: usize,
        sample: impl Fn(usize, &mut RowRng) -> Result<S, Cause> + Send + Sync + 'a,
        collate: impl Fn(Vec<S>) -> Result<X, Cause> + Send + Sync + 'a,
    ) -> Self {
        let features: Build<'a, X> = Arc::new(move |chosen, turn, _| {
            let random = chosen.random(1);
            let samples = turn.try_collect(chosen.rows.len(), |place| {
                let row = chosen.rows[place];
                sample(row, &mut random(place))
                    .map_err(|source| BatchError::Transform { row, source })
            })?;
            collate(samples).map_err(|source| BatchError::Collate { row: chosen.rows[0], source })
        });
        Self { steps: 1, spares: None, ..Self::new(rows, 0, features) }
    }

    /// Adds a label, or an array of them, for each row.
    ///
    /// # Errors
    ///
    /// If there are not as many labels as rows of features.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::array;
    /// use nearfork::batch::{Loader, Plan};
    ///
    /// let (x, y) = (array![[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]], array![7, 8, 9]);
    /// let loader = Loader::gather(x.view())?.labels(y.view())?;
    /// loader.for_each(Plan::new(vec![2, 0], 2)?.epoch(0), |it| assert_eq!(it.labels, array![9, 7]))?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn labels<S, D>(self, labels: ArrayBase<S, D>) -> Result<Loader<'a, X, Array<S::Elem, D>>>
    where
        S: Data<Elem: Clone + Send + Sync> + Send + Sync + 'a,
        D: RemoveAxis + 'a,
    {
        let Self { features, rows, row_bytes, steps, prefetch, spares, .. } = self;
        let labels = Loader::gather(labels)?;
        if labels.rows != rows {
            return Err(BatchError::Lengths { features: rows, labels: labels.rows });
        }
        let row_bytes = row_bytes.saturating_add(labels.row_bytes);
        Ok(Loader {
            features,
            labels: labels.features,
            rows,
            row_bytes,
            steps,
            prefetch,
            spares: spares.map(|_| Arc::default()),
        })
    }
}

impl<'a, A: Clone + Send + Sync + 'a, D: RemoveAxis + 'a> Loader<'a, Array<A, D>> {
    /// Loads the rows of `data` as they are.
    ///
    /// # Errors
    ///
    /// If `data` has no axes.
    pub fn gather<S>(data: ArrayBase<S, D>) -> Result<Self>
    where
        S: Data<Elem = A> + Send + Sync + 'a,
    {
        BatchError::require_positive("number of axes", data.ndim())?;
        let rows = data.len_of(Axis(0));
        Ok(Self::new(
            rows,
            data.len() / rows.max(1) * size_of::<A>(),
            Arc::new(move |chosen, turn, spare| {
                let mut shape = data.raw_dim();
                shape[0] = chosen.rows.len();
                let Some(filler) = data.first() else {
                    return Ok(Array::from_shape_vec(shape, Vec::new()).expect("it has no cells"));
                };
                overwrite(turn, spare, (shape, filler.clone()), &|places, cells| {
                    let rows = &chosen.rows[places];
                    for (&row, cells) in rows.iter().zip(cells.chunks_mut(cells.len() / rows.len()))
                    {
                        let row = data.index_axis(Axis(0), row);
                        match row.as_slice() {
                            Some(adjacent) => cells.clone_from_slice(adjacent),
                            None => {
                                cells.iter_mut().zip(row).for_each(|(to, from)| to.clone_from(from))
                            }
                        }
                    }
                    Ok(())
                })
            }),
        ))
    }
}

impl<'a, F: Float> Loader<'a, Array2<F>> {
    /// Loads the rows of `table` through `fitted`. Gathering and transforming are one pass.
    ///
    /// Make a column-major table [`row_major`](crate::batch::row_major) first, unless you read it in order.
    ///
    /// # Errors
    ///
    /// If the table has another width than was fitted.
    ///
    /// # Examples
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use nearfork::batch::{Column, Loader, Plan, Preprocessor};
    ///
    /// let counts = array![[10_i64], [20], [50]];
    /// let fitted = Preprocessor::fit(counts.view(), 0..3, &[Column::min_max()])?;
    /// let loader = Loader::<Array2<f32>>::table(counts.view(), &fitted)?;
    /// loader.for_each(Plan::new(1..3, 2)?.epoch(0), |it| assert_eq!(it.features, array![[0.25], [1.0]]))?;
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn table<S>(
        table: impl Table<S> + Send + Sync + 'a,
        fitted: &Preprocessor,
    ) -> Result<Self> {
        BatchError::require_width(fitted.input_width(), table.cells().ncols())?;
        let fitted = fitted.clone();
        Ok(Self::new(
            table.cells().nrows(),
            fitted.output_width() * size_of::<F>(),
            Arc::new(move |chosen, turn, spare| {
                let shape = Ix2(chosen.rows.len(), fitted.output_width());
                overwrite(turn, spare, (shape, F::default()), &|places, cells| {
                    fitted.gather(table.cells(), &chosen.rows[places], cells)
                })
            }),
        ))
    }
}

impl<'a> Loader<'a, Array4<f32>> {
    /// Loads N x H x W x C bytes through `steps`, into batches of N x C x H x W.
    ///
    /// # Errors
    ///
    /// If a step's argument is out of range or does not suit the size of the images.
    pub fn images<S>(images: ArrayBase<S, Ix4>, steps: &ImageSteps) -> Result<Self>
    where
        S: Data<Elem = u8> + Send + Sync + 'a,
    {
        let (rows, height, width, channels) = images.dim();
        let kernel = steps.kernel(height, width, channels)?;
        Ok(Self::new(
            rows,
            kernel.row_bytes(),
            Arc::new(move |chosen, turn, spare| {
                let shape = kernel.shape(chosen.rows.len());
                overwrite(turn, spare, (shape, 0.0), &|places, cells| {
                    let (first, random) = (places.start, chosen.random(0));
                    let choose = |place| kernel.choose(&mut random(first + place));
                    kernel.run(images.view(), &chosen.rows[places], &choose, cells);
                    Ok(())
                })
            }),
        ))
    }
}

/// An array of `shape` whose cells `write` sets, all of them: they may hold an earlier batch.
///
/// A large batch is written in pieces and in parallel, so that few need to exist at a time.
fn overwrite<A: Clone + Send, D: Dimension>(
    turn: Turn<'_>,
    spare: Option<Array<A, D>>,
    (shape, filler): (D, A),
    write: WriteRows<'_, A>,
) -> Result<Array<A, D>> {
    let rows = shape[0];
    let mut array = reuse(spare, shape, filler);
    let cells = array.as_slice_mut().expect("it is row-major");
    if size_of_val(cells) <= PIECE_BYTES || turn.has_batches_for_all() {
        write(0..rows, cells)?;
    } else {
        let width = cells.len() / rows;
        let piece = PIECE_BYTES.div_ceil(width * size_of::<A>());
        cells.par_chunks_mut(piece * width).enumerate().try_for_each(|(index, cells)| {
            write(index * piece..index * piece + cells.len() / width, cells)
        })?;
    }
    Ok(array)
}
