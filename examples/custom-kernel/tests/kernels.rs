//! Each kind of declared kernel, on the CPU or, with `GPUMAT_TEST_DEVICE=cuda`, on the GPU.

use std::fmt::Debug;

use custom_kernel::by_hand::{TILE, TRANSPOSE, Transposition};
use custom_kernel::neighbours::{CENSUS, Lens, UNDISTORT, census};
use custom_kernel::*;
use gpu_kernels::{Border, Image};
use gpumat::{
    Device, GpuMat, Grid, HostMat, Masked, MatView, MatViewMut, Pixel, Point, Policy, Rect, Size,
    Stream, Use,
};

fn stream() -> Stream {
    let on_gpu = std::env::var("GPUMAT_TEST_DEVICE").is_ok_and(|device| device == "cuda");
    if on_gpu { Device::cuda(0) } else { Device::cpu() }.unwrap().stream().unwrap()
}

/// Packed matrices, and views at each offset that are narrow, or wide enough for whole warps.
fn regions() -> impl Iterator<Item = Rect> {
    (0..=16).flat_map(|left| [1, 67, 1500].map(|width| Rect::new(left, 1, width + left, 5)))
}

/// A view inside a parent of random bytes, with the host's copy of both.
struct Sample<P: Pixel> {
    parent: GpuMat<P>,
    host: HostMat<P>,
    region: Rect,
}

impl<P: Pixel + PartialEq + Debug> Sample<P> {
    fn new(stream: &Stream, region: Rect) -> Self {
        let size = Size::new(region.width + 2 * region.x, region.height + 2);
        let mut pixels = vec![P::zeroed(); size.width * size.height];
        let mut random = fastrand::Rng::with_seed(fastrand::u64(..));
        // Many zeros for masks, and never the bytes of a NaN.
        bytemuck::cast_slice_mut(&mut pixels)
            .fill_with(|| (random.u8(..) & 0xbf) * random.u8(..3).min(1));
        let host = HostMat::new(size, pixels).unwrap();
        Self { parent: stream.upload(&host).unwrap(), host, region }
    }

    fn view(&self) -> MatView<'_, P> {
        self.parent.roi(self.region).unwrap()
    }

    fn view_mut(&mut self) -> MatViewMut<'_, P> {
        self.parent.roi_mut(self.region).unwrap()
    }

    fn at(&self, Point { x, y }: Point) -> P {
        self.host.get(Point::new(self.region.x + x, self.region.y + y)).unwrap()
    }

    /// Asserts that the view holds `expected`, and that every other pixel is as it was.
    #[track_caller]
    fn assert(&self, stream: &Stream, expected: impl Fn(Point) -> Option<P>) {
        let now = stream.download(&self.parent).unwrap();
        for at in points(now.size()) {
            let (x, y) = (at.x.wrapping_sub(self.region.x), at.y.wrapping_sub(self.region.y));
            let inside = (x < self.region.width && y < self.region.height)
                .then(|| expected(Point::new(x, y)));
            assert_eq!(
                now.get(at),
                inside.flatten().or(self.host.get(at)),
                "{at} around {}",
                self.region
            );
        }
    }
}

fn points(size: Size) -> impl Iterator<Item = Point> + Clone {
    (0..size.height).flat_map(move |y| (0..size.width).map(move |x| Point::new(x, y)))
}

/// The first least and the first greatest.
fn extrema(values: impl Iterator<Item = (i32, Point)> + Clone) -> Option<[(i32, Point); 2]> {
    Some([values.clone().min_by_key(|found| found.0)?, values.min_by_key(|found| -found.0)?])
}

