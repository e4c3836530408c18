//! From frames to a network's input.

pub(crate) mod options;
pub(crate) mod placement;
mod plan;

use gpu_core::extend::{
    AnyOutput, Batch, Blank, Gathering, invalid, require_shape, require_size, require_type,
    upload_table,
};
use gpu_core::{
    Element, GpuMat, GpuMatND, Input, MatView, Output, OutputND, Pixel, Result, Size, Stream,
};
use gpu_geometry_kernels::kernels::{
    BOXES_TO_SOURCE, TENSOR_CONVOLVE, TENSOR_CUBIC, TENSOR_LINEAR, TENSOR_NEAREST, TENSOR_WORDS,
    WEIGH_TENSOR,
};
use gpu_geometry_kernels::tensor::boxes::Unplacing;

use self::options::TensorOptions;
use self::placement::{BoxFormat, Placement, Placements};
use self::plan::Plan;
use super::resize::Interpolation;
use crate::frame::Frame;
use crate::operands::{has_wide_tiles, output_of, require_result};

/// Frames of `u8`, of any sizes and in any grey, RGB or YUV formats, as one batch in one launch.
///
/// The result is that of the steps done one by one: convert the colour, cut out the box, resize to
/// bytes, pad, and normalise in `f32`.
pub trait ToTensor {
    /// A new tensor of `f32`, `f16` or `u8`, and where each of its images lies.
    ///
    /// ```
    /// # use gpu_core::{Device, HostMat, Size};
    /// # use gpu_image::*;
    /// # let stream = Device::best()?.stream()?;
    /// let strip = stream.upload(&HostMat::new(Size::new(4, 2), vec![[9u8, 22, 41]; 8])?)?;
    /// let options = TensorOptions::new(Size::new(2, 2)).fit(Fit::Letterbox).scale(1.0).normalise(1, 2).pad(1);
    /// let (tensor, placements) = stream.to_tensor::<f32>(&[Frame::new(strip.view(), Format::Bgr)?], &options)?;
    ///
    /// assert_eq!(tensor.shape(), [1, 3, 2, 2]);
    /// assert_eq!(stream.download(tensor.plane(&[0, 0])?)?.as_slice(), [20.0, 20.0, 0.0, 0.0]);
    /// assert_eq!(placements.to_vec(&stream)?[0].point_to_source([2.0, 1.0]), [4.0, 2.0]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "blobFromImages", alias = "letterbox")]
    fn to_tensor<E: Element + Pixel>(
        &self,
        frames: &[Frame<'_>],
        options: &TensorOptions<'_>,
    ) -> Result<(GpuMatND<E>, Placements)>;

    /// Writes a continuous tensor that has the options' [shape](TensorOptions::shape).
    fn to_tensor_into(
        &self,
        frames: &[Frame<'_>],
        options: &TensorOptions<'_>,
        to: impl OutputND,
    ) -> Result<Placements>;

    /// Boxes in a tensor's images as boxes in its frames, on the device. Both inputs are `f32` with rows
    /// of four, and the placements share the boxes out evenly and in order.
    ///
    /// ```
    /// # use gpu_core::{Device, HostMat, Size};
    /// # use gpu_image::*;
    /// # let stream = Device::best()?.stream()?;
    /// let row = |values: [f32; 4]| stream.upload(&HostMat::new(Size::new(4, 1), values.to_vec())?);
    /// let (found, placement) = (row([10.0, 30.0, 5.0, 5.0])?, row([0.5, 0.5, 0.0, 20.0])?);
    /// let in_frame = stream.boxes_to_source(&found, &placement, BoxFormat::Xywh)?;
    /// assert_eq!(stream.download(&in_frame)?.as_slice(), [20.0, 20.0, 10.0, 10.0]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    fn boxes_to_source(
        &self,
        boxes: impl Input,
        placements: impl Input,
        format: BoxFormat,
    ) -> Result<GpuMat<f32>>;

    /// Writes those into a matrix of the boxes' size.
    fn boxes_to_source_into(
        &self,
        boxes: impl Input,
        placements: impl Input,
        format: BoxFormat,
        to: impl Output,
    ) -> Result<()>;
}

impl ToTensor for Stream {
    fn to_tensor<E: Element + Pixel>(
        &self,
        frames: &[Frame<'_>],
        options: &TensorOptions<'_>,
    ) -> Result<(GpuMatND<E>, Placements)> {
        let (plan, shape) = (Plan::new(frames, options, E::DEPTH)?, options.shape(frames.len()));
        let tensor = Blank::<E>::new(self, as_rows(shape, options))?;
        let placements = write(self, &plan, options.interpolation, tensor.output())?;
        Ok((tensor.finish_as(self, &shape)?, placements))
    }

    fn to_tensor_into(
        &self,
        frames: &[Frame<'_>],
        options: &TensorOptions<'_>,
        mut to: impl OutputND,
    ) -> Result<Placements> {
        let (to, shape) = (to.as_view_mut().into_dyn(), options.shape(frames.len()));
        let (plan, size) = (Plan::new(frames, options, to.depth())?, as_rows(shape, options));
        require_shape(to.shape(), &shape, "destination")?;
        require_type(to.pixel_type(), to.depth().into(), "destination")?;
        let mut rows = to.into_shape(&[size.height, size.width])?;
        write(self, &plan, options.interpolation, rows.as_2d_mut()?.into())
    }

    fn boxes_to_source(
        &self,
        boxes: impl Input,
        placements: impl Input,
        format: BoxFormat,
    ) -> Result<GpuMat<f32>> {
        let result = Blank::new(self, Size::new(4, boxes.as_input().rows()))?;
        boxes_to_source(self, [boxes.as_input(), placements.as_input()], format, result.output())?;
        result.finish(self)
    }

    fn boxes_to_source_into(
        &self,
        boxes: impl Input,
        placements: impl Input,
        format: BoxFormat,
        mut to: impl Output,
    ) -> Result<()> {
        boxes_to_source(self, [boxes.as_input(), placements.as_input()], format, output_of(&mut to))
    }
}

/// The size of a tensor as the kernels see it, with all its rows below each other.
fn as_rows([images, a, b, c]: [usize; 4], options: &TensorOptions<'_>) -> Size {
    let (columns, rows) = if options.is_planar { (c, a * b) } else { (b * c, a) };
    Size::new(columns, images.saturating_mul(rows))
}

fn write(
    stream: &Stream,
    plan: &Plan<'_>,
    interpolation: Interpolation,
    to: AnyOutput<'_>,
) -> Result<Placements> {
    let (images, packed) = (plan.images(), usize::from(plan.are_packed));
    let on_device =
        plan.boxes.map(|_| Blank::<f32>::new(stream, Size::new(4, images))).transpose()?;
    let batch = Batch::new(stream, &plan.planes, &plan.data)?;
    let (kernel, tables) = match interpolation {
        Interpolation::Nearest => (&TENSOR_NEAREST, None),
        Interpolation::Linear if plan.is_in_words() && !has_wide_tiles(stream) => {
            (&TENSOR_WORDS, None)
        }
        Interpolation::Linear => (&TENSOR_LINEAR[packed], None),
        Interpolation::Cubic => (&TENSOR_CUBIC, None),
        Interpolation::NearestExact => {
            let tables = upload_table(stream, plan.tables_of_centres(), plan.table_length())?;
            (&TENSOR_CONVOLVE[packed], Some(tables))
        }
        _ => {
            let tables = Blank::new(stream, Size::new(plan.table_length(), images))?;
            let weighing =
                Gathering { sources: plan.boxes.as_slice(), outputs: &[tables.output()] };
            weighing.launch_batch(stream, &WEIGH_TENSOR, &batch, plan.tensor)?;
            (&TENSOR_CONVOLVE[packed], Some(tables.finish(stream)?))
        }
    };
    let sources: Vec<_> =
        tables.iter().map(|tables| tables.view().into_dyn()).chain(plan.boxes).collect();
    let outputs: Vec<_> = [to].into_iter().chain(on_device.as_ref().map(Blank::output)).collect();
    Gathering { sources: &sources, outputs: &outputs }.launch_batch(
        stream,
        kernel,
        &batch,
        plan.tensor,
    )?;
    match on_device {
        Some(placements) => placements.finish(stream).map(Placements::Device),
        None => Ok(Placements::Host(
            plan.cuts.iter().map(|cut| Placement::of(cut.placement())).collect(),
        )),
    }
}

fn boxes_to_source(
    stream: &Stream,
    inputs: [MatView<'_>; 2],
    format: BoxFormat,
    to: AnyOutput<'_>,
) -> Result<()> {
    let rows_of_four = |size: Size, pixel, operand| {
        require_type(pixel, f32::TYPE, operand).and(require_size(
            size,
            Size::new(4, size.height),
            operand,
        ))
    };
    let [boxes, placements] = [inputs[0].into_channels(1)?, inputs[1].into_channels(1)?];
    rows_of_four(boxes.size(), boxes.pixel_type(), "matrix of boxes")?;
    rows_of_four(placements.size(), placements.pixel_type(), "matrix of placements")?;
    require_result(boxes, boxes.size(), to)?;
    if !boxes.rows().is_multiple_of(placements.rows()) {
        return Err(invalid(format!(
            "{} boxes cannot be shared out among {} placements",
            boxes.rows(),
            placements.rows()
        )));
    }
    let params = Unplacing {
        group: (boxes.rows() / placements.rows().max(1)) as u32,
        are_corners: format == BoxFormat::Xyxy,
    };
    Gathering { sources: &[boxes, placements], outputs: &[to] }.launch(
        stream,
        &BOXES_TO_SOURCE,
        &params,
    )
}
