//! Split, merge and selection of channels. They move bits, so `T` stands only for a size.
//!
//! They transpose a packet in registers, between pixels and planes.

use core::array::from_fn;
use core::hint::select_unpredictable;
use core::marker::PhantomData;

use bytemuck::Pod;

use crate::arch;
use crate::arch::words::{from_words, word_of};
use crate::engine::access::packet::lanes_for;
use crate::engine::access::plane::Position;
use crate::engine::access::sink::Sink;
use crate::engine::access::source::{Channel, Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::{Job, MAX_OPERANDS};
use crate::engine::run::kernel::Accepts;
use crate::engine::run::transform::{Producer, Transform};

/// For each channel of the output, the channel of the input that it takes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Order {
    /// One for each channel of the output, and then filler.
    pub picks: [u32; MAX_OPERANDS],
    /// How many channels the input has.
    pub channels: u32,
}

#[inline(always)]
fn transpose<T: Pod, const ROWS: usize, const COLS: usize>(
    from: &[[T; COLS]; ROWS],
) -> [[T; ROWS]; COLS] {
    if !arch::HAS_BYTE_LANES && size_of::<T>() < 4 && size_of_val(from).is_multiple_of(4) {
        transpose_words(from)
    } else {
        from_fn(|col| from_fn(|row| from[row][col]))
    }
}

/// Builds each word with at most three byte permutations, instead of a shift and mask per element.
#[inline(always)]
fn transpose_words<T: Pod, const ROWS: usize, const COLS: usize>(
    from: &[[T; COLS]; ROWS],
) -> [[T; ROWS]; COLS] {
    let size = size_of::<T>();
    let origin =
        |byte: usize| (byte / size % ROWS * COLS + byte / size / ROWS) * size + byte % size;
    let (word, nibble) = (|byte| word_of(from, origin(byte) / 4), |byte| origin(byte) as u32 % 4);
    from_words(|index| {
        let [a, b, c, d] = from_fn(|byte| 4 * index + byte);
        if size == 2 {
            let selector =
                nibble(a) | nibble(b) << 4 | (4 + nibble(c)) << 8 | (4 + nibble(d)) << 12;
            return arch::permute(word(a), word(c), selector);
        }
        let pair = |a, b| arch::permute(word(a), word(b), nibble(a) | (4 + nibble(b)) << 4);
        arch::permute(pair(a, b), pair(c, d), 0x5410)
    })
}

/// Pixels whose channels are separate planes.
#[derive(Clone, Copy)]
struct Planar<Plane, const C: usize>([Plane; C]);

impl<Plane: Source<Item: Pod>, const C: usize> Source for Planar<Plane, C> {
    type Item = [Plane::Item; C];
    type Fetched<const N: usize> = [Plane::Fetched<N>; C];

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise covers every plane.
        from_fn(|channel| unsafe { self.0[channel].fetch(at) })
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, fetched: Self::Fetched<N>) -> [Self::Item; N] {
        // Unpacking uses nothing of the plane itself, so the first can unpack for all.
        transpose(&fetched.map(|plane| self.0[0].unpack(plane)))
    }
}

impl<T: Pod, const C: usize> Sink for Planar<Matrix<T>, C> {
    type Item = [T; C];
    type Prepared<const N: usize> = ();

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, _: Position) {}

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, at: Position, (): (), pixels: [[T; C]; N]) {
        let planes = transpose(&pixels);
        for (plane, &items) in self.0.iter().zip(&planes) {
            // SAFETY: the caller's promise covers every plane.
            unsafe { plane.write(at, (), items) }
        }
    }
}

/// Input 0 into outputs 0 to `C`.
#[derive(Debug)]
pub struct Split<T, const C: usize>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<T: Pod, const C: usize> Transform for Split<T, C> {
    type Params = ();
    type Item = [T; C];
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::bits::<T>(C)], &[Item::bits::<T>(1); C]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = [T; C]> {
        Matrix::new(job.inputs[0])
    }

    #[inline(always)]
    fn sink(job: &Job, (): &()) -> impl Sink<Item = [T; C]> {
        Planar(from_fn(|channel| Matrix::new(job.outputs[channel])))
    }
}

/// Inputs 0 to `C` as pixels.
#[derive(Debug)]
pub struct Merge<T, const C: usize>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<T: Pod, const C: usize> Producer for Merge<T, C> {
    type Params = ();
    type Item = [T; C];
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::bits::<T>(1); C], &[Item::bits::<T>(C)]);
    /// Four planes of narrow elements get packets twice as long. With one chunk to store, working
    /// out the four addresses would cost more than the loads do.
    const LANES: usize =
        lanes_for(size_of::<[T; C]>()) * if C == 4 && size_of::<T>() < 4 { 2 } else { 1 };

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = [T; C]> {
        Planar(from_fn(|channel| Matrix::<T>::new(job.inputs[channel])))
    }
}

/// `TO` of the `FROM` channels of input 0.
#[derive(Debug)]
pub struct Select<T, const FROM: usize, const TO: usize>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses, and any pick gives one of the channels.
unsafe impl<T: Pod, const FROM: usize, const TO: usize> Producer for Select<T, FROM, TO> {
    type Params = Order;
    type Item = [T; TO];
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::bits::<T>(FROM)], &[Item::bits::<T>(TO)]);
    const LANES: usize = lanes_for(size_of::<[T; TO]>());

    #[inline(always)]
    unsafe fn source(job: &Job, order: &Order) -> impl Source<Item = [T; TO]> {
        Picked::<T, FROM, TO>(Matrix::new(job.inputs[0]), from_fn(|channel| order.picks[channel]))
    }
}

