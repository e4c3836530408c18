//! A bar chart of the headline rows, in SVG.

use std::collections::BTreeMap;

use crate::Report;
use crate::tables::title;

/// They include some where all that gpumat does is tie.
const HEADLINES: [(&str, &str); 8] = [
    ("letterbox/nv12/32", "32 NV12 frames of 1080p to a detector's batch"),
    ("crops/bgr/64", "64 boxes of a frame to 224²"),
    ("warp_affine/u8x3", "An affine warp of colour 4K"),
    ("gaussian5/u8x3", "A 5×5 Gaussian of colour 4K"),
    ("match/64", "Finding a 64² part in 1080p"),
    ("motion/1920x1080", "Twelve steps of motion detection on 1080p"),
    ("min_max_loc/u8/16384x16384/whole", "min_max_loc of u8 at 16384²"),
    ("min/u8/16384x16384/whole", "min of u8 at 16384²"),
];

const PANEL_WIDTH: usize = 420;
const PANEL_HEIGHT: usize = 150;
const TOP: usize = 60;
const LINE: usize = 19;
const LABEL_WIDTH: usize = 125;
const LONGEST_BAR: f64 = 220.0;

pub(crate) fn draw(report: &Report) -> String {
    let of_images = report.image_rows.iter().map(|row| (row.name.clone(), (row.us, &row.peers_us)));
    // One chart is of one GPU.
    let of_core = report.rows.iter().filter(|_| report.gpu == report.image_gpu);
    let all: BTreeMap<_, _> =
        of_core.map(|row| (row.name(), (row.us, &row.peers_us))).chain(of_images).collect();
    let find = |(name, heading)| Some((*all.get(name)?, heading));
    let rows: Vec<_> = HEADLINES.into_iter().filter_map(find).collect();
    let (width, height) = (2 * PANEL_WIDTH + 20, TOP + PANEL_HEIGHT * rows.len().div_ceil(2));
    let panels = rows.iter().enumerate().map(|(index, &(times, heading))| {
        let (x, y) = (20 + index % 2 * PANEL_WIDTH, TOP + index / 2 * PANEL_HEIGHT);
        format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel(times, heading))
    });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="20" y="28" font-size="16">Microseconds for a call on an {}. Shorter is better, and each panel has its own scale.</text>
{}</svg>
"##,
        report.image_gpu,
        panels.collect::<String>()
    )
}

fn panel((us, peers_us): (f64, &BTreeMap<String, f64>), heading: &str) -> String {
    let peers = peers_us.iter().map(|(peer, &us)| (title(peer), us, "#afb8c1"));
    let mut bars: Vec<_> = [("gpumat", us, "#0969da")].into_iter().chain(peers).collect();
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let slowest = bars[bars.len() - 1].1;
    let bars = bars.into_iter().zip(1..).map(|((name, us, colour), line)| {
        let (y, length) = (LINE * line + 2, LONGEST_BAR * us / slowest);
        format!(
            r#"<text y="{y}">{name}</text><rect x="{LABEL_WIDTH}" y="{}" width="{length:.1}" height="14" fill="{colour}"/><text x="{:.1}" y="{y}">{us:.*}</text>
"#,
            y - 12,
            LABEL_WIDTH as f64 + length + 6.0,
            usize::from(us < 100.0),
        )
    });
    format!("<text font-weight=\"bold\">{heading}</text>\n{}", bars.collect::<String>())
}
