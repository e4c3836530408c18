//! Kernels that read anywhere in an image.

use bytemuck::{Pod, Zeroable};
use gpu_kernels::{Border, Image, Point, transform};

/// A bit for each of a pixel's eight neighbours that is darker than it. Stereo matching compares these.
pub fn census(at: Point, image: Image<'_, u8>) -> u8 {
    let [[a, b, c], [d, centre, e], [f, g, h]] = image.around(at, Border::Replicate);
    [a, b, c, d, e, f, g, h].iter().fold(0, |bits, &pixel| bits << 1 | u8::from(pixel < centre))
}

transform!(pub CENSUS = census as fn(Point, Image<u8>) -> u8);

/// A camera in OpenCV's model, as its calibration gives it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lens {
    /// The focal lengths, in pixels.
    pub focal: [f32; 2],
    /// Where its axis meets the image.
    pub centre: [f32; 2],
    /// k1, k2 and k3.
    pub radial: [f32; 3],
    /// p1 and p2.
    pub tangential: [f32; 2],
}

impl Lens {
    /// The pixel that a camera without distortion would have taken.
    pub fn undistort(&self, at: Point, photo: Image<'_, [u8; 3]>) -> [u8; 3] {
        let Self { focal, centre, radial: [k1, k2, k3], tangential: [p1, p2] } = *self;
        let (x, y) = ((at.x as f32 - centre[0]) / focal[0], (at.y as f32 - centre[1]) / focal[1]);
        let square = x * x + y * y;
        let stretch = 1.0 + square * (k1 + square * (k2 + square * k3));
        let seen_x = x * stretch + 2.0 * p1 * x * y + p2 * (square + 2.0 * x * x);
        let seen_y = y * stretch + 2.0 * p2 * x * y + p1 * (square + 2.0 * y * y);
        photo.sample(
            seen_x * focal[0] + centre[0],
            seen_y * focal[1] + centre[1],
            Border::Constant([0; 3]),
        )
    }
}

transform!(pub UNDISTORT = Lens::undistort as fn(&Lens, Point, Image<[u8; 3]>) -> [u8; 3]);