#[test]
fn a_binary_function_runs_with_masks_and_policies() {
    fastrand::seed(1);
    let stream = stream().with_policy(Policy::default().block(48, 2).unwrap());
    for region in regions() {
        let [a, b, mask, mut to] =
            [7, 1, 2, region.x].map(|x| Sample::<u8>::new(&stream, Rect { x, ..region }));
        let least = |at| a.at(at).min(b.at(at));
        stream
            .transform_into(&MIN, (a.view(), b.view()), to.view_mut().masked_mut(mask.view()))
            .unwrap();
        to.assert(&stream, |at| (mask.at(at) != 0).then(|| least(at)));
        stream.transform_into(&MIN, (a.view(), b.view()), to.view_mut()).unwrap();
        to.assert(&stream, |at| Some(least(at)));

        let new = stream.transform(&MIN, Masked::new((a.view(), b.view()), mask.view())).unwrap();
        let new = stream.download(&new).unwrap();
        assert!(
            points(region.size())
                .all(|at| new.get(at) == Some(least(at) * u8::from(mask.at(at) != 0)))
        );
    }
}

#[test]
fn parameters_and_tables_reach_the_function() {
    fastrand::seed(2);
    let stream = stream();
    let colors: Vec<_> = (0..150u8).map(|level| [level, !level, 7]).collect();
    let palette = stream.upload(&HostMat::new(Size::new(50, 3), &colors[..]).unwrap()).unwrap();
    let levels = Levels { gain: [2.0, 0.5, -1.0], offset: 3.0 };
    for region in regions() {
        let (from, mut to) =
            (Sample::new(&stream, Rect { x: 3, ..region }), Sample::new(&stream, region));
        stream.transform_into(&LEVELS, (levels, from.view()), to.view_mut()).unwrap();
        let level = |value: u8, gain: f64| (f64::from(value) * gain + 3.0).round_ties_even() as u8;
        to.assert(&stream, |at| {
            Some([0, 1, 2].map(|c| level(from.at(at)[c], levels.gain[c].into())))
        });

        let gray = Sample::<u8>::new(&stream, region);
        stream.transform_into(&COLORIZE, (gray.view(), &palette), to.view_mut()).unwrap();
        to.assert(&stream, |at| Some(*colors.get(usize::from(gray.at(at))).unwrap_or(&[0; 3])));
    }
    let (gray, gapped) =
        (stream.zeros::<u8>(Size::new(1, 1)).unwrap(), palette.roi(Rect::new(0, 0, 2, 2)).unwrap());
    assert!(
        stream
            .transform(&COLORIZE, (&gray, gapped))
            .unwrap_err()
            .to_string()
            .contains("continuous")
    );
}

#[test]
fn several_outputs_may_be_aligned_alike_or_not() {
    fastrand::seed(3);
    let stream = stream();
    for (region, other_x) in regions().flat_map(|region| [(region, region.x), (region, 5)]) {
        let [dx, dy] = [1, 0].map(|x| Sample::<i16>::new(&stream, Rect { x, ..region }));
        let mask = Sample::<u8>::new(&stream, region);
        let (mut length, mut quadrant) =
            (Sample::new(&stream, region), Sample::new(&stream, Rect { x: other_x, ..region }));
        let expected = |at| {
            let (x, y) = (f32::from(dx.at(at)), f32::from(dy.at(at)));
            ((x * x + y * y).sqrt(), [[0, 1], [2, 3]][usize::from(y < 0.0)][usize::from(x < 0.0)])
        };
        let outputs = Masked::new((length.view_mut(), quadrant.view_mut()), mask.view());
        stream.transform_into(&GRADIENT, (dx.view(), dy.view()), outputs).unwrap();
        length.assert(&stream, |at| (mask.at(at) != 0).then(|| expected(at).0));
        quadrant.assert(&stream, |at| (mask.at(at) != 0).then(|| expected(at).1));
        stream
            .transform_into(
                &GRADIENT,
                (dx.view(), dy.view()),
                (length.view_mut(), quadrant.view_mut()),
            )
            .unwrap();
        length.assert(&stream, |at| Some(expected(at).0));
        quadrant.assert(&stream, |at| Some(expected(at).1));
    }
}

