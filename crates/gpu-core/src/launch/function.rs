//! Launching users' functions, whose argument types vouch for what their parameters point to.

use bytemuck::Pod;
use gpu_kernels::custom::MAX_WORDS;
use gpu_kernels::custom::arguments::{Argument, kind};
use gpu_kernels::custom::image::MAX_SIDE;
use gpu_kernels::engine::run::kernel::Needs;
use gpu_kernels::{MinMaxLocKernel, TransformKernel};
use smallvec::SmallVec;

use super::operands::Operands;
use crate::backend::Parameter;
use crate::mat::MatView;
use crate::mat::arguments::{Input, Mask, Views};
use crate::mat::masked::Masked;
use crate::mat::output::{AnyOutput, one_mask};
use crate::runtime::buffer::Buffer;
use crate::runtime::results::QueuedResults;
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
    fn of<A>(arguments: &'a impl Arguments<A>) -> Result<Self> {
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

    fn operands<'b>(&'b self, outputs: &'b [AnyOutput<'b>]) -> Operands<'b> {
        Operands {
            tables: &self.tables,
            grid: self.grid,
            ..Operands::new(&self.inputs, outputs, self.mask)
        }
    }
}

/// What the host passes for one argument of the kind `Kind`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not what the kernel's function takes here",
    note = "pass a matrix of its type for a pixel, an image or a table, a `Size` for a `Point`, and a `T` for a `&T`"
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

impl<P: Pixel, I: Input<Pixel = P>> Bind<kind::Image<P>> for I {
    fn bind<'a>(&'a self, bound: &mut BoundArguments<'a>) -> Result<()> {
        let image = self.as_input();
        let (size, sides) = (image.size(), [image.cols(), image.rows()]);
        let pitch = u32::try_from(if size.height > 1 { image.pitch() } else { 0 }).ok();
        let has_sides = sides.iter().all(|side| (1..=MAX_SIDE).contains(side));
        let Some(pitch) = pitch.filter(|_| has_sides) else {
            return Err(Error::invalid(format!(
                "an `Image` has sides of 1 to {MAX_SIDE} and rows less than 4 GiB apart, but this is {size}"
            )));
        };
        let address = image.plane().start.expose_provenance() as u64;
        bound.push(&[address, pitch.into(), bytemuck::cast(sides.map(|side| side as u32))]);
        bound.tables.push(image.place().0);
        Ok(())
    }
}

/// A tuple with what the host passes for each argument of a kernel's function: a matrix for a
/// pixel, an image or a table, a [`Size`] for a [`Point`](crate::Point), and a `T` for a `&T`.
///
/// [`Masked::new`] adds a one-channel mask to the tuple.
#[diagnostic::on_unimplemented(
    message = "the kernel's function takes `{Declared}`, but the arguments are `{Self}`",
    note = "pass a tuple with one value for each, in that order; for a single one, write `(value,)`"
)]
pub trait Arguments<Declared>: private::Sealed<Declared> {}

impl<Declared, T: private::Sealed<Declared>> Arguments<Declared> for T {}

mod private {
    #[diagnostic::on_unimplemented(
        message = "the kernel's function takes `{Declared}`, but the arguments are `{Self}`",
        note = "pass a tuple with one value for each, in that order; for a single one, write `(value,)`"
    )]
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

/// A function's kernel together with the arguments that it declared.
pub(crate) struct FunctionCall<'a, Kernel: 'static> {
    kernel: &'static Kernel,
    arguments: BoundArguments<'a>,
}

impl<Kernel> FunctionCall<'_, Kernel> {
    /// The size of the grid where no destination gives it.
    pub(crate) fn size(&self) -> Result<Size> {
        if self.arguments.grid.is_none() && self.arguments.inputs.is_empty() {
            return Err(Error::invalid(
                "the function takes no matrix and no `Point`, so nothing gives the size",
            ));
        }
        Ok(self.arguments.operands(&[]).size())
    }
}

impl<'a, A, O> FunctionCall<'a, TransformKernel<A, O>> {
    pub(crate) fn transform(
        kernel: &'static TransformKernel<A, O>,
        arguments: &'a impl Arguments<A>,
    ) -> Result<Self> {
        Ok(Self { kernel, arguments: BoundArguments::of(arguments)? })
    }

    /// Enqueues it, under `mask` unless its arguments brought one.
    pub(crate) fn write(
        self,
        stream: &Stream,
        outputs: &[AnyOutput<'_>],
        mask: Option<MatView<'a>>,
    ) -> Result<()> {
        let Self { kernel, mut arguments } = self;
        arguments.mask = one_mask(arguments.mask, mask)?;
        let (entry, fingerprint) = kernel.entry(arguments.mask.is_some());
        arguments.words[0] = fingerprint;
        let operands = arguments.operands(outputs);
        operands.check(stream, entry)?;
        // SAFETY: the words were packed from the types that the kernel declared, and are as many as
        // any kernel takes. Their tables are among the operands.
        unsafe {
            operands.transform_checked(stream, entry, Parameter::of(&arguments.words), Needs::USUAL)
        }
    }
}

impl<'a, A, O> FunctionCall<'a, MinMaxLocKernel<A, O>> {
    pub(crate) fn search(
        kernel: &'static MinMaxLocKernel<A, O>,
        arguments: &'a impl Arguments<A>,
    ) -> Result<Self> {
        Ok(Self { kernel, arguments: BoundArguments::of(arguments)? })
    }

    /// Enqueues it.
    pub(crate) fn reduce(self, stream: &Stream) -> Result<Option<QueuedResults>> {
        let Self { kernel, mut arguments } = self;
        let (entry, fingerprint) = kernel.entry(arguments.mask.is_some());
        arguments.words[0] = fingerprint;
        let operands = arguments.operands(&[]);
        operands.check(stream, entry)?;
        // SAFETY: as for a transform.
        unsafe { operands.reduce_checked(stream, entry, arguments.words, Needs::USUAL) }
    }
}
