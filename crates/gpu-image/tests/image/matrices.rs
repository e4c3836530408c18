//! The matrices of warps.

use fastrand::Rng;
use gpu_image::{Affine, Perspective};

use crate::support::streams::assert_refused;

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    assert!(
        (found[0] - expected[0]).hypot(found[1] - expected[1]) < 1e-6,
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn a_fit_takes_each_point_to_its_own_and_its_inverse_back() {
    let mut random = Rng::with_seed(1);
    for _ in 0..200 {
        let mut quad = || {
            [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
                .map(|corner| corner.map(|at| 3000.0 * at + 900.0 * random.f64()))
        };
        let (from, to) = (quad(), quad());
        let affine =
            Affine::from_points([from[0], from[1], from[2]], [to[0], to[1], to[2]]).unwrap();
        for (matrix, count) in
            [(affine.into(), 3), (Perspective::from_points(from, to).unwrap(), 4)]
        {
            assert_eq!(matrix.0[2][2], 1.0);
            for (from, to) in from.into_iter().zip(to).take(count) {
                assert_near(matrix.apply(from), to);
                assert_near(matrix.inverse().unwrap().apply(to), from);
            }
        }
    }
}

#[test]
fn a_product_applies_its_right_side_first() {
    let (turn, shift) =
        (Affine::rotation([0.0; 2], 30.0, 2.0), Affine([[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]));
    assert_near((turn * shift).apply([0.0; 2]), [3f64.sqrt(), -1.0]);
    assert_near((shift * turn).apply([0.0; 2]), [1.0, 0.0]);
}

#[test]
fn what_has_no_inverse_is_refused_at_any_scale() {
    assert_refused(Affine([[0.1, 0.3, 5.0], [0.7, 2.1, 0.0]]).inverse(), "singular");
    assert_refused(Affine([[f64::NAN, 0.0, 0.0], [0.0, 1.0, 0.0]]).inverse(), "not finite");
    assert_near(
        Affine([[1e-9, 0.0, 0.0], [0.0, 1e-9, 0.0]]).inverse().unwrap().apply([1e-9; 2]),
        [1.0; 2],
    );
    let (square, bent) = (
        [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]],
        [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [2.0, 2.0]],
    );
    assert_refused(Affine::from_points([bent[0], bent[2], bent[3]], [[0.0; 2]; 3]), "on one line");
    assert_refused(Perspective::from_points(bent, square), "on one line");
    assert_refused(Perspective::from_points(square, bent), "on one line");
}
