//! Comparing every reduction of some values with the oracle.

use gpu_core::{Dyn, Expression, Norm, Stream};

use super::oracle::Image;

/// `values` are `image` under `mask`.
#[track_caller]
pub(crate) fn compare_extrema(
    stream: &Stream,
    values: impl Expression<Pixel = Dyn> + Copy,
    image: &Image,
    mask: Option<&Image>,
) {
    let expected: Vec<_> =
        (0..image.channels()).map(|channel| image.extrema(channel, mask)).collect();
    let (locations, range) = (stream.min_max_loc(values).unwrap(), stream.min_max(values).unwrap());

    // Debug output tells −0 from +0.
    let found = locations.wait().unwrap().into_iter();
    let found: Vec<_> =
        found.map(|found| found.map(|at| [(at.min, at.min_loc), (at.max, at.max_loc)])).collect();
    assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{} of {}", image.size, image.pixel);

    let ranges = expected.iter().flatten().map(|[min, max]| (min.0, max.0));
    let expected = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    assert_eq!(range.wait().unwrap().map(|range| (range.min, range.max)), expected);
}

/// The same for the sums, and all that is made of them.
#[track_caller]
pub(crate) fn compare_sums(
    stream: &Stream,
    values: impl Expression<Pixel = Dyn> + Copy,
    image: &Image,
    mask: Option<&Image>,
) {
    let (sums, spreads) = (stream.sum(values).unwrap(), stream.mean_std_dev(values).unwrap());
    let count = stream.count_non_zero(values).unwrap();
    let norms = [Norm::L1, Norm::L2, Norm::Infinity].map(|norm| stream.norm(values, norm).unwrap());
    let [l1, l2, infinity] = norms.map(|norm| norm.wait().unwrap());
    let (sums, spreads) = (sums.wait().unwrap(), spreads.wait().unwrap());
    assert_eq!((sums.len(), spreads.len()), (image.channels(), image.channels()));

    let channels: Vec<_> =
        (0..image.channels()).map(|channel| image.selected(channel, mask)).collect();
    let all = channels.concat();
    assert_eq!(count.wait().unwrap(), all.iter().filter(|&&value| value != 0.0).count());
    assert_eq!(infinity, all.iter().fold(0.0, |most, value| value.abs().max(most)));
    // Squares and sums of such values overflow or vanish, in whatever order they are taken.
    if all
        .iter()
        .any(|value| value.is_finite() && *value != 0.0 && !(1e-140..1e140).contains(&value.abs()))
    {
        return;
    }

    let sum_of = |values: &[f64], term: &dyn Fn(f64) -> f64| pairwise_sum(values, term);
    let magnitude = sum_of(&all, &f64::abs);
    assert_near("L1", l1, magnitude, magnitude);
    let length = sum_of(&all, &|value| value * value).sqrt();
    assert_near("L2", l2, length, length);
    for ((values, sum), spread) in channels.iter().zip(sums).zip(spreads) {
        let (count, total) = (values.len() as f64, sum_of(values, &|value| value));
        let scale = sum_of(values, &f64::abs);
        if image.depth().is_float() {
            assert_near("sum", sum, total, scale);
        } else {
            assert_eq!(sum, values.iter().map(|&value| value as i128).sum::<i128>() as f64);
        }
        assert_eq!(spread.is_none(), values.is_empty());
        let Some(spread) = spread else { continue };
        let doubt = if image.depth().is_float() { 100.0 * scale } else { total.abs() / 20.0 };
        assert_near("mean", spread.mean, total / count, doubt / count);
        let variance = sum_of(values, &|value| (value - total / count).powi(2)) / count;
        assert_near(
            "deviation",
            spread.std_dev,
            variance.sqrt(),
            100.0 * (variance.sqrt() + scale / count),
        );
    }
}

/// Its error grows only with the logarithm of the count.
fn pairwise_sum(values: &[f64], term: &dyn Fn(f64) -> f64) -> f64 {
    match values {
        [] => 0.0,
        &[value] => term(value),
        _ => {
            let (first, second) = values.split_at(values.len() / 2);
            pairwise_sum(first, term) + pairwise_sum(second, term)
        }
    }
}

#[track_caller]
fn assert_near(what: &str, found: f64, expected: f64, scale: f64) {
    let is_near = match expected.is_finite() {
        true => (found - expected).abs() <= 1e-14 * scale,
        false => found == expected || found.is_nan() && expected.is_nan(),
    };
    assert!(is_near, "the {what} is {found:e}, not {expected:e}");
}
