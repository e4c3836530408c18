//! Running users' own functions as kernels.

use bytemuck::Pod;
use gpu_kernels::custom::MAX_WORDS;
use gpu_kernels::custom::arguments::{Argument, kind};
use gpu_kernels::custom::outputs::Outcome;
use gpu_kernels::{MinMaxLocKernel, TransformKernel};
use smallvec::SmallVec;

use crate::launch::operands::{Items, Operands};
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::mat::arguments::{Destinations, Input, Mask, Views, one_mask};
use crate::mat::masked::Masked;
use crate::mat::{GpuMat, MatView};
use crate::ops::reduce::extrema::{Locations, locations};
use crate::runtime::buffer::Buffer;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::Pixel;

/// A launch's arguments, sorted by where the kernel finds them.
#[derive(Debug)]
pub struct BoundArguments<'a> {
    inputs: Views<'a>,
    tables: SmallVec<[&'a Buffer; 4]>,
    mask: Option<MatView<'a>>,
    grid: Option<Size>,
    /// The fingerprint, then the parameters and tables. A kernel takes only those that it has.
    words: [u64; MAX_WORDS],
    used_words: usize,
}

impl<'a> BoundArguments<'a> {
    fn new<A>(arguments: &'a impl Arguments<A>) -> Result<Self> {
        let (inputs, tables) = Default::default();
        let mut bound =
            Self { inputs, tables, mask: None, grid: None, words: [0; _], used_words: 1 };
        arguments.bind(&mut bound)?;
        Ok(bound)
    }

    /// The kernel's declaration has checked that there is room.
    fn push<T: Pod>(&mut self, value: &T) {
        bytemuck::cast_slice_mut(&mut self.words[self.used_words..])[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(value));
        self.used_words += size_of::<T>().div_ceil(size_of::<u64>());
    }

    fn operands<'b>(&'b self, outputs: &'b [MatView<'b>]) -> Operands<'b> {
        Operands {
            tables: &self.tables,
            grid: self.grid,
            ..Operands::new(Items::Pixels, &self.inputs, outputs, self.mask)
        }
    }
}

/// What the host passes for one argument of the kind `Kind`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not what the kernel's function takes here",
    note = "pass a matrix of its type for a pixel or a table, a `Size` for a `Point`, and a `T` for a `&T`"
)]
pub trait Bind<Kind> {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()>;
}

impl<P: Pixel, I: Input<Pixel = P>> Bind<kind::Matrix<P>> for I {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        bound.inputs.push(self.as_input());
        Ok(())
    }
}

impl Bind<kind::Grid> for Size {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        let layout = Layout::packed(*self, u8::TYPE)?;
        layout.require_size(*bound.grid.get_or_insert(*self), "grid")
    }
}

impl<T: Pod> Bind<kind::Parameter<T>> for T {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        bound.push(self);
        Ok(())
    }
}

impl<P: Pixel, I: Input<Pixel = P>> Bind<kind::Table<P>> for I {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        let table = self.as_input();
        if !table.is_continuous() {
            return Err(Error::invalid("a table must be continuous; copy it first"));
        }
        // Even an empty slice needs an aligned address.
        let address = if table.is_empty() {
            align_of::<P>()
        } else {
            table.plane().start.expose_provenance()
        };
        bound.push(&[address as u64, (table.rows() * table.cols()) as u64]);
        bound.tables.push(table.place().0);
        Ok(())
    }
}

/// A tuple with what the host passes for each argument of a kernel's function: a matrix for a
/// pixel or a table, a [`Size`] for a [`Point`](crate::Point), and a `T` for a `&T`.
///
/// [`Masked::new`] adds a one-channel mask to the tuple.
pub trait Arguments<Declared>: private::Sealed<Declared> {}

impl<Declared, T: private::Sealed<Declared>> Arguments<Declared> for T {}

mod private {
    pub trait Sealed<Declared> {
        fn bind<'a>(&'a self, bound: &mut super::BoundArguments<'a>) -> super::Result<()>;
    }
}

/// Implements the trait for this tuple, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($host:ident $declared:ident $value:ident $($rest:tt)*) => {
        tuples!(@this $host $declared $value $($rest)*);
        tuples!($($rest)*);
    };
    (@this $($host:ident $declared:ident $value:ident)+) => {
        impl<$($declared: Argument, $host: Bind<$declared::Kind>),+> private::Sealed<($($declared,)+)> for ($($host,)+) {
            fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
                let ($($value,)+) = self;
                $(<$host as Bind<$declared::Kind>>::bind($value, bound)?;)+
                Ok(())
            }
        }
    };
}

