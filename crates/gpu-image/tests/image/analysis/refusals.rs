//! Bad input gets a message that names its cause.

use gpu_core::{Dyn, Size};
use gpu_image::MatchMethod::Correlation;
use gpu_image::{
    Axis, Components, Connectivity, Integrate, Levels, LookUp, MatchTemplate, Reduce, Reduction,
};

use crate::support::streams::{assert_refused, download, stream};

#[test]
fn each_operation_says_what_it_takes() {
    let (stream, size) = (stream(), Size::new(300, 2));
    let (grey, colour) =
        (stream.zeros::<u8>(size).unwrap(), stream.zeros::<[u8; 3]>(size).unwrap());
    let (signed, wide) =
        (stream.zeros::<i16>(size).unwrap(), stream.zeros::<[u8; 5]>(size).unwrap());
    let (row, empty) = (grey.row(0).unwrap(), grey.slice(..0, ..).unwrap());

    assert_refused(
        stream.match_template(row, &grey, Correlation),
        "does not fit the image of 300x1",
    );
    assert_refused(stream.match_template(&signed, &signed, Correlation), "u8 or f32, not i16");
    assert_refused(stream.match_template(&grey, empty, Correlation), "the template is 300x0");
    assert_refused(
        stream.match_template(&grey, row, Correlation.masked(grey.view())),
        "the mask is 300x2",
    );
    assert_refused(
        stream.match_template(&grey, &grey, Correlation.masked(colour.view())),
        "the mask is u8x3",
    );
    for (count, distance) in [(0, 1.0), (65_537, 1.0), (1, -1.0), (1, f64::NAN)] {
        assert_refused(stream.best_matches(&grey, row, Correlation, count, distance), "1 to 65536");
    }

    for (bins, range) in [
        (0, 0.0..1.0),
        (65_537, 0.0..1.0),
        (1, 1.0..1.0),
        (1, 0.0..f64::INFINITY),
        (1, f64::NAN..1.0),
    ] {
        assert_refused(stream.histogram(&grey, bins, range), "1 to 65536 bins");
    }
    assert_refused(stream.histogram(&wide, 2, 0.0..1.0), "may have 4 channels");
    assert_refused(stream.histogram(grey.masked(row), 2, 0.0..1.0), "the mask is 300x1");
    assert_refused(stream.equalise(&signed), "i16");
    assert_refused(stream.otsu_threshold(&signed), "u8 or u16, not i16");
    assert_refused(stream.otsu_threshold(&colour), "one channel");
    assert_refused(stream.look_up::<Dyn>(&signed, row), "not i16");
    assert_refused(stream.look_up::<Dyn>(&wide, &colour), "one channel or as many");
    assert_refused(stream.look_up::<Dyn>(&grey, empty), "1 to 65536 entries");

    assert_refused(stream.integral::<u16>(&grey), "i32, f32 or f64, not u16");
    assert_refused(stream.integral_of_squares::<i32>(&signed), "may not fit i32");
    assert_refused(stream.reduce::<u8>(&grey, Axis::X, Reduction::ArgMin), "every index of 300");
    assert_refused(stream.reduce::<u8>(empty, Axis::Y, Reduction::Min), "nothing to reduce");
    assert_refused(
        stream.reduce_planes::<u8>(&stream.zeros_nd::<u8>(&[2, 2]).unwrap(), Reduction::Min),
        "planes, rows and columns",
    );
    assert_refused(stream.connected_components(&colour, Connectivity::Four), "one channel");
    assert_refused(stream.component_stats(&grey, 1), "i32");
}

#[test]
fn a_refused_histogram_leaves_its_destination() {
    let stream = stream();
    let (image, mut counts) = (
        stream.zeros::<u8>(Size::new(2, 2)).unwrap(),
        stream.filled::<i32>(Size::new(2, 1), 7).unwrap(),
    );
    assert_refused(stream.histogram_into(&image, 1.0..0.0, &mut counts), "rising");
    assert_eq!(download(&stream, &counts), [7, 7]);
}
