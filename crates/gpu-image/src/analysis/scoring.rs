//! The launches that score each place of a template in an image.

use gpu_analysis_kernels::kernels::{MATCH_BYTES, MATCH_FLOATS, PREPARE_TEMPLATE};
use gpu_analysis_kernels::matching::bytes::CORNERS;
use gpu_analysis_kernels::matching::scores::{Kind, Matching};
use gpu_analysis_kernels::matching::template::FACTS;
use gpu_core::extend::{AnyOutput, Blank, Gathering, invalid, require_size, require_type};
use gpu_core::{Depth, Expression, GpuMatND, MatView, Result, Size, Stream};

use super::integral::wrapping_moments;
use super::method::MatchOptions;
use super::operands::require_image;

/// An image, a template and a mask that suit each other.
pub(super) struct Scoring<'a> {
    image: MatView<'a>,
    template: MatView<'a>,
    mask: Option<MatView<'a>>,
    pub(super) matching: Matching,
}

impl<'a> Scoring<'a> {
    pub(super) fn new(
        image: MatView<'a>,
        template: MatView<'a>,
        MatchOptions { method, mask }: MatchOptions<'a>,
    ) -> Result<Self> {
        let (outer, inner) = (require_image(image, "image")?, require_image(template, "template")?);
        require_type(template.pixel_type(), image.pixel_type(), "template")?;
        let can_match = |matrix: MatView<'_>| matches!(matrix.depth(), Depth::U8 | Depth::F32);
        if !can_match(image) {
            return Err(invalid(format!("matching takes u8 or f32, not {}", image.depth())));
        }
        if inner[0] > outer[0] || inner[1] > outer[1] {
            return Err(invalid(format!(
                "the template is {}, which does not fit the image of {}",
                template.size(),
                image.size()
            )));
        }
        if let Some(mask) = mask {
            require_size(mask.size(), template.size(), "mask")?;
            if !can_match(mask) || ![1, image.channels()].contains(&mask.channels()) {
                let pixel = mask.pixel_type();
                return Err(invalid(format!(
                    "the mask is {pixel}, but must be u8 or f32, with one channel or the template's"
                )));
            }
        }
        let matching = Matching::new([outer, inner], image.channels() as u32, method.parts());
        Ok(Self { image, template, mask, matching })
    }

    /// That of the map.
    pub(super) fn size(&self) -> Size {
        Size::new(self.matching.places[0] as usize, self.matching.places[1] as usize)
    }

    /// Writes the `map` if there is one, and gives the best place of each tile.
    pub(super) fn run(&self, stream: &Stream, map: Option<AnyOutput<'_>>) -> Result<Blank<f64>> {
        let [across, down] = self.matching.tiles();
        let keys = Blank::new(stream, Size::new(across as usize, down as usize))?;
        let outputs = Vec::from_iter([keys.output()].into_iter().chain(map));
        match [self.image].into_iter().chain(self.mask).all(|matrix| matrix.depth() == Depth::U8) {
            true => self.on_bytes(stream, &outputs),
            false => self.on_floats(stream, &outputs),
        }
        .map(|()| keys)
    }

    fn on_bytes(&self, stream: &Stream, outputs: &[AnyOutput<'_>]) -> Result<()> {
        let (Size { width, height }, channels) = (self.template.size(), self.image.channels());
        let masked = Vec::from_iter([self.template].into_iter().chain(self.mask));
        let corners = self.mask.map_or(4, |_| (width + 1) * (height + 1)).next_multiple_of(CORNERS);
        let outline = Blank::<f64>::new(stream, Size::new(FACTS as usize + corners, channels))?;
        let table =
            Blank::<i32>::new(stream, Size::new(self.matching.table_width() as usize, height))?;
        Gathering { sources: &masked, outputs: &[outline.output(), table.output()] }.launch(
            stream,
            &PREPARE_TEMPLATE,
            &(),
        )?;
        let (outline, table) =
            (outline.finish(stream)?.into_dyn(), table.finish(stream)?.into_dyn());
        let is_large = u32::try_from(width * height * channels * 255 * 255).is_err();
        let integrals =
            wrapping_moments(stream, self.image, if is_large { Depth::F64 } else { Depth::I32 })?;
        let sources = [self.image, table.view(), outline.view(), integrals.view()];
        Gathering { sources: &sources, outputs }.launch(
            stream,
            &MATCH_BYTES[usize::from(is_large)],
            &self.matching,
        )
    }

    fn on_floats(&self, stream: &Stream, outputs: &[AnyOutput<'_>]) -> Result<()> {
        fn planes(stream: &Stream, values: impl Expression, channels: usize) -> Result<GpuMatND> {
            stream.eval_planes_dyn(values, &[0, 1, 2, 3][..channels], Depth::F32)
        }
        let mut stacks = Vec::new();
        for matrix in [self.image, self.template] {
            stacks.push(planes(stream, matrix, matrix.channels())?);
        }
        if let Some(mask) = self.mask {
            let weights = if mask.depth() == Depth::U8 { mask.expr().ne(0) } else { mask.expr() };
            stacks.push(planes(stream, weights, mask.channels())?);
        }
        let sources = stacks.iter().map(GpuMatND::as_2d).collect::<Result<Vec<_>>>()?;
        let kernel = &MATCH_FLOATS[usize::from(self.matching.kind == Kind::Difference)];
        Gathering { sources: &sources, outputs }.launch(stream, kernel, &self.matching)
    }
}
