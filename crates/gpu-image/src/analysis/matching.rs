//! Finding a template in an image.

use gpu_analysis_kernels::kernels::PICK;
use gpu_analysis_kernels::matching::picks::Picking;
use gpu_core::extend::{Blank, Gathering, invalid, require_size, require_type};
use gpu_core::{Depth, GpuMat, Input, Output, Pending, PixelKind, Point, Result, Stream};
use gpu_kernels::engine::run::reduce::{NOTHING, RawResult};

use super::method::MatchOptions;
use super::operands::new_matrix;
use super::scoring::Scoring;
use crate::operands::output_of;

/// The most places that one call picks.
const MAX_MATCHES: usize = 1 << 16;

/// A place where a template was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// Where its top-left pixel lies in the image.
    pub place: Point,
    /// The method's score there.
    pub score: f32,
}

impl Match {
    fn of(&[score, place]: &RawResult) -> Option<Self> {
        let found = Point::new(place as u32 as usize, (place >> 32) as usize);
        ([score, place] != NOTHING)
            .then(|| Self { place: found, score: f64::from_bits(score) as f32 })
    }
}

/// Finding a template of any size in an image. Both have the same 1 to 4 channels of `u8` or `f32`.
///
/// On bytes, all sums are exact integers. Of equal scores the first in raster order is the better, and a score
/// of NaN is never picked.
///
/// ```
/// # use gpu_core::{Device, HostMat, Point, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(6, 1), vec![0u8, 5, 9, 0, 5, 8])?)?;
/// let (part, method) = (image.slice(.., 1..3)?, MatchMethod::SquaredDifference);
/// let map = stream.match_template(&image, part, method)?;
/// assert_eq!(stream.download(&map)?.as_slice(), [41.0, 0.0, 97.0, 41.0, 1.0]);
///
/// let best = stream.best_match(&image, part, method)?.wait()?;
/// assert_eq!(best, Some(Match { place: Point::new(1, 0), score: 0.0 }));
/// let both = stream.best_matches(&image, part, method, 5, 2.0)?.wait()?;
/// assert_eq!(Vec::from_iter(both.iter().map(|found| found.place.x)), [1, 4]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait MatchTemplate {
    /// The score of each place where the template lies wholly within the image.
    #[doc(alias = "matchTemplate")]
    fn match_template<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
    ) -> Result<GpuMat<f32>>;

    /// Writes that into `to`, which is `f32`.
    fn match_template_into<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
        to: impl Output,
    ) -> Result<()>;

    /// The best place and its score. The map is not stored.
    fn best_match<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
    ) -> Result<Pending<Option<Match>>>;

    /// Up to `count` places, of at most 65,536. Each is the best that is at least `distance` pixels from all
    /// before it, in a straight line.
    fn best_matches<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
        count: usize,
        distance: f64,
    ) -> Result<Pending<Vec<Match>>>;
}

impl MatchTemplate for Stream {
    fn match_template<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
    ) -> Result<GpuMat<f32>> {
        let scoring = Scoring::new(image.as_input(), template.as_input(), method.into())?;
        new_matrix(self, (scoring.size(), Depth::F32), |map| scoring.run(self, Some(map)).map(drop))
    }

    fn match_template_into<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
        mut to: impl Output,
    ) -> Result<()> {
        let (scoring, to) = (
            Scoring::new(image.as_input(), template.as_input(), method.into())?,
            output_of(&mut to),
        );
        require_type(to.pixel_type(), Depth::F32.into(), "destination")?;
        require_size(to.size(), scoring.size(), "destination")?;
        scoring.run(self, Some(to)).map(drop)
    }

    fn best_match<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
    ) -> Result<Pending<Option<Match>>> {
        let scoring = Scoring::new(image.as_input(), template.as_input(), method.into())?;
        let (keys, picking) = (
            scoring.run(self, None)?,
            Picking { matching: scoring.matching, reach: 0, too_near: 0 },
        );
        Gathering { sources: &[], outputs: &[keys.output()] }.report(
            self,
            &PICK,
            (picking, 1),
            |results, _| Match::of(&results[0]),
        )
    }

    fn best_matches<'a, P: PixelKind>(
        &self,
        image: impl Input<Pixel = P>,
        template: impl Input<Pixel = P>,
        method: impl Into<MatchOptions<'a>>,
        count: usize,
        distance: f64,
    ) -> Result<Pending<Vec<Match>>> {
        if !(1..=MAX_MATCHES).contains(&count) || !(0.0..).contains(&distance) {
            return Err(invalid(format!(
                "the count must be 1 to {MAX_MATCHES} and the distance at least 0, not {count} and {distance}"
            )));
        }
        let scoring = Scoring::new(image.as_input(), template.as_input(), method.into())?;
        let too_near = ((distance * distance).ceil() as u64).saturating_sub(1);
        let picking =
            Picking { matching: scoring.matching, reach: too_near.isqrt() as u32, too_near };
        let map = Blank::<f32>::new(self, scoring.size())?;
        let keys = scoring.run(self, Some(map.output()))?;
        Gathering { sources: &[], outputs: &[keys.output(), map.output()] }.report(
            self,
            &PICK,
            (picking, count as u32),
            |results, _| results.iter().map_while(Match::of).collect(),
        )
    }
}
