//! The right answers of the analysis family, by their definitions. The benchmark checks its results with this too.

use gpu_core::Size;
use gpu_image::{MatchMethod, Reduction};

use super::naive::Picture;

pub(crate) fn reduced(line: impl Iterator<Item = f64>, reduction: Reduction) -> f64 {
    use Reduction::*;
    let line: Vec<_> = line.collect();
    let sign = if matches!(reduction, Max | ArgMax) { -1.0 } else { 1.0 };
    let numbers = line.iter().enumerate().filter(|(_, value)| !value.is_nan());
    let best = numbers.reduce(|best, next| if sign * next.1 < sign * best.1 { next } else { best });
    match reduction {
        Sum => line.iter().sum(),
        Mean => line.iter().sum::<f64>() / line.len() as f64,
        Min | Max => best.map_or(f64::NAN, |best| *best.1),
        _ => best.map_or(0.0, |best| best.0 as f64),
    }
}

impl Picture {
    fn places(&self) -> impl Iterator<Item = (usize, usize)> + Clone + use<> {
        let Size { width, height } = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    /// The score of each place. `weights` has one channel, or the template's.
    pub(crate) fn matched(
        &self,
        template: &Self,
        weights: Option<&Self>,
        method: MatchMethod,
    ) -> Self {
        use MatchMethod::*;
        let size = Size::new(
            self.size.width - template.size.width + 1,
            self.size.height - template.size.height + 1,
        );
        let (image, template, weights) = (self.clone(), template.clone(), weights.cloned());
        Self::new(size, 1, move |left, top, _| {
            let (mut terms, mut squares) = (0.0, [0.0; 2]);
            for c in 0..image.channels {
                let weight = |x, y| weights.as_ref().map_or(1.0, |it| it.at(x, y, c % it.channels));
                let tap =
                    |(x, y)| (weight(x, y), [image.at(left + x, top + y, c), template.at(x, y, c)]);
                let taps: Vec<_> = template.places().map(tap).filter(|tap| tap.0 != 0.0).collect();
                let total = |value: &dyn Fn(f64, [f64; 2]) -> f64| {
                    taps.iter().map(|tap| value(tap.0, tap.1)).sum::<f64>()
                };
                let means = [0, 1].map(|side| match method {
                    Coefficient | CoefficientNormed => {
                        total(&|w, pair| w * pair[side]) / total(&|w, _| w)
                    }
                    _ => 0.0,
                });
                let weighted = |w: f64, pair: [f64; 2], side: usize| w * (pair[side] - means[side]);
                terms += total(&|w, pair| match method {
                    SquaredDifference | SquaredDifferenceNormed => {
                        (w * (pair[0] - pair[1])).powi(2)
                    }
                    _ => weighted(w, pair, 0) * weighted(w, pair, 1),
                });
                (0..2).for_each(|side| {
                    squares[side] += total(&|w, pair| weighted(w, pair, side).powi(2))
                });
            }
            let is_flat = squares.map(|square| square < 1e-18);
            match method {
                SquaredDifference | Correlation | Coefficient => terms,
                CoefficientNormed if is_flat[1] => 1.0,
                _ if is_flat.contains(&true) => f64::from(method == SquaredDifferenceNormed),
                _ => (terms / (squares[0] * squares[1]).sqrt()).min(1.0),
            }
        })
    }

    pub(crate) fn histogram(
        &self,
        mask: Option<&Self>,
        bins: usize,
        [low, high]: [f64; 2],
    ) -> Self {
        let (mut counts, scale) = (vec![0u32; bins * self.channels], bins as f64 / (high - low));
        for (x, y) in
            self.places().filter(|&(x, y)| mask.is_none_or(|mask| mask.at(x, y, 0) != 0.0))
        {
            for c in (0..self.channels).filter(|&c| (low..high).contains(&self.at(x, y, c))) {
                counts[c * bins
                    + ((self.at(x, y, c) * scale - low * scale) as usize).min(bins - 1)] += 1;
            }
        }
        Self::of(Size::new(bins, self.channels), 1, counts)
    }

    pub(crate) fn equalised(&self) -> Self {
        let (image, counts) = (self.clone(), self.histogram(None, 256, [0.0, 256.0]));
        Self::new(self.size, self.channels, move |x, y, c| {
            let (value, darkest) =
                (image.at(x, y, c), (0..256).find(|&at| counts.at(at, c, 0) > 0.0).unwrap());
            let up_to = |last: usize| {
                (darkest + 1..=last).map(|at| counts.at(at, c, 0) as u32).sum::<u32>() as f32
            };
            if up_to(255) == 0.0 {
                value
            } else {
                (up_to(value as usize) * (255.0 / up_to(255))).round_ties_even().into()
            }
        })
    }

    pub(crate) fn integral(&self, power: i32) -> Self {
        let (size, channels) =
            (Size::new(self.size.width + 1, self.size.height + 1), self.channels);
        let mut sums = vec![0.0; size.area() * channels];
        for c in 0..channels {
            for y in 0..self.size.height {
                let mut along = 0.0;
                for x in 0..self.size.width {
                    along += self.at(x, y, c).powi(power);
                    let above = (y * size.width + x + 1) * channels + c;
                    sums[above + size.width * channels] = sums[above] + along;
                }
            }
        }
        Self::of(size, channels, sums)
    }

    /// The labels by flooding, and their count.
    pub(crate) fn labelled(&self, has_corners: bool) -> (Self, usize) {
        let (Size { width, height }, mut count) = (self.size, 1);
        let mut labels = vec![0u32; width * height];
        for seed in self.places() {
            let (mut open, mut is_new) = (vec![seed], false);
            while let Some((x, y)) = open.pop() {
                if x < width && y < height && self.at(x, y, 0) != 0.0 && labels[y * width + x] == 0
                {
                    (labels[y * width + x], is_new) = (count, true);
                    let steps =
                        [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];
                    let near = steps[..if has_corners { 8 } else { 4 }].iter();
                    open.extend(
                        near.map(|&(dx, dy)| {
                            (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))
                        }),
                    );
                }
            }
            count += u32::from(is_new);
        }
        (Self::of(self.size, 1, labels), count as usize)
    }

    /// One line of 255 that winds inwards, a pixel wide and a pixel apart.
    pub(crate) fn spiral(size: Size) -> Self {
        Self::new(size, 1, move |x, y, _| {
            let ring = x.min(y).min(size.width - 1 - x).min(size.height - 1 - y);
            // Each ring is cut below its first corner, and joined to the next instead.
            255.0 * f64::from((ring % 2 == 0) != (x == ring && y == ring + 1))
        })
    }

    pub(crate) fn checkerboard(size: Size) -> Self {
        Self::new(size, 1, |x, y, _| (255 * ((x + y) % 2)) as f64)
    }
}
