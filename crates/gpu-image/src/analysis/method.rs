//! How a template is compared with a window of the image.

use gpu_analysis_kernels::matching::scores::Kind;
use gpu_core::{MatView, PixelKind};

/// The score of a window, summed over all channels.
///
/// A *normed* one is divided by the lengths of the window and of the template, and never leaves −1 to 1. If
/// either length is 0, a difference is 1 and the others are 0. But every window has a normed coefficient of 1
/// with a flat template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchMethod {
    /// The sum of the squared differences. The least is the best.
    #[doc(alias = "TM_SQDIFF")]
    SquaredDifference,
    /// The same, normed.
    #[doc(alias = "TM_SQDIFF_NORMED")]
    SquaredDifferenceNormed,
    /// The sum of the products.
    #[doc(alias = "TM_CCORR")]
    Correlation,
    /// The same, normed.
    #[doc(alias = "TM_CCORR_NORMED")]
    CorrelationNormed,
    /// The sum of the products, once each channel of both has lost its mean.
    #[doc(alias = "TM_CCOEFF")]
    Coefficient,
    /// The same, normed. It ignores brightness and contrast.
    #[doc(alias = "TM_CCOEFF_NORMED")]
    CoefficientNormed,
}

impl MatchMethod {
    /// This method under a `mask` of the template's size, with one channel or the template's. One of `u8`
    /// selects the elements where it is not 0. One of `f32` weighs them.
    pub fn masked<P: PixelKind>(self, mask: MatView<'_, P>) -> MatchOptions<'_> {
        MatchOptions { method: self, mask: Some(mask.into_dyn()) }
    }

    /// What it sums, and whether it is normed.
    pub(super) fn parts(self) -> (Kind, bool) {
        match self {
            Self::SquaredDifference => (Kind::Difference, false),
            Self::SquaredDifferenceNormed => (Kind::Difference, true),
            Self::Correlation => (Kind::Product, false),
            Self::CorrelationNormed => (Kind::Product, true),
            Self::Coefficient => (Kind::CentredProduct, false),
            Self::CoefficientNormed => (Kind::CentredProduct, true),
        }
    }
}

/// A [`MatchMethod`], [under a mask](MatchMethod::masked) or not. The method alone will do for it.
#[derive(Clone, Copy, Debug)]
pub struct MatchOptions<'a> {
    pub(super) method: MatchMethod,
    pub(super) mask: Option<MatView<'a>>,
}

impl From<MatchMethod> for MatchOptions<'_> {
    fn from(method: MatchMethod) -> Self {
        Self { method, mask: None }
    }
}
