//! Holding a launch's operands against what its kernel states.
//!
//! Sizes, devices and masks come straight from users, so those errors are for them. An operation
//! checks types itself to choose its kernel, so a mismatch here is a fault of the operation's.

use gpu_kernels::Depth;
use gpu_kernels::engine::run::contract::{
    Contract, Item, Items, LaunchFacts, Masking, Matrices, MatrixFacts,
};
use gpu_kernels::engine::run::job::MAX_OPERANDS;
use gpu_kernels::engine::run::kernel::{Entry, Kernel};
use smallvec::SmallVec;

use super::operands::{INLINE_BUFFERS, Operands, item_bytes, items_per_pixel};
use crate::mat::MatView;
use crate::mat::output::AnyOutput;
use crate::runtime::buffer::Buffer;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::layout::Layout;
use crate::types::pixel::PixelType;

impl Operands<'_> {
    /// Checks that the operands meet the contract of `entry`.
    pub(super) fn check(&self, stream: &Stream, entry: &Entry) -> Result<()> {
        let size = self.size();
        let require = |layout: Layout, buffer: &Buffer, name| {
            layout.require_size(size, name)?;
            stream.require_device(buffer.device(), name)
        };
        self.inputs.iter().try_for_each(|it| require(it.layout(), it.buffer(), "input"))?;
        self.outputs.iter().try_for_each(|it| require(it.layout(), it.buffer(), "destination"))?;
        self.mask.iter().try_for_each(|it| require(it.layout(), it.buffer(), "mask"))?;
        self.tables.iter().try_for_each(|it| stream.require_device(it.device(), "table"))?;
        if let Some(mask) = self.mask {
            self.check_mask(entry.contract.items, mask.pixel_type())?;
        }
        if !self.meets(&entry.contract) {
            return Err(self.refusal(entry.name, "matrices"));
        }
        check_overlaps(self.inputs, self.outputs)
    }

    /// As [`check`](Self::check), and then asks the kernel about its parameters.
    pub(super) fn check_with<P>(
        &self,
        stream: &Stream,
        kernel: &Kernel<P>,
        params: &P,
    ) -> Result<()> {
        self.check(stream, kernel.entry())?;
        // Empty matrices may lie anywhere, and nothing is launched for them.
        let Some(accepts) = kernel.accepts().filter(|_| !self.size().is_empty()) else {
            return Ok(());
        };
        let facts = |plane, pixel: PixelType| MatrixFacts {
            plane,
            depth: pixel.depth(),
            channels: pixel.channels(),
        };
        let inputs: SmallVec<[_; INLINE_BUFFERS]> =
            self.inputs.iter().map(|it| facts(it.plane(), it.pixel_type())).collect();
        let outputs: SmallVec<[_; MAX_OPERANDS]> =
            self.outputs.iter().map(|it| facts(it.plane(), it.pixel_type())).collect();
        let tables: SmallVec<[_; MAX_OPERANDS]> = self
            .tables
            .iter()
            .map(|it| it.start().addr()..it.start().addr() + it.bytes())
            .collect();
        let launch = LaunchFacts {
            inputs: &inputs,
            outputs: &outputs,
            tables: &tables,
            batch: self.batch.0,
            grid: self.grid.map(|size| [size.width, size.height]),
        };
        if accepts(params, &launch) {
            Ok(())
        } else {
            Err(self.refusal(kernel.entry().name, "parameters"))
        }
    }

    /// The error for a launch whose `part` the kernel cannot take.
    pub(super) fn refusal(&self, name: &str, part: &str) -> Error {
        let inputs: Vec<_> = self.inputs.iter().map(MatView::pixel_type).collect();
        let outputs: Vec<_> = self.outputs.iter().map(|output| output.pixel_type()).collect();
        Error::invalid(format!(
            "the kernel `{name}` cannot take the {part} of this launch, from {inputs:?} to {outputs:?} {}",
            if self.mask.is_some() { "under a mask" } else { "with no mask" },
        ))
    }

    /// A mask has one channel or, where channels are flattened, one for each of the image's.
    fn check_mask(&self, items: Items, found: PixelType) -> Result<()> {
        let image = self.outputs.first().filter(|_| items != Items::Pixels);
        match image.map(|image| image.pixel_type().channels()) {
            Some(channels @ 2..) if found.depth() == Depth::U8 && found.channels() > 1 => {
                found.require(PixelType::new(Depth::U8, channels)?, "mask")
            }
            _ => found.require(Depth::U8.into(), "mask"),
        }
    }

    fn meets(&self, &Contract { items, inputs, outputs, mask, .. }: &Contract) -> bool {
        let read = self.inputs.iter().map(MatView::pixel_type);
        let written = self.outputs.iter().map(|output| output.pixel_type());
        let per_pixel = |pixel| items_per_pixel(items, pixel);
        let leading = self.leading_type().map(per_pixel);
        let takes_mask = if self.mask.is_some() { Masking::Never } else { Masking::Always } != mask;
        takes_mask
            && read.clone().chain(written.clone()).all(|pixel| Some(per_pixel(pixel)) == leading)
            && are_as_stated(read, inputs, items)
            && are_as_stated(written, outputs, items)
    }
}

fn are_as_stated(
    found: impl ExactSizeIterator<Item = PixelType>,
    stated: Matrices,
    items: Items,
) -> bool {
    let Matrices::Listed(stated) = stated else { return true };
    let fits = |(pixel, item): (PixelType, &Item)| {
        let element_bytes = if items == Items::Bytes { 1 } else { pixel.depth().bytes() };
        element_bytes == item.element_bytes
            && item.depth.is_none_or(|depth| depth == pixel.depth())
            && item.channels.is_none_or(|count| count * element_bytes == item_bytes(items, pixel))
    };
    found.len() == stated.len() && found.zip(stated).all(fits)
}

/// Refuses an output that shares a byte with another, or with an input that is not its very self.
pub(super) fn check_overlaps(inputs: &[MatView<'_>], outputs: &[AnyOutput<'_>]) -> Result<()> {
    for (index, &output) in outputs.iter().enumerate() {
        let is_itself =
            |it: &MatView<'_>| it.plane() == output.plane() && it.layout() == output.layout();
        if inputs.iter().any(|&it| output.overlaps(it) && !is_itself(&it))
            || outputs[..index].iter().any(|it| it.overlaps(output.header()))
        {
            return Err(Error::invalid("the destination overlaps another operand"));
        }
    }
    Ok(())
}
