//! A kernel parameter that holds tables.
//!
//! Rust moves a parameter to local memory as soon as it is indexed at run time, once for every
//! thread. A GPU can index it where it lies, in the constant cache, so this reads it there.

use core::marker::PhantomData;

use crate::arch;

/// A `T` within the kernel's second parameter.
#[derive(Debug)]
pub struct Parameter<'a, T> {
    address: *const u8,
    borrow: PhantomData<&'a T>,
}

impl<T> Clone for Parameter<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Parameter<'_, T> {}

impl<'a, T> Parameter<'a, T> {
    /// Refers to `value`.
    ///
    /// # Safety
    /// It must lie `offset` bytes into the kernel's second parameter.
    #[inline(always)]
    pub unsafe fn new(value: &'a T, offset: usize) -> Self {
        Self { address: arch::locate_parameter(value, offset), borrow: PhantomData }
    }

    /// Entry `index` of the table of `E` at `offset` within the `T`. `E` is made of whole words.
    ///
    /// # Safety
    /// There must be such an entry.
    #[inline(always)]
    pub unsafe fn entry<E: Copy>(self, offset: usize, index: u32) -> E {
        let table = self.address.wrapping_add(offset).cast::<E>();
        // SAFETY: the caller vouches for the entry.
        unsafe { arch::read_parameter(table.wrapping_add(index as usize)) }
    }
}
