//! Making the numbers in PTX repeat, so that it compresses to under half the size.
//!
//! Two stretches of code that do the same differ in every register and label. Numbered in order of
//! appearance, and written as a distance from the newest, they are the same text.

use std::collections::HashMap;

/// The names that LLVM numbers afresh in each function.
const VIRTUAL: [&str; 8] = ["%p", "%rs", "%r", "%rd", "%rq", "%f", "%fd", "$L_"];

/// One function, with its registers and labels numbered in order of appearance.
pub(crate) fn renumber(function: &str) -> String {
    let mut kinds = HashMap::<_, HashMap<_, _>>::new();
    replace_numbers(function, |kind, number| {
        if !VIRTUAL.contains(&kind) {
            return number;
        }
        let seen = kinds.entry(kind).or_default();
        let next = seen.len() as u32 + 1;
        *seen.entry(number).or_insert(next)
    })
}

/// A module, with each number as its distance below the next unused one of its kind. The loader in
/// gpu-core undoes this.
pub(crate) fn as_distances(module: &str) -> String {
    let mut highest = HashMap::new();
    replace_numbers(module, |kind, number| {
        let highest: &mut u32 = highest.entry(kind).or_default();
        let distance = highest.wrapping_add(1).wrapping_sub(number);
        *highest = number.max(*highest);
        distance
    })
}

/// Replaces the number in each word that is `%` or `$`, then letters or underscores, then a `u32`
/// with no leading zero.
fn replace_numbers<'a>(text: &'a str, mut replace: impl FnMut(&'a str, u32) -> u32) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['%', '$']) {
        let skip = |from: usize, wanted: fn(char) -> bool| {
            rest.len() - rest[from..].trim_start_matches(wanted).len()
        };
        let middle = skip(start + 1, |c| c.is_ascii_alphabetic() || c == '_');
        let end = skip(middle, |c| c.is_ascii_alphanumeric() || c == '_');
        let digits = &rest[middle..end];
        match digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0')) {
            Some(number) => {
                replaced
                    .extend([&rest[..middle], &replace(&rest[start..middle], number).to_string()]);
            }
            None => replaced.push_str(&rest[..end]),
        }
        rest = &rest[end..];
    }
    replaced + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_virtual_names_are_renumbered() {
        let text = ".reg .b32 %r<9>; add %r8, %r3, %r8; mov %rd7, %clock64; bra $L_5; %r3x";
        let expected = ".reg .b32 %r<9>; add %r1, %r2, %r1; mov %rd1, %clock64; bra $L_1; %r3x";
        assert_eq!(renumber(text), expected);
    }

    /// The loader's test has the same two texts.
    #[test]
    fn numbers_become_distances() {
        let text = "%r1, %r2, %r1, %rd1, $L_1, %r3, %tid.x, %pm5, %r07, %r<4>";
        let expected = "%r0, %r0, %r2, %rd0, $L_0, %r0, %tid.x, %pm4294967292, %r07, %r<4>";
        assert_eq!(as_distances(text), expected);
    }
}