#[test]
fn sources_and_masks_are_computed_from_the_position() {
    fastrand::seed(4);
    let stream = stream();
    let disc = Disc { center: [60, -37], radius: 40 };
    let is_inside = |at: &Point| (at.x as f64 - 60.0).hypot(at.y as f64 + 37.0) <= 40.0;
    for region in regions() {
        let size = region.size();
        let ramp = stream.download(&stream.transform(&RAMP, (size,)).unwrap()).unwrap();
        assert!(points(size).all(|at| ramp.get(at) == Some((at.y * 1000 + at.x) as i32)));

        let [from, mask, mut to] =
            [9, 0, region.x].map(|x| Sample::<u8>::new(&stream, Rect { x, ..region }));
        stream.transform_into(&COPY_DISC, (disc, size, from.view()), to.view_mut()).unwrap();
        to.assert(&stream, |at| is_inside(&at).then(|| from.at(at)));

        let search = stream
            .min_max_loc_of(&SEARCH_DISC, Masked::new((disc, size, from.view()), mask.view()));
        let found = search
            .unwrap()
            .wait()
            .unwrap()
            .map(|at| [(at.min.into(), at.min_loc), (at.max.into(), at.max_loc)]);
        let selected = points(size).filter(|at| is_inside(at) && mask.at(*at) != 0);
        assert_eq!(found, extrema(selected.map(|at| (from.at(at).into(), at))));
    }
    let from = stream.zeros::<u8>(Size::new(2, 2)).unwrap();
    let error = stream.transform(&COPY_DISC, (disc, Size::new(3, 2), &from)).unwrap_err();
    assert_eq!(error.to_string(), "the input is 2x2, but must be 3x2");
}

#[test]
fn a_function_feeds_the_search_of_each_channel() {
    fastrand::seed(5);
    let stream = stream();
    for region in regions() {
        let [before, after] =
            [region.x, 2].map(|x| Sample::<[u8; 3]>::new(&stream, Rect { x, ..region }));
        let found =
            stream.min_max_loc_of(&CHANGE, (before.view(), after.view())).unwrap().wait().unwrap();
        for (c, found) in found.into_iter().enumerate() {
            let change = |at| (i32::from(after.at(at)[c]) - i32::from(before.at(at)[c]), at);
            let found = found.map(|at| [(at.min.into(), at.min_loc), (at.max.into(), at.max_loc)]);
            assert_eq!(found, extrema(points(region.size()).map(change)));
        }
    }
}

#[test]
fn a_function_sees_its_neighbours_and_nothing_outside_the_view() {
    assert_eq!(census(Point::new(1, 0), Image::new(&[1, 5, 9], 3)), 0b1001_0100);
    fastrand::seed(6);
    let stream = stream();
    for region in regions() {
        let [from, mut to] = [5, region.x].map(|x| Sample::new(&stream, Rect { x, ..region }));
        stream.transform_into(&CENSUS, (region.size(), from.view()), to.view_mut()).unwrap();
        to.assert(&stream, |at| {
            let near = |place: usize, step: usize, side: usize| (place + step).clamp(1, side) - 1;
            let is_darker = |cell: usize| {
                let (x, y) =
                    (near(at.x, cell % 3, region.width), near(at.y, cell / 3, region.height));
                from.at(Point::new(x, y)) < from.at(at)
            };
            let bits = [8, 7, 6, 5, 3, 2, 1, 0].into_iter().enumerate();
            Some(bits.map(|(bit, cell)| u8::from(is_darker(cell)) << bit).sum())
        });
    }
    let empty = stream.zeros::<u8>(Size::new(0, 3)).unwrap();
    let error = stream.transform(&CENSUS, (Size::new(2, 2), &empty)).unwrap_err();
    assert!(error.to_string().contains("sides of 1 to"), "{error}");
}

