//! The parameters that most kernels of this family share, and the choice of their tiles.

use bytemuck::Pod;
use gpu_kernels::Depth;
use gpu_kernels::engine::access::border::Outside;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::parameter::Parameter;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::gather::{GatherJob, Images};

/// The windows that a GPU's thread takes along a line. With more, it reads less for each, and has more code.
pub(crate) const RUN: usize = 16;
/// The lanes of a CPU's thread, where it takes one window at a time.
pub(crate) const LANES: usize = 32;

/// The weights that travel with a launch.
pub const MAX_WEIGHTS: usize = 512;
/// The most channels of a pixel.
pub const MAX_CHANNELS: u32 = 4;
/// The furthest that a window starts from its pixel, and the longest side of an image. Sums of these,
/// in elements, fit `i32`.
const FURTHEST: u32 = 1 << 26;

/// The source's pixels that make one of the output's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Window {
    /// Their columns and rows.
    pub size: [u32; 2],
    /// From the output's pixel to the first of them.
    pub offset: [i32; 2],
    /// What lies outside the source.
    pub outside: Outside,
    /// The bits to turn in each word of the source, and again in the output. Turning all of them
    /// reverses the order of unsigned elements, and so makes a dilation of an erosion.
    pub flip: u32,
}

impl Window {
    /// Source 0, if this can slide over it.
    pub(crate) fn source(&self, images: &Images) -> Option<Image> {
        let source = images.sources[0];
        let is_near = |axis: usize| {
            (1..=FURTHEST).contains(&self.size[axis])
                && (1..=FURTHEST).contains(&source.size()[axis])
                && self.offset[axis].unsigned_abs() <= FURTHEST
        };
        (is_near(0) && is_near(1) && source.channels <= MAX_CHANNELS).then_some(source)
    }

    /// Names itself, the source's channels and the size of a tile as choices.
    #[inline(always)]
    pub(crate) fn fix(&mut self, job: &mut GatherJob, form: &mut Form) {
        self.size.iter_mut().for_each(|side| form.fix(side));
        form.fix(&mut self.offset[0]);
        form.fix(&mut self.outside.edge);
        form.fix(&mut self.flip);
        form.fix(&mut job.images.sources[0].channels);
        job.cover.fix_tile(form);
    }

    /// The elements and rows of the source that `size` of the output need.
    #[inline(always)]
    pub(crate) fn around(&self, [width, rows]: [u32; 2], channels: u32) -> [u32; 2] {
        [width + (self.size[0] - 1) * channels, rows + self.size[1] - 1]
    }

    /// Fetches those for `tile`, and ends the phase.
    ///
    /// # Safety
    /// As for [`Tile::fetch`], and all threads of the tile must call.
    #[inline(always)]
    pub(crate) unsafe fn fetch<T: Pod, const STAGGERED: bool, const WIDE: bool>(
        &self,
        tile: &Tile<WIDE>,
        source: Image,
        sheet: Sheet<T, STAGGERED>,
    ) -> Sheet<T, STAGGERED> {
        let ([left, top], [x, y]) = (tile.corner, self.offset);
        let corner = [left as i32 + x * source.channels as i32, top as i32 + y];
        let size = self.around(tile.size, source.channels);
        // SAFETY: the caller's promise is the same.
        unsafe {
            let fetched = tile.fetch((source, &self.outside, self.flip), corner, size, sheet);
            tile.sync();
            fetched
        }
    }

    /// The tile that wastes least on what lies around it, where `room` gives the bytes of its sheets.
    /// There is none if each that fits would waste more than splitting the filter costs.
    pub(crate) fn best_tile(
        &self,
        source: Image,
        room: impl Fn([u32; 2]) -> u32,
    ) -> Option<[u32; 2]> {
        /// The room with which an H100 holds eight tiles on each multiprocessor, and the most. Each
        /// has the factor by which it slows a tile.
        const ROOMS: [(u32, f32); 2] = [(27 << 10, 1.0), (Room::MAX_BYTES, 1.25)];
        /// The tiles that fill an H100.
        const FULL_GPU_TILES: u64 = 1024;
        /// What the work on a fetched row costs, as a multiple of fetching it.
        const WORK: f32 = 4.0;

        // A tile is whole warps wide, and whole runs of pixels where they are taken across.
        let (run, channels) = (RUN as u32, if self.size[0] > 1 { source.channels } else { 1 });
        let narrowest = run * channels * if channels % 2 == 1 { 2 } else { 1 };
        let elements = u64::from(source.items::<1>()) * u64::from(source.height);
        let area =
            ((elements / FULL_GPU_TILES).clamp(2048, 8192) as u32).max(64 * self.size[1].min(512));
        let mut best = (f32::INFINITY, [0; 2]);
        for width in (0..5).map(|doublings| narrowest << doublings) {
            let [one, two] = [room([width, run]), room([width, 2 * run])];
            for (most, slowness) in ROOMS.into_iter().filter(|&(most, _)| one <= most) {
                let runs = (1 + (most - one) / (two - one + 16)).min(area / (width * run));
                let tile = [width, run * runs.max(1)];
                let [across, down] = self.around([width + run, tile[1]], source.channels);
                let waste = [across as f32 / width as f32, down as f32 / tile[1] as f32];
                let cost = slowness * waste[1] * (WORK + waste[0]);
                let is_worth = waste[1] <= if self.size[0] > 1 { 1.6 } else { 4.0 };
                if cost < best.0 && is_worth && (runs > 0 || width == narrowest) {
                    best = (cost, tile);
                }
            }
        }
        best.0.is_finite().then_some(best.1)
    }
}

/// How a sum becomes an element of the output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Finish {
    /// What it is multiplied by.
    pub scale: f32,
    /// What is then added.
    pub delta: f32,
    /// The output's depth.
    pub depth: Depth,
    /// Whether it then goes down to a byte, and not to the nearest.
    pub rounds_down: bool,
}

impl Finish {
    /// Names how it rounds.
    #[inline(always)]
    pub(crate) fn fix(&mut self, form: &mut Form) {
        form.fix(&mut self.depth);
        form.fix(&mut self.rounds_down);
    }
}

/// The parameters of a filter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Filter {
    /// In the order that each kernel states.
    pub weights: [f32; MAX_WEIGHTS],
    /// What they apply to.
    pub window: Window,
    /// For a kernel that makes sums.
    pub finish: Finish,
}

impl Filter {
    /// Weight `first + further`, where each is a `W`. A constant `further` costs no instruction.
    ///
    /// # Safety
    /// This must be the running kernel's second parameter, and have that many.
    #[inline(always)]
    pub(crate) unsafe fn weight<W: Copy>(&self, first: u32, further: usize) -> W {
        // SAFETY: the weights come first, and the caller vouches for the rest.
        unsafe { Parameter::new(self, 0).entry(further * size_of::<W>(), first) }
    }
}
