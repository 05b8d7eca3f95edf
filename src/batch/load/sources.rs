//! Where a loader's features and labels come from.

use super::loader::Build;
use super::{ImageSteps, Loader};
use crate::batch::error::{BatchError, Result};
use crate::batch::{Float, Preprocessor};
use crate::prelude::*;
use ndarray::{Array, Array2, Array4, ArrayBase, Axis, Data, Dimension, Ix2, Ix4, RemoveAxis};
use std::sync::Arc;

/// The output that makes a piece of work worth stealing.
const PIECE_BYTES: usize = 256 << 10;

type WriteRows<'a, A> = &'a (dyn Fn(&[usize], &mut [A]) -> Result<()> + Sync);

impl<'a, X> Loader<'a, X> {
    fn new(rows: usize, row_bytes: usize, features: Build<'a, X>) -> Self {
        Self {
            features,
            labels: Arc::new(|_, _| Ok(())),
            rows,
            row_bytes,
            steps: 0,
            prefetch: None,
            spares: Arc::default(),
        }
    }

    /// Adds a label, or an array of them, for each row.
    ///
    /// # Errors
    ///
    /// If there are not as many as rows of features.
    pub fn labels<S, D>(self, labels: ArrayBase<S, D>) -> Result<Loader<'a, X, Array<S::Elem, D>>>
    where
        S: Data<Elem: Clone + Send + Sync> + Send + Sync + 'a,
        D: RemoveAxis + 'a,
    {
        let Self { features, rows, row_bytes, steps, prefetch, .. } = self;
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
            spares: Arc::default(),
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
        BatchError::require(data.ndim() > 0, "number of axes", 0, "at least 1")?;
        let rows = data.len_of(Axis(0));
        Ok(Self::new(
            rows,
            data.len() / rows.max(1) * size_of::<A>(),
            Arc::new(move |chosen, spare| {
                let mut shape = data.raw_dim();
                shape[0] = chosen.rows.len();
                let Some(filler) = data.first() else {
                    return Ok(Array::from_shape_vec(shape, Vec::new()).expect("it has no cells"));
                };
                overwrite(spare, (shape, filler.clone()), &chosen.rows, &|rows, cells| {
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
    /// # Errors
    ///
    /// If the table has another width than was fitted.
    pub fn table<S>(table: ArrayBase<S, Ix2>, fitted: &Preprocessor) -> Result<Self>
    where
        S: Data<Elem: Copy + Into<f64>> + Send + Sync + 'a,
    {
        BatchError::require_width(fitted.input_width(), table.ncols())?;
        let fitted = fitted.clone();
        Ok(Self::new(
            table.nrows(),
            fitted.output_width() * size_of::<F>(),
            Arc::new(move |chosen, spare| {
                let shape = Ix2(chosen.rows.len(), fitted.output_width());
                overwrite(spare, (shape, F::default()), &chosen.rows, &|rows, cells| {
                    fitted.gather(table.view(), rows, cells)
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
            Arc::new(move |chosen, spare| {
                let shape = kernel.shape(chosen.rows.len());
                overwrite(spare, (shape, 0.0), &chosen.rows, &|rows, cells| {
                    kernel.run(images.view(), rows, &chosen.cursor, cells);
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
    spare: Option<Array<A, D>>,
    (shape, filler): (D, A),
    rows: &[usize],
    write: WriteRows<'_, A>,
) -> Result<Array<A, D>> {
    let mut array = match spare {
        None => Array::from_elem(shape, filler),
        Some(spare) => {
            // An epoch's last batch may be short. To grow from it, `resize` alone would double.
            let (mut cells, _) = spare.into_raw_vec_and_offset();
            cells.reserve_exact(shape.size().saturating_sub(cells.len()));
            cells.resize(shape.size(), filler);
            Array::from_shape_vec(shape, cells).expect("it has that many cells")
        }
    };
    let cells = array.as_slice_mut().expect("it is row-major");
    if size_of_val(cells) <= PIECE_BYTES {
        write(rows, cells)?;
    } else {
        let width = cells.len() / rows.len();
        let piece = PIECE_BYTES.div_ceil(width * size_of::<A>());
        let pieces = rows.par_chunks(piece).zip(cells.par_chunks_mut(piece * width));
        pieces.try_for_each(|(rows, cells)| write(rows, cells))?;
    }
    Ok(array)
}
