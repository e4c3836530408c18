//! What the elements of a frame mean.

/// How a [`Frame`](crate::Frame) holds its colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One channel.
    #[doc(alias = "Gray")]
    Grey,
    /// Red, green and blue.
    Rgb,
    /// Blue, green and red, as OpenCV has them.
    Bgr,
    /// Red, green, blue and alpha.
    Rgba,
    /// Blue, green, red and alpha.
    Bgra,
    /// Hue, saturation and value. In `u8` the hue is 0 to 179, and in floats it is in degrees.
    Hsv,
    /// JPEG's luma and chroma for every pixel, with Cr before Cb.
    YCrCb,
    /// A plane of luma, and one with a U and a V for each square of four pixels.
    Nv12(Yuv),
    /// The same with V first.
    Nv21(Yuv),
    /// The same with a plane of U and a plane of V.
    I420(Yuv),
    /// Two channels: Y, U, Y and V for each pair of pixels.
    #[doc(alias = "Yuy2")]
    Yuyv(Yuv),
    /// The same as U, Y, V and Y.
    Uyvy(Yuv),
    /// A sensor's mosaic, of `u8` or `u16`.
    Bayer(Bayer),
}

/// The standard and the range of YUV. In video range, luma is 16 to 235.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Yuv {
    /// Standard definition in video range, which is all that OpenCV knows.
    #[default]
    Bt601,
    /// The same in full range, as from a JPEG.
    Bt601Full,
    /// High definition in video range.
    Bt709,
    /// The same in full range.
    Bt709Full,
}

/// The colours of a mosaic's first square of four pixels, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bayer {
    /// OpenCV's `BayerBG`.
    Rggb,
    /// Its `BayerGB`.
    Grbg,
    /// Its `BayerGR`.
    Gbrg,
    /// Its `BayerRG`.
    Bggr,
}

impl Format {
    /// The channels of its only matrix, or of its first.
    pub const fn channels(self) -> usize {
        match self {
            Self::Grey | Self::Nv12(_) | Self::Nv21(_) | Self::I420(_) | Self::Bayer(_) => 1,
            Self::Yuyv(_) | Self::Uyvy(_) => 2,
            Self::Rgb | Self::Bgr | Self::Hsv | Self::YCrCb => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }

    /// The matrices that it has when they are apart.
    pub const fn planes(self) -> usize {
        match self {
            Self::Nv12(_) | Self::Nv21(_) => 2,
            Self::I420(_) => 3,
            _ => 1,
        }
    }

    /// Its standard and range, if it is one of the YUV formats.
    pub fn yuv(self) -> Option<Yuv> {
        match self {
            Self::Nv12(yuv)
            | Self::Nv21(yuv)
            | Self::I420(yuv)
            | Self::Yuyv(yuv)
            | Self::Uyvy(yuv) => Some(yuv),
            _ => None,
        }
    }

    /// Whether it is grey, or red, green and blue in some order.
    pub(crate) fn is_plain(self) -> bool {
        matches!(self, Self::Grey | Self::Rgb | Self::Bgr | Self::Rgba | Self::Bgra)
    }

    pub(crate) fn has_blue_first(self) -> bool {
        matches!(self, Self::Bgr | Self::Bgra)
    }
}
