//! Pitched pointers, which carry a matrix from the host into a hand-written kernel.

/// The rows of a matrix of `P`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PtrStep<P> {
    /// The first pixel, in device memory.
    pub data: *mut P,
    /// Bytes from one row to the next.
    pub step: usize,
}

impl<P> PtrStep<P> {
    /// The address of the pixel in column `x` of row `y`. Nothing checks that there is one.
    #[inline(always)]
    pub fn at(self, x: usize, y: usize) -> *mut P {
        self.data.wrapping_byte_add(y.wrapping_mul(self.step)).wrapping_add(x)
    }
}

/// The rows of a matrix of `P`, and its size.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PtrStepSz<P> {
    /// Where the rows are.
    pub ptr: PtrStep<P>,
    /// The width.
    pub cols: usize,
    /// The height.
    pub rows: usize,
}

impl<P> PtrStepSz<P> {
    /// The address of the pixel in column `x` of row `y`, if there is one.
    #[inline(always)]
    pub fn get(self, x: usize, y: usize) -> Option<*mut P> {
        (x < self.cols && y < self.rows).then(|| self.ptr.at(x, y))
    }
}
