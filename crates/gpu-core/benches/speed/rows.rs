//! What is timed. A row's name is `operation/type/size/layout`.

use anyhow::Result;
use gpu_core::{Depth, PixelType, Size, Stream};

use crate::operands::Operand;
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
        }
    }
    Ok(())
}

impl Case<'_> {
    fn name(self, operation: &str) -> String {
        let layout = ["whole", "view", "masked"][self.layout as usize];
        format!("{operation}/{}/{}/{layout}", self.pixel, self.size)
    }

    /// The bytes of `images` matrices, and of the mask if there is one.
    fn bytes(self, images: usize) -> usize {
        self.size.width
            * self.size.height
            * (images * self.pixel.bytes() + usize::from(self.layout == Layout::Masked))
    }

    fn operand(self, column: usize) -> Result<Operand> {
        Operand::random(
            self.stream,
            self.size,
            self.pixel,
            if self.layout == Layout::View { column } else { 0 },
        )
    }

    fn mask(self) -> Result<Option<Operand>> {
        (self.layout == Layout::Masked).then(|| Operand::mask(self.stream, self.size)).transpose()
    }

    fn min(self, timer: &mut Timer<'_>) -> Result<()> {
        if self.layout == Layout::Masked {
            return Ok(());
        }
        timer.row(&self.name("min"), self.bytes(3), || {
            let (a, b, mut to) = (self.operand(1)?, self.operand(7)?, self.operand(3)?);
            Ok(move |call| self.stream.min_into(a.view(call), b.view(call), to.view_mut(call)))
        })?;
        timer.row(&self.name("min_scalar"), self.bytes(2), || {
            let (a, mut to) = (self.operand(1)?, self.operand(3)?);
            Ok(move |call| self.stream.min_into(a.view(call), 100, to.view_mut(call)))
        })
    }

    fn min_max_loc(self, timer: &mut Timer<'_>) -> Result<()> {
        timer.row(&self.name("min_max_loc"), self.bytes(1), || {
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
