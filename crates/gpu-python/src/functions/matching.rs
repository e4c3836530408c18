//! Template matching.

use gpu_core::{Depth, Size};
use gpu_image::{Match, MatchMethod, MatchOptions, MatchTemplate};
use pyo3::prelude::*;

use super::destination::Object;
use super::statistics::wait;
use crate::arguments::image::Image;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Count, Int, Real};
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs, Views};
use crate::error::{Error, Result};
use crate::memory::form::Form;

/// In the order of cv2's constants.
const METHODS: [MatchMethod; 6] = [
    MatchMethod::SquaredDifference,
    MatchMethod::SquaredDifferenceNormed,
    MatchMethod::Correlation,
    MatchMethod::CorrelationNormed,
    MatchMethod::Coefficient,
    MatchMethod::CoefficientNormed,
];

/// A score, and its x and y.
type Found = (f32, (usize, usize));

fn found(Match { place, score }: Match) -> Found {
    (score, (place.x, place.y))
}

fn inputs<'a>(image: &'a Image, templ: &'a Image, mask: &'a Option<Image>) -> Vec<&'a Input> {
    [image, templ].into_iter().chain(mask).map(|it| &it.0).collect()
}

/// The method, under the third input if there is one.
fn options<'a>(method: MatchMethod, views: &Views<'a>) -> MatchOptions<'a> {
    views.inputs.get(2).map_or(method.into(), |&mask| method.masked(mask))
}

#[pyfunction(name = "matchTemplate", signature = (image, templ, method, result=None, mask=None, stream=OnStream::default()))]
pub(crate) fn match_template<'py>(
    py: Python<'py>,
    image: Image,
    templ: Image,
    method: Int,
    result: Option<Object<'py>>,
    mask: Option<Image>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (method, outer, inner) =
        (method.among("method", "TM", &METHODS)?, image.form().size(), templ.form().size());
    let places = |outer: usize, inner: usize| outer.checked_sub(inner).map(|spare| spare + 1);
    let size = places(outer.width, inner.width)
        .zip(places(outer.height, inner.height))
        .map(|(width, height)| Size::new(width, height));
    let size = size.ok_or_else(|| {
        Error::value(format!("the template is {inner}, which does not fit the image of {outer}"))
    })?;
    let form = Form::new(&[size.height, size.width], Depth::F32)?;
    Call::new(py, &inputs(&image, &templ, &mask), stream).needing(Needs::GATHER).store(
        form,
        result,
        |mut views| {
            let options = options(method, &views);
            views.stream.match_template_into(
                views.inputs[0],
                views.inputs[1],
                options,
                views.outputs.remove(0),
            )
        },
    )
}

#[pyfunction(name = "bestMatch", signature = (image, templ, method, mask=None, stream=OnStream::default()))]
pub(crate) fn best_match(
    py: Python<'_>,
    image: Image,
    templ: Image,
    method: Int,
    mask: Option<Image>,
    stream: OnStream,
) -> Result<Option<Found>> {
    let method = method.among("method", "TM", &METHODS)?;
    let best = Call::new(py, &inputs(&image, &templ, &mask), stream).run(&mut [], |views| {
        views.stream.best_match(views.inputs[0], views.inputs[1], options(method, &views))
    })?;
    Ok(wait(py, best)?.map(found))
}

#[pyfunction(name = "bestMatches", signature = (image, templ, method, count, distance, mask=None, stream=OnStream::default()))]
#[expect(clippy::too_many_arguments, reason = "they are those of matchTemplate, and two more")]
pub(crate) fn best_matches(
    py: Python<'_>,
    image: Image,
    templ: Image,
    method: Int,
    count: Count,
    distance: Real,
    mask: Option<Image>,
    stream: OnStream,
) -> Result<Vec<Found>> {
    let method = method.among("method", "TM", &METHODS)?;
    let best = Call::new(py, &inputs(&image, &templ, &mask), stream).run(&mut [], |views| {
        views.stream.best_matches(
            views.inputs[0],
            views.inputs[1],
            options(method, &views),
            count.0,
            distance.0,
        )
    })?;
    Ok(wait(py, best)?.into_iter().map(found).collect())
}
