//! The options of linear filters.

use gpu_core::Point;

use crate::border::Border;

/// The border, the anchor and the scaling of a linear filter. A [`Border`] alone will do for them.
///
/// By default the border is [`Border::Reflect101`], the anchor is the window's middle, and sums are not scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FilterOptions {
    pub(super) border: Border,
    pub(super) anchor: Option<Point>,
    pub(super) scale: f64,
    pub(super) delta: f64,
}

impl Default for FilterOptions {
    fn default() -> Self {
        Border::Reflect101.into()
    }
}

impl From<Border> for FilterOptions {
    fn from(border: Border) -> Self {
        Self { border, anchor: None, scale: 1.0, delta: 0.0 }
    }
}

impl FilterOptions {
    /// What lies outside the image.
    pub fn border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// The place in the window that lies on each pixel.
    pub fn anchor(self, anchor: Point) -> Self {
        Self { anchor: Some(anchor), ..self }
    }

    /// What each result is multiplied by.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// What is then added to it.
    pub fn delta(self, delta: f64) -> Self {
        Self { delta, ..self }
    }
}