tuples!(A DA a B DB b C DC c D DD d E DE e F DF f G DG g H DH h);

impl<Declared, T: Arguments<Declared>, M: Mask> private::Sealed<Declared> for Masked<T, M> {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        bound.mask = one_mask(bound.mask, Some(self.mask.as_input()))?;
        self.view.bind(bound)
    }
}

impl<'a> BoundArguments<'a> {
    /// The size of the grid where no destination gives it.
    fn size(&self) -> Result<Size> {
        if self.grid.is_none() && self.inputs.is_empty() {
            return Err(Error::invalid(
                "the function takes no matrix and no `Point`, so nothing gives the size",
            ));
        }
        Ok(self.operands(&[]).size())
    }
}

/// # Your own kernels
///
/// `gpu_kernels::transform!` and `gpu_kernels::min_max_loc!` declare a plain function as a kernel,
/// which runs on both back ends with the library's vector loads. A panic in it is an error, after
/// which a GPU is unusable until the process restarts.
impl Stream {
    /// A new matrix of the function's results, with 0 where there is none.
    #[doc(alias = "gridTransformUnary", alias = "gridTransformBinary")]
    pub fn transform<A, O: Outcome<Outputs: Pixel>>(
        &self,
        kernel: &'static TransformKernel<A, O>,
        arguments: impl Arguments<A>,
    ) -> Result<GpuMat<O::Outputs>> {
        let mut bound = BoundArguments::new(&arguments)?;
        let (size, pixel) = (bound.size()?, <O::Outputs as Pixel>::TYPE);
        let matrix = if O::IS_PARTIAL || bound.mask.is_some() {
            self.zeros((size, pixel))?
        } else {
            // SAFETY: the kernel writes every pixel and reads none.
            unsafe { self.uninitialised((size, pixel)) }?
        };
        // SAFETY: the new matrix is of the function's result, and nobody else has it.
        unsafe { self.run_function(kernel, &mut bound, &[matrix.view()]) }?;
        Ok(matrix.assume())
    }

    /// Writes the function's results into a matrix, or into a tuple of them.
    #[doc(
        alias = "gridTransformUnary",
        alias = "gridTransformBinary",
        alias = "gridTransformTuple"
    )]
    pub fn transform_into<A, O: Outcome>(
        &self,
        kernel: &'static TransformKernel<A, O>,
        arguments: impl Arguments<A>,
        mut to: impl Destinations<Pixels = O::Outputs>,
    ) -> Result<()> {
        let (outputs, mask) = to.as_destinations();
        let mut bound = BoundArguments::new(&arguments)?;
        bound.mask = one_mask(bound.mask, mask)?;
        // SAFETY: the destinations are exclusive, and their types prove that they fit.
        unsafe { self.run_function(kernel, &mut bound, &outputs) }
    }

    /// As [`min_max_loc`](Self::min_max_loc), of the function's results. None is stored.
    #[doc(alias = "gridMinMaxLoc")]
    pub fn min_max_loc_of<A, O: Outcome<Outputs: Pixel>>(
        &self,
        kernel: &'static MinMaxLocKernel<A, O>,
        arguments: impl Arguments<A>,
    ) -> Result<Pending<Locations<O::Outputs>>> {
        let mut bound = BoundArguments::new(&arguments)?;
        let layout = Layout::packed(bound.size()?, <O::Outputs as Pixel>::TYPE)?;
        let entry;
        (entry, bound.words[0]) = kernel.entry(bound.mask.is_some());
        // SAFETY: the arguments' types prove that they fit, and each channel has two results.
        let queued = unsafe {
            self.reduce(entry, bound.words, bound.operands(&[]), 1, 2 * layout.pixel.channels())
        }?;
        let shape =
            ResultShape { width: layout.size.width, channels: layout.pixel.channels(), planes: 1 };
        Ok(Pending::new(RawPending { queued, shape }, locations::<O::Outputs>))
    }

    /// `outputs` must be exclusive and of the function's result, and `bound` its arguments.
    unsafe fn run_function<A, O>(
        &self,
        kernel: &'static TransformKernel<A, O>,
        bound: &mut BoundArguments<'_>,
        outputs: &[MatView<'_>],
    ) -> Result<()> {
        let entry;
        (entry, bound.words[0]) = kernel.entry(bound.mask.is_some());
        // SAFETY: the caller's promise is the same, and the words are as many as any kernel takes.
        unsafe { self.run_entry(entry, bound.words.as_ptr().cast(), bound.operands(outputs)) }
    }
}
