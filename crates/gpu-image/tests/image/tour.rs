//! A launch of every kernel, which is short enough to run under a sanitizer. Each matrix is a whole
//! allocation, so that the tool sees a read of even one byte past it.

use gpu_core::extend::loaded_kernels;
use gpu_core::{Depth, Device, Dyn, GpuMat, HostMat, PixelType, Result, Scale, Size, Stream};
use gpu_image::Format::{self, Bgr, Bgra, Grey, Hsv, Rgb, Rgba, YCrCb};
use gpu_image::{
    AdaptiveThreshold, Affine, Aperture, Axis, Bayer, Blur, Border, BoxFormat, Components,
    Connectivity, ConvertColour, Differentiate, Fit, Frame, Integrate, Interpolation, Levels,
    LocalMean, LookUp, MatchMethod, MatchTemplate, Morph, Morphology, Perspective, Pyramid,
    Rearrange, Reduce, Reduction, Resize, StructuringElement, TensorOptions, ToTensor, Turn, Warp,
    Yuv,
};

use crate::filter;
use crate::resize::KINDS;
use crate::support::streams::{gpu_stream, upload};
use crate::support::{DEPTHS, Within, values_of};

const SIZE: Size = Size::new(70, 9);

/// Every value that the operations gave.
fn tour(stream: &Stream) -> Result<Vec<f64>> {
    let matrix = |depth, channels| {
        let bytes: Vec<_> = (0..SIZE.area() * channels).map(|at| (at * 37 % 101) as u8).collect();
        stream.convert_dyn(
            &stream.upload(&HostMat::from_bytes(
                (SIZE, PixelType::new(Depth::U8, channels)?),
                bytes,
            )?)?,
            depth,
            Scale::NONE,
        )
    };
    let mut values = Vec::new();
    let mut keep = |result: GpuMat| values.extend(values_of(stream, result.view()));
    let (size, turn) = (Size::new(45, 13), Affine::rotation([30.0, 4.0], 10.0, 0.8));
    let tilt = Perspective([[1.0, 0.1, 2.0], [0.0, 0.9, -1.0], [0.001, 0.0, 1.0]]);
    for (depth, channels) in DEPTHS.map(|depth| (depth, 1)).into_iter().chain([
        (Depth::U8, 3),
        (Depth::U8, 4),
        (Depth::F64, 1),
    ]) {
        let image = matrix(depth, channels)?;
        keep(stream.rotate(&image, Turn::Clockwise)?);
        for kind in KINDS.into_iter().take(if depth == Depth::F64 { 2 } else { 6 }) {
            keep(stream.resize(&image, size, kind)?);
            if matches!(kind, Interpolation::Nearest | Interpolation::Linear | Interpolation::Cubic)
            {
                keep(stream.warp(&image, turn, size, kind, Border::Reflect)?);
                keep(stream.warp(&image, tilt, size, kind, Border::constant(7))?);
            }
        }
    }

    let (nv12, mosaic) = (Format::Nv12(Yuv::Bt709), Format::Bayer(Bayer::Grbg));
    for &depth in Depth::ALL {
        for from in [Grey, Bgr, Bgra, Hsv, YCrCb, nv12, mosaic] {
            let image = matrix(depth, from.channels())?;
            // Those that a depth does not have are refused.
            let convert = |to| stream.convert_colour::<Dyn>(Frame::new(image.view(), from)?, to);
            [Grey, Rgb, Rgba, Hsv, YCrCb].into_iter().flat_map(convert).for_each(&mut keep);
        }
    }
    let (colour, surface) = (matrix(Depth::U8, 3)?, matrix(Depth::U8, 1)?);
    keep(stream.convert_colour(Frame::new(colour.slice(1.., ..)?, Bgr)?, nv12)?);

    let in_words = stream.copy(surface.slice(.., ..68)?)?;
    for to in [Rgb, Rgba] {
        keep(stream.convert_colour(Frame::new(in_words.view(), nv12)?, to)?);
    }

    for kind in [Interpolation::Linear, Interpolation::Area] {
        keep(stream.resize(&colour, Size::new(15, 2), kind)?);
    }

    let colour_in_words = stream.copy(colour.slice(.., ..68)?)?;
    let out_of_step = surface.slice(.., 1..69)?.into_channels(4)?;
    for kind in [Interpolation::Linear, Interpolation::Cubic] {
        keep(stream.resize(&colour_in_words, size, kind)?);
        keep(stream.resize(out_of_step, size, kind)?);
    }

    let boxes = upload(stream, 4, &[-3.0f32, -2.0, 90.0, 14.0, 60.0, 2.0, 10.0, 7.0]);
    keep(stream.boxes_to_source(&boxes, &boxes, BoxFormat::Xyxy)?.into_dyn());
    for (image, format) in [(&colour, Bgr), (&colour_in_words, Bgr), (&surface, nv12)] {
        let frame = Frame::new(image.view(), format)?;
        for options in [0, 2, 3, 5]
            .map(|kind| TensorOptions::new(size).fit(Fit::Letterbox).interpolation(KINDS[kind]))
        {
            for (frames, options) in [
                (vec![frame; 70], options),
                (vec![frame], options.device_boxes(boxes.view(), BoxFormat::Xywh)),
            ] {
                keep(
                    stream.copy(stream.to_tensor::<f32>(&frames, &options)?.0.as_2d()?)?.into_dyn(),
                );
            }
        }
    }
    for (depth, channels) in filter::DEPTHS.into_iter().zip([3, 1, 2, 1]) {
        filters(stream, &matrix(depth, channels)?)?.into_iter().for_each(&mut keep);
    }
    // Its rows are aligned, and some of its tiles meet no edge.
    let large = stream.resize(&surface, Size::new(640, 70), Interpolation::Linear)?;
    keep(stream.median_blur(&large, 3, Border::Wrap)?);
    keep(stream.box_blur(&large, Size::new(7, 3), Border::Wrap)?);
    keep(stream.rotate(&matrix(Depth::U8, 1)?, Turn::Anticlockwise)?);
    for channels in [3, 4] {
        let (image, window) = (matrix(Depth::U8, channels)?, Size::new(15, 15));
        keep(stream.gaussian_blur(&image, window, [0.0; 2], Border::Wrap)?);
    }
    // Larger images have larger tiles.
    for size in [Size::new(701, 380), Size::new(2048, 1030)] {
        let image = stream.resize(&matrix(Depth::U8, 1)?, size, Interpolation::Cubic)?;
        keep(stream.gaussian_blur(&image, Size::new(5, 5), [0.0; 2], Border::Wrap)?);
        keep(stream.warp(&image, turn, size, Interpolation::Linear, Border::Wrap)?);
        keep(stream.transpose(&image)?);
        let floats = stream.convert::<f32>(&image, Scale::NONE)?;
        keep(stream.box_blur(&floats, Size::new(3, 3), Border::Wrap)?.into_dyn());
    }
    for &depth in Depth::ALL {
        for channels in [1, 2, 3, 4] {
            analyses(stream, &matrix(depth, channels)?, &surface)?.into_iter().for_each(&mut keep);
        }
    }
    regions(stream, &large)?.into_iter().for_each(&mut keep);
    Ok(values)
}

