//! How a [`Mat`](super::Mat) holds its memory. Name these only to write code that takes owners
//! and views alike.

use std::marker::PhantomData;

use crate::runtime::buffer::Buffer;

/// The storage of a [`GpuMat`](super::GpuMat).
#[derive(Debug)]
pub struct Owned(pub(super) Buffer);

/// The storage of a [`MatView`](super::MatView).
#[derive(Clone, Copy, Debug)]
pub struct Shared<'a>(pub(super) &'a Buffer);

/// The storage of a [`MatViewMut`](super::MatViewMut). Other views may hold the same buffer, but
/// never the same pixels.
#[derive(Debug)]
pub struct Exclusive<'a>(pub(super) &'a Buffer, pub(super) PhantomData<&'a mut ()>);

/// Storage that can be read.
pub trait Storage: private::Sealed {
    /// The storage of a shared view taken through a borrow for `'s`. A view of a shared view
    /// lives as long as the original, however short that borrow is.
    type Shared<'s>: Storage + Copy
    where
        Self: 's;

    #[doc(hidden)]
    fn share(&self) -> Self::Shared<'_>;
}

/// Storage that can be written.
pub trait StorageMut: Storage {}

/// Storage that is borrowed.
pub trait View: Storage {}

impl View for Shared<'_> {}
impl View for Exclusive<'_> {}

impl Owned {
    pub(crate) fn of(buffer: Buffer) -> Self {
        Self(buffer)
    }
}

impl<'a> Shared<'a> {
    pub(crate) fn of(buffer: &'a Buffer) -> Self {
        Self(buffer)
    }
}

impl<'a> Exclusive<'a> {
    pub(crate) fn of(storage: &'a mut impl StorageMut) -> Self {
        Self(storage.buffer(), PhantomData)
    }

    /// The caller must see to it that nothing else has the view's pixels meanwhile.
    pub(crate) fn unchecked(buffer: &'a Buffer) -> Self {
        Self(buffer, PhantomData)
    }
}

mod private {
    pub trait Sealed {
        const IS_EXCLUSIVE_VIEW: bool = false;

        fn buffer(&self) -> &crate::runtime::buffer::Buffer;
    }
}

impl private::Sealed for Owned {
    fn buffer(&self) -> &Buffer {
        &self.0
    }
}

impl Storage for Owned {
    type Shared<'s> = Shared<'s>;

    fn share(&self) -> Shared<'_> {
        Shared(&self.0)
    }
}

impl StorageMut for Owned {}

impl private::Sealed for Shared<'_> {
    fn buffer(&self) -> &Buffer {
        self.0
    }
}

impl<'a> Storage for Shared<'a> {
    type Shared<'s>
        = Self
    where
        'a: 's;

    fn share(&self) -> Self {
        *self
    }
}

impl private::Sealed for Exclusive<'_> {
    const IS_EXCLUSIVE_VIEW: bool = true;

    fn buffer(&self) -> &Buffer {
        self.0
    }
}

impl<'a> Storage for Exclusive<'a> {
    type Shared<'s>
        = Shared<'s>
    where
        'a: 's;

    fn share(&self) -> Shared<'_> {
        Shared(self.0)
    }
}

impl StorageMut for Exclusive<'_> {}
