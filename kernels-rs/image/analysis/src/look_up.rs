//! Replacing each value by its entry in a table.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{each, each_in_rows};
use gpu_kernels::engine::access::packet::lanes_for;
use gpu_kernels::engine::access::plane::Position;
use gpu_kernels::engine::access::source::{Matrix, Source};
use gpu_kernels::engine::run::contract::{Contract, Item, Items};
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::kernel::Accepts;
use gpu_kernels::engine::run::transform::Producer;

use crate::MAX_CHANNELS;

/// Entries that follow each other in memory. The last stands for all later ones.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Table {
    /// The address of the first.
    pub start: usize,
    /// How many there are.
    pub entries: u32,
    /// The elements of each.
    pub channels: u32,
}

/// Looks up the values `I` of input 0 in a table of `U`. With `C` of 1, each channel has its own element of
/// an entry, unless there is only one. Otherwise a value becomes a whole entry of `C` elements.
#[derive(Debug)]
pub struct LookUp<I, U, const C: usize>(PhantomData<(I, U)>);

// SAFETY: the contract lists the matrices that it uses, and `ACCEPTS` finds the table among the launch's.
unsafe impl<I: Pod + Into<u32>, U: Pod, const C: usize> Producer for LookUp<I, U, C> {
    type Params = Table;
    type Item = [U; C];
    const CONTRACT: Contract = Contract::new(
        if C == 1 { Items::Elements } else { Items::Pixels },
        &const { [Item::bits::<I>(1)] },
        &const { [Item::bits::<U>(C)] },
    );
    const LANES: usize = lanes_for(size_of::<[U; C]>());
    const ACCEPTS: Accepts<Table> = Some(|&Table { start, entries, channels }, launch| {
        let bytes = u64::from(entries) * u64::from(channels) * size_of::<U>() as u64;
        (1..=1 << 16).contains(&entries)
            && (1..=MAX_CHANNELS).contains(&channels)
            && start.is_multiple_of(size_of::<U>())
            && launch
                .tables
                .iter()
                .any(|it| it.contains(&start) && (it.end - start) as u64 >= bytes)
    });

    #[inline(always)]
    unsafe fn source(job: &Job, &table: &Table) -> impl Source<Item = [U; C]> {
        let start = core::ptr::with_exposed_provenance_mut(table.start);
        let row =
            Image { start, pitch: 0, width: table.entries, height: 1, channels: table.channels };
        // SAFETY: the table has been accepted, and nothing writes it.
        let elements = unsafe { Cells::new(row) };
        Entries::<I, U, C> { values: Matrix::new(job.inputs[0]), elements, table }
    }
}

#[derive(Clone, Copy)]
struct Entries<I, U, const C: usize> {
    values: Matrix<I>,
    elements: Cells<U>,
    table: Table,
}

impl<I: Pod + Into<u32>, U: Pod, const C: usize> Source for Entries<I, U, C> {
    type Item = [U; C];
    /// The values, and where they start.
    type Fetched<const N: usize> = (<Matrix<I> as Source>::Fetched<N>, usize);

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise is the same.
        (unsafe { self.values.fetch::<N>(at) }, at.x)
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, (values, x): Self::Fetched<N>) -> [[U; C]; N] {
        let (values, Table { entries, channels, .. }) =
            (self.values.unpack::<N>(values), self.table);
        if C == 1 && channels == 1 {
            return each(|lane| [self.elements.get(values[lane].into(), 0); C]);
        }
        let mut channel = if C == 1 { (x % channels as usize) as u32 } else { 0 };
        let firsts: [u32; N] = each(|lane| {
            let first = values[lane].into().min(entries - 1) * channels + channel;
            channel = if C > 1 || channel + 1 == channels { 0 } else { channel + 1 };
            first
        });
        each_in_rows(|lane, further| self.elements.get(firsts[lane] + further as u32, 0))
    }
}
