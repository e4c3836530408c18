//! The right pixels, each worked out on its own when it is asked for. Nothing here uses the library's
//! arithmetic. The benchmark checks its results with this too.

use std::rc::Rc;

use gpu_core::Size;
use gpu_image::{Bayer, Border, Format, Interpolation, Yuv};

/// An image as a function of a column, a row and a channel.
#[derive(Clone)]
pub(crate) struct Picture {
    pub(crate) size: Size,
    pub(crate) channels: usize,
    value: Rc<dyn Fn(usize, usize, usize) -> f64>,
}

/// The pixels along one axis that make one, and the weight of each.
type Taps = Vec<(isize, f64)>;

impl Picture {
    pub(crate) fn new(
        size: Size,
        channels: usize,
        value: impl Fn(usize, usize, usize) -> f64 + 'static,
    ) -> Self {
        Self { size, channels, value: Rc::new(value) }
    }

    pub(crate) fn of<T: Copy + Into<f64> + 'static>(
        size: Size,
        channels: usize,
        values: Vec<T>,
    ) -> Self {
        Self::new(size, channels, move |x, y, c| values[(y * size.width + x) * channels + c].into())
    }

    pub(crate) fn at(&self, x: usize, y: usize, channel: usize) -> f64 {
        assert!(x < self.size.width && y < self.size.height && channel < self.channels);
        (self.value)(x, y, channel)
    }

    pub(crate) fn values(&self) -> Vec<f64> {
        let (width, channels) = (self.size.width, self.channels);
        (0..self.size.area() * channels)
            .map(|at| self.at(at / channels % width, at / channels / width, at % channels))
            .collect()
    }

    /// One with these channels that is made of this one.
    pub(crate) fn then(
        &self,
        size: Size,
        value: impl Fn(&Self, usize, usize, usize) -> f64 + 'static,
    ) -> Self {
        let own = self.clone();
        Self::new(size, self.channels, move |x, y, c| value(&own, x, y, c))
    }

    /// The value anywhere, unless the border is transparent there.
    pub(crate) fn bordered(
        &self,
        x: isize,
        y: isize,
        channel: usize,
        border: Border,
    ) -> Option<f64> {
        let fold = |mut index: isize, length: usize| {
            let last = length as isize - 1;
            while !(0..=last).contains(&index) {
                index = match border {
                    Border::Replicate => index.clamp(0, last),
                    Border::Wrap => index.rem_euclid(last + 1),
                    Border::Reflect101 if last == 0 => 0,
                    Border::Reflect101 if index < 0 => -index,
                    Border::Reflect101 => 2 * last - index,
                    Border::Reflect if index < 0 => -index - 1,
                    Border::Reflect => 2 * last + 1 - index,
                    _ => return None,
                };
            }
            Some(index as usize)
        };
        match (fold(x, self.size.width).zip(fold(y, self.size.height)), border) {
            (Some((x, y)), _) => Some(self.at(x, y, channel)),
            (None, Border::Constant(colour)) => {
                Some(colour.values()[channel % colour.values().len()])
            }
            (None, _) => None,
        }
    }

    /// The part of `size` that starts at `left` and `top`, which may reach outside.
    pub(crate) fn window(&self, [left, top]: [isize; 2], size: Size, border: Border) -> Self {
        self.then(size, move |own, x, y, c| {
            own.bordered(x as isize + left, y as isize + top, c, border).unwrap()
        })
    }

    fn clamped(&self, x: isize, y: isize, channel: usize) -> f64 {
        self.bordered(x, y, channel, Border::Replicate).unwrap()
    }

    /// Not rounded, but for the kinds that are exact on bytes if it `is_bytes`.
    pub(crate) fn resized(
        &self,
        size: Size,
        factors: Option<[f64; 2]>,
        kind: Interpolation,
        is_bytes: bool,
    ) -> Self {
        if size == self.size {
            return self.clone();
        }
        let (sources, targets) = ([self.size.width, self.size.height], [size.width, size.height]);
        let factors =
            factors.unwrap_or([0, 1].map(|axis| targets[axis] as f64 / sources[axis] as f64));
        let grows = factors.iter().any(|&factor| factor > 1.0);
        let [across, down] = [0, 1]
            .map(|axis| resize_taps(sources[axis], targets[axis], factors[axis], grows, kind));
        let exact = |weight: f64, bits: i32| (weight * 2f64.powi(bits)).round_ties_even() as i64;
        self.then(size, move |own, x, y, c| {
            let (across, down) = (&across[x], &down[y]);
            match kind {
                Interpolation::Linear if is_bytes => {
                    let is_past =
                        |taps: &Taps, length: usize| taps[0].0 < 0 || taps[1].0 >= length as isize;
                    let weights = if is_past(across, sources[0]) {
                        [2048, 0]
                    } else {
                        [0, 1].map(|tap| exact(across[tap].1, 11))
                    };
                    let row = |y| {
                        (0..2)
                            .map(|tap| own.clamped(across[tap].0, y, c) as i64 * weights[tap])
                            .sum::<i64>()
                            >> 4
                    };
                    let quarters: i64 =
                        down.iter().map(|&(y, weight)| (row(y) * exact(weight, 11)) >> 16).sum();
                    let is_last = is_past(across, sources[0]) || is_past(down, sources[1]);
                    match factors == [0.5; 2] && (is_last || ![1, 3, 4].contains(&own.channels)) {
                        true => (quarters as f64 / 4.0).round_ties_even(),
                        false => ((quarters + 2) >> 2) as f64,
                    }
                }
                Interpolation::AntialiasedLinear | Interpolation::AntialiasedCubic if is_bytes => {
                    let pass = |taps: &Taps, value: &dyn Fn(isize) -> f64| {
                        let sum: f64 = taps
                            .iter()
                            .map(|&(at, weight)| value(at) * (weight * 2f64.powi(22)).round())
                            .sum();
                        (sum / 2f64.powi(22) + 0.5).floor().clamp(0.0, 255.0)
                    };
                    pass(down, &|y| pass(across, &|x| own.clamped(x, y, c)))
                }
                Interpolation::Nearest | Interpolation::NearestExact => {
                    own.clamped(across[0].0, down[0].0, c)
                }
                _ => weigh(across, down, |x, y| own.clamped(x, y, c)),
            }
        })
    }

    /// Its value at the `place` of each pixel of `old`, which shows through a transparent border.
    pub(crate) fn warped(
        &self,
        old: &Self,
        place: impl Fn(usize, usize) -> [f64; 2] + 'static,
        kind: Interpolation,
        border: Border,
    ) -> Self {
        let old = old.clone();
        self.then(old.size, move |own, x, y, c| {
            let value =
                |at_x, at_y| own.bordered(at_x, at_y, c, border).unwrap_or_else(|| old.at(x, y, c));
            let place = place(x, y);
            if kind == Interpolation::Nearest {
                return value(
                    place[0].round_ties_even() as isize,
                    place[1].round_ties_even() as isize,
                );
            }
            let [across, down] = place.map(|at| around(at, kind));
            weigh(&across, &down, value)
        })
    }

    /// Each pixel's first three channels, or its only one thrice, through `function`.
    pub(crate) fn map_colours(
        &self,
        channels: usize,
        function: impl Fn([f64; 3]) -> [f64; 3] + 'static,
    ) -> Self {
        let colours = self.then(self.size, move |own, x, y, c| {
            function([0, 1, 2].map(|at| own.at(x, y, at % own.channels)))[c]
        });
        Self { channels, ..colours }
    }

    /// The Y, U and V of each pixel of this matrix, which holds a frame of `format`.
    pub(crate) fn yuv(&self, format: Format) -> Self {
        let (width, rows) = (self.size.width, self.size.height);
        let height = if format.planes() > 1 { rows / 3 * 2 } else { rows };
        let values = self.then(Size::new(width, height), move |own, x, y, c| {
            let (pair, below) = (x / 2 * 2, height + y / 2);
            match (format, c) {
                (Format::Uyvy(_), 0) => own.at(x, y, 1),
                (_, 0) => own.at(x, y, 0),
                (Format::Nv12(_), _) => own.at(pair + c - 1, below, 0),
                (Format::Nv21(_), _) => own.at(pair + 2 - c, below, 0),
                (Format::Yuyv(_), _) => own.at(pair + c - 1, y, 1),
                (Format::Uyvy(_), _) => own.at(pair + c - 1, y, 0),
                _ => {
                    let at =
                        width * height + (c - 1) * width * height / 4 + y / 2 * width / 2 + x / 2;
                    own.at(at % width, at / width, 0)
                }
            }
        });
        Self { channels: 3, ..values }
    }

    /// The RGB of this mosaic.
    pub(crate) fn demosaiced(&self, pattern: Bayer) -> Self {
        let letters = format!("{pattern:?}").to_lowercase().into_bytes();
        let colours = self.then(self.size, move |own, x, y, c| {
            let (x, y) = (x.clamp(1, own.size.width - 2), y.clamp(1, own.size.height - 2));
            let has = |&(x, y): &(usize, usize)| letters[y % 2 * 2 + x % 2] == b"rgb"[c];
            let near = (0..9).map(|at| (x + at % 3 - 1, y + at / 3 - 1)).filter(has);
            let near: Vec<_> = if has(&(x, y)) { vec![(x, y)] } else { near.collect() };
            (near.iter().map(|&(x, y)| own.at(x, y, 0)).sum::<f64>() / near.len() as f64).round()
        });
        Self { channels: 3, ..colours }
    }
}

