//! Expressions: arithmetic on whole matrices that runs only when a stream is given it.
//!
//! An [`Expr`] is a `tree` of nodes. `check` finds its size and precision, `graph` merges the parts
//! that it has twice, `split` cuts it into passes that fit the interpreter, and `compile` makes a
//! program of each. None of this touches a device: the launches are in `ops`.

pub(crate) mod check;
pub(crate) mod compile;
pub(crate) mod functions;
mod graph;
pub(crate) mod node;
mod operators;
pub(crate) mod pending;
pub(crate) mod split;
pub(crate) mod traits;
mod tree;

use std::fmt;
use std::marker::PhantomData;

use self::node::{Leaf, Operator};
use self::traits::{ExprPixel, Term};
use self::tree::Nodes;
use crate::mat::arguments::Mask;
use crate::mat::masked::Masked;
use crate::mat::storage::StorageMut;
use crate::mat::{Mat, MatView};
use crate::types::geometry::Size;
use crate::types::pixel::{Dyn, PixelKind};
use crate::types::scalar::Scalar;

/// Arithmetic on matrices that has not been done yet. A [`Stream`](crate::Stream) stores it or
/// reduces it in one pass, with nothing written in between.
///
/// ```
/// # use gpu_core::{Device, HostMat, Point, Size};
/// # let stream = Device::best()?.stream()?;
/// # let upload = |pixels: [u8; 3]| stream.upload(&HostMat::new(Size::new(3, 1), pixels.to_vec())?);
/// let (frame, background) = (upload([10, 20, 250])?, upload([12, 90, 250])?);
/// let motion = (frame.expr() - background.expr()).abs() * 1.5;
///
/// let peak = stream.min_max_loc(&motion)?.wait()?.unwrap();
/// assert_eq!((peak.max, peak.max_loc), (105.0, Point::new(1, 0)));
/// let picture = stream.eval::<u8>(motion.min(100.0))?;
/// assert_eq!(stream.download(&picture)?.as_slice(), [3, 100, 0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// Start one with a matrix's `expr`, and combine it with any [`Term`]. The matrices may have any
/// depths, but one size. Each has the same channels, or else one, which then stands for them all. That is
/// checked when it is run.
///
/// It works in `f32`, or in `f64` if any matrix, [cast](Self::cast) or destination is `i32` or
/// `f64`. Each operation rounds to that precision, and the result once more to its destination.
///
/// `P` is its [pixel](ExprPixel), which is that of its first matrix, as reductions report it: `f64`, `[f64; 3]` or [`Dyn`].
/// An expression of up to 24 operands and operations takes no allocation.
#[must_use = "an expression does nothing until a stream is given it"]
pub struct Expr<'a, P = Dyn> {
    nodes: Nodes<'a>,
    pixel: PhantomData<P>,
}

impl<'a, P> Expr<'a, P> {
    pub(crate) fn of(leaf: Leaf<'a>) -> Self {
        Self { nodes: Nodes::of(leaf), pixel: PhantomData }
    }

    /// The pixels that `mask` selects, for an operation to read.
    pub fn masked<M: Mask>(self, mask: M) -> Masked<Self, M> {
        Masked::new(self, mask)
    }

    /// Adds the next operand of an operator that is still to come.
    fn and<T: Term<'a>>(mut self, term: T) -> Joined<'a, P, T>
    where
        P: ExprPixel,
    {
        term.append_to(&mut self.nodes);
        Expr { nodes: self.nodes, pixel: PhantomData }
    }

    /// 1 where it is not 0, and 0 elsewhere.
    fn into_truth(mut self) -> Self {
        self.nodes.push_truth();
        self
    }

    fn apply(mut self, operator: Operator) -> Self {
        self.nodes.push_operator(operator);
        self
    }
}

/// An expression of `P` and the term `T`.
type Joined<'a, P, T> = Expr<'a, <P as ExprPixel>::With<<T as Term<'a>>::Pixel>>;

impl<'a, P: PixelKind> MatView<'a, P> {
    /// Its values, as the start of an expression.
    pub fn expr(&self) -> Expr<'a, P::Real> {
        Expr::of(Leaf::Matrix(self.into_dyn().into()))
    }
}

impl<S: StorageMut, P: PixelKind> Mat<S, P> {
    /// Its values, as the start of an expression.
    pub fn expr(&self) -> Expr<'_, P::Real> {
        self.view().expr()
    }
}

/// # Places
impl Expr<'_, f64> {
    /// The column of each pixel in a matrix of `size`.
    ///
    /// ```
    /// # use gpu_core::{Device, Expr, Size};
    /// # let stream = Device::best()?.stream()?;
    /// let size = Size::new(3, 2);
    /// let ramp = stream.eval::<u8>(Expr::x(size) + Expr::y(size) * 10)?;
    /// assert_eq!(stream.download(&ramp)?.as_slice(), [0, 1, 2, 10, 11, 12]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    pub fn x(size: Size) -> Self {
        Self::of(Leaf::Place { is_column: true, size })
    }

    /// The row of each pixel.
    pub fn y(size: Size) -> Self {
        Self::of(Leaf::Place { is_column: false, size })
    }
}

impl Scalar {
    /// The same value everywhere, as the start of an expression.
    pub fn expr<'a>(self) -> Expr<'a, Self> {
        Expr::of(Leaf::Scalar(self))
    }
}

impl<P> Clone for Expr<'_, P> {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), pixel: PhantomData }
    }
}

impl<P> fmt::Debug for Expr<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expr").field(&self.nodes).finish()
    }
}

#[cfg(test)]
mod tests;
