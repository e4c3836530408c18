//! Asking the peers for an image row, and seeing whether they did the same work.
//!
//! Libraries round differently, and put a pixel's centre in different places. So the check is loose, and
//! a row that resamples is checked on a smooth image.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use gpu_core::{HostMat, Point, Scale, Size, Stream};
use gpu_image::{Interpolation, Resize};

use super::work::Work;

/// A large result is compared at every so manyth element.
const STEP: usize = 1009;
/// The mean difference that is allowed, as a share of the result's mean deviation.
const TOLERANCE: f64 = 0.3;

/// What a peer's result must have in common with ours.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Values,
    /// The same, given a smooth image.
    SmoothValues,
    /// Which elements are equal.
    Labels,
    /// It is this place, and no matrix.
    Place(Point),
}

/// The line that asks for a row, and what the answer must be like.
pub(crate) struct Question {
    pub(crate) request: String,
    likeness: Likeness,
    expected: Vec<f64>,
}

impl Question {
    /// Leaves the row's images in `folder`. bench/peers/README.md has the format.
    pub(super) fn new(stream: &Stream, name: &str, work: &mut Work, folder: &Path) -> Result<Self> {
        let save = |kind: &str, image: &HostMat| {
            let file = format!("{}.{kind}", name.replace('/', "-"));
            fs::write(folder.join(&file), image.as_bytes()).map(|()| file)
        };
        let (likeness, image) = (work.likeness, &mut work.inputs[0]);
        let timed = save("timed", &stream.download(&*image)?)?;
        if likeness == Likeness::SmoothValues {
            let seeds = stream.resize(&*image, Size::new(60, 40), Interpolation::Nearest)?;
            stream.resize_into(&seeds, Interpolation::Cubic, &mut *image)?;
        }
        let checked = save("checked", &stream.download(&*image)?)?;
        if let [first, rest @ ..] = &mut work.inputs[..work.batch] {
            rest.iter_mut().try_for_each(|image| stream.copy_into(&*first, image))?;
        }
        work.calls = 0;
        work.call(stream)?;

        let (input, output) = (work.inputs[0].view(), work.outputs[0].as_2d()?);
        let values =
            stream.download(&stream.convert::<f64>(output.into_channels(1)?, Scale::NONE)?)?;
        let step = if values.as_slice().len() > 100 * STEP { STEP } else { 1 };
        let expected = match likeness {
            Likeness::Place(place) => vec![place.x as f64, place.y as f64],
            _ => values.as_slice().iter().step_by(step).copied().collect(),
        };
        let sides = [(input, work.batch, work.inputs.len()), (output, 1, work.outputs.len())];
        let [input, output] = sides.map(|(it, batch, copies)| {
            format!("{} {} {} {} {batch} {copies}", it.rows(), it.cols(), it.channels(), it.depth())
        });
        let step = if matches!(likeness, Likeness::Place(_)) { 1 } else { step };
        Ok(Self {
            request: format!("{name} {timed} {checked} {step} {input} {output}"),
            likeness,
            expected,
        })
    }

    pub(crate) fn check(&self, found: &[f64]) -> Result<()> {
        let [found, expected] = [found, &self.expected].map(|values| match self.likeness {
            Likeness::Labels => {
                values.windows(2).map(|pair| f64::from(pair[0] == pair[1])).collect()
            }
            _ => values.to_vec(),
        });
        ensure!(
            found.len() == expected.len(),
            "it has {} values, not {}",
            found.len(),
            expected.len()
        );
        if matches!(self.likeness, Likeness::Place(_)) {
            ensure!(found == expected, "it finds {found:?}");
        }
        let mean = expected.iter().sum::<f64>() / expected.len() as f64;
        let deviation: f64 = expected.iter().map(|value| (value - mean).abs()).sum();
        let difference: f64 = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).sum();
        ensure!(
            difference <= TOLERANCE * deviation,
            "it is off by {:.2} deviations",
            difference / deviation
        );
        Ok(())
    }
}
