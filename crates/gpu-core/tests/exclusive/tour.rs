//! A few launches from every family of kernel, which is short enough to run under a sanitizer.

use gpu_core::extend::loaded_kernels;
use gpu_core::{
    Depth, Device, DeviceId, GpuMat, HostMat, Masked, MatView, PixelType, Rect, Result, Scale,
    Size, Stream,
};
use gpu_kernels::families::builtin::PTX;

use crate::support::gpu_stream;
use crate::turn;

/// It starts at an odd column, and takes several blocks of a reduction.
const REGION: Rect = Rect::new(3, 1, 704, 37);

struct Tour {
    stream: Stream,
    /// Every value that the operations gave.
    values: Vec<f64>,
}

impl Tour {
    /// Small whole numbers, whose sums are exact in any order. `REGION` reaches its last byte.
    fn matrix(&self, depth: Depth, channels: usize) -> Result<GpuMat> {
        let size = Size::new(REGION.x + REGION.width, REGION.y + REGION.height);
        let mut random = fastrand::Rng::with_seed(channels as u64);
        let bytes: Vec<u8> =
            (0..size.area() * channels).map(|_| random.u8(..100) / 20 * 20).collect();
        let host = HostMat::from_bytes((size, PixelType::new(Depth::U8, channels)?), bytes)?;
        self.stream.convert_dyn(&self.stream.upload(&host)?, depth, Scale::NONE)
    }

    fn keep(&mut self, matrix: &GpuMat) -> Result<()> {
        let bytes = self.stream.download(matrix)?;
        self.values.extend(bytes.as_bytes().iter().map(|&byte| f64::from(byte)));
        Ok(())
    }

    fn reduce(
        &mut self,
        values: impl gpu_core::Expression<Pixel = gpu_core::Dyn> + Copy,
    ) -> Result<()> {
        for found in self.stream.min_max_loc(values)?.wait()?.into_iter().flatten() {
            let places =
                [found.min_loc, found.max_loc].map(|at| (at.y * REGION.width + at.x) as f64);
            self.values.extend([found.min, found.max].into_iter().chain(places));
        }
        self.values.extend(self.stream.sum(values)?.wait()?);
        let spreads = self.stream.mean_std_dev(values)?.wait()?;
        self.values.extend(spreads.iter().flatten().flat_map(|it| [it.mean, it.std_dev]));
        Ok(())
    }

    fn visit(&mut self, channels: usize, mask: MatView<'_>) -> Result<()> {
        let (stream, parent) = (self.stream.clone(), self.matrix(Depth::U8, channels)?);
        let image = parent.roi(REGION)?;
        let expression = image.expr() * 2 - (image.expr() - 30).abs();
        self.reduce(image)?;
        self.reduce(Masked::new(image, mask))?;
        self.reduce(&expression)?;
        self.reduce(Masked::new(&expression, mask))?;
        for depth in [Depth::U8, Depth::F32] {
            self.keep(&stream.eval_dyn(&expression, depth)?)?;
        }
        let planes = stream.eval_planes::<f32>(&expression, &[channels - 1, 0])?;
        self.values.extend(stream.download_nd(&planes)?.into_iter().map(f64::from));
        for count in 1..=4 {
            self.keep(&stream.select_channels(image, &vec![channels - 1; count])?)?;
        }
        self.keep(&stream.eval_dyn((image.expr() + 1).ln() * mask, Depth::F32)?)?;
        if channels <= 4 {
            self.keep(&stream.in_range(image, 20, 60)?.into_dyn())?;
        }
        let planes = stream.split(image)?;
        self.keep(&stream.merge(planes.iter().take(4))?)
    }

    fn on(stream: Stream) -> Result<Vec<f64>> {
        let mut tour = Self { stream: stream.clone(), values: Vec::new() };
        let bytes = tour.matrix(Depth::U8, 1)?;
        let mask = bytes.roi(REGION)?;
        (1..=5).try_for_each(|channels| tour.visit(channels, mask))?;
        for &depth in Depth::ALL {
            let parent = tour.matrix(depth, 1)?;
            let (image, scale) = (parent.roi(REGION)?, Scale::new(0.5, 3.0));
            tour.keep(&stream.convert_dyn(image, Depth::I16, scale)?)?;
            tour.keep(&stream.convert_dyn(image.masked(mask), Depth::I16, scale)?)?;
        }
        let parent = tour.matrix(Depth::U8, 3)?;
        let (image, shifted) = (parent.roi(REGION)?, parent.roi(REGION.size().into())?);
        let (mut first, mut second) =
            (stream.filled(image.spec(), 50)?, stream.copy(image.masked(mask))?);
        stream.min_assign(&mut first, image)?;
        stream.max_assign(&mut first, 10)?;
        stream.max_assign(first.masked_mut(mask), shifted)?;
        stream.min_assign(first.masked_mut(mask), 70)?;
        stream.max_assign(&mut second, shifted)?;
        stream.min_assign(&mut second, 70)?;
        stream.min_assign(second.masked_mut(mask), image)?;
        stream.max_assign(second.masked_mut(mask), 30)?;
        [&first, &second].into_iter().try_for_each(|matrix| tour.keep(matrix))?;
        stream.bitwise_xor_into(
            &stream.bitwise_not(image)?,
            &stream.bitwise_or(image, shifted)?,
            first.masked_mut(mask),
        )?;
        stream.bitwise_and_into(image, [7, 60, 255], second.masked_mut(mask))?;
        [&first, &second].into_iter().try_for_each(|matrix| tour.keep(matrix))?;
        stream.copy_each((image, shifted), (&mut first, &mut second))?;
        stream.fill(first.masked_mut(mask), [1, 2, 3])?;
        [&first, &second].into_iter().try_for_each(|matrix| tour.keep(matrix))?;
        // A short program on this many bytes is compiled in.
        let many = stream.filled::<u8>(Size::new(2051, 2048), 6)?;
        let (left, right) = (many.slice(.., ..2048)?, many.slice(.., 3..)?);
        let product = left.expr() * right + 1;
        tour.values.extend([
            stream.sum(&product)?.wait()?,
            stream.sum(&stream.eval::<u8>(&product)?)?.wait()? as f64,
        ]);
        Ok(tour.values)
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_family_of_kernel_gives_what_the_cpu_does() {
    let _turn = turn();
    // This unloads the kernels of earlier tests.
    Device::reset(DeviceId::Cuda(0)).unwrap();
    let stream = gpu_stream();
    let on_gpu = Tour::on(stream.clone()).unwrap();
    let on_cpu = Tour::on(Device::cpu().unwrap().stream().unwrap()).unwrap();
    assert_eq!(on_gpu.len(), on_cpu.len());
    // Only a mean or a deviation can round differently.
    let differs = on_gpu.iter().zip(&on_cpu).position(|(a, b)| (a - b).abs() > 1e-9 || a.is_nan());
    assert_eq!(differs, None);

    let loaded = loaded_kernels(stream.device());
    let is_reached = |kernels: &&[&str]| loaded.iter().any(|name| kernels.contains(&name.as_str()));
    let missed: Vec<_> =
        PTX.families.iter().map(|it| it.kernels).filter(|it| !is_reached(it)).collect();
    assert!(missed.is_empty(), "the tour runs none of {missed:?}");
}
