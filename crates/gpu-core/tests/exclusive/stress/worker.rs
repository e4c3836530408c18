//! One thread's random program.

use std::collections::VecDeque;
use std::time::Duration;
use std::{mem, thread};

use fastrand::Rng;
use gpu_core::{HostMat, HostMem, HostMemKind, MatView, Point, Rect, Result, Scale, Size, Stream};

use super::World;
use super::model::{Modelled, SIZE, noise};
use crate::support::{download, threads};

/// The results that a thread leaves unchecked, so that the host stays ahead of the device.
const OUTSTANDING: usize = 24;
const TILE: Size = Size::new(37, 9);

type Check = Box<dyn FnOnce() + Send>;

pub(super) struct Worker<'w> {
    world: &'w World,
    /// A stream that no other thread gives work.
    own: &'w Stream,
    random: Rng,
    operations: u64,
    checks: VecDeque<Check>,
    /// Page-locked memory, with what it must hold.
    pinned: (HostMem<u8>, Vec<u8>),
}

impl<'w> Worker<'w> {
    pub(super) fn new(world: &'w World, own: &'w Stream, random: Rng) -> Self {
        let pinned = HostMem::zeros(world.streams[0].device(), TILE, HostMemKind::PageLocked);
        Self {
            world,
            own,
            random,
            operations: 0,
            checks: VecDeque::new(),
            pinned: (pinned.unwrap(), vec![0; TILE.area()]),
        }
    }

    pub(super) fn run(mut self, operations: u64) {
        while self.operations < operations {
            let stream = self.any_stream();
            match self.random.u8(..20) {
                0 => stream
                    .batch(|stream| (0..self.random.u8(..16)).try_for_each(|_| self.step(stream))),
                1 => self.routine(stream),
                2 => self.routine(self.own),
                _ => self.step(stream),
            }
            .unwrap();
        }
        self.checks.into_iter().for_each(|check| check());
    }

    fn step(&mut self, stream: &Stream) -> Result<()> {
        self.operations += 1;
        match self.random.u8(..100) {
            0..40 => self.with_three(|this, sources, to| {
                let kind = this.random.u8(..8);
                this.element_wise(stream, kind, sources, to)
            }),
            40..70 => self.reduce(stream),
            70..82 => self.replace(stream),
            82..94 => self.transfer(stream),
            94..99 => self.copy_between_halves(stream),
            _ => stream.on_complete(|_| thread::sleep(Duration::from_micros(300))),
        }?;
        let due = self.checks.len().saturating_sub(OUTSTANDING);
        self.checks.drain(..due).for_each(|check| check());
        Ok(())
    }

    /// A batch that has the same kernels each time, and so becomes a graph. Other threads may take its
    /// matrices before it has ended.
    fn routine(&mut self, stream: &Stream) -> Result<()> {
        self.operations += 5;
        stream.batch(|stream| {
            self.with_three(|this, sources, to| {
                (0..5).try_for_each(|kind| this.element_wise(stream, kind, sources, to))
            })?;
            thread::yield_now();
            Ok(())
        })
    }

    fn size(&mut self) -> Size {
        match self.random.u8(..4) {
            0 => SIZE,
            _ => Size::new(self.random.usize(1..=SIZE.width), self.random.usize(1..=SIZE.height)),
        }
    }

    fn region(&mut self, Size { width, height }: Size) -> Rect {
        let (x, y) =
            (self.random.usize(..=SIZE.width - width), self.random.usize(..=SIZE.height - height));
        Rect::new(x, y, width, height)
    }

    /// Calls `work` with two matrices to read and a third to write. They are locked in the order of
    /// their numbers, so that no two threads wait for each other.
    fn with_three<T>(
        &mut self,
        work: impl FnOnce(&mut Self, [&Modelled; 2], &mut Modelled) -> T,
    ) -> T {
        let matrices = &self.world.matrices;
        let mut numbers = self.random.choose_multiple(0..matrices.len(), 3);
        numbers.sort_unstable();
        let target = numbers[self.random.usize(..3)];
        let (mut read, mut written) = (Vec::new(), None);
        for number in numbers {
            match number == target {
                true => written = Some(matrices[number].write().unwrap()),
                false => read.push(matrices[number].read().unwrap()),
            }
        }
        work(self, [&read[0], &read[1]], &mut written.unwrap())
    }