fn analyses(stream: &Stream, image: &GpuMat, bytes: &GpuMat) -> Result<Vec<GpuMat>> {
    let mut results = vec![stream.look_up(bytes, image)?];
    if image.channels() > 1 {
        return Ok(results);
    }
    for (axis, reduction) in [(Axis::X, Reduction::ArgMax), (Axis::Y, Reduction::Mean)] {
        results.push(stream.reduce(image, axis, reduction)?);
    }
    results.push(stream.look_up(&stream.convert::<u16>(bytes, Scale::new(9.0, 0.0))?, image)?);
    results.push(stream.histogram(image, 9, 3.0..90.0)?.into_dyn());
    results.push(stream.histogram(image.masked(bytes), 9000, 3.0..90.0)?.into_dyn());
    // Those that a depth does not have are refused.
    results.extend(stream.integral::<Dyn>(image));
    results.extend(stream.equalise(image));
    let (part, mask) = (image.slice(..5, ..41)?, bytes.slice(..5, ..41)?);
    for method in [MatchMethod::SquaredDifference, MatchMethod::CoefficientNormed] {
        results
            .extend(stream.match_template(image, part, method.masked(mask)).map(GpuMat::into_dyn));
    }
    Ok(results)
}

/// What takes several tiles, or reports to the host.
fn regions(stream: &Stream, image: &GpuMat) -> Result<Vec<GpuMat>> {
    let level = stream.otsu_threshold(image)?;
    let mask = stream.eval::<u8>(image.expr().gt(level.expr()))?;
    let (labels, count) = stream.connected_components(&mask, Connectivity::Eight)?;
    let (boxes, centroids) = stream.component_stats(&labels, count.wait()?)?;
    let mut results = vec![
        labels.into_dyn(),
        boxes.into_dyn(),
        centroids.into_dyn(),
        stream.find_non_zero(&mask)?.into_dyn(),
    ];
    results.push(stream.reduce(image, Axis::X, Reduction::ArgMin)?);

    let tall = stream.resize(image, Size::new(300, 270), Interpolation::Linear)?;
    for (image, part) in [(image, image.slice(9..49, 100..290)?), (&tall, tall.slice(3.., 20..)?)] {
        for found in
            stream.best_matches(image, part, MatchMethod::CoefficientNormed, 3, 9.0)?.wait()?
        {
            let numbers = [found.place.x as f32, found.place.y as f32, found.score];
            results.push(upload(stream, 3, &numbers).into_dyn());
        }
    }
    Ok(results)
}

