//! What is timed. A row's name is `operation/type/size/layout`.

use anyhow::Result;
use gpu_core::{
    Depth, Expr, HostMem, HostMemKind, MatView, Norm, PixelType, Scalar, Scale, Size, Stream, f16,
};

use crate::operands::{Operand, ROTATION_BYTES, noise};
use crate::timer::Timer;

const LARGE: Size = Size::new(16384, 16384);
const FRAMES: [Size; 2] = [Size::new(1920, 1080), Size::new(3840, 2160)];

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Whole,
    /// Every operand starts at an odd column, and the sources at different ones.
    View,
    Masked,
}

/// One combination of type, size and layout.
#[derive(Clone, Copy)]
struct Case<'a> {
    stream: &'a Stream,
    pixel: PixelType,
    size: Size,
    layout: Layout,
}

pub(crate) fn all(stream: &Stream, timer: &mut Timer<'_>) -> Result<()> {
    let (bytes, floats) = (Depth::U8.into(), Depth::F32.into());
    let large = [bytes, PixelType::new(Depth::U8, 3)?, floats].map(|pixel| (pixel, LARGE));
    let frames = FRAMES.into_iter().flat_map(|size| [(bytes, size), (floats, size)]);
    for (pixel, size) in large.into_iter().chain(frames) {
        for layout in [Layout::Whole, Layout::View, Layout::Masked] {
            let case = Case { stream, pixel, size, layout };
            case.min(timer)?;
            case.min_max_loc(timer)?;
            case.fused(timer)?;
            if size == LARGE {
                case.statistics(timer)?;
                case.copy(timer)?;
                case.convert(timer)?;
                case.channels(timer)?;
            }
        }
    }
    heat_maps(stream, timer)?;
    Case { stream, pixel: bytes, size: LARGE, layout: Layout::Whole }.transfers(timer)
}

/// The peaks of a network's heat maps.
fn heat_maps(stream: &Stream, timer: &mut Timer<'_>) -> Result<()> {
    const SHAPE: [usize; 3] = [1024, 64, 48];
    let bytes = SHAPE.iter().product::<usize>() * size_of::<f32>();
    timer.row("min_max_loc_planes/f32/1024x64x48/whole", bytes, || {
        let values: Vec<f32> = bytemuck::pod_collect_to_vec(&noise()[..bytes]);
        let batches =
            (0..ROTATION_BYTES.div_ceil(bytes)).map(|_| stream.upload_nd(&SHAPE, &values));
        let batches = batches.collect::<Result<Vec<_>, _>>()?;
        Ok(move |call: usize| stream.min_max_loc_planes(&batches[call % batches.len()]).map(drop))
    })
}

/// The call that writes to a destination of `$pixel`, masked if the case is.
macro_rules! writing {
    ($case:expr, $pixel:expr, |$call:ident, $to:ident| $operation:expr) => {{
        let (mut destination, mask) = ($case.operand_of($pixel, 3)?, $case.mask()?);
        Ok(move |$call| {
            let mut $to = destination.view_mut($call);
            let Some(mask) = &mask else { return $operation };
            let $to = $to.masked_mut(mask.view($call));
            $operation
        })
    }};
}

/// The call that reduces `$values`, masked if the case is.
macro_rules! reading {
    ($case:expr, |$call:ident| $values:expr, |$selected:ident| $reduction:expr) => {{
        let mask = $case.mask()?;
        Ok(move |$call| {
            let $selected = $values;
            let Some(mask) = &mask else { return $reduction.map(drop) };
            let $selected = $selected.masked(mask.view($call));
            $reduction.map(drop)
        })
    }};
}