    fn element_wise(
        &mut self,
        stream: &Stream,
        kind: u8,
        sources: [&Modelled; 2],
        to: &mut Modelled,
    ) -> Result<()> {
        let size = self.size();
        let [(a, x), (b, y)] = sources.map(|source| source.read(self.region(size)));
        let (region, value) = (self.region(size), self.random.u8(..));
        match kind {
            0 => stream.fill(to.write(region, |_, _| value), value),
            1 => {
                let mut to = to.write(region, |at, old| if y[at] != 0 { x[at] } else { old });
                stream.copy_into(a, to.masked_mut(b))
            }
            2 => stream.min_into(a, b, to.write(region, |at, _| x[at].min(y[at]))),
            3 => stream.max_assign(to.write(region, |at, old| old.max(x[at])), a),
            4 => stream
                .eval_into(a.expr().abs_diff(b), to.write(region, |at, _| x[at].abs_diff(y[at]))),
            5 => {
                let temporary = self.any_stream().convert::<f32>(a, Scale::new(-1.0, 0.0))?;
                let to = to.write(region, |at, _| 255 - x[at]);
                stream.convert_into(&temporary, Scale::new(1.0, 255.0), to)
            }
            6 => {
                let (range, peak) = (self.any_stream().min_max(b)?, y.iter().max().unwrap());
                let to = to.write(region, |at, _| peak.saturating_sub(x[at]));
                stream.eval_into(range.max() - a, to)
            }
            _ => stream.copy_into(a, to.write(region, |at, _| x[at])),
        }
    }

    fn any_stream(&mut self) -> &'w Stream {
        self.random.choice(&self.world.streams).unwrap()
    }

    fn reduce(&mut self, stream: &Stream) -> Result<()> {
        let (source, size) = (self.random.choice(&self.world.matrices).unwrap(), self.size());
        let source = source.read().unwrap();
        let (view, pixels) = source.read(self.region(size));
        let check = match self.random.u8(..5) {
            0 => return stream.min_max(view).map(drop),
            1 | 2 => search(stream, view, &pixels)?,
            _ => {
                let (sum, expected) = (stream.sum(view)?, pixels.into_iter().map(i64::from).sum());
                Box::new(move || assert_eq!(sum.wait(), Ok(expected)))
            }
        };
        self.checks.push_back(check);
        Ok(())
    }

    /// Drops a matrix that other streams may still be using.
    fn replace(&mut self, stream: &Stream) -> Result<()> {
        self.with_three(|this, [from, _], to| {
            let new = match this.random.u8(..8) {
                0 => Modelled { matrix: stream.zeros(SIZE)?, pixels: vec![0; SIZE.area()] },
                1..4 => Modelled::random(stream, &mut this.random),
                _ => Modelled { matrix: stream.copy(&from.matrix)?, pixels: from.pixels.clone() },
            };
            let old = mem::replace(to, new);
            match this.random.u8(..16) {
                0 => drop_in_callback(stream, old),
                _ => Ok(()),
            }
        })
    }

    fn transfer(&mut self, stream: &Stream) -> Result<()> {
        let (matrix, region) =
            (self.random.choice(&self.world.matrices).unwrap(), self.region(TILE));
        let (pinned, held) = &mut self.pinned;
        let mut matrix = matrix.write().unwrap();
        match self.random.u8(..8) {
            0 | 1 => return stream.upload_async(pinned, matrix.write(region, |at, _| held[at])),
            2 | 3 => {
                let view;
                (view, *held) = matrix.read(region);
                return stream.download_async(view, pinned);
            }
            4 => assert!(pinned.as_slice()? == held),
            5 => {
                *held = noise(&mut self.random, TILE.area());
                pinned.as_mut_slice()?.copy_from_slice(held);
            }
            6 => {
                let fresh = noise(&mut self.random, TILE.area());
                stream.upload_into(
                    &HostMat::new(TILE, &fresh[..])?,
                    matrix.write(region, |at, _| fresh[at]),
                )?;
            }
            _ => {
                let (view, expected) = matrix.read(region);
                assert!(download(stream, view) == expected);
            }
        }
        Ok(())
    }

    fn copy_between_halves(&mut self, stream: &Stream) -> Result<()> {
        let width = self.random.usize(1..=SIZE.width / 2);
        let mut matrix = self.random.choice(&self.world.matrices).unwrap().write().unwrap();
        let both = Rect::new(0, 0, 2 * width, SIZE.height);
        let (_, old) = matrix.read(both);
        let both = matrix.write(both, |at, _| old[at - at % (2 * width) + at % width]);
        let [left, right] = both.into_split_cols(width)?;
        stream.copy_into(&left, right)
    }
}

fn drop_in_callback(stream: &Stream, matrix: Modelled) -> Result<()> {
    stream.on_complete(move |_| drop(matrix))?;
    // The library frees it on a thread of its own, which a run on one thread must not overlap.
    if threads() == 1 {
        stream.synchronize()?;
        stream.device().trim()?;
    }
    Ok(())
}

fn search(stream: &Stream, view: MatView<'_, u8>, pixels: &[u8]) -> Result<Check> {
    let first = |value: Option<&u8>| {
        let at = pixels.iter().position(|pixel| Some(pixel) == value).unwrap();
        (pixels[at], Point::new(at % view.cols(), at / view.cols()))
    };
    let expected = [first(pixels.iter().min()), first(pixels.iter().max())];
    let found = stream.min_max_loc(view)?;
    Ok(Box::new(move || {
        let found = found.wait().unwrap().unwrap();
        assert_eq!([(found.min, found.min_loc), (found.max, found.max_loc)], expected);
    }))
}
