//! The operands that belong to a whole pixel: its place, and the elements of a matrix with one channel.

use super::program::{Fetch, Number};
use crate::arch;
use crate::engine::access::plane::Position;
use crate::math::saturate_cast;
use crate::types::element::{Depth, Element, with_element};

/// A matrix with one channel, which a program describes in three of its numbers.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// The address of its first row.
    pub start: usize,
    /// Bytes from one row to the next.
    pub pitch: usize,
    /// The type of its elements.
    pub depth: Depth,
}

impl Spread {
    /// Those numbers.
    pub fn to_numbers(self) -> [Number; 3] {
        [self.start, self.pitch, self.depth as usize].map(|word| Number(word as u64))
    }

    #[inline(always)]
    pub(super) fn of(number: impl Fn(u32) -> Number) -> Self {
        let named = |found, &depth: &Depth| if depth as u64 == number(2).0 { depth } else { found };
        let depth = Depth::ALL.iter().fold(Depth::U8, named);
        Self { start: number(0).0 as usize, pitch: number(1).0 as usize, depth }
    }
}

/// Fills `values` with such an `operand`, for the elements from `at` on in pixels of `channels`. `number`
/// gives the operand's numbers.
///
/// # Safety
/// It must be part of a valid program, and the launch have those elements.
#[inline(always)]
pub(super) unsafe fn fill<F: Element>(
    (operand, number): (Fetch, impl Fn(u32) -> Number),
    (at, channels): (Position, u32),
    values: &mut [F],
) {
    let (mut x, mut channel) = (at.x / channels as usize, (at.x % channels as usize) as u32);
    let columns = values.iter_mut().map(|value| {
        let column = x;
        (x, channel) = if channel + 1 == channels { (x + 1, 0) } else { (x, channel + 1) };
        (value, column)
    });
    match operand {
        Fetch::X => columns.for_each(|(value, x)| *value = saturate_cast(x as i32)),
        Fetch::Y => columns.for_each(|(value, _)| *value = saturate_cast(at.y as i32)),
        _ => {
            let Spread { start, pitch, depth } = Spread::of(number);
            let row = core::ptr::with_exposed_provenance_mut::<u8>(start + at.y * pitch);
            with_element!(depth, T => columns.for_each(|(value, x)| {
                // SAFETY: a valid program's matrix has each pixel of the launch.
                *value = saturate_cast(unsafe { arch::load_element::<T>(row.add(x * size_of::<T>())) })
            }))
        }
    }
}
