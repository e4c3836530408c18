//! Which rows the benchmark has.

use anyhow::Result;

use crate::workload::Workload;

const LARGE: &str = "16384x16384";
const FRAMES: &str = "640x480 1920x1080 3840x2160";
/// The pixels of the large square as a row, a column and a narrow matrix.
const SHAPES: &str = "268435456x1 1x268435456 16x16777216";
const MAIN_TYPES: &str = "u8 u8x3 f32";
const EVERY_LAYOUT: &str = "whole view masked";
const UNMASKED: &str = "whole view";

/// Operations, types, sizes and layouts, which stand for every combination of them.
type Group = [&'static str; 4];

const GPU: &[Group] = &[
    ["min max min_assign min_scalar max_scalar", MAIN_TYPES, LARGE, EVERY_LAYOUT],
    ["copy copy_each fill convert", MAIN_TYPES, LARGE, EVERY_LAYOUT],
    ["min_max min_max_loc sum mean_std_dev count_non_zero", MAIN_TYPES, LARGE, EVERY_LAYOUT],
    ["norm_l1 norm_l2 norm_inf chain chain_min_max_loc", MAIN_TYPES, LARGE, EVERY_LAYOUT],
    ["chain_planes", MAIN_TYPES, LARGE, EVERY_LAYOUT],
    ["min_max_loc_planes", MAIN_TYPES, LARGE, UNMASKED],
    ["split merge select_channels", "u8 u8x2 u8x3 u8x4 f32 f32x3", LARGE, UNMASKED],
    ["min fill convert min_max_loc sum mean_std_dev", "u16 f16 f64", LARGE, EVERY_LAYOUT],
    ["sum mean_std_dev", "f32x3", LARGE, EVERY_LAYOUT],
    ["chain", "u16 f16 f64", LARGE, "whole"],
    ["min convert min_max_loc sum", "u8", SHAPES, "whole"],
    ["min min_max_loc", "u8 f32", FRAMES, EVERY_LAYOUT],
    ["min min_max_loc", "u16 f16 f64 u8x3", "1920x1080", "whole"],
    ["copy convert sum chain", "u8 f32", FRAMES, "whole"],
    ["split chain_planes", "u8x3", "1920x1080", "whole"],
    // A network's 1,024 heat maps.
    ["min_max_loc_planes", "f32", "48x65536", "whole"],
];

const CPU: &[Group] = &[
    ["min convert min_max_loc", "u8 f32", "3840x2160", "whole"],
    ["blend motion", "u8", "1920x1080", "whole"],
];

const COLD: &[Group] = &[
    ["min convert min_max_loc sum chain chain_min_max_loc", "u8", "1920x1080", "whole"],
    ["sum", "f32", "1920x1080", "whole"],
    ["min_max_loc chain_planes", "u8x3", "1920x1080", "whole"],
];

/// The image rows that are timed as a process's first operation too.
pub(crate) const COLD_IMAGES: [&str; 5] =
    ["letterbox/bgr/1", "letterbox/nv12/1", "warp_affine/u8x3", "gaussian5/f32", "box101/u8"];

pub(crate) fn on_gpu() -> Result<Vec<Workload>> {
    expand(GPU)
}

pub(crate) fn on_cpu() -> Result<Vec<Workload>> {
    expand(CPU)
}

/// Those that are also timed as a process's first operation.
pub(crate) fn from_cold() -> Result<Vec<Workload>> {
    expand(COLD)
}

fn expand(groups: &[Group]) -> Result<Vec<Workload>> {
    let combinations = |group: &Group| {
        itertools::Itertools::multi_cartesian_product(group.iter().map(|words| words.split(' ')))
    };
    groups.iter().flat_map(combinations).map(|parts| parts.join("/").parse()).collect()
}
