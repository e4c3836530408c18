//! The parts of an interpreter that have much code, and that most programs do without.
//!
//! Each is marked where it starts. The host leaves out those that a launch cannot reach before the driver
//! compiles the rest, which so takes a fraction of the time.

use core::marker::PhantomData;

use super::program::{Fetch, Operation, Program, Step};
use crate::arch::Case;
use crate::engine::access::form::Form;
use crate::types::element::{Depth, Element};

/// Reading an input of `T`.
pub(super) struct Reads<T>(PhantomData<T>);

impl<T: Element> Case for Reads<T> {
    const NUMBER: u32 = reading(T::DEPTH);
}

/// Storing as `T`.
pub(super) struct Writes<T>(PhantomData<T>);

impl<T: Element> Case for Writes<T> {
    const NUMBER: u32 = writing(T::DEPTH);
}

/// The number of the case that reads an input of `depth`.
pub const fn reading(depth: Depth) -> u32 {
    depth as u32
}

/// Of the one that stores it. All other cases come after these.
pub const fn writing(depth: Depth) -> u32 {
    Depth::ALL.len() as u32 + depth as u32
}

macro_rules! cases {
    ($($(#[$doc:meta])* $name:ident = $number:expr;)*) => {$(
        $(#[$doc])*
        pub(super) struct $name;

        impl Case for $name {
            const NUMBER: u32 = $number;
        }
    )*};
}

cases! {
    /// A number for each channel.
    ByChannel = 16;
    /// A division or a square root.
    Quotient = 17;
    /// What depends on the pixel's place.
    OfPixel = 18;
    /// An exponential or a logarithm.
    Exponent = 19;
    /// A power.
    Power = 20;
    /// An angle.
    Angle = 21;
    /// Whatever a mask takes.
    Masked = 22;
    /// Following a [script](super::script).
    Scripted = Form::CASE;
}

impl Step {
    fn cases(self) -> impl Iterator<Item = u32> {
        let of_operand = match self.operand {
            Fetch::Constants | Fetch::Results => Some(ByChannel::NUMBER),
            operand if operand.is_of_pixel() => Some(OfPixel::NUMBER),
            operand => operand.depth().map(reading),
        };
        let of_operation = match self.operation {
            Operation::Divide | Operation::Sqrt => Some(Quotient::NUMBER),
            Operation::Exp | Operation::Ln => Some(Exponent::NUMBER),
            Operation::Pow => Some(Power::NUMBER),
            Operation::Atan2 => Some(Angle::NUMBER),
            _ => None,
        };
        of_operand.into_iter().chain(of_operation)
    }
}

impl Program {
    /// A bit for each case that it reaches, in a launch that `is_masked` or not.
    pub(super) fn cases(&self, is_masked: bool) -> u32 {
        let cases = self.steps().iter().flat_map(|step| step.cases());
        cases.chain(is_masked.then_some(Masked::NUMBER)).fold(0, |bits, case| bits | 1 << case)
    }
}
