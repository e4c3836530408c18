//! The choices of a launch that the driver compiles into a kernel as constants.
//!
//! A kernel names them in one function, which both sides run. The host collects their values, and writes those
//! into the PTX before the driver sees it. On the GPU each choice is then a constant, so the driver drops the
//! code of every other option. PTX that the host has left *open* reads them as any other parameter.

use core::hint::select_unpredictable;
use core::mem::transmute_copy;

use bytemuck::NoUninit;

use super::image::Image;
use crate::arch;

/// The value of each choice, in the order in which the kernel names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// The first is 0 if it is open. The choices follow.
    words: [u32; arch::FORM_WORDS],
    named: usize,
    /// What replaces the limit on a thread's registers, if the kernel has one. The host lifts it if it is too few.
    pub registers: Option<u8>,
}

impl Form {
    /// No choice is fixed, so its code serves any launch.
    pub const OPEN: Self = Self { words: [0; _], named: 1, registers: None };

    /// The number of the marked case that open code never reaches, and any other may.
    pub const CASE: u32 = 23;

    /// The one that the running kernel was compiled in. A CPU's is open.
    ///
    /// # Safety
    /// It must be given the choices that the host named for this launch, in their order.
    #[inline(always)]
    pub unsafe fn compiled() -> Self {
        Self { words: arch::form_words(), ..Self::OPEN }
    }

    /// What the host writes into the PTX.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Names a choice. Each new value of it compiles the kernel again.
    #[inline(always)]
    pub fn fix<T: NoUninit>(&mut self, choice: &mut T) {
        self.fix_or(choice, *choice);
    }

    /// The same for a choice that only saves work. Open code has `safe` in its place, which suits any launch.
    #[inline(always)]
    pub fn fix_or<T: NoUninit>(&mut self, choice: &mut T, safe: T) {
        let words_of = |value: &T| {
            let mut words = [0u32; 2];
            bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(value));
            words
        };
        let mut words = words_of(if cfg!(target_arch = "nvptx64") { &safe } else { choice });
        for word in &mut words[..size_of::<T>().div_ceil(4)] {
            match cfg!(target_arch = "nvptx64") {
                true => {
                    *word = select_unpredictable(self.words[0] == 0, *word, self.words[self.named])
                }
                false => (self.words[0], self.words[self.named]) = (1, *word),
            }
            self.named += 1;
        }
        // SAFETY: these are the bits of `safe`, or those that the host found in this very choice.
        *choice = unsafe { transmute_copy(&words) };
    }

    /// Names whether the launch has that operand.
    #[inline(always)]
    pub fn fix_presence(&mut self, image: &mut Image) {
        let mut exists = image.exists();
        self.fix(&mut exists);
        image.height = if exists { image.height.max(1) } else { 0 };
    }
}
