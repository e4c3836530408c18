//! Finds a part that was cut from a photograph in a dim and noisy copy of it: `find_part [IMAGE]`.

#[path = "../../gpu-core/examples/pictures/mod.rs"]
mod pictures;

use anyhow::{Context, Result, ensure};
use gpumat::prelude::*;

fn main() -> Result<()> {
    let stream = Device::best()?.stream()?;
    let photograph = pictures::open(&stream, 1, Rect::new(0, 0, 640, 480))?;
    let place = Point::new(photograph.cols() / 2, photograph.rows() / 3);
    let part = photograph.roi(Rect::new(place.x, place.y, 64, 64))?;

    let mut noise = vec![[0u8; 3]; photograph.size().area()];
    fastrand::Rng::with_seed(1).fill(noise.as_flattened_mut());
    let noise = stream.upload(&HostMat::new(photograph.size(), noise)?)?;
    let copy = stream.eval::<[u8; 3]>(photograph.expr() * 0.6 + noise.expr() * 0.2)?;

    let found = stream.best_match(&copy, part, MatchMethod::CoefficientNormed)?;
    let found = found.wait()?.context("no place has a score")?;
    println!(
        "{}: the part is at {}, with a score of {:.2}",
        stream.device(),
        found.place,
        found.score
    );
    ensure!(found.place == place, "it was cut from {place}");
    Ok(())
}
