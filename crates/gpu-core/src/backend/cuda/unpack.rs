//! Getting one kernel's PTX out of what gpu-build embeds.

use std::collections::HashMap;
use std::ffi::CString;
use std::fmt::Write;
use std::io::{BufRead, BufReader};

use gpu_kernels::engine::run::kernel::Ptx;

use super::narrow::narrowed;
use crate::backend::Variant;

/// The PTX of that variant of the kernel `name` alone.
pub(super) fn module(ptx: &Ptx, name: &str, target: u32, variant: Variant) -> Option<CString> {
    let targets = ptx.targets;
    let (family, kernel) = ptx.families.iter().find_map(|family| {
        Some((family, family.kernels.iter().position(|&kernel| kernel == name)?))
    })?;
    let index = kernel * targets.len() + targets.iter().position(|&built| built == target)?;
    let text = BufReader::new(brotli_decompressor::Decompressor::new(family.modules, 0));
    let module = String::from_utf8(text.split(0).nth(index)?.ok()?).ok()?;
    CString::new(narrowed(&from_distances(&module), variant)).ok()
}

/// The number of each register or label is stored as its distance below the next unused one.
fn from_distances(module: &str) -> String {
    let (mut text, mut highest) = (String::new(), HashMap::<_, u32>::new());
    let mut pieces = module.split_inclusive(['%', '$']);
    text += pieces.next().unwrap_or_default();
    for piece in pieces {
        let end =
            piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
        let (kind, digits) =
            piece[..end].split_at(piece[..end].find(|c: char| c.is_ascii_digit()).unwrap_or(end));
        let Some(distance) =
            digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
        else {
            text += piece;
            continue;
        };
        let highest = highest.entry((text.bytes().last(), kind)).or_default();
        let number = highest.wrapping_add(1).wrapping_sub(distance);
        *highest = number.max(*highest);
        write!(text, "{kind}{number}{}", &piece[end..]).expect("a string takes any text");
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
            let ptx =
                module(&PTX, LAYERED_EXTREMA.get(true)[depth].entry().name, target, Variant::WHOLE)
                    .unwrap()
                    .into_string()
                    .unwrap();
            assert!(ptx.contains(&format!(".target sm_{target}\n")));
            assert!(ptx.contains(&format!(".entry extrema_masked_layered_{depth}(")));
            assert_eq!(ptx.matches(".entry").count(), 1);
        }
    }

    /// gpu-build's test has the same two texts.
    #[test]
    fn distances_become_numbers() {
        let stored = "%r0, %r0, %r2, %rd0, $L_0, %r0, %tid.x, %pm4294967292, %r07, %r<4>";
        assert_eq!(
            from_distances(stored),
            "%r1, %r2, %r1, %rd1, $L_1, %r3, %tid.x, %pm5, %r07, %r<4>"
        );
    }
}
