//! The right pixels of filters, straight from their definitions. The benchmark checks its results with this too.

use super::naive::Picture;
use gpu_image::Border;

/// Weights, row by row.
pub(crate) type Weights = Vec<Vec<f64>>;

impl Picture {
    /// The same values, worked out once.
    pub(crate) fn kept(&self) -> Self {
        Self::of(self.size, self.channels, self.values())
    }

    pub(crate) fn each(&self, function: impl Fn(f64) -> f64 + 'static) -> Self {
        self.then(self.size, move |own, x, y, c| function(own.at(x, y, c)))
    }

    pub(crate) fn with(&self, other: &Self, function: impl Fn(f64, f64) -> f64 + 'static) -> Self {
        let other = other.clone();
        self.then(self.size, move |own, x, y, c| function(own.at(x, y, c), other.at(x, y, c)))
    }

    /// The `total` of each window, which gets every value that has a weight, with that weight.
    fn windows(
        &self,
        (weights, anchor, border): (&Weights, Option<[usize; 2]>, Border),
        total: impl Fn(Vec<(f64, f64)>) -> f64 + 'static,
    ) -> Self {
        let [left, top] = anchor.unwrap_or([weights[0].len() / 2, weights.len() / 2]);
        let mut taps = Vec::new();
        for (y, row) in weights.iter().enumerate() {
            let cells = row.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
            taps.extend(cells.map(|(x, &weight)| {
                (x as isize - left as isize, y as isize - top as isize, weight)
            }));
        }
        self.then(self.size, move |own, x, y, c| {
            let value = |across, down| {
                own.bordered(x as isize + across, y as isize + down, c, border).unwrap()
            };
            total(
                taps.iter().map(|&(across, down, weight)| (value(across, down), weight)).collect(),
            )
        })
    }

    pub(crate) fn weighted(
        &self,
        weights: &Weights,
        anchor: Option<[usize; 2]>,
        border: Border,
    ) -> Self {
        self.windows((weights, anchor, border), |taps| {
            taps.iter().map(|(value, weight)| value * weight).sum()
        })
    }

    /// The value that is `part` of the way from each window's least to its greatest.
    pub(crate) fn ranked(
        &self,
        shape: &Weights,
        anchor: Option<[usize; 2]>,
        border: Border,
        part: f64,
    ) -> Self {
        self.windows((shape, anchor, border), move |mut taps| {
            let rank = (part * (taps.len() - 1) as f64) as usize;
            taps.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0)).1.0
        })
    }

    /// OpenCV's on bytes if it `is_bytes`, and otherwise not rounded.
    pub(crate) fn gaussian(
        &self,
        sides: [usize; 2],
        sigmas: [f64; 2],
        border: Border,
        is_bytes: bool,
    ) -> Self {
        let [across, down] = [0, 1].map(|axis| bell(sides[axis], sigmas[axis], is_bytes));
        let sums = self.weighted(&product(&across, &down), None, border);
        if is_bytes { sums.each(|sum| (sum + 0.5).floor()) } else { sums }
    }
}

pub(crate) fn product(across: &[f64], down: &[f64]) -> Weights {
    down.iter().map(|down| across.iter().map(|across| across * down).collect()).collect()
}

pub(crate) fn even([width, height]: [usize; 2], weight: f64) -> Weights {
    vec![vec![weight; width]; height]
}

fn bell(length: usize, sigma: f64, in_256ths: bool) -> Vec<f64> {
    let fixed: &[f64] = match length {
        _ if sigma > 0.0 => &[],
        1 => &[256.],
        3 => &[64., 128., 64.],
        5 => &[16., 64., 96., 64., 16.],
        7 => &[8., 28., 56., 72., 56., 28., 8.],
        9 => &[4., 13., 30., 51., 60., 51., 30., 13., 4.],
        _ => &[],
    };
    if !fixed.is_empty() {
        return fixed.iter().map(|weight| weight / 256.0).collect();
    }
    let sigma = if sigma > 0.0 { sigma } else { 0.3 * ((length as f64 - 1.0) / 2.0 - 1.0) + 0.8 };
    let heights = (0..length)
        .map(|at| (-(at as f64 - (length / 2) as f64).powi(2) / (2.0 * sigma * sigma)).exp());
    let sum: f64 = heights.clone().sum();
    let weights: Vec<_> = heights.map(|height| height / sum).collect();
    if !in_256ths {
        return weights;
    }
    // To carry each error on is to round the running sum.
    let up_to = |end: usize| (256.0 * weights[..end].iter().sum::<f64>()).round() / 256.0;
    let weight = |at: usize| match at.min(length - 1 - at) {
        at if at == length / 2 => 1.0 - 2.0 * up_to(at),
        at => up_to(at + 1) - up_to(at),
    };
    (0..length).map(weight).collect()
}

/// Sobel's weights: the coefficients of (x + 1)^(length − 1 − order) × (x − 1)^order.
pub(crate) fn sobel(length: usize, order: usize) -> Vec<f64> {
    let choose = |n: usize, k: usize| {
        (0..k).map(|at| (n as f64 - at as f64) / (at + 1) as f64).product::<f64>().round()
    };
    let length = if order > 0 { length.max(3) } else { length };
    let term = |power: usize, k: usize| {
        choose(order, k) * (-1f64).powi((order - k) as i32) * choose(length - 1 - order, power - k)
    };
    (0..length).map(|power| (0..=power.min(order)).map(|k| term(power, k)).sum()).collect()
}