fn filters(stream: &Stream, image: &GpuMat) -> Result<Vec<GpuMat>> {
    let (border, sobel) = (Border::Reflect101, Aperture::Sobel(3));
    let mut results = vec![
        stream.gaussian_blur(image, Size::new(19, 5), [2.0; 2], Border::constant(7))?,
        stream.gaussian_blur(image, Size::new(3, 9), [2.0; 2], border)?,
        stream.box_blur(image, Size::new(3, 13), border)?,
        stream.box_blur(image, Size::new(15, 15), border)?,
        stream.box_blur(image, Size::new(50, 3), border)?,
        stream.box_blur(image, Size::new(1, 50), border)?,
        stream.laplacian(image, 5, border)?,
        stream.gradients(image, sobel, border)?.1,
        stream.pyramid_down(image, border)?,
        stream.pyramid_up(image, border)?,
        stream.adaptive_threshold(image, LocalMean::Box(3), 1.0, [0.0, 9.0], border)?,
    ];
    for side in (3..=15).step_by(2) {
        results.push(stream.gaussian_blur(image, Size::new(side, side), [2.0; 2], border)?);
    }
    for size in [Size::new(3, 3), Size::new(50, 2), Size::new(1, 50)] {
        results.push(stream.morph(
            image,
            Morph::Gradient,
            &StructuringElement::rectangle(size)?,
        )?);
    }
    let shape = StructuringElement::new(&[[1, 0, -1]])?;
    results.push(stream.morph(image, Morph::Erode, &shape)?);
    // Those that a depth does not have are refused.
    results.extend(stream.morph(image, Morph::HitOrMiss, &shape));
    for aperture in [sobel, Aperture::Sobel(5)] {
        results.extend(
            stream.derivative::<[i16; 3]>(image, [1, 0], aperture, border).map(GpuMat::into_dyn),
        );
    }
    results.extend([3, 5, 7].into_iter().flat_map(|side| stream.median_blur(image, side, border)));
    Ok(results)
}

#[test]
#[ignore = "needs a GPU"]
fn every_operation_gives_the_same_in_a_batch() {
    let stream = gpu_stream();
    let [batched, separate] = [stream.batch(tour), tour(&stream)].map(Result::unwrap);
    Within::Exactly.assert(&batched, &separate, Depth::F64, "the tour");
}

#[test]
#[ignore = "needs a GPU"]
fn every_kernel_gives_what_the_cpu_does() {
    let (stream, on_cpu) = (gpu_stream(), tour(&Device::cpu().unwrap().stream().unwrap()).unwrap());
    Within::Exactly.assert(&tour(&stream).unwrap(), &on_cpu, Depth::F64, "the tour");

    let loaded = loaded_kernels(stream.device());
    let families = [
        &gpu_analysis_kernels::kernels::PTX,
        &gpu_colour_kernels::kernels::PTX,
        &gpu_filter_kernels::kernels::PTX,
        &gpu_geometry_kernels::kernels::PTX,
    ]
    .into_iter()
    .flat_map(|ptx| ptx.families);
    let missed: Vec<_> = families
        .flat_map(|family| family.kernels)
        .filter(|&name| !loaded.iter().any(|it| it == name))
        .collect();
    assert!(missed.is_empty(), "the tour does not run {missed:?}");
}
