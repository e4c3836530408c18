//! The factor and offset of a conversion.

/// The `alpha * x + beta` that a conversion applies to each element.
///
/// It is one fused multiply-add: in `f64` when either depth is `i32` or `f64`, and else in `f32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    alpha: f64,
    beta: f64,
}

impl Scale {
    /// The plain conversion, which keeps every value that the new depth can hold.
    pub const NONE: Self = Self::new(1.0, 0.0);

    /// Multiplies by `alpha`, then adds `beta`.
    pub const fn new(alpha: f64, beta: f64) -> Self {
        Self { alpha, beta }
    }

    /// The factor.
    pub const fn alpha(self) -> f64 {
        self.alpha
    }

    /// The offset.
    pub const fn beta(self) -> f64 {
        self.beta
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::NONE
    }
}
