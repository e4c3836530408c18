//! The matrices of a launch.

use gpu_kernels::engine::access::plane::Batch;
use gpu_kernels::engine::run::contract::Items;
use gpu_kernels::engine::run::kernel::Extent;
use smallvec::SmallVec;

use crate::mat::MatView;
use crate::mat::output::{AnyDestination, AnyOutput};
use crate::runtime::buffer::Buffer;
use crate::runtime::record::{Access, Record};
use crate::types::geometry::Size;
use crate::types::pixel::PixelType;

/// The buffers that a launch can use without allocating: inputs, outputs, a mask and a few tables.
pub(super) const INLINE_BUFFERS: usize = 16;

/// The buffers that a launch reads and writes.
pub(super) type Uses<'a> = SmallVec<[(&'a Record, Access); INLINE_BUFFERS]>;

/// What a kernel is to work on. Launching checks all of it, so any operands are safe to try.
#[derive(Clone, Copy, Debug)]
pub struct Operands<'a> {
    pub(super) inputs: &'a [MatView<'a>],
    pub(super) outputs: &'a [AnyOutput<'a>],
    pub(super) mask: Option<MatView<'a>>,
    /// Memory of any size that the kernel reads through its parameters.
    pub(super) tables: &'a [&'a Buffer],
    /// The size of the grid if the kernel sees positions in it, so that rows must stay rows.
    pub(super) grid: Option<Size>,
    /// Where the matrices lie that follow the first input, and how many there are with it.
    pub(super) batch: (Batch, usize),
}

impl<'a> Operands<'a> {
    /// Matrices to read and to write, under a mask or not.
    pub fn new(
        inputs: &'a [MatView<'a>],
        outputs: &'a [AnyOutput<'a>],
        mask: Option<MatView<'a>>,
    ) -> Self {
        Self { inputs, outputs, mask, tables: &[], grid: None, batch: (Batch::SINGLE, 1) }
    }

    /// The same with one output.
    pub fn onto(inputs: &'a [MatView<'a>], to: &'a AnyDestination<'a>) -> Self {
        Self::new(inputs, std::slice::from_ref(&to.output), to.mask)
    }

    pub(crate) fn with_tables(self, tables: &'a [&'a Buffer]) -> Self {
        Self { tables, ..self }
    }

    /// The same for a kernel that sees positions in `grid`, if that is given.
    pub(crate) fn in_grid(self, grid: Option<Size>) -> Self {
        Self { grid, ..self }
    }

    pub(super) fn size(&self) -> Size {
        let first = self.inputs.first().map(MatView::size);
        self.grid.or(first).or(self.outputs.first().map(|output| output.size())).unwrap_or_default()
    }

    pub(super) fn extent(&self) -> Extent {
        Extent { pixels: self.size().area(), is_masked: self.mask.is_some() }
    }

    /// The type of the first output, or else of the first input.
    pub(super) fn leading_type(&self) -> Option<PixelType> {
        let output = self.outputs.first().map(|output| output.pixel_type());
        output.or(self.inputs.first().map(MatView::pixel_type))
    }

    /// Adds the buffers that it reads and writes to `uses`.
    pub(super) fn list_uses(&self, uses: &mut Uses<'a>) {
        let mut read = |buffer: &'a Buffer| uses.push((buffer.record(), Access::Read));
        self.inputs.iter().chain(&self.mask).for_each(|view| read(view.place().0));
        self.tables.iter().copied().for_each(read);
        self.outputs.iter().for_each(|it| uses.push((it.buffer().record(), Access::Write)));
    }
}

/// The size of an item of a matrix of `pixel`.
pub(super) fn item_bytes(items: Items, pixel: PixelType) -> usize {
    match items {
        Items::Bytes => 1,
        Items::Elements => pixel.depth().bytes(),
        Items::Pixels => pixel.bytes(),
    }
}

/// The items in a pixel.
pub(super) fn items_per_pixel(items: Items, pixel: PixelType) -> usize {
    match items {
        Items::Bytes => pixel.bytes(),
        Items::Elements => pixel.channels(),
        Items::Pixels => 1,
    }
}