#[derive(Clone, Copy)]
struct Picked<T, const FROM: usize, const TO: usize>(Matrix<[T; FROM]>, [u32; TO]);

impl<T: Pod, const FROM: usize, const TO: usize> Source for Picked<T, FROM, TO> {
    type Item = [T; TO];
    type Fetched<const N: usize> = <Matrix<[T; FROM]> as Source>::Fetched<N>;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.fetch(at) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, fetched: Self::Fetched<N>) -> [[T; TO]; N] {
        let pixels = self.0.unpack(fetched);
        let makes_words = TO > 1 && size_of::<[T; TO]>() == 4;
        if !arch::HAS_BYTE_LANES && makes_words && size_of_val(&pixels).is_multiple_of(4) {
            return pick_words(&pixels, self.1);
        }
        // Registers cannot be indexed, and as planes, one select moves a whole word.
        let planes = transpose(&pixels);
        transpose(&from_fn(|channel| {
            let pick = self.1[channel];
            if size_of::<[T; N]>().is_multiple_of(4) {
                from_words(|word| choose::<_, FROM>(pick, |plane| word_of(&planes[plane], word)))
            } else {
                from_fn(|lane| choose::<_, FROM>(pick, |plane| planes[plane][lane]))
            }
        }))
    }
}

/// Pixels of one word each. A source pixel spans at most two, so each takes one byte permutation.
#[inline(always)]
fn pick_words<T: Pod, const FROM: usize, const TO: usize, const N: usize>(
    pixels: &[[T; FROM]; N],
    picks: [u32; TO],
) -> [[T; TO]; N] {
    let size = size_of::<T>();
    let nibble = |byte: usize| picks[byte / size] * size as u32 + (byte % size) as u32;
    let selector: u32 = (0..4).map(|byte| nibble(byte) << (4 * byte)).sum();
    from_words(|lane| {
        let (first, last) = (lane * FROM * size, (lane + 1) * FROM * size - 1);
        let [low, high] = [first, last].map(|byte| word_of(pixels, byte / 4));
        arch::permute(low, high, selector + 0x1111 * (first % 4) as u32)
    })
}

#[inline(always)]
fn choose<T, const COUNT: usize>(pick: u32, option: impl Fn(usize) -> T) -> T {
    (1..COUNT).fold(option(0), |kept, index| {
        select_unpredictable(pick == index as u32, option(index), kept)
    })
}

/// As [`Select`], from any number of channels. It reads only the elements that it needs.
#[derive(Debug)]
pub struct SelectFromMany<T, const TO: usize>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses, and `ACCEPTS` checks the picks.
unsafe impl<T: Pod, const TO: usize> Producer for SelectFromMany<T, TO> {
    type Params = Order;
    type Item = [T; TO];
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::bits::<T>(1).in_any_number()], &[Item::bits::<T>(TO)]);
    const LANES: usize = if size_of::<T>() < 4 { 4 } else { 1 };
    const ACCEPTS: Accepts<Order> = Some(|order, launch| {
        order.channels as usize == launch.inputs[0].channels
            && order.picks[..TO].iter().all(|&pick| pick < order.channels)
    });

    #[inline(always)]
    unsafe fn source(job: &Job, order: &Order) -> impl Source<Item = [T; TO]> {
        let channel =
            |pick: u32| Channel::<T>::new(job.inputs[0], pick as usize, order.channels as usize);
        Planar(from_fn(|index| channel(order.picks[index])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only the GPU takes the word path, so the host's other tests never reach it.
    #[test]
    fn words_transpose_bytes_and_halves() {
        fn check<T: Pod + PartialEq + From<u8>, const ROWS: usize, const COLS: usize>() {
            let from: [[T; COLS]; ROWS] =
                from_fn(|row| from_fn(|col| T::from((row * COLS + col) as u8 + 100)));
            assert!(transpose_words(&from) == from_fn(|col| from_fn(|row| from[row][col])));
        }
        check::<u8, 3, 16>();
        check::<u8, 16, 3>();
        check::<u8, 4, 4>();
        check::<u16, 2, 4>();
        check::<u16, 8, 3>();
    }

    #[test]
    fn a_word_takes_any_channels_of_its_pixel() {
        fn check<T: Pod + PartialEq + From<u8>, const FROM: usize, const TO: usize>() {
            let pixels: [[T; FROM]; 4] =
                from_fn(|lane| from_fn(|channel| T::from((lane * FROM + channel) as u8 + 100)));
            for order in 0..FROM.pow(TO as u32) {
                let picks: [usize; TO] = from_fn(|digit| order / FROM.pow(digit as u32) % FROM);
                let picked = pick_words(&pixels, picks.map(|pick| pick as u32));
                assert!(picked == pixels.map(|pixel| picks.map(|pick| pixel[pick])), "{picks:?}");
            }
        }
        check::<u8, 2, 4>();
        check::<u8, 3, 4>();
        check::<u8, 4, 4>();
        check::<u16, 2, 2>();
        check::<u16, 3, 2>();
        check::<u16, 4, 2>();
    }
}
