//! Splitting, merging and selecting channels.

use gpu_kernels::engine::run::job::MAX_OPERANDS;
use gpu_kernels::families::builtin::{MERGE, SELECT, SELECT_FROM_MANY, SPLIT};
use gpu_kernels::families::elementwise::channels::Order;
use smallvec::SmallVec;

use crate::launch::operands::Operands;
use crate::mat::arguments::{Input, Output, Outputs, Views};
use crate::mat::blank::Blank;
use crate::mat::output::AnyOutput;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::{PixelKind, PixelType};

/// # Channels
///
/// These move bits. A new matrix's type is the parameter `Q`, which may be [`Dyn`](crate::Dyn).
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let bgra = stream.upload(&HostMat::new(Size::new(1, 1), vec![[1u8, 2, 3, 255]])?)?;
/// let rgb = stream.select_channels::<[u8; 3]>(&bgra, &[2, 1, 0])?;
/// let [red, green, _] = stream.split(&rgb)?;
/// let merged = stream.merge::<[u8; 2]>([&green, &red])?;
/// assert_eq!(stream.download(&merged)?.as_slice(), [[2, 3]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new one-channel matrix for each channel.
    pub fn split<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
    ) -> Result<P::PerChannel<GpuMat<P::Plane>>> {
        let mut planes = self.split_to_new(from.as_input())?.into_iter();
        Ok(P::per_channel(planes.len(), |_| planes.next().expect("one for each channel").assume()))
    }

    /// Writes each channel into a one-channel matrix of its depth.
    pub fn split_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        planes: impl IntoIterator<Item: Output<Pixel = P::Plane>>,
    ) -> Result<()> {
        let mut planes: SmallVec<[_; MAX_OPERANDS]> = planes.into_iter().collect();
        let views: Outputs<'_> = planes.iter_mut().map(|plane| plane.as_output().into()).collect();
        self.split_to(from.as_input(), &views)
    }

    /// A new matrix whose channels are one to four one-channel matrices.
    pub fn merge<Q: PixelKind>(&self, planes: impl IntoIterator<Item: Input>) -> Result<GpuMat<Q>> {
        let planes: SmallVec<[_; MAX_OPERANDS]> = planes.into_iter().collect();
        let planes: Views<'_> = planes.iter().map(Input::as_input).collect();
        let pixel = merged_type(&planes)?.of_kind::<Q>()?;
        Ok(self.new_matrix((planes[0].size(), pixel), |to| self.merge_to(&planes, to))?.assume())
    }

    /// Writes one to four one-channel matrices into the channels of `to`.
    pub fn merge_into<P: PixelKind>(
        &self,
        planes: impl IntoIterator<Item: Input<Pixel = P::Plane>>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let planes: SmallVec<[_; MAX_OPERANDS]> = planes.into_iter().collect();
        self.merge_to(
            &planes.iter().map(Input::as_input).collect::<Views<'_>>(),
            to.as_output().into(),
        )
    }

    /// A new matrix of the one to four channels that `order` names, which may repeat.
    #[doc(alias = "mixChannels", alias = "extractChannel", alias = "swapChannels")]
    pub fn select_channels<Q: PixelKind>(
        &self,
        from: impl Input,
        order: &[usize],
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        let pixel = selected_type(from, order)?.of_kind::<Q>()?;
        Ok(self.new_matrix((from.size(), pixel), |to| self.select_to(from, order, to))?.assume())
    }

    /// Writes the one to four channels that `order` names into `to`.
    pub fn select_channels_into(
        &self,
        from: impl Input,
        order: &[usize],
        mut to: impl Output,
    ) -> Result<()> {
        self.select_to(from.as_input(), order, to.as_output().into())
    }

    fn split_to_new(&self, from: MatView<'_>) -> Result<Vec<GpuMat>> {
        let plane = |_| Blank::new(self, (from.size(), from.depth()));
        let planes = (0..from.channels()).map(plane).collect::<Result<Vec<_>>>()?;
        self.split_to(from, &planes.iter().map(Blank::output).collect::<Outputs<'_>>())?;
        planes.into_iter().map(|plane| plane.finish(self)).collect()
    }

    pub(crate) fn split_to(&self, from: MatView<'_>, planes: &[AnyOutput<'_>]) -> Result<()> {
        if planes.len() != from.channels() {
            return Err(Error::invalid(format!(
                "{} channels do not split into {} planes",
                from.channels(),
                planes.len()
            )));
        }
        for plane in planes {
            plane.pixel_type().require(from.depth().into(), "plane")?;
            plane.layout().require_size(from.size(), "plane")?;
            self.require_device(plane.buffer().device(), "plane")?;
        }
        let inputs = [from];
        let operands = Operands::new(&inputs, planes, None);
        let kernel = SPLIT.get(planes.len().wrapping_sub(2)).map(|kernels| &kernels[from.depth()]);
        match kernel.filter(|kernel| operands.are_outputs_in_step(kernel)) {
            Some(kernel) => operands.transform(self, kernel, &()),
            // Planes that are aligned differently are still written in packets, one at a time.
            None => planes
                .iter()
                .enumerate()
                .try_for_each(|(channel, &plane)| self.select_to(from, &[channel], plane)),
        }
    }

    fn merge_to(&self, planes: &[MatView<'_>], to: AnyOutput<'_>) -> Result<()> {
        to.pixel_type().require(merged_type(planes)?, "destination")?;
        if let &[only] = planes {
            return self.copy_to(only, to.under(None));
        }
        let kernel = &MERGE[planes.len() - 2][to.pixel_type().depth()];
        Operands::new(planes, &[to], None).transform(self, kernel, &())
    }

    fn select_to(&self, from: MatView<'_>, order: &[usize], to: AnyOutput<'_>) -> Result<()> {
        to.pixel_type().require(selected_type(from, order)?, "destination")?;
        if order.iter().copied().eq(0..from.channels()) {
            return self.copy_to(from, to.under(None));
        }
        let kernels = SELECT.get(from.channels().wrapping_sub(2)).unwrap_or(&SELECT_FROM_MANY);
        let picks = std::array::from_fn(|index| order.get(index).map_or(0, |&pick| pick as u32));
        let params = Order { picks, channels: from.channels() as u32 };
        let kernel = &kernels[order.len() - 1][from.depth()];
        Operands::new(&[from], &[to], None).transform(self, kernel, &params)
    }
}

fn require_few(count: usize, what: &str) -> Result<()> {
    if (1..=MAX_OPERANDS).contains(&count) {
        return Ok(());
    }
    Err(Error::invalid(format!("1 to {MAX_OPERANDS} {what}, not {count}")))
}

fn merged_type(planes: &[MatView<'_>]) -> Result<PixelType> {
    require_few(planes.len(), "planes can be merged")?;
    let depth = planes[0].depth();
    planes.iter().try_for_each(|plane| plane.pixel_type().require(depth.into(), "plane"))?;
    PixelType::new(depth, planes.len())
}

fn selected_type(from: MatView<'_>, order: &[usize]) -> Result<PixelType> {
    require_few(order.len(), "channels can be selected")?;
    match order.iter().find(|&&channel| channel >= from.channels()) {
        Some(channel) => Err(Error::invalid(format!(
            "pixels of {} have no channel {channel}",
            from.pixel_type()
        ))),
        None => PixelType::new(from.depth(), order.len()),
    }
}