#[test]
fn an_image_has_every_border_at_any_distance() {
    let image = Image::new(&[1u8, 2, 3], 3);
    for (border, around, furthest) in [
        (Border::Constant(9), [9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9], [9, 9]),
        (Border::Replicate, [1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3], [1, 3]),
        (Border::Reflect, [3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1], [2, 2]),
        (Border::Reflect101, [1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3], [1, 2]),
        (Border::Wrap, [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1], [2, 2]),
    ] {
        assert_eq!(Vec::from_iter((-4..7).map(|x| image.read(x, 0, border))), around, "{border:?}");
        assert_eq!([i32::MIN, i32::MAX].map(|x| image.read(x, 0, border)), furthest, "{border:?}");
    }
    let lost = [f32::NAN, f32::INFINITY, -1e30];
    assert_eq!(lost.map(|x| image.sample::<u8>(x, 0.0, Border::Constant(9))), [9; 3]);
}

#[test]
fn a_lens_is_undone_into_an_image_of_another_size() {
    fastrand::seed(7);
    let stream = stream();
    let photo = Sample::<[u8; 3]>::new(&stream, Rect::new(3, 1, 61, 40));
    let (radial, tangential) = ([0.2, 0.05, 0.01], [0.01, -0.02]);
    let lens = Lens { focal: [50.0, 45.0], centre: [30.0, 20.5], radial, tangential };
    let size = Size::new(70, 45);
    let straight = stream.transform(&UNDISTORT, (lens, size, photo.view())).unwrap();
    let straight = stream.download(&straight).unwrap();
    for at in points(size) {
        let (x, y) = ((at.x as f64 - 30.0) / 50.0, (at.y as f64 - 20.5) / 45.0);
        let r = x.hypot(y);
        let stretch = 1.0 + 0.2 * r.powi(2) + 0.05 * r.powi(4) + 0.01 * r.powi(6);
        let seen_x = 30.0 + 50.0 * (x * stretch + 0.02 * x * y - 0.02 * (r * r + 2.0 * x * x));
        let seen_y = 20.5 + 45.0 * (y * stretch - 0.04 * x * y + 0.01 * (r * r + 2.0 * y * y));
        let tent = |seen: f64, place: usize| (1.0 - (seen - place as f64).abs()).max(0.0);
        for c in 0..3 {
            let share = |tap: Point| {
                tent(seen_x, tap.x) * tent(seen_y, tap.y) * f64::from(photo.at(tap)[c])
            };
            let exact: f64 = points(photo.region.size()).map(share).sum();
            assert!((f64::from(straight[at][c]) - exact).abs() < 0.51, "{at}");
        }
    }
}

#[test]
fn another_crate_s_maths_runs_in_a_kernel() {
    let stream = stream();
    let angles = [0.0, 0.5, -2.0, 100.0, 1e20];
    let on_device = stream.upload(&HostMat::new(Size::new(5, 1), &angles[..]).unwrap()).unwrap();
    let sines = stream.download(&stream.transform(&SINE, (&on_device,)).unwrap()).unwrap();
    for (&angle, &sine) in angles.iter().zip(sines.as_slice()) {
        assert!((f64::from(sine) - f64::from(angle).sin()).abs() < 1e-7, "{angle}");
    }
}

#[test]
fn float_maths_is_correctly_rounded() {
    let stream = stream();
    let values =
        stream.upload(&HostMat::new(Size::new(3, 1), vec![2.5, 0.25, 2.0]).unwrap()).unwrap();
    let results = stream.download(&stream.transform(&ROUNDINGS, (&values,)).unwrap()).unwrap();
    let expected = [
        [2.0, 3.0, 2.0, 1.581_138_830_084_189_8],
        [0.0, 1.0, 0.0, 0.5],
        [2.0, 2.0, 2.0, std::f64::consts::SQRT_2],
    ];
    assert_eq!(results.as_slice(), expected);
}

