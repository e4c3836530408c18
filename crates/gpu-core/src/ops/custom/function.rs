//! Running users' own functions as kernels.

use gpu_kernels::custom::outputs::Outcome;
use gpu_kernels::{MinMaxLocKernel, TransformKernel};

use crate::launch::function::{Arguments, FunctionCall};
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::mat::GpuMat;
use crate::mat::arguments::Destinations;
use crate::ops::reduce::extrema::{Locations, locations};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::layout::Layout;
use crate::types::pixel::Pixel;

/// # Your own kernels
///
/// `gpu_kernels::transform!` and `gpu_kernels::min_max_loc!` declare a plain function as a kernel,
/// which runs on both back ends with the library's vector loads. A panic in it is an error, after
/// which a GPU is unusable until the process restarts.
impl Stream {
    /// A new matrix of the function's results, with 0 where there is none.
    #[doc(alias = "gridTransformUnary", alias = "gridTransformBinary")]
    pub fn transform<A, O: Outcome<Outputs: Pixel>>(
        &self,
        kernel: &'static TransformKernel<A, O>,
        arguments: impl Arguments<A>,
    ) -> Result<GpuMat<O::Outputs>> {
        let call = FunctionCall::transform(kernel, &arguments)?;
        self.new_matrix(call.size()?, |to| call.write(self, &[to], None))
    }

    /// Writes the function's results into a matrix, or into a tuple of them.
    #[doc(
        alias = "gridTransformUnary",
        alias = "gridTransformBinary",
        alias = "gridTransformTuple"
    )]
    pub fn transform_into<A, O: Outcome>(
        &self,
        kernel: &'static TransformKernel<A, O>,
        arguments: impl Arguments<A>,
        mut to: impl Destinations<Pixels = O::Outputs>,
    ) -> Result<()> {
        let (outputs, mask) = to.as_destinations();
        FunctionCall::transform(kernel, &arguments)?.write(self, &outputs, mask)
    }

    /// As [`min_max_loc`](Self::min_max_loc), of the function's results. None is stored.
    #[doc(alias = "gridMinMaxLoc")]
    pub fn min_max_loc_of<A, O: Outcome<Outputs: Pixel>>(
        &self,
        kernel: &'static MinMaxLocKernel<A, O>,
        arguments: impl Arguments<A>,
    ) -> Result<Pending<Locations<O::Outputs>>> {
        let call = FunctionCall::search(kernel, &arguments)?;
        let Layout { size, pixel, .. } = Layout::packed(call.size()?, <O::Outputs as Pixel>::TYPE)?;
        let shape = ResultShape { width: size.width, channels: pixel.channels(), planes: 1 };
        Ok(Pending::new(RawPending { queued: call.reduce(self)?, shape }, locations::<O::Outputs>))
    }
}
