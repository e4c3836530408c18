//! The element-wise operations on N-dimensional matrices.
//!
//! Each operation cuts its operands into matching planes, and runs its 2-D form on those.

use gpu_kernels::Depth;

use super::min_max::{MAX, MIN, Pairwise};
use crate::mat::arguments::AnyOperand;
use crate::mat::nd::arguments::{AnyOperandND, InputND, OperandND, OutputND};
use crate::mat::nd::layout::planes;
use crate::mat::nd::{GpuMatND, MatViewND};
use crate::mat::output::AnyOutputND;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::{Pixel, PixelKind, PixelType};
use crate::types::scalar::Scalar;
use crate::types::scale::Scale;

/// The three forms of a function of two operands.
macro_rules! pairwise {
    ($function:ident: $new:ident, $into:ident, $assign:ident, $flat:literal) => {
        #[doc = concat!("As [`", $flat, "`](Self::", $flat, "), in N dimensions.")]
        pub fn $new<P: PixelKind>(
            &self,
            a: impl InputND<Pixel = P>,
            b: impl OperandND<P>,
        ) -> Result<GpuMatND<P>> {
            let a = a.as_view().into_dyn();
            self.new_matrix_nd(a.shape(), a.pixel_type(), |to| {
                self.pairwise_nd($function, Some(&a), b.as_operand(), to)
            })
        }

        #[doc = concat!("As [`", $flat, "_into`](Self::", $flat, "_into), in N dimensions.")]
        pub fn $into<P: PixelKind>(
            &self,
            a: impl InputND<Pixel = P>,
            b: impl OperandND<P>,
            mut to: impl OutputND<Pixel = P>,
        ) -> Result<()> {
            let a = a.as_view().into_dyn();
            self.pairwise_nd($function, Some(&a), b.as_operand(), to.as_view_mut().into())
        }

        #[doc = concat!("As [`", $flat, "_assign`](Self::", $flat, "_assign), in N dimensions.")]
        pub fn $assign<P: PixelKind>(
            &self,
            mut a: impl OutputND<Pixel = P>,
            b: impl OperandND<P>,
        ) -> Result<()> {
            self.pairwise_nd($function, None, b.as_operand(), a.as_view_mut().into())
        }
    };
}

/// # N dimensions
///
/// An operation is one launch if its operands are continuous or sliced in one dimension. Otherwise
/// it is one for each plane.
impl Stream {
    /// As [`fill`](Self::fill), in N dimensions.
    pub fn fill_nd(&self, mut to: impl OutputND, value: impl Into<Scalar>) -> Result<()> {
        let (to, value) = (AnyOutputND::from(to.as_view_mut()), value.into());
        planes([to.layout()])
            .try_for_each(|[part]| self.fill_with(to.part(part).under(None), value))
    }

    /// A new continuous matrix with the same bits.
    #[doc(alias = "clone")]
    pub fn copy_nd<P: PixelKind>(&self, from: impl InputND<Pixel = P>) -> Result<GpuMatND<P>> {
        let from = from.as_view().into_dyn();
        self.convert_to_new_nd(from.pixel_type(), from, Scale::NONE)
    }

    /// As [`copy_into`](Self::copy_into), in N dimensions.
    pub fn copy_nd_into<P: PixelKind>(
        &self,
        from: impl InputND<Pixel = P>,
        mut to: impl OutputND<Pixel = P>,
    ) -> Result<()> {
        to.as_view_mut().pixel_type().require(from.as_view().pixel_type(), "destination")?;
        self.convert_nd_into(from, Scale::NONE, to)
    }

    /// As [`convert`](Self::convert), in N dimensions.
    pub fn convert_nd<Q: Pixel>(&self, from: impl InputND, scale: Scale) -> Result<GpuMatND<Q>> {
        let from = from.as_view().into_dyn();
        let pixel = PixelType::new(Q::TYPE.depth(), from.channels())?.of_kind::<Q>()?;
        self.convert_to_new_nd(pixel, from, scale)
    }

    /// As [`convert_dyn`](Self::convert_dyn), in N dimensions.
    pub fn convert_nd_dyn(
        &self,
        from: impl InputND,
        depth: Depth,
        scale: Scale,
    ) -> Result<GpuMatND> {
        let from = from.as_view().into_dyn();
        self.convert_to_new_nd(PixelType::new(depth, from.channels())?, from, scale)
    }

    /// As [`convert_into`](Self::convert_into), in N dimensions.
    pub fn convert_nd_into(
        &self,
        from: impl InputND,
        scale: Scale,
        mut to: impl OutputND,
    ) -> Result<()> {
        self.convert_to_nd(&from.as_view().into_dyn(), scale, to.as_view_mut().into())
    }

    pairwise!(MIN: min_nd, min_nd_into, min_nd_assign, "min");
    pairwise!(MAX: max_nd, max_nd_into, max_nd_assign, "max");

    fn convert_to_new_nd<Q: PixelKind>(
        &self,
        pixel: PixelType,
        from: MatViewND<'_>,
        scale: Scale,
    ) -> Result<GpuMatND<Q>> {
        self.new_matrix_nd(from.shape(), pixel, |to| self.convert_to_nd(&from, scale, to))
    }

    fn convert_to_nd(&self, from: &MatViewND<'_>, scale: Scale, to: AnyOutputND<'_>) -> Result<()> {
        to.layout().require_shape(from.shape(), "destination")?;
        planes([&from.layout, to.layout()]).try_for_each(|[source, target]| {
            self.convert_to(from.part(source), scale, to.part(target).under(None))
        })
    }

    /// Without `a`, this works in place.
    fn pairwise_nd(
        &self,
        function: Pairwise,
        a: Option<&MatViewND<'_>>,
        b: AnyOperandND<'_>,
        to: AnyOutputND<'_>,
    ) -> Result<()> {
        let target = to.layout();
        let first = a.map_or(target, |a| &a.layout);
        let second = if let AnyOperandND::Matrix(b) = &b { &b.layout } else { first };
        second.require_shape(&first.shape, "second operand")?;
        target.require_shape(&first.shape, "destination")?;
        planes([first, second, target]).try_for_each(|[first, second, target]| {
            let b = match &b {
                AnyOperandND::Matrix(b) => AnyOperand::Matrix(b.part(second)),
                AnyOperandND::Scalar(b) => AnyOperand::Scalar(*b),
            };
            function.apply(self, a.map(|a| a.part(first)), b, to.part(target).under(None))
        })
    }
}