#[test]
fn the_cpu_refuses_a_hand_written_kernel() {
    assert!(
        Device::cpu()
            .unwrap()
            .load(&TRANSPOSE)
            .unwrap_err()
            .to_string()
            .contains("only a GPU can run")
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_hand_written_kernel_is_ordered_against_other_streams() {
    let device = Device::cuda(0).unwrap();
    let (stream, other) = (device.stream().unwrap(), device.stream().unwrap());
    let kernel = device.load(&TRANSPOSE).unwrap();
    let from = Sample::<i32>::new(&other, Rect::new(3, 1, 100, 37));
    let mut to = Sample::<i32>::new(&other, Rect::new(1, 1, 37, 100));
    let mut negatives = other.zeros::<i32>(Size::new(1, 1)).unwrap();

    stream.on_complete(|_| std::thread::sleep(std::time::Duration::from_millis(100))).unwrap();
    let params = Transposition {
        from: from.view().ptr_step_sz(),
        to: to.view().ptr_step_sz(),
        negatives: negatives.ptr_step().data,
    };
    let grid = Grid::new([7, 3, 1], [TILE as u32, TILE as u32, 1]);
    let uses = [Use::read(&from.parent), Use::write(&mut to.parent), Use::write(&mut negatives)];
    // SAFETY: the blocks are tiles, and `uses` names all that the kernel touches.
    unsafe { stream.launch(&kernel, grid, &params, &uses) }.unwrap();

    to.assert(&other, |at| Some(from.at(Point::new(at.y, at.x))));
    let expected = points(from.region.size()).filter(|&at| from.at(at) < 0).count();
    assert_eq!(other.download(&negatives).unwrap().as_slice(), [expected as i32]);
}

#[test]
#[ignore = "needs a GPU"]
fn declared_and_hand_written_kernels_share_a_batch() {
    let stream = Device::cuda(0).unwrap().stream().unwrap();
    let kernel = stream.device().load(&TRANSPOSE).unwrap();
    for width in 30..50 {
        let from = Sample::<i32>::new(&stream, Rect::new(3, 1, width, 37));
        let mut to = Sample::<i32>::new(&stream, Rect::new(1, 1, 37, width));
        let work = |stream: &Stream| {
            let ramp = stream.transform(&RAMP, (from.region.size(),))?;
            let mut negatives = stream.filled::<i32>(Size::new(1, 1), 0)?;
            let params = Transposition {
                from: from.view().ptr_step_sz(),
                to: to.view().ptr_step_sz(),
                negatives: negatives.ptr_step().data,
            };
            let uses =
                [Use::read(&from.parent), Use::write(&mut to.parent), Use::write(&mut negatives)];
            let grid = |down| Grid::new([4, down, 1], [TILE as u32, TILE as u32, 1]);
            // SAFETY: the blocks are tiles, and `uses` names all that the kernel touches.
            let launch = |down| unsafe { stream.launch(&kernel, grid(down), &params, &uses) };
            assert!(launch(1 << 16).is_err(), "the driver refuses this grid at once");
            launch(3)?;
            Ok([stream.copy(&ramp)?, stream.transform(&RAMP, (ramp.size(),))?])
        };
        let [copy, ramp] = stream.batch(work).unwrap().map(|it| stream.download(&it).unwrap());
        assert_eq!(copy.as_slice(), ramp.as_slice());
        to.assert(&stream, |at| Some(from.at(Point::new(at.y, at.x))));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn rejected_ptx_comes_with_the_driver_s_log() {
    let ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry bad(.param .u32 n) { frobnicate.u32 %r1; }";
    // SAFETY: the entry takes one u32.
    let error =
        unsafe { Device::cuda(0).unwrap().load_ptx::<u32>(ptx, "bad") }.unwrap_err().to_string();
    assert!(
        error.contains("INVALID_PTX")
            && error.contains("line 4")
            && error.contains("correct the PTX"),
        "{error}"
    );
}
