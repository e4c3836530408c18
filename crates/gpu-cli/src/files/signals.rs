//! Putting off Ctrl-C and its like until a half-written file has been removed.

use std::ffi::c_int;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicI32, Ordering};

#[cfg(unix)]
const ENDING: &[c_int] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXFSZ];
#[cfg(not(unix))]
const ENDING: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

/// The signal that has been put off, or 0.
static CAUGHT: AtomicI32 = AtomicI32::new(0);

extern "C" fn remember(signal: c_int) {
    CAUGHT.store(signal, Ordering::SeqCst);
}

/// While this lives, a signal that would end the program is only remembered. It takes effect when
/// this is dropped, so a shell still sees that the program was interrupted.
pub(super) struct Deferral {
    former_handlers: Vec<(c_int, libc::sighandler_t)>,
}

impl Deferral {
    pub(super) fn begin() -> Self {
        let defer = |&signal| {
            // SAFETY: `remember` has a handler's signature and only stores to an atomic, which is
            // allowed at any point of the program.
            let former = unsafe { libc::signal(signal, remember as *const () as _) };
            // What was ignored stays ignored, as under nohup.
            if former == libc::SIG_IGN {
                // SAFETY: ignoring a signal runs no code.
                unsafe { libc::signal(signal, former) };
            }
            (signal, former)
        };
        Self { former_handlers: ENDING.iter().map(defer).collect() }
    }

    /// Fails once a signal has come.
    pub(super) fn check(&self) -> io::Result<()> {
        match CAUGHT.load(Ordering::SeqCst) {
            0 => Ok(()),
            _ => Err(io::Error::other("the write was interrupted")),
        }
    }

    /// `file`, whose writes fail once a signal has come.
    pub(super) fn watch<W>(&self, file: W) -> Watched<'_, W> {
        Watched { file, deferral: self }
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        for &(signal, former) in &self.former_handlers {
            // SAFETY: the system gave `former` as this signal's handler.
            unsafe { libc::signal(signal, former) };
        }
        let caught = CAUGHT.swap(0, Ordering::SeqCst);
        if caught != 0 {
            // SAFETY: `caught` came from the system, so it is a valid signal.
            unsafe { libc::raise(caught) };
        }
    }
}

pub(super) struct Watched<'a, W> {
    file: W,
    deferral: &'a Deferral,
}

impl<W: Write> Write for Watched<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const BYTES_BETWEEN_CHECKS: usize = 4 << 20;
        self.deferral.check()?;
        self.file.write(&bytes[..bytes.len().min(BYTES_BETWEEN_CHECKS)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl<W: Seek> Seek for Watched<'_, W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
