//! The gather: each thread writes a [`Patch`], and reads anywhere in images of any size.

use super::contract::Item;
use super::kernel::{Ptx, Share};
use super::overlap::Overlap;
use crate::engine::access::form::Form;
use crate::engine::access::image::Image;
use crate::engine::access::patch::{Patch, STRIP_THREADS};

/// The most sources of a gather. A batch has a longer list of its own.
pub const MAX_SOURCES: usize = 4;
/// The most outputs.
pub const MAX_OUTPUTS: usize = 3;

/// The operands of a gather. None is empty, but for the places that the launch leaves unused.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Images {
    /// What it reads.
    pub sources: [Image; MAX_SOURCES],
    /// What it writes. They overlap neither a source nor each other.
    pub outputs: [Image; MAX_OUTPUTS],
}

/// The grid that a launch's patches cover.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cover {
    /// The items in a row, at most `i32::MAX`.
    pub items: u32,
    /// The rows of a layer, at most as many.
    pub rows: u32,
    /// The layers.
    pub layers: u32,
    /// The rows in a patch, which are at least one.
    pub patch_rows: u32,
    /// For a [tiled](super::tiled) kernel, the items in a row of a tile. Its patches are whole tiles.
    pub tile_items: u32,
    /// The shared memory that each such tile needs.
    pub room_bytes: u32,
    /// Whether the kernel writes every pixel of its outputs, and reads none.
    pub overwrites: bool,
    /// Whether a CPU may take several tiles side by side as one.
    pub widens: bool,
}

impl Cover {
    /// One that overwrites its outputs, in patches.
    pub fn new([items, rows, layers]: [u32; 3], patch_rows: u32) -> Self {
        Self {
            items,
            rows,
            layers,
            patch_rows,
            tile_items: 0,
            room_bytes: 0,
            overwrites: true,
            widens: false,
        }
    }

    /// One layer that overwrites `image`, `C` channels at a time.
    pub fn of<const C: usize>(image: Image, patch_rows: u32) -> Self {
        Self::new([image.items::<C>(), image.height, 1], patch_rows)
    }

    /// Names the size of its tiles as a choice, which makes the rows of their sheets a constant distance apart.
    #[inline(always)]
    pub fn fix_tile(&mut self, form: &mut Form) {
        form.fix(&mut self.tile_items);
        form.fix(&mut self.patch_rows);
    }

    /// The patches below each other.
    pub fn patches_down(&self) -> u32 {
        self.rows.div_ceil(self.patch_rows)
    }

    #[inline(always)]
    fn patch<const N: usize>(&self, [strip, down, layer]: [u32; 3], lane: u32) -> Patch<N> {
        let (start, top) = (strip * N as u32 * STRIP_THREADS, down * self.patch_rows);
        Patch {
            start,
            lane,
            width: self.items,
            rows: top..self.rows.min(top + self.patch_rows),
            layer,
        }
    }
}

/// The first parameter of a gather.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GatherJob {
    /// Its operands.
    pub images: Images,
    /// Its patches.
    pub cover: Cover,
    /// The patch down and the layer at which this launch starts, as a GPU's grid has only so many.
    pub first: [u32; 2],
    /// As in a [`Job`](super::job::Job).
    pub overlap: Overlap,
}

/// A kernel whose threads have `N` items in each row of their patch.
///
/// # Safety
/// In any launch that it has given a cover, it must access only the operands, no two threads may
/// write the same item, and it must overwrite its outputs if the cover says so. Its operands, its
/// parameters, its cover and its form must be the same for every `N`. Every launch must name the same
/// choices in the same order, on both targets.
pub unsafe trait Gather<const N: usize> {
    /// The kernel's second parameter. It must be `repr(C)`.
    type Params: Copy + Sync;
    /// The elements of each source. A launch may leave out the last ones, but not the first output.
    const SOURCES: &'static [Item];
    /// The elements of each output.
    const OUTPUTS: &'static [Item];
    /// The rows of a CPU's patches, if they need not be the cover's. Its threads are few and long.
    const CPU_ROWS: Option<u32> = None;

    /// How to cover the outputs, unless it cannot take these `images` and `params`.
    fn cover(images: &Images, params: &Self::Params) -> Option<Cover>;