impl Case<'_> {
    fn name(self, operation: &str) -> String {
        let layout = ["whole", "view", "masked"][self.layout as usize];
        format!("{operation}/{}/{}/{layout}", self.pixel, self.size)
    }

    /// The bytes moved, from those of a pixel. A masked store reads its destination and the mask.
    fn bytes(self, read: usize, written: usize) -> usize {
        let masked = if self.layout == Layout::Masked { written + 1 } else { 0 };
        self.size.width * self.size.height * (read + written + masked)
    }

    fn operand(self, column: usize) -> Result<Operand> {
        self.operand_of(self.pixel, column)
    }

    fn operand_of(self, pixel: PixelType, column: usize) -> Result<Operand> {
        Operand::random(
            self.stream,
            self.size,
            pixel,
            if self.layout == Layout::View { column } else { 0 },
        )
    }

    fn mask(self) -> Result<Option<Operand>> {
        (self.layout == Layout::Masked).then(|| Operand::mask(self.stream, self.size)).transpose()
    }

    fn min(self, timer: &mut Timer<'_>) -> Result<()> {
        let (stream, bytes) = (self.stream, self.pixel.bytes());
        timer.row(&self.name("min"), self.bytes(2 * bytes, bytes), || {
            let (a, b) = (self.operand(1)?, self.operand(7)?);
            writing!(self, self.pixel, |call, to| stream.min_into(a.view(call), b.view(call), to))
        })?;
        timer.row(&self.name("min_scalar"), self.bytes(bytes, bytes), || {
            let a = self.operand(1)?;
            writing!(self, self.pixel, |call, to| stream.min_into(a.view(call), 100, to))
        })
    }

    fn copy(self, timer: &mut Timer<'_>) -> Result<()> {
        let (stream, bytes) = (self.stream, self.pixel.bytes());
        timer.row(&self.name("copy"), self.bytes(bytes, bytes), || {
            let from = self.operand(1)?;
            writing!(self, self.pixel, |call, to| stream.copy_into(from.view(call), to))
        })?;
        let color = Scalar::new(&[10.0, 20.0, 30.0, 40.0][..self.pixel.channels()])?;
        timer.row(&self.name("fill"), self.bytes(0, bytes), || {
            writing!(self, self.pixel, |call, to| stream.fill(to, color))
        })
    }

    /// Bytes to floats and floats to bytes, scaled.
    fn convert(self, timer: &mut Timer<'_>) -> Result<()> {
        let depth = if self.pixel.depth() == Depth::U8 { Depth::F32 } else { Depth::U8 };
        let (stream, pixel) = (self.stream, PixelType::new(depth, self.pixel.channels())?);
        timer.row(
            &self.name(&format!("convert_to_{depth}")),
            self.bytes(self.pixel.bytes(), pixel.bytes()),
            || {
                let from = self.operand(1)?;
                writing!(self, pixel, |call, to| stream.convert_into(
                    from.view(call),
                    Scale::new(0.5, 3.0),
                    to
                ))
            },
        )
    }

    /// On 2 to 4 channels of each one-channel type.
    fn channels(self, timer: &mut Timer<'_>) -> Result<()> {
        if self.layout == Layout::Masked || self.pixel.channels() > 1 {
            return Ok(());
        }
        for channels in 2..=4 {
            let (stream, pixel) = (self.stream, PixelType::new(self.pixel.depth(), channels)?);
            let (case, bytes) = (Self { pixel, ..self }, self.bytes(pixel.bytes(), pixel.bytes()));
            let planes =
                |column| (0..channels).map(|_| self.operand(column)).collect::<Result<Vec<_>>>();
            timer.row(&case.name("split"), bytes, || {
                let (from, mut planes) = (case.operand(1)?, planes(3)?);
                Ok(move |call| {
                    stream.split_into(
                        from.view(call),
                        planes.iter_mut().map(|plane| plane.view_mut(call)),
                    )
                })
            })?;
            timer.row(&case.name("merge"), bytes, || {
                let (planes, mut to) = (planes(1)?, case.operand(3)?);
                Ok(move |call| {
                    stream
                        .merge_into(planes.iter().map(|plane| plane.view(call)), to.view_mut(call))
                })
            })?;
            timer.row(&case.name("reverse_channels"), bytes, || {
                let (from, mut to) = (case.operand(1)?, case.operand(3)?);
                let order = &[3, 2, 1, 0][4 - channels..];
                Ok(move |call| {
                    stream.select_channels_into(from.view(call), order, to.view_mut(call))
                })
            })?;
        }
        Ok(())
    }

    /// From and to page-locked memory. These rows are set against the driver's copy of the same.
    fn transfers(self, timer: &mut Timer<'_>) -> Result<()> {
        let (stream, bytes) = (self.stream, self.bytes(self.pixel.bytes(), 0));
        let both_sides = || {
            let image = self.operand(0)?;
            let mut host =
                HostMem::zeros(stream.device(), (self.size, self.pixel), HostMemKind::PageLocked)?;
            stream.download_async(image.view(0), &mut host)?;
            anyhow::Ok((image, host))
        };
        timer.row(&self.name("upload"), bytes, || {
            let (mut image, host) = both_sides()?;
            Ok(move |call| stream.upload_async(&host, image.view_mut(call)))
        })?;
        timer.row(&self.name("download"), bytes, || {
            let (image, mut host) = both_sides()?;
            Ok(move |call| stream.download_async(image.view(call), &mut host))
        })
    }

    /// A chain into a matrix and into a search, and a network's input.
    fn fused(self, timer: &mut Timer<'_>) -> Result<()> {
        let (stream, bytes) = (self.stream, self.pixel.bytes());
        fn chain<'a>(a: MatView<'a>, b: MatView<'a>) -> Expr<'a> {
            ((a.expr() - b).abs() * 1.5 + 3).min(200)
        }
        timer.row(&self.name("chain"), self.bytes(2 * bytes, bytes), || {
            let (a, b) = (self.operand(1)?, self.operand(7)?);
            writing!(self, self.pixel, |call, to| stream
                .eval_into(chain(a.view(call), b.view(call)), to))
        })?;
        timer.row(&self.name("chain_min_max_loc"), self.bytes(2 * bytes, 0), || {
            let (a, b) = (self.operand(1)?, self.operand(7)?);
            reading!(self, |call| chain(a.view(call), b.view(call)), |values| stream
                .min_max_loc(values))
        })?;
        if self.pixel.channels() == 3 && self.layout != Layout::Masked {
            timer.row(&self.name("planes_f16"), self.bytes(3, 6), || {
                let a = self.operand(1)?;
                let mut to = stream.zeros_nd::<f16>(&[3, self.size.height, self.size.width])?;
                Ok(move |call| {
                    stream.eval_planes_into(
                        (a.view(call).expr() - [1, 2, 3]) * [0.1, 0.2, 0.3],
                        &[2, 1, 0],
                        &mut to,
                    )
                })
            })?;
        }
        Ok(())
    }

    fn statistics(self, timer: &mut Timer<'_>) -> Result<()> {
        let (stream, bytes) = (self.stream, self.bytes(self.pixel.bytes(), 0));
        macro_rules! row {
            ($name:literal, |$values:ident| $reduction:expr) => {
                timer.row(&self.name($name), bytes, || {
                    let image = self.operand(1)?;
                    reading!(self, |call| image.view(call), |$values| $reduction)
                })
            };
        }
        row!("sum", |values| stream.sum(values))?;
        row!("mean_std_dev", |values| stream.mean_std_dev(values))?;
        row!("count_non_zero", |values| stream.count_non_zero(values))?;
        row!("norm_l2", |values| stream.norm(values, Norm::L2))
    }

    fn min_max_loc(self, timer: &mut Timer<'_>) -> Result<()> {
        timer.row(&self.name("min_max_loc"), self.bytes(self.pixel.bytes(), 0), || {
            let (image, mask) = (self.operand(1)?, self.mask()?);
            Ok(move |call| match &mask {
                Some(mask) => {
                    self.stream.min_max_loc(image.view(call).masked(mask.view(call))).map(drop)
                }
                None => self.stream.min_max_loc(image.view(call)).map(drop),
            })
        })
    }
}
