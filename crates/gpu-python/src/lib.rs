//! The native half of the Python package. It holds no arithmetic: a function turns its arguments
//! into an expression or an operation of the library, and `call` runs that.
//!
//! Docstrings are in `python/gpumat/_native.pyi`, where editors look for them.

// The layers, in order. Each imports only from those above it.
mod error;

mod memory;

mod streams;

mod exchange;

mod arguments;

mod call;

mod functions;

mod classes;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::arguments::{expr::Expr, gpu_mat::GpuMat, stream::Stream};
    #[pymodule_export]
    use crate::classes::{device_info::DeviceInfo, event::Event};
    #[pymodule_export]
    use crate::functions::arithmetic::{
        absdiff, add, add_weighted, compare, convert_scale_abs, divide, exp, log, max, min,
        multiply, pow, subtract, threshold,
    };
    #[pymodule_export]
    use crate::functions::axis::{reduce, reduce_arg_max, reduce_arg_min};
    #[pymodule_export]
    use crate::functions::bits::{bitwise_and, bitwise_not, bitwise_or, bitwise_xor, in_range};
    #[pymodule_export]
    use crate::functions::channels::{copy_to, merge, split};
    #[pymodule_export]
    use crate::functions::colour::{cvt_color, cvt_color_two_plane};
    #[pymodule_export]
    use crate::functions::components::{
        connected_components, connected_components_with_stats, find_non_zero,
    };
    #[pymodule_export]
    use crate::functions::devices::{device_count, get_device, set_device, trim};
    #[pymodule_export]
    use crate::functions::filter::{
        adaptive_threshold, blur, box_filter, filter_2d, gaussian_blur, gradient_magnitude,
        laplacian, median_blur, pyr_down, pyr_up, scharr, sep_filter_2d, sobel, spatial_gradient,
    };
    #[pymodule_export]
    use crate::functions::geometry::{
        copy_make_border, flip, remap, resize, rotate, transpose, warp_affine, warp_perspective,
    };
    #[pymodule_export]
    use crate::functions::levels::{
        calc_hist, equalize_hist, integral, integral2, look_up, normalize,
    };
    #[pymodule_export]
    use crate::functions::matching::{best_match, best_matches, match_template};
    #[pymodule_export]
    use crate::functions::matrices::{
        get_affine_transform, get_perspective_transform, get_rotation_matrix,
        invert_affine_transform,
    };
    #[pymodule_export]
    use crate::functions::memory::{from_dlpack, zeros_page_locked};
    #[pymodule_export]
    use crate::functions::morphology::{dilate, erode, get_structuring_element, morphology_ex};
    #[pymodule_export]
    use crate::functions::statistics::{
        count_non_zero, mean, mean_std_dev, min_max_loc, min_max_loc_planes, norm, sum_elems,
    };
    #[pymodule_export]
    use crate::functions::tensor::{boxes_to_source, to_tensor};
    #[pymodule_export]
    use crate::memory::kept::stop_releasing;

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
