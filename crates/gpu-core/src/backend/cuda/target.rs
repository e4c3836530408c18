//! Which PTX build a GPU runs.

use gpu_kernels::families::builtin::PTX;

/// Hopper's PTX needs CUDA 12.0. An older driver still runs the baseline on it.
fn oldest_driver(target: u32) -> u32 {
    if target >= 90 { 12000 } else { 11000 }
}

/// The newest build that the GPU and the driver can run, or the one named like `sm_70`.
pub(super) fn choose(
    (major, minor): (u32, u32),
    driver: u32,
    forced: Option<&str>,
) -> Result<u32, String> {
    let name = |target: &u32| format!("sm_{target}");
    let runs = |&target: &u32| target <= major * 10 + minor && driver >= oldest_driver(target);
    let usable: Vec<_> = PTX.targets.iter().copied().filter(runs).collect();
    let advice = if driver < oldest_driver(70) { "; update the NVIDIA driver" } else { "" };
    match (forced.filter(|name| !name.is_empty()), usable.last()) {
        (_, None) => Err(format!(
            "it has compute capability {major}.{minor} and a driver for CUDA {}.{}, \
             and the kernels need 7.0 and CUDA 11.0 or later{advice}",
            driver / 1000,
            driver % 1000 / 10
        )),
        (None, Some(&newest)) => Ok(newest),
        (Some(forced), Some(_)) => {
            usable.iter().copied().find(|target| name(target) == forced).ok_or_else(|| {
                let names: Vec<_> = usable.iter().map(name).collect();
                format!("GPUMAT_PTX is `{forced}`, but this GPU runs only {}", names.join(" and "))
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_build_that_runs_is_chosen_unless_one_is_forced() {
        assert_eq!(choose((8, 6), 13000, None), Ok(70));
        assert_eq!(choose((12, 0), 13000, None), Ok(90));
        assert_eq!(choose((9, 0), 11080, None), Ok(70));
        assert_eq!(choose((9, 0), 13000, Some("sm_70")), Ok(70));
        assert!(choose((8, 6), 13000, Some("sm_90")).unwrap_err().ends_with("runs only sm_70"));
        assert!(
            choose((6, 1), 12020, None).unwrap_err().contains("6.1 and a driver for CUDA 12.2")
        );
    }
}
