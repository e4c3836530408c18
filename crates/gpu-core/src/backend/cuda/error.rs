//! The driver's failures, with what to do about them.

use crate::types::error::Error;

impl From<gpu_sys::Error> for Error {
    fn from(error: gpu_sys::Error) -> Self {
        if gpu_sys::callback::is_running() && error.code == gpu_sys::Error::NOT_PERMITTED {
            return Self::InCallback;
        }
        let advice = match error.code {
            3 => {
                "; a GPU cannot be used in a child that was forked after CUDA had started, so \
                 start children with spawn"
            }
            46 => "; the GPU's compute mode may forbid it, or another process may hold it alone",
            218 => "; correct the PTX as the log says, or update the NVIDIA driver if it is valid",
            221 => {
                "; the driver's PTX compiler is missing, so install libnvidia-ptxjitcompiler or \
                 let the container mount it"
            }
            223 => "; compiling PTX is turned off, so unset CUDA_DISABLE_PTX_JIT",
            222 => "; the PTX is newer than the driver, so update the NVIDIA driver",
            700 | 710 | 714..=719 | 721 => {
                "; a kernel faulted or panicked, and the GPU is unusable until the process restarts"
            }
            226 | 702 | 810 | 911 => "; the GPU is unusable until the process restarts",
            803 => "; the driver's library and kernel module differ, so reboot or reinstall it",
            804 => "; this GPU cannot use the forward-compatible libcuda, so load the driver's own",
            _ => "",
        };
        let status = gpu_sys::Error { log: String::new(), ..error };
        let separator = if error.log.is_empty() { "" } else { "\n" };
        Self::Driver {
            code: error.code,
            message: format!("{status}{advice}{separator}{}", error.log),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_and_a_missing_or_disabled_compiler_get_advice() {
        for (code, advice) in
            [(3, "with spawn"), (221, "ptxjitcompiler"), (223, "CUDA_DISABLE_PTX_JIT")]
        {
            let error = Error::from(gpu_sys::Error { function: "cuF", code, log: String::new() });
            assert!(error.to_string().contains(advice), "{error}");
        }
    }
}
