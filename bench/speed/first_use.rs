//! What the first use of an expression costs beyond its second, once the interpreter is loaded.

use std::time::Instant;

use anyhow::Result;
use gpu_core::{Expr, Size, Stream};

use crate::timer::median;

const EXPRESSIONS: u32 = 1000;

pub(crate) fn report(stream: &Stream) -> Result<()> {
    let zeros = || stream.zeros::<u8>(Size::new(1920, 1080));
    let (a, b, mut to) = (zeros()?, zeros()?, zeros()?);
    // The digits of its number choose its operations, so no two are alike.
    let expression = |number: u32| -> Expr<'_, f64> {
        (0..5).fold(a.expr() - &b, |x, digit| match number >> (2 * digit) & 3 {
            0 => x.abs(),
            1 => x * number as f64,
            2 => x.max(&b),
            _ => x + &a,
        })
    };
    let mut seconds = |number| {
        let start = Instant::now();
        stream.eval_into(expression(number), &mut to)?;
        stream.synchronize()?;
        anyhow::Ok(start.elapsed().as_secs_f64())
    };
    seconds(EXPRESSIONS)?;
    let extra = (0..EXPRESSIONS).map(|number| Ok(seconds(number)? - seconds(number)?));
    let mut extra = extra.collect::<Result<Vec<_>>>()?;
    let (typical, worst) = (1e6 * median(&mut extra), 1e6 * extra[extra.len() - 1]);
    println!("\nfirst use of an expression: {typical:+.1} µs at the median, {worst:+.1} at worst");
    Ok(())
}
