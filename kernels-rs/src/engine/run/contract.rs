//! What a kernel demands of a launch.
//!
//! Each kernel states its operands as a [`Contract`], and gpu-core checks every launch against
//! that. So the one promise is made where the kernel is written, and launching it is safe.

use core::ops::Range;

use crate::engine::access::plane::{Batch, Plane};
use crate::types::element::{Depth, Element};

/// The matrices that a kernel reads and writes. All have one size.
#[derive(Clone, Copy, Debug)]
pub struct Contract {
    /// How the kernel steps along a row.
    pub items: Items,
    /// What it reads.
    pub inputs: Matrices,
    /// What it writes.
    pub outputs: Matrices,
    /// Whether it takes a mask.
    pub mask: Masking,
    /// Whether, without a mask, it writes every item of its outputs and reads none of them. A new
    /// matrix then need not be zeroed first.
    pub overwrites: bool,
}

impl Contract {
    /// A kernel with no mask that overwrites `outputs`.
    pub const fn new(items: Items, inputs: &'static [Item], outputs: &'static [Item]) -> Self {
        let (inputs, outputs) = (Matrices::Listed(inputs), Matrices::Listed(outputs));
        Self { items, inputs, outputs, mask: Masking::Never, overwrites: true }
    }

    /// The same for a kernel that always has a mask if `masked`, and otherwise never.
    #[must_use]
    pub const fn masked_if(self, masked: bool) -> Self {
        Self { mask: if masked { Masking::Always } else { Masking::Never }, ..self }
    }
}

/// What a kernel takes one step along a row to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Items {
    /// One byte. All matrices have the same pixel size.
    Bytes,
    /// One channel of a pixel. All matrices have the same channel count.
    Elements,
    /// A whole pixel.
    Pixels,
}

/// The inputs or the outputs of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Matrices {
    /// Exactly these, in this order.
    Listed(&'static [Item]),
    /// Those that its parameters describe, which its `ACCEPTS` checks.
    InParameters,
}

/// Whether a kernel takes a mask.
///
/// A reduction of [`Items::Pixels`] reads its mask as a matrix of bytes. Every other kernel reads
/// it as a [`RunMask`](crate::engine::access::mask::RunMask).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masking {
    /// It would ignore one.
    Never,
    /// It reads one without asking whether there is any.
    Always,
    /// It asks at run time.
    Optional,
}

/// The type of a matrix's items.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// The size of an element.
    pub element_bytes: usize,
    /// The type of an element, unless the kernel only moves bits.
    pub depth: Option<Depth>,
    /// The elements in an item, unless the kernel's parameters say.
    pub channels: Option<usize>,
}

impl Item {
    /// `channels` elements of `T`.
    pub const fn of<T: Element>(channels: usize) -> Self {
        Self { depth: Some(T::DEPTH), ..Self::bits::<T>(channels) }
    }

    /// `channels` elements of any type that has the size of `T`.
    pub const fn bits<T>(channels: usize) -> Self {
        Self { element_bytes: size_of::<T>(), depth: None, channels: Some(channels) }
    }

    /// Elements of `T`, for a gather that takes `C` channels at a time. With 1, a pixel may have any number.
    pub const fn gathered<T: Element>(channels: usize) -> Self {
        Self { depth: Some(T::DEPTH), ..Self::moved::<T>(channels) }
    }

    /// The same for a gather that only moves bits. It may take any pixel as units of the size of `T`.
    pub const fn moved<T>(channels: usize) -> Self {
        let item = Self::bits::<T>(channels);
        if channels == 1 { item.in_any_number() } else { item }
    }

    /// The same elements, in pixels of any channel count.
    #[must_use]
    pub const fn in_any_number(self) -> Self {
        Self { channels: None, ..self }
    }
}

/// What a launch really has, for a kernel to hold its parameters against.
#[derive(Clone, Copy, Debug)]
pub struct LaunchFacts<'a> {
    /// The matrices to read.
    pub inputs: &'a [MatrixFacts],
    /// The matrices to write.
    pub outputs: &'a [MatrixFacts],
    /// The addresses of other memory that may be read.
    pub tables: &'a [Range<usize>],
    /// The matrices that follow the first input.
    pub batch: Batch,
    /// The width and the height, if the launch keeps its rows as rows.
    pub grid: Option<[usize; 2]>,
}

/// One matrix of a launch.
#[derive(Clone, Copy, Debug)]
pub struct MatrixFacts {
    /// Where its rows are.
    pub plane: Plane,
    /// The type of its elements.
    pub depth: Depth,
    /// The elements in a pixel.
    pub channels: usize,
}