    /// Names the choices of its [`Form`].
    #[inline(always)]
    fn fix(_job: &mut GatherJob, _params: &mut Self::Params, _form: &mut Form) {}

    /// Writes one patch.
    ///
    /// # Safety
    /// The arguments must be the running kernel's own, and all threads of a strip must call.
    unsafe fn write(images: &Images, params: &Self::Params, patch: &Patch<N>);
}

/// How a GPU's threads share a gather.
#[derive(Clone, Copy, Debug)]
pub enum Threads {
    /// Each has a patch with that many items in each row.
    InPatches(u32),
    /// That many have each tile.
    InTiles(u32),
}

/// A gather as the host sees it, without its parameters' type.
#[derive(Debug)]
pub struct GatherEntry {
    /// Its name in the PTX.
    pub name: &'static str,
    /// The PTX that holds it.
    pub ptx: &'static Ptx,
    /// As [`Gather::SOURCES`].
    pub sources: &'static [Item],
    /// As [`Gather::OUTPUTS`].
    pub outputs: &'static [Item],
    /// How a GPU's threads share it.
    pub threads: Threads,
    /// Runs it on the CPU, given a valid job and a pointer to its second parameter.
    pub host: unsafe fn(&GatherJob, *const (), Share),
}

/// A gather whose own parameters are a `Params`.
#[derive(Debug)]
pub struct GatherKernel<Params> {
    entry: GatherEntry,
    cover: fn(&Images, &Params) -> Option<Cover>,
    form: fn(&GatherJob, &Params) -> Form,
}

impl<Params> GatherKernel<Params> {
    /// # Safety
    /// Both forms of the entry must be one runner on one body, and all the rest that body's own.
    pub const unsafe fn new(
        entry: GatherEntry,
        cover: fn(&Images, &Params) -> Option<Cover>,
        form: fn(&GatherJob, &Params) -> Form,
    ) -> Self {
        Self { entry, cover, form }
    }

    /// The kernel without its type.
    pub const fn entry(&self) -> &GatherEntry {
        &self.entry
    }

    /// As [`Gather::cover`].
    pub fn cover(&self, images: &Images, params: &Params) -> Option<Cover> {
        (self.cover)(images, params)
    }

    /// The choices that it [names](Gather::fix) in that launch.
    pub fn form(&self, job: &GatherJob, params: &Params) -> Form {
        (self.form)(job, params)
    }
}

/// The body of a gather's entry. The grid's x counts strips, its y patches down, and its z layers.
///
/// # Safety
/// `job` and `params` must be valid for `G`. A block must be one strip wide, and as many warps high
/// as the engine expects.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub unsafe fn run<G: Gather<N>, const N: usize, const REGISTERS: u32>(
    job: &GatherJob,
    params: &G::Params,
) {
    use crate::arch;
    use crate::engine::access::patch::BLOCK_WARPS;

    if REGISTERS > 0 {
        arch::limit_registers::<REGISTERS>();
    }
    let releases_early = job.overlap.begin();
    let ([strip, block, layer], [lane, warp, _]) = (arch::block_index(), arch::thread_index());
    // SAFETY: the whole warp is here. After a shuffle, the compiler knows that its lanes have the same
    // rows, and works on those once for all of them.
    let warp = unsafe { arch::shuffle(warp, 0) };
    let down = job.first[0] + block * BLOCK_WARPS + warp;
    let patch = job.cover.patch([strip, down, job.first[1] + layer], lane);
    arch::await_predecessor(releases_early);
    if !patch.rows.is_empty() {
        // SAFETY: the caller vouches for the job, and the whole warp is here.
        unsafe { G::write(&job.images, params, &patch) }
    }
}