fn weigh(across: &Taps, down: &Taps, value: impl Fn(isize, isize) -> f64) -> f64 {
    let row = |y| across.iter().map(|&(x, weight)| weight * value(x, y)).sum::<f64>();
    down.iter().map(|&(y, weight)| weight * row(y)).sum()
}

fn cubic(distance: f64, a: f64) -> f64 {
    match distance.abs() {
        x if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x if x < 2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        _ => 0.0,
    }
}

/// The linear or cubic taps about a place.
fn around(at: f64, kind: Interpolation) -> Taps {
    let (whole, part) = (at.floor() as isize, at - at.floor());
    match kind {
        Interpolation::Linear => vec![(whole, f64::from(1.0 - part as f32)), (whole + 1, part)],
        _ => (-1..3).map(|tap| (whole + tap, cubic(tap as f64 - part, -0.75))).collect(),
    }
}

fn resize_taps(
    source: usize,
    target: usize,
    factor: f64,
    grows: bool,
    kind: Interpolation,
) -> Vec<Taps> {
    let (step, ratio) = (1.0 / factor, source as f64 / target as f64);
    let normalised = |near: [f64; 2], weight: &dyn Fn(f64) -> f64| {
        let near = (near[0] as isize - 1).max(0)..(near[1] as isize + 2).min(source as isize);
        let taps: Taps =
            near.map(|at| (at, weight(at as f64))).filter(|tap| tap.1 != 0.0).collect();
        let total: f64 = taps.iter().map(|tap| tap.1).sum();
        taps.into_iter().map(|(at, weight)| (at, weight / total)).collect()
    };
    let mut running = ratio / 2.0;
    let taps = |x: f64| match kind {
        Interpolation::Nearest => vec![((x * step) as isize, 1.0)],
        Interpolation::NearestExact => {
            let taps = vec![(running as isize, 1.0)];
            running += ratio;
            taps
        }
        Interpolation::Linear | Interpolation::Cubic => {
            around((((x + 0.5) * step - 0.5) as f32).into(), kind)
        }
        Interpolation::Area if grows => {
            let first = (x * step).floor();
            around(
                first + f64::from(((x + 1.0 - (first + 1.0) * factor) as f32).max(0.0) % 1.0),
                Interpolation::Linear,
            )
        }
        Interpolation::Area => {
            let [start, end] = [x * step, (x + 1.0) * step];
            normalised([start, end], &|at| (end.min(at + 1.0) - start.max(at)).max(0.0))
        }
        _ => {
            let (centre, stretch) = ((x + 0.5) * ratio, ratio.max(1.0));
            normalised([centre - 2.0 * stretch, centre + 2.0 * stretch], &|at| match (at - centre
                + 0.5)
                / stretch
            {
                distance if kind == Interpolation::AntialiasedCubic => cubic(distance, -0.5),
                distance => (1.0 - distance.abs()).max(0.0),
            })
        }
    };
    (0..target).map(|x| x as f64).map(taps).collect()
}

