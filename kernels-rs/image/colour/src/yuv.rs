//! Frames whose pixels share their chroma.

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::components::{Components, Decoding, Mix};
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{each, each_in_rows};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::access::words::clamped;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

const BYTES: Item = Item::of::<u8>(1).in_any_number();
/// The pairs of rows in a patch of [`DecodeWords`].
const PAIRS: usize = 2;

/// The frame whose components are in sources 0 to 2, as `C` channels of output 0.
#[derive(Debug)]
pub struct Decode<const C: usize>;

// SAFETY: it lists its operands, and writes each pair of rows of its patch, or the one that is left.
unsafe impl<const C: usize, const N: usize> Gather<N> for Decode<C> {
    type Params = Decoding;
    const SOURCES: &[Item] = &[BYTES; 3];
    const OUTPUTS: &[Item] = &[Item::of::<u8>(C)];
    const CPU_ROWS: Option<u32> = Some(32);

    fn cover(images: &Images, _: &Decoding) -> Option<Cover> {
        images.sources[2].exists().then(|| Cover::of::<C>(images.outputs[0], 4))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, decoding: &Decoding, patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let (from, to) = unsafe {
            (
                Components::new(each(|plane| images.sources[plane]), *decoding),
                Canvas::<u8, C, N>::new(images.outputs[0]),
            )
        };
        let items = patch.items();
        let read = from.pairs_of_rows::<N>(each(|index| items[index] as i32));
        for top in patch.rows.clone().step_by(2) {
            let rows = read(top as i32);
            for row in 0..2 {
                let element = |index: usize, channel: usize| {
                    rows[row].get(channel).map_or(u8::MAX, |plane| plane[index])
                };
                to.put_row(patch, top + row as u32, each_in_rows(element));
            }
        }
    }
}

/// The same for NV12 or NV21 whose rows are whole, aligned words. Each operand has a word where
/// [`Decode`]'s has a byte, so an item is four pixels.
#[derive(Debug)]
pub struct DecodeWords<const C: usize>;

// SAFETY: as for `Decode`.
unsafe impl<const C: usize, const N: usize> Gather<N> for DecodeWords<C> {
    type Params = Mix;
    const SOURCES: &[Item] = &[Item::bits::<u32>(1); 2];
    const OUTPUTS: &[Item] = &[Item::bits::<u32>(C)];

    fn cover(images: &Images, _: &Mix) -> Option<Cover> {
        images.sources[1].exists().then(|| Cover::of::<C>(images.outputs[0], 2 * PAIRS as u32))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, mix: &Mix, patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let ([luma, chroma], to) = unsafe {
            (
                each(|plane| Pixels::<u32, 1>::new(images.sources[plane])),
                Canvas::<u32, C, N>::new(images.outputs[0]),
            )
        };
        let (items, top) = (patch.items(), patch.rows.start);
        let read = |plane: Pixels<u32, 1>, y: u32| {
            each::<_, N>(|index| plane.read(items[index] as i32, y as i32, 0)[0])
        };
        let lumas: [_; 2 * PAIRS] = each(|row| read(luma, top + row as u32));
        let chromas: [_; PAIRS] = each(|pair| read(chroma, top / 2 + pair as u32));
        for row in 0..2 * PAIRS {
            let words = each(
                #[inline(always)]
                |index| {
                    let [ys, pairs] =
                        [lumas[row][index], chromas[row / 2][index]].map(u32::to_le_bytes);
                    let colours: [_; 4] =
                        each(|x| mix.unclamped([ys[x], pairs[x & 2], pairs[x | 1]]));
                    let element = |byte: usize| *colours[byte / C].get(byte % C).unwrap_or(&255);
                    each(|word| clamped(each(|byte| element(4 * word + byte))))
                },
            );
            to.put_row(patch, top + row as u32, words);
        }
    }
}

/// Sources 0 to 2 as luma in output 0, and as the chroma of each square's first pixel. That goes to
/// outputs 1 and 2 or, if there is only the one, to its two channels.
#[derive(Debug)]
pub struct Encode;

// SAFETY: it lists its operands, and the cover has checked that their squares are all of them.
unsafe impl<const N: usize> Gather<N> for Encode {
    type Params = Decoding;
    const SOURCES: &[Item] = &[BYTES; 3];
    const OUTPUTS: &[Item] = &[Item::of::<u8>(1), BYTES, Item::of::<u8>(1)];

    fn cover(images: &Images, _: &Decoding) -> Option<Cover> {
        let [luma, first, second] = images.outputs;
        let fits = luma.size() == first.size().map(|side| 2 * side)
            && if second.exists() {
                second.size() == first.size() && first.channels == 1
            } else {
                first.channels == 2
            };
        (fits && images.sources[2].exists()).then(|| Cover::of::<1>(luma, 2))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, decoding: &Decoding, patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let from = unsafe { Components::new(each(|plane| images.sources[plane]), *decoding) };
        // SAFETY: as above.
        let [luma, first, second] =
            images.outputs.map(|image| unsafe { Canvas::<u8, 1, N>::new(image) });
        let (columns, top) = (patch.items(), patch.rows.start);
        let rows: [[_; N]; 2] =
            each(|row| each(|index| from.read(columns[index] as i32, (top + row as u32) as i32)));
        for row in 0..2 {
            luma.put_row(patch, top + row as u32, each(|index| [rows[row][index][0]]));
        }
        for (index, [_, a, b]) in rows[0].into_iter().enumerate() {
            let Some(x) = patch.item(index).filter(|x| x.is_multiple_of(2)) else { continue };
            if images.outputs[2].exists() {
                first.put(x / 2, top / 2, [a]);
                second.put(x / 2, top / 2, [b]);
            } else {
                first.put(x, top / 2, [a]);
                first.put(x + 1, top / 2, [b]);
            }
        }
    }
}
