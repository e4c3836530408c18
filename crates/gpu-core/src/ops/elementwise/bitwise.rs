//! And, or, exclusive or and not, on the bits of each element.

use gpu_kernels::Depth;
use gpu_kernels::families::builtin::{GATE_OF_MATRICES, GATE_WITH_SCALAR};
use gpu_kernels::families::elementwise::bitwise::{Gate, ScalarGate};
use gpu_kernels::families::elementwise::pattern::Pattern;

use crate::launch::operands::Operands;
use crate::mat::arguments::{AnyOperand, Destination, Input, Operand};
use crate::mat::output::AnyDestination;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;

macro_rules! gates {
    ($($gate:ident = $symbol:literal: $new:ident, $into:ident;)*) => {$(
        #[doc = concat!("A new matrix with `a ", $symbol, " b`.")]
        pub fn $new<P: PixelKind>(&self, a: impl Input<Pixel = P>, b: impl Operand<P>) -> Result<GpuMat<P>> {
            let a = a.as_view();
            self.new_matrix(a.spec(), |to| self.gate(Gate::$gate, a.into_dyn(), b.as_operand(), to.under(None)))
        }

        #[doc = concat!("Writes `a ", $symbol, " b` into `to`.")]
        pub fn $into<P: PixelKind>(
            &self,
            a: impl Input<Pixel = P>,
            b: impl Operand<P>,
            mut to: impl Destination<Pixel = P>,
        ) -> Result<()> {
            self.gate(Gate::$gate, a.as_input(), b.as_operand(), to.as_destination())
        }
    )*};
}

/// # Bits
///
/// `b` is a matrix of `a`'s size and type, or a [`Scalar`](crate::Scalar), which is first converted to that
/// type. A float is taken as its bits. A destination may be masked.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let flags = stream.upload(&HostMat::new(Size::new(2, 1), vec![0b0110u8, 0b1111])?)?;
/// let low = stream.bitwise_and(&flags, 0b0011)?;
/// assert_eq!(stream.download(&stream.bitwise_xor(&flags, &low)?)?.as_slice(), [0b0100, 0b1100]);
/// assert_eq!(stream.download(&stream.bitwise_not(&flags)?)?.as_slice(), [249, 240]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    gates! {
        AND = "&": bitwise_and, bitwise_and_into;
        OR = "|": bitwise_or, bitwise_or_into;
        XOR = "^": bitwise_xor, bitwise_xor_into;
    }

    /// A new matrix with `!a`.
    pub fn bitwise_not<P: PixelKind>(&self, a: impl Input<Pixel = P>) -> Result<GpuMat<P>> {
        let a = a.as_view();
        self.new_matrix(a.spec(), |to| self.invert(a.into_dyn(), to.under(None)))
    }

    /// Writes `!a` into `to`.
    pub fn bitwise_not_into<P: PixelKind>(
        &self,
        a: impl Input<Pixel = P>,
        mut to: impl Destination<Pixel = P>,
    ) -> Result<()> {
        self.invert(a.as_input(), to.as_destination())
    }

    fn invert(&self, a: MatView<'_>, to: AnyDestination<'_>) -> Result<()> {
        self.gate_with_scalar(a, ScalarGate(Pattern::new(&[255.0], Depth::U8), Gate::XOR), to)
    }

    fn gate(
        &self,
        gate: Gate,
        a: MatView<'_>,
        b: AnyOperand<'_>,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        match b {
            AnyOperand::Scalar(b) => {
                self.gate_with_scalar(a, ScalarGate(b.pattern(a.pixel_type())?, gate), to)
            }
            AnyOperand::Matrix(b) => {
                to.pixel_type().require(a.pixel_type(), "destination")?;
                b.layout().require_like(a.layout(), "second operand")?;
                let kernel = &GATE_OF_MATRICES.get(to.is_masked())[a.depth()];
                Operands::onto(&[a, b], &to).transform(self, kernel, &gate)
            }
        }
    }

    fn gate_with_scalar(
        &self,
        a: MatView<'_>,
        gate: ScalarGate,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        to.pixel_type().require(a.pixel_type(), "destination")?;
        Operands::onto(&[a], &to).transform(
            self,
            &GATE_WITH_SCALAR.get(to.is_masked())[a.depth()],
            &gate,
        )
    }
}