/// Runs a gather to its end.
///
/// # Safety
/// `job` and `params` must be valid for `G`.
#[cfg(not(target_arch = "nvptx64"))]
pub unsafe fn run<G: Gather<N>, const N: usize>(job: &GatherJob, params: &G::Params, share: Share) {
    use super::cpu::ForThreads;
    use crate::arch;

    /// Items in a band: enough work to repay waking another core.
    const BAND_ITEMS: usize = 1 << 15;
    let cover = Cover { patch_rows: G::CPU_ROWS.unwrap_or(job.cover.patch_rows), ..job.cover };
    let shared = ForThreads(&job.images);
    let down = cover.patches_down() as usize;
    let lines = down * cover.layers as usize;
    let in_band = BAND_ITEMS.div_ceil(cover.items as usize * cover.patch_rows as usize);
    share(lines.div_ceil(in_band), &|band| {
        // With local copies, the compiler can see that no store changes them.
        let (images, params) = (*shared.get(), *params);
        arch::with_any_vectors(
            #[inline(always)]
            || {
                for line in band * in_band..lines.min((band + 1) * in_band) {
                    for strip in 0..cover.items.div_ceil(N as u32) {
                        let patch =
                            cover.patch([strip, (line % down) as u32, (line / down) as u32], 0);
                        // SAFETY: the caller vouches for the job, and a strip is one thread.
                        unsafe { G::write(&images, &params, &patch) }
                    }
                }
            },
        )
    });
}

/// Stamps out the entry `$name` on the device, and gives its [`GatherKernel`]. The caller's static
/// `PTX` holds its code.
///
/// A GPU's thread has `$items` in each row, and a CPU's may have more, to fill its vectors. A
/// [`Tiled`](super::tiled::Tiled) body states the `threads` of a tile instead. `registers` is a GPU
/// thread's budget, in place of the assembler's own choice.
#[doc(hidden)]
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx))]
macro_rules! __gather {
    ($name:expr, $body:ty, threads: $threads:expr $(, registers: $registers:expr)?) => {{
        use $crate::engine::run::tiled::{Tiled as Body, cover, run};
        let kind = ($crate::engine::run::gather::Threads::InTiles($threads), cover::<$body>);
        $crate::__gather!(@ $name, <$body as Body>, run<$body>, kind, 0 $(+ $registers)?)
    }};
    ($name:expr, $body:ty, $items:expr $(, on_cpu: $on_cpu:expr)? $(, registers: $registers:expr)?) => {{
        use $crate::engine::run::gather::{Gather, Threads, run};
        const N: usize = $(if cfg!(not(target_arch = "nvptx64")) { $on_cpu } else)? { $items };
        let kind = (Threads::InPatches($items), <$body as Gather<N>>::cover);
        $crate::__gather!(@ $name, <$body as Gather<N>>, run<$body, N>, kind, 0 $(+ $registers)?)
    }};
    (@ $name:expr, <$body:ty as $kind:path>, $run:ident<$($generic:ty),+>, $shape:ident, $registers:expr) => {{
        use $crate::engine::access::form::Form;
        use $crate::engine::run::gather::{GatherEntry, GatherJob, GatherKernel};
        use $crate::engine::run::kernel::Share;

        #[cfg(target_arch = "nvptx64")]
        #[allow(
            improper_ctypes_definitions,
            reason = "both sides are Rust, and a launch passes bytes"
        )]
        #[unsafe(export_name = $name)]
        unsafe extern "ptx-kernel" fn device(job: GatherJob, params: <$body as $kind>::Params) {
            let (mut job, mut params) = (job, params);
            // SAFETY: whoever launches an entry vouches for the job, the form and the grid.
            unsafe {
                <$body as $kind>::fix(&mut job, &mut params, &mut Form::compiled());
                $run::<$($generic),+, { $registers }>(&job, &params)
            }
        }

        #[cfg(not(target_arch = "nvptx64"))]
        unsafe fn host(job: &GatherJob, params: *const (), share: Share) {
            // SAFETY: whoever calls an entry vouches for the job and the parameters' type.
            unsafe { $run::<$($generic),+>(job, &*params.cast(), share) }
        }
        #[cfg(target_arch = "nvptx64")]
        let host =
            |_: &GatherJob, _, _: Share| unreachable!("only the host's build runs on the CPU");

        let (sources, outputs) = (<$body as $kind>::SOURCES, <$body as $kind>::OUTPUTS);
        let entry = GatherEntry { name: $name, ptx: &PTX, sources, outputs, threads: $shape.0, host };
        fn form(job: &GatherJob, params: &<$body as $kind>::Params) -> Form {
            let mut form = Form::OPEN;
            <$body as $kind>::fix(&mut { *job }, &mut { *params }, &mut form);
            form
        }
        // SAFETY: both functions above run `$body`, and all the rest is that body's own.
        unsafe { GatherKernel::new(entry, $shape.1, form) }
    }};
}
