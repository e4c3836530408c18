//! Pictures of the image crate, in both directions.

use std::ops::{Deref, DerefMut};

use gpu_kernels::{Depth, Element};
use image::{DynamicImage, ImageBuffer, Luma, LumaA, Rgb, Rgba};

use crate::mat::GpuMat;
use crate::mat::arguments::{Input, Output};
use crate::mat::host_mat::{HostMat, zeroed_vec};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelKind, PixelType};

mod private {
    pub trait Sealed {}
}

/// A pixel of the image crate that a matrix can hold: `Luma`, `LumaA`, `Rgb` or `Rgba` of an
/// [`Element`].
pub trait ImagePixel: image::Pixel<Subpixel: Element> + private::Sealed {
    /// The same pixel in a matrix, such as `[u8; 3]` for `Rgb<u8>`.
    type Pixel: Pixel;
}

macro_rules! pixels {
    ($($color:ident: $pixel:ty),*) => {$(
        impl<E> private::Sealed for $color<E> {}

        impl<E: Element + Pixel> ImagePixel for $color<E>
        where
            Self: image::Pixel<Subpixel = E>,
        {
            type Pixel = $pixel;
        }
    )*};
}

pixels!(Luma: E, LumaA: [E; 2], Rgb: [E; 3], Rgba: [E; 4]);

/// A picture to upload: an `ImageBuffer` or a `DynamicImage`.
pub trait HostImage: private::Sealed {
    /// The pixel type of its matrix, which is [`Dyn`] for a `DynamicImage`.
    type Pixel: PixelKind;

    /// Its pixels as a host matrix, without a copy.
    fn as_host_mat(&self) -> Result<HostMat<Self::Pixel, &[u8]>>;
}

/// A picture that a download can make: an `ImageBuffer` over a `Vec`, or a `DynamicImage`.
pub trait OwnedImage: HostImage + Sized {
    #[doc(hidden)]
    fn download(stream: &Stream, from: impl Input<Pixel = Self::Pixel>) -> Result<Self>;
}

fn packed(width: u32, height: u32, pixel: PixelType) -> Result<Layout> {
    Layout::packed(Size::new(width as usize, height as usize), pixel)
}

impl<C: image::Pixel, B> private::Sealed for ImageBuffer<C, B> {}

impl<C: ImagePixel, B: Deref<Target = [C::Subpixel]>> HostImage for ImageBuffer<C, B> {
    type Pixel = C::Pixel;

    fn as_host_mat(&self) -> Result<HostMat<C::Pixel, &[u8]>> {
        let layout = packed(self.width(), self.height(), C::Pixel::TYPE)?;
        HostMat::wrap(layout, bytemuck::cast_slice(self.as_raw()))
    }
}

impl<C: ImagePixel> OwnedImage for ImageBuffer<C, Vec<C::Subpixel>> {
    fn download(stream: &Stream, from: impl Input<Pixel = C::Pixel>) -> Result<Self> {
        let size = from.as_view().size();
        let elements = zeroed_vec(size.area() * C::Pixel::TYPE.channels())?;
        let image = Self::from_raw(size.width as u32, size.height as u32, elements);
        let mut image = image.expect("a side fits 31 bits, and the buffer fits the size");
        stream.download_image_into(from, &mut image).map(|()| image)
    }
}

impl private::Sealed for DynamicImage {}

/// Implements both traits for the variants of `DynamicImage`, each with its depth and channels.
macro_rules! variants {
    ($($variant:ident: $depth:ident $channels:literal),*) => {
        impl HostImage for DynamicImage {
            type Pixel = Dyn;

            fn as_host_mat(&self) -> Result<HostMat<Dyn, &[u8]>> {
                match self {
                    $(Self::$variant(image) => Ok(image.as_host_mat()?.into_dyn()),)*
                    _ => Err(Error::invalid(format!("no matrix holds {:?}", self.color()))),
                }
            }
        }

        impl OwnedImage for DynamicImage {
            fn download(stream: &Stream, from: impl Input<Pixel = Dyn>) -> Result<Self> {
                let from = from.as_view();
                match (from.depth(), from.channels()) {
                    $((Depth::$depth, $channels) => {
                        stream.download_image(from.into_typed()?).map(Self::$variant)
                    })*
                    _ => Err(Error::invalid(format!(
                        "a DynamicImage holds 1 to 4 channels of u8 or u16, or 3 or 4 of f32, not {}",
                        from.pixel_type()
                    ))),
                }
            }
        }
    };
}

variants! {
    ImageLuma8: U8 1, ImageLumaA8: U8 2, ImageRgb8: U8 3, ImageRgba8: U8 4,
    ImageLuma16: U16 1, ImageLumaA16: U16 2, ImageRgb16: U16 3, ImageRgba16: U16 4,
    ImageRgb32F: F32 3, ImageRgba32F: F32 4
}

/// # The image crate
///
/// With the feature `image`. These wait for the stream, and make no copy on the host.
///
/// ```
/// # use gpu_core::Device;
/// # let stream = Device::best()?.stream()?;
/// use image::{Rgb, RgbImage};
///
/// let photo = stream.upload_image(&RgbImage::from_pixel(4, 3, Rgb([10, 200, 30])))?;
/// let dimmed: RgbImage = stream.download_image(&stream.min(&photo, 128)?)?;
/// assert_eq!(dimmed[(3, 2)], Rgb([10, 128, 30]));
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix that holds `image`'s pixels.
    pub fn upload_image<I: HostImage>(&self, image: &I) -> Result<GpuMat<I::Pixel>> {
        self.upload(&image.as_host_mat()?)
    }

    /// Copies `image` into `to`.
    pub fn upload_image_into<I: HostImage>(
        &self,
        image: &I,
        to: impl Output<Pixel = I::Pixel>,
    ) -> Result<()> {
        self.upload_into(&image.as_host_mat()?, to)
    }

    /// A new picture that holds `from`'s pixels. A `DynamicImage` comes from a [`Dyn`] matrix.
    pub fn download_image<I: OwnedImage>(&self, from: impl Input<Pixel = I::Pixel>) -> Result<I> {
        I::download(self, from)
    }

    /// Copies `from` into `image`.
    pub fn download_image_into<C: ImagePixel>(
        &self,
        from: impl Input<Pixel = C::Pixel>,
        image: &mut ImageBuffer<C, impl DerefMut<Target = [C::Subpixel]>>,
    ) -> Result<()> {
        let layout = packed(image.width(), image.height(), C::Pixel::TYPE)?;
        self.download_into(from, &mut HostMat::wrap(layout, &mut **image)?)
    }
}
