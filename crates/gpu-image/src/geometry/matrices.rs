//! The matrices of warps. They live on the host.

use std::array::from_fn;
use std::ops::Mul;

use gpu_core::Result;
use gpu_core::extend::invalid;

/// A map of the plane that keeps lines parallel: two rows of weights for x, y and 1.
///
/// ```
/// # use gpu_image::Affine;
/// let turn = Affine::rotation([10.0, 10.0], 90.0, 2.0);
/// assert_eq!(turn.apply([11.0, 10.0]), [10.0, 8.0]);
/// assert_eq!(turn.inverse()?.apply([10.0, 8.0]), [11.0, 10.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine(pub [[f64; 3]; 2]);

/// A map of the plane that keeps lines straight. The third row gives what the others are divided by.
///
/// ```
/// # use gpu_image::Perspective;
/// let page = [[1.0, 0.0], [3.0, 0.0], [4.0, 4.0], [0.0, 4.0]];
/// let flatten = Perspective::from_points(page, [[0.0, 0.0], [8.0, 0.0], [8.0, 8.0], [0.0, 8.0]])?;
/// assert_eq!(flatten.apply([2.0, 0.0]).map(f64::round), [4.0, 0.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perspective(pub [[f64; 3]; 3]);

impl Affine {
    /// The one that moves nothing.
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);

    /// A turn about `centre`, anticlockwise on the screen, that also scales.
    #[doc(alias = "getRotationMatrix2D")]
    pub fn rotation([x, y]: [f64; 2], degrees: f64, scale: f64) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        // Quarter turns are exact, so that they land on whole pixels.
        let [sin, cos] =
            [sin, cos].map(|it| scale * if degrees % 90.0 == 0.0 { it.round() } else { it });
        Self([[cos, sin, (1.0 - cos) * x - sin * y], [-sin, cos, sin * x + (1.0 - cos) * y]])
    }

    /// The one that takes three points to three others. The first three must not be on one line.
    #[doc(alias = "getAffineTransform")]
    pub fn from_points(from: [[f64; 2]; 3], to: [[f64; 2]; 3]) -> Result<Self> {
        let of_triangle = |[a, b, c]: [[f64; 2]; 3]| {
            Self(from_fn(|axis| [b[axis] - a[axis], c[axis] - a[axis], a[axis]]))
        };
        Ok(of_triangle(to) * of_triangle(from).inverse().map_err(on_one_line)?)
    }

    /// The one that undoes it.
    #[doc(alias = "invertAffineTransform")]
    pub fn inverse(self) -> Result<Self> {
        Perspective::from(self).inverse().map(|Perspective([x, y, _])| Self([x, y]))
    }

    /// Where it takes a point.
    pub fn apply(self, point: [f64; 2]) -> [f64; 2] {
        Perspective::from(self).apply(point)
    }
}

impl Perspective {
    /// The one that takes four points to four others. No three of either may be on one line.
    #[doc(alias = "getPerspectiveTransform")]
    pub fn from_points(from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Result<Self> {
        let back = Self::of_basis(from)?.inverse().map_err(on_one_line)?;
        let Self(rows) = Self::of_basis(to)? * back;
        let scale = if rows[2][2] == 0.0 { 1.0 } else { rows[2][2] };
        Ok(Self(rows.map(|row| row.map(|value| value / scale))))
    }

    /// The one that takes the three axes of projective space, and their sum, to `points`.
    fn of_basis([a, b, c, last]: [[f64; 2]; 4]) -> Result<Self> {
        let axes = Self([[a[0], b[0], c[0]], [a[1], b[1], c[1]], [1.0; 3]]);
        let lengths = axes.inverse().map_err(on_one_line)?.weigh(last);
        let basis = Self(axes.0.map(|row| from_fn(|axis| row[axis] * lengths[axis])));
        basis.inverse().map(|_| basis).map_err(on_one_line)
    }

    /// The one that undoes it.
    pub fn inverse(self) -> Result<Self> {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let products = |row, column| {
            [
                at(row + 1, column + 1) * at(row + 2, column + 2),
                at(row + 1, column + 2) * at(row + 2, column + 1),
            ]
        };
        let cofactor = |row, column| products(row, column)[0] - products(row, column)[1];
        let determinant: f64 = (0..3).map(|column| at(2, column) * cofactor(2, column)).sum();
        // A determinant that is lost in the rounding of its own terms is as good as 0.
        let terms: f64 = (0..3)
            .flat_map(|column| products(2, column).map(|product| (product * at(2, column)).abs()))
            .sum();
        let inverse = Self(from_fn(|row| from_fn(|column| cofactor(column, row) / determinant)));
        if determinant.abs() > 4.0 * f64::EPSILON * terms && inverse.is_finite() {
            return Ok(inverse);
        }
        Err(invalid(format!(
            "the matrix {:?} is singular or not finite, so it has no inverse",
            self.0
        )))
    }

    /// Where it takes a point.
    pub fn apply(self, point: [f64; 2]) -> [f64; 2] {
        let [x, y, w] = self.weigh(point);
        [x / w, y / w]
    }

    fn weigh(self, [x, y]: [f64; 2]) -> [f64; 3] {
        self.0.map(|[a, b, c]| a * x + b * y + c)
    }

    pub(super) fn is_finite(self) -> bool {
        self.0.as_flattened().iter().all(|value| value.is_finite())
    }
}

fn on_one_line(_: gpu_core::Error) -> gpu_core::Error {
    invalid("three of the points are on one line, or are not finite, so no transform fits them")
}

impl From<Affine> for Perspective {
    fn from(Affine([x, y]): Affine) -> Self {
        Self([x, y, [0.0, 0.0, 1.0]])
    }
}

/// `first` and then `self`.
impl Mul for Perspective {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self(
            self.0
                .map(|row| from_fn(|column| (0..3).map(|at| row[at] * first.0[at][column]).sum())),
        )
    }
}

/// `first` and then `self`.
impl Mul for Affine {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        let Perspective([x, y, _]) = Perspective::from(self) * first.into();
        Self([x, y])
    }
}
