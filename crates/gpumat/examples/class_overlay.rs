//! Turns a network's class scores into a coloured overlay, and counts each class's area.

use anyhow::{Result, ensure};
use gpumat::prelude::*;

fn main() -> Result<()> {
    let (stream, size) = (Device::best()?.stream()?, Size::new(640, 480));
    let frame = stream.filled::<[u8; 3]>(size, 100)?;
    // In a network's place: sky above row 160, and a ball with a radius of 50.
    let (x, y) = (Expr::x(size) - 400, Expr::y(size) - 300);
    let mut scores = stream.zeros_nd::<f16>(&[1, 3, size.height, size.width])?;
    stream.eval_into(160 - Expr::y(size), scores.plane_mut(&[0, 1])?)?;
    stream.eval_into(50 - (&x * &x + &y * &y).sqrt(), scores.plane_mut(&[0, 2])?)?;

    let classes = stream.reduce_planes::<u8>(&scores, Reduction::ArgMax)?;
    let palette = vec![[0u8; 3], [0, 120, 250], [250, 80, 0]];
    let palette = stream.upload(&HostMat::new(Size::new(3, 1), palette)?)?;
    let colours = stream.look_up::<[u8; 3]>(&classes, &palette)?;
    let tinted = classes.expr().gt(0).select((frame.expr() + &colours) / 2, &frame);
    let overlay = stream.download(&stream.eval::<[u8; 3]>(tinted)?)?;
    let areas = stream.download(&stream.histogram(&classes, 3, 0.0..3.0)?)?;

    let &[ground, sky, ball] = areas.as_slice() else { unreachable!("there are three bins") };
    println!("{}: {ground} pixels of ground, {sky} of sky and {ball} of ball", stream.device());
    ensure!(sky == 640 * 160 && (f64::from(ball) / 2500.0 - std::f64::consts::PI).abs() < 0.02);
    ensure!(
        overlay[Point::new(400, 300)] == [175, 90, 50] && overlay[Point::new(0, 479)] == [100; 3]
    );
    Ok(())
}
