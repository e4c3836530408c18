//! Runs some of the kernels in lib.rs, checks their results, and times them beside built-in ones.

use std::time::Duration;

use anyhow::{Result, ensure};
use custom_kernel::neighbours::{CENSUS, Lens, UNDISTORT};
use custom_kernel::{CHANGE, LEVELS, Levels, MIN};
use gpumat::{Device, DeviceId, EventOptions, GpuMat, HostMat, Point, Rect, Size, Stream};

fn main() -> Result<()> {
    let stream = Device::best()?.stream()?;
    println!("device: {}", stream.device());
    find_a_change(&stream)?;
    look_at_neighbours(&stream)?;
    race_the_built_in_min(&stream)
}

fn find_a_change(stream: &Stream) -> Result<()> {
    let before = stream.filled::<[u8; 3]>(Size::new(1920, 1080), [100, 100, 100])?;
    let levels = Levels { gain: [1.5, 1.0, 0.5], offset: 4.0 };
    let mut after = stream.transform(&LEVELS, (levels, &before))?;
    ensure!(stream.download(&after)?.as_slice().iter().all(|&pixel| pixel == [154, 104, 54]));

    stream.fill(after.roi_mut(Rect::new(700, 300, 5, 5))?, 255)?;
    let [_, _, blue] = stream.min_max_loc_of(&CHANGE, (&before, &after))?.wait()?;
    let blue = blue.expect("the frames have pixels");
    ensure!((blue.min, blue.max, blue.max_loc) == (-46, 155, Point::new(700, 300)));
    println!("blue rose most at {}, by {}", blue.max_loc, blue.max);
    Ok(())
}

fn look_at_neighbours(stream: &Stream) -> Result<()> {
    let size = if stream.device().id() == DeviceId::Cpu { (320, 180) } else { (3840, 2160) };
    let (size, middle) = (Size::new(size.0, size.1), Point::new(size.0 / 2, size.1 / 2));
    let mut photo = stream.filled::<[u8; 3]>(size, 100)?;
    stream.fill(photo.roi_mut(Rect::new(middle.x, middle.y, 1, 1))?, 200)?;

    let (focal, centre) = ([size.width as f32; 2], [middle.x as f32, middle.y as f32]);
    let lens = Lens { focal, centre, radial: [0.2, 0.05, 0.0], tangential: [0.001; 2] };
    let mut straight = stream.transform(&UNDISTORT, (lens, size, &photo))?;
    let pixels = stream.download(&straight)?;
    ensure!(pixels[middle] == [200; 3] && pixels[Point::new(0, 0)] == [0; 3]);

    let grey = stream.select_channels::<u8>(&straight, &[1])?;
    let bits = stream.transform(&CENSUS, (size, &grey))?;
    ensure!(stream.download(&bits)?[middle] == 0b1111_1111);

    // Calls go round more frames than the cache holds.
    let frames = (0..16).map(|_| Ok((stream.copy(&grey)?, stream.copy(&bits)?)));
    let mut frames = frames.collect::<Result<Vec<_>>>()?;
    type Call<'a> = &'a dyn Fn(&GpuMat<u8>, &mut GpuMat<u8>) -> gpumat::Result<()>;
    let mut each_frame = |call: Call<'_>| {
        time(stream, || frames.iter_mut().try_for_each(|(from, to)| call(from, to)))
            .map(|all| all / 16)
    };
    let census = each_frame(&|from, to| stream.transform_into(&CENSUS, (size, from), to))?;
    let copy = each_frame(&|from, to| stream.copy_into(from, to))?;
    let undistort =
        time(stream, || stream.transform_into(&UNDISTORT, (lens, size, &photo), &mut straight))?;
    println!("{size}: {undistort:.1?} to undistort, {census:.1?} for a census, {copy:.1?} to copy");
    Ok(())
}

fn race_the_built_in_min(stream: &Stream) -> Result<()> {
    let side = if stream.device().id() == DeviceId::Cpu { 1024 } else { 16384 };
    let size = Size::new(side, side);
    let random = || -> Result<GpuMat<u8>> {
        let mut pixels = vec![0; side * side];
        fastrand::fill(&mut pixels);
        Ok(stream.upload(&HostMat::new(size, pixels)?)?)
    };
    let (a, b, mut to) = (random()?, random()?, random()?);

    for (layout, [left_a, left_b, left_to]) in [("whole", [0; 3]), ("views", [1, 7, 3])] {
        let from = |left| Rect::new(left, 0, side - left_b, side);
        let (a, b, mut to) =
            (a.roi(from(left_a))?, b.roi(from(left_b))?, to.roi_mut(from(left_to))?);
        stream.transform_into(&MIN, (a, b), &mut to)?;
        ensure!(
            stream.download(&to)?.as_slice() == stream.download(&stream.min(a, b)?)?.as_slice()
        );

        // In turns and on the same memory, so that neither has an advantage.
        let (mut custom, mut built_in) = ([Duration::ZERO; 7], [Duration::ZERO; 7]);
        for round in 0..7 {
            custom[round] = time(stream, || stream.transform_into(&MIN, (a, b), &mut to))?;
            built_in[round] = time(stream, || stream.min_into(a, b, &mut to))?;
        }
        let (custom, built_in) = (median(custom), median(built_in));
        println!("min of {size} u8, {layout}: {custom:.1?} as u8::min, {built_in:.1?} built in");
    }
    Ok(())
}

/// The time of a call, in a batch of 20.
fn time(stream: &Stream, mut call: impl FnMut() -> gpumat::Result<()>) -> Result<Duration> {
    let event = || stream.device().event(EventOptions::default());
    let (mut start, mut end) = (event()?, event()?);
    call()?;
    start.record(stream)?;
    (0..20).try_for_each(|_| call())?;
    end.record(stream)?;
    Ok(end.elapsed_since(&start)? / 20)
}

fn median(mut times: [Duration; 7]) -> Duration {
    times.sort();
    times[3]
}