/// Exactly OpenCV's, on bytes.
pub(crate) fn grey_of_bytes([red, green, blue]: [f64; 3]) -> [f64; 3] {
    [((9798.0 * red + 19235.0 * green + 3735.0 * blue) / 32768.0).round(); 3]
}

/// The same for HSV.
pub(crate) fn hsv_of_bytes([red, green, blue]: [f64; 3]) -> [f64; 3] {
    let value = red.max(green).max(blue);
    let spread = value - red.min(green).min(blue);
    let times = |factor: f64, numerator: f64, divisor: f64| {
        (factor * (numerator * 4096.0 / divisor.max(1.0)).round() / 4096.0 + 0.5).floor()
    };
    let hue = times(sixths([red, green, blue]), 30.0, spread);
    [if hue < 0.0 { hue + 180.0 } else { hue }, times(spread, 255.0, value), value]
}

/// A colour's hue in sixths of a turn, times its spread.
pub(crate) fn sixths([red, green, blue]: [f64; 3]) -> f64 {
    let value = red.max(green).max(blue);
    let spread = value - red.min(green).min(blue);
    match value {
        _ if value == red => green - blue,
        _ if value == green => blue - red + 2.0 * spread,
        _ => red - green + 4.0 * spread,
    }
}

/// The shares of red and blue in luma, black, and the lengths of the ranges of luma and chroma.
pub(crate) fn standard(yuv: Yuv) -> [f64; 5] {
    let [red, blue] =
        if matches!(yuv, Yuv::Bt601 | Yuv::Bt601Full) { [0.299, 0.114] } else { [0.2126, 0.0722] };
    if matches!(yuv, Yuv::Bt601 | Yuv::Bt709) {
        [red, blue, 16.0, 219.0, 224.0]
    } else {
        [red, blue, 0.0, 255.0, 255.0]
    }
}

