//! What reductions find.

use gpu_kernels::Point;

/// The range of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MinMax<T> {
    /// The least value.
    pub min: T,
    /// The greatest value.
    pub max: T,
}

/// The range of a channel, and the first pixel in row-major order at each end of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MinMaxLoc<T> {
    /// The least value.
    pub min: T,
    /// The greatest value.
    pub max: T,
    /// Where the least value is, within the view.
    pub min_loc: Point,
    /// Where the greatest value is, within the view.
    pub max_loc: Point,
}

/// The centre and the spread of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeanStdDev {
    /// Their mean.
    pub mean: f64,
    /// The root of their mean squared distance from it.
    pub std_dev: f64,
}
