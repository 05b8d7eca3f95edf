//! Matrix multiply and transpose for [`ndarray`] arrays and views, on the current pool.
//!
//! Views may have any strides: transposed, sliced, reversed or broadcast. Every function may be
//! called inside a parallel loop, and gives the same bits on any number of threads.
//!
//! ```
//! use ndarray::array;
//!
//! let points = array![[1.0, 0.0], [0.0, 2.0], [3.0, 4.0]];
//! let gram = nearfork::linalg::matmul(points.t(), &points)?;
//! assert_eq!(gram, array![[10.0, 12.0], [12.0, 20.0]]);
//! # Ok::<(), nearfork::linalg::LinalgError>(())
//! ```

// Imports point only down this table.
//
// | Part | Modules |
// |---|---|
// | Public functions, which check shapes | `multiply`, `batched`, `transpose`, `operand`, `output`, `error` |
// | The entry to the code for each element type | `element` |
// | Choosing a method and dividing the work | `batch`, `driver`, `blocked`, `portable`, `copy`, `team` |
// | Block sizes and packing space | `plan`, `float`, `scratch` |
// | Vector code | `kernel` |
// | Strided views | `product`, `matrix` |
// | Shared by all | `number`, `cuts`, `machine` |

#[allow(unsafe_code)]
mod batch;
#[allow(unsafe_code)]
mod batched;
mod blocked;
mod copy;
mod cuts;
mod driver;
mod element;
mod error;
mod float;
#[allow(unsafe_code)]
mod kernel;
mod machine;
#[allow(unsafe_code)]
mod matrix;
#[allow(unsafe_code)]
mod multiply;
mod number;
mod operand;
#[allow(unsafe_code)]
mod output;
mod plan;
mod portable;
mod product;
mod scratch;
mod team;
#[cfg(test)]
mod tests;
#[allow(unsafe_code)]
mod transpose;

pub use batched::{batched_matmul, batched_matmul_into};
pub use element::Element;
pub use error::LinalgError;
pub use multiply::{matmul, matmul_into};
pub use operand::{Input, Output};
pub use transpose::{transpose, transpose_into};
