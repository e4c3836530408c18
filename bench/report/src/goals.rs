//! How many times as fast as its best peer each image row is meant to be.

/// A row has the goal of the first of these that its name starts with.
const GOALS: &[(&str, f64)] = &[
    ("letterbox/nv12/32", 2.5),
    ("letterbox/", 0.97),
    ("crops/", 1.1),
    ("resize/linear/up", 1.2),
    ("resize/linear/", 1.15),
    ("resize/cubic/", 1.0),
    ("resize/area/", 1.5),
    ("resize/antialiased/", 2.0),
    ("warp_affine/", 1.5),
    ("remap/", 1.3),
    ("colour/grey", 0.97),
    ("colour/hsv", 1.2),
    ("colour/nv12", 1.3),
    ("transpose/", 4.0),
    ("gaussian5/u8x3", 3.0),
    ("gaussian5/u8", 3.5),
    ("gaussian5/f32", 1.7),
    ("gaussian15/u8x3", 2.5),
    ("gaussian15/u8", 3.0),
    ("gaussian15/f32", 2.5),
    ("box15/", 15.0),
    ("sobel/", 1.5),
    ("erode3/", 1.8),
    ("erode15/", 3.0),
    ("median3/", 2.5),
    ("median5/", 2.0),
    ("match/64", 30.0),
    ("match/", 15.0),
    ("histogram/", 2.0),
    ("equalize/", 1.3),
    ("integral/", 5.0),
    ("column_min/", 1.4),
    ("row_min/", 1.15),
    ("argmax/", 1.8),
    ("components/", 1.5),
];

/// The rows that are whole jobs.
pub(crate) const JOBS: [&str; 4] =
    ["letterbox/nv12/32", "motion/640x480", "motion/1920x1080", "match/64"];

pub(crate) fn of(row: &str) -> Option<f64> {
    // A flat image or a spiral is there to be compared with the plain row.
    let is_special = ["/flat", "/spiral", "/checkerboard"].iter().any(|end| row.ends_with(end));
    GOALS.iter().find(|(start, _)| row.starts_with(start) && !is_special).map(|goal| goal.1)
}
