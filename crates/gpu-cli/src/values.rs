//! Numbers, lists and depths, as people type them or paste them from a program.

use gpu_core::{Depth, Rect};

/// A number, or a fraction such as 1/255.
pub(crate) fn number(text: &str) -> Result<f64, &'static str> {
    let parse = |text: &str| {
        let number = text.trim().replace('−', "-").parse::<f64>();
        number.or(Err("expected a number such as 2, -0.5, 1e-3 or 1/255"))
    };
    let Some((above, below)) = text.split_once('/') else { return parse(text) };
    match parse(below)? {
        0.0 => Err("a fraction cannot divide by zero"),
        below => Ok(parse(above)? / below),
    }
}

/// The items of a list, which may be in round or square brackets. Spaces separate items only where
/// no comma does, so that the decimal commas of `1,5 2,5` are not taken for four numbers.
fn items(text: &str) -> Vec<&str> {
    let text = text.trim();
    let within = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    let text = within('(', ')').or(within('[', ']')).unwrap_or(text).trim();
    match text.contains(',') {
        true => text.split_terminator(',').map(str::trim).collect(),
        false => text.split_whitespace().collect(),
    }
}

/// The numbers of a list, if that is what `text` is.
pub(crate) fn scalar(text: &str) -> Option<Vec<f64>> {
    let numbers = items(text).into_iter().map(|item| number(item).ok());
    numbers.collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty())
}

/// Whether `text` has nothing but numbers and commas, which makes it a scalar even where a file
/// has that name.
pub(crate) fn is_plain_scalar(text: &str) -> bool {
    text.split(',').all(|item| item.trim().parse::<f64>().is_ok())
}

pub(crate) fn region(text: &str) -> Result<Rect, &'static str> {
    match items(text).into_iter().map(str::parse).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[x, y, width, height]) => Ok(Rect::new(x, y, width, height)),
        _ => Err("expected four whole numbers that are not negative, such as 5,3,640,480"),
    }
}

/// A depth by gpumat's name, NumPy's or OpenCV's: `u8`, `uint8` or `CV_8U`.
pub(crate) fn depth(text: &str) -> Result<Depth, &'static str> {
    let has_name = |depth: &Depth| {
        let bits = 8 * depth.bytes();
        let (word, letter) = match &depth.name()[..1] {
            "u" => ("uint", 'U'),
            "i" => ("int", 'S'),
            _ => ("float", 'F'),
        };
        [depth.name(), &format!("{word}{bits}"), &format!("CV_{bits}{letter}")]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(text.trim()))
    };
    Depth::ALL
        .iter()
        .copied()
        .find(has_name)
        .ok_or("gpumat has u8, i8, u16, i16, i32, f16, f32 and f64")
}