/// Exactly OpenCV's for [`Yuv::Bt601`], and otherwise not rounded.
pub(crate) fn rgb_of_yuv([y, u, v]: [f64; 3], yuv: Yuv) -> [f64; 3] {
    let [of_red, of_blue, black, luma, chroma] = standard(yuv);
    let (y, u, v) = ((y - black).max(0.0), u - 128.0, v - 128.0);
    let colours = if yuv == Yuv::Bt601 {
        let terms = [1_673_527.0 * v, -852_492.0 * v - 409_993.0 * u, 2_116_026.0 * u];
        terms.map(|term| ((1_220_542.0 * y + term) / 1_048_576.0 + 0.5).floor())
    } else {
        let y = y * 255.0 / luma;
        let (red, blue) =
            (y + v * 510.0 / chroma * (1.0 - of_red), y + u * 510.0 / chroma * (1.0 - of_blue));
        [red, (y - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue), blue]
    };
    colours.map(|colour| colour.clamp(0.0, 255.0))
}

/// The left, top, width and height of a letterboxed picture.
pub(crate) fn letterbox(source: Size, target: Size) -> ([isize; 2], Size) {
    let scale = (target.width as f64 / source.width as f64)
        .min(target.height as f64 / source.height as f64);
    let [width, height] = [source.width, source.height]
        .map(|side| ((side as f64 * scale).round_ties_even() as usize).max(1));
    (
        [target.width - width, target.height - height].map(|margin| margin as isize / 2),
        Size::new(width, height),
    )
}
