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
    use std::process::Command;

    use gpu_kernels::Depth;
    use gpu_kernels::engine::access::form::Form;
    use gpu_kernels::families::builtin::{LAYERED_EXTREMA, PTX};
    use gpu_kernels::families::fused::cases::{reading, writing};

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

    /// With less code, the compiler hoists more out of loops, so a part can spill where the whole does not.
    #[test]
    #[ignore = "needs ptxas"]
    fn with_ptxas_no_narrowed_interpreter_uses_local_memory() {
        let last_depth = Depth::ALL.iter().map(|&it| writing(it)).max().unwrap();
        let (bytes, others) = (1 << reading(Depth::U8) | 1 << writing(Depth::U8), !1 << last_depth);
        let floats = 1 << reading(Depth::F32) | 1 << writing(Depth::I16);
        let text = |name, cases| {
            let variant = Variant { cases, form: Form::OPEN };
            module(&PTX, name, 90, variant).unwrap().into_string().unwrap()
        };
        let names = PTX.families.iter().flat_map(|family| family.kernels);
        let limited: Vec<_> = names
            .filter(|name| name.starts_with("fused") && text(name, 0).contains(".maxnreg"))
            .collect();
        assert!(!limited.is_empty());

        let folder = tempfile::tempdir().unwrap();
        let sets = [bytes, bytes | others, floats | others, Variant::WHOLE.cases];
        for (name, cases) in limited.into_iter().flat_map(|name| sets.map(|cases| (name, cases))) {
            std::fs::write(folder.path().join("kernel.ptx"), text(name, cases)).unwrap();
            let output = Command::new("ptxas")
                .args(["-arch=sm_90", "--warning-as-error", "--warn-on-spills"])
                .args(["--warn-on-local-memory-usage", "kernel.ptx"])
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{name} with the cases {cases:#x}: {output:?}");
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
