//! Getting one kernel's PTX out of what gpu-build embeds.

use std::collections::HashMap;
use std::ffi::CString;
use std::io::{BufRead, BufReader, Write};

use gpu_kernels::engine::run::kernel::Ptx;

/// The PTX of the kernel `name` alone, with a bit in `cases` for each marked case to keep.
pub(super) fn module(ptx: &Ptx, name: &str, target: u32, cases: u32) -> Option<CString> {
    let targets = ptx.targets;
    let (family, kernel) = ptx.families.iter().find_map(|family| {
        Some((family, family.kernels.iter().position(|&kernel| kernel == name)?))
    })?;
    let index = kernel * targets.len() + targets.iter().position(|&built| built == target)?;
    let text = BufReader::new(brotli_decompressor::Decompressor::new(family.modules, 0));
    let module = String::from_utf8(text.split(0).nth(index)?.ok()?).ok()?;
    CString::new(from_distances(&with_cases(&module, cases))).ok()
}

/// Puts a trap at the start of each other case. The driver drops what follows it before any costly work.
fn with_cases(module: &str, cases: u32) -> String {
    let mut pieces = module.split(".reg .pred case_");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.filter_map(|piece| piece.split_once(';')).fold(start, |text, (number, rest)| {
        let is_left_out = number.parse().is_ok_and(|number: u32| cases >> number & 1 == 0);
        text + if is_left_out { "trap;" } else { "" } + rest
    })
}

/// The number of each register or label is stored as its distance below the next unused one.
fn from_distances(module: &str) -> Vec<u8> {
    let (mut text, mut highest) = (Vec::new(), HashMap::<_, u32>::new());
    let mut pieces = module.split_inclusive(['%', '$']);
    text.extend(pieces.next().unwrap_or_default().bytes());
    for piece in pieces {
        let end =
            piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
        let (kind, digits) =
            piece[..end].split_at(piece[..end].find(|c: char| c.is_ascii_digit()).unwrap_or(end));
        let Some(distance) =
            digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
        else {
            text.extend(piece.bytes());
            continue;
        };
        let highest = highest.entry((text.last().copied(), kind)).or_default();
        let number = highest.wrapping_add(1).wrapping_sub(distance);
        *highest = number.max(*highest);
        write!(text, "{kind}{number}{}", &piece[end..]).expect("a vector takes any bytes");
    }
    text
}

#[cfg(test)]
mod tests {
    use gpu_kernels::Depth;
    use gpu_kernels::families::builtin::{LAYERED_EXTREMA, PTX};

    use super::*;

    #[test]
    fn each_kernel_unpacks_to_its_own_module_for_each_target() {
        for (&depth, &target) in Depth::ALL
            .iter()
            .flat_map(|depth| PTX.targets.iter().map(move |target| (depth, target)))
        {
            let ptx = module(&PTX, LAYERED_EXTREMA.get(true)[depth].entry().name, target, 0)
                .unwrap()
                .into_string()
                .unwrap();
            assert!(ptx.contains(&format!(".target sm_{target}\n")));
            assert!(ptx.contains(&format!(".entry extrema_masked_layered_{depth}(")));
            assert_eq!(ptx.matches(".entry").count(), 1);
        }
    }

    #[test]
    fn only_the_other_cases_become_traps() {
        let module = "a; { .reg .pred case_0; } b; { .reg .pred case_17; } c;";
        assert_eq!(with_cases(module, 1 << 17), "a; { trap; } b; {  } c;");
    }

    /// gpu-build's test has the same two texts.
    #[test]
    fn distances_become_numbers() {
        let stored = "%r0, %r0, %r2, %rd0, $L_0, %r0, %tid.x, %pm4294967292, %r07, %r<4>";
        assert_eq!(
            from_distances(stored),
            b"%r1, %r2, %r1, %rd1, $L_1, %r3, %tid.x, %pm5, %r07, %r<4>"
        );
    }
}
