//! What a write does to the files that are already there, and what it leaves behind.

use std::fs;

use rstest::{fixture, rstest};

use crate::support::{Folder, folder};

const CONVERT: &str = "convert a.npy -o out.npy";
const PIXELS: [u8; 3] = [7, 8, 9];

/// A folder with an input, and an output that is already there.
#[fixture]
fn used(folder: Folder) -> Folder {
    folder.put_npy("a.npy", "|u1", "3,", &PIXELS);
    folder.put("out.npy", "precious");
    folder
}

#[rstest]
fn a_read_only_file_is_kept(used: Folder) {
    let mut permissions = fs::metadata(used.path("out.npy")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(used.path("out.npy"), permissions).unwrap();
    used.refuse(CONVERT, "out.npy: the file is read-only");
    assert_eq!(used.get("out.npy"), b"precious");
}

#[rstest]
fn nothing_remains_of_a_replaced_file(used: Folder, #[values(1, 9999)] length: usize) {
    used.put("out.npy", vec![1; length]);
    used.succeed(CONVERT);
    assert!(used.get("out.npy").starts_with(b"\x93NUMPY"));
    assert!(used.get("out.npy").ends_with(&PIXELS));
    assert_eq!(used.file_count(), 2);
}

#[rstest]
#[case("minmax absent.png", 1)]
#[case("minmax", 2)]
fn a_stderr_that_nobody_reads_keeps_the_status(
    folder: Folder,
    #[case] line: &str,
    #[case] status: i32,
) {
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(folder.command(line).stderr(closed).status().unwrap().code(), Some(status));
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus, Stdio};
    use std::time::Duration;

    use super::*;
    use crate::support::{assert_fails, in_shell, program};

    /// Users that need no account.
    const OWNER: u32 = 12_345;
    const GUEST: u32 = 23_456;

    fn set_mode(folder: &Folder, name: &str, mode: u32) {
        fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn owner_and_mode(folder: &Folder) -> [u32; 3] {
        let metadata = fs::metadata(folder.path("out.npy")).unwrap();
        [metadata.uid(), metadata.gid(), metadata.mode()]
    }

    /// Gives the output to another user, which only root can do.
    fn give_away(folder: &Folder) -> bool {
        chown(folder.path("out.npy"), Some(OWNER), Some(OWNER)).is_ok()
    }

    #[rstest]
    fn a_dangling_link_stays_and_its_target_is_made(used: Folder) {
        fs::create_dir(used.path("inner")).unwrap();
        symlink("inner/second", used.path("first.npy")).unwrap();
        symlink("target", used.path("inner/second")).unwrap();
        used.succeed("convert a.npy -o first.npy");
        assert!(used.path("first.npy").is_symlink() && used.path("inner/second").is_symlink());
        assert!(used.get("inner/target").ends_with(&PIXELS));
    }

    #[rstest]
    #[case("link.npy", "its links go round in a loop")]
    #[case("nowhere/b.npy", "cannot create a file")]
    fn a_link_that_leads_nowhere_stays(used: Folder, #[case] target: &str, #[case] message: &str) {
        symlink(target, used.path("link.npy")).unwrap();
        used.refuse("convert a.npy -o link.npy", message);
        assert!(used.path("link.npy").is_symlink());
    }

    #[rstest]
    fn a_replaced_file_keeps_its_owner_and_mode(used: Folder) {
        set_mode(&used, "out.npy", 0o640);
        give_away(&used);
        let before = owner_and_mode(&used);
        used.succeed(CONVERT);
        assert_eq!(owner_and_mode(&used), before);
        assert!(used.get("out.npy").ends_with(&PIXELS));
    }

    #[rstest]
    #[case::shorter(0o666, 1)]
    #[case::longer(0o666, 9999)]
    #[case::forbidden(0o644, 1)]
    fn a_guest_writes_only_what_the_owner_allows(
        used: Folder,
        #[case] mode: u32,
        #[case] length: usize,
    ) {
        used.put("out.npy", vec![1; length]);
        set_mode(&used, "out.npy", mode);
        if !give_away(&used) {
            return eprintln!("skipped: only root can act as two users");
        }
        // The guest may not be able to reach the checkout. Another process makes the copy, because
        // a program cannot start while a child of some other test holds it open for writing.
        assert!(
            in_shell(&used, r#"cp "$0" gpumat && chmod a+rx gpumat"#).status().unwrap().success()
        );
        set_mode(&used, ".", 0o777);
        set_mode(&used, "a.npy", 0o644);
        let before = owner_and_mode(&used);
        let mut guest = Command::new(used.path("gpumat"));
        guest.args(CONVERT.split(' ')).args(["--device", "cpu"]).current_dir(used.path("."));
        let output = guest.uid(GUEST).gid(GUEST).output().unwrap();
        if output.status.code() == Some(127) {
            return eprintln!(
                "skipped: the guest cannot load the driver that {:?} needs",
                program()
            );
        }

        if mode & 0o002 == 0 {
            assert_fails(&output, "out.npy: cannot write to the file: Permission denied");
            assert_eq!(used.get("out.npy"), vec![1; length]);
        } else {
            assert!(output.status.success(), "{output:?}");
            assert!(used.get("out.npy").starts_with(b"\x93NUMPY"));
            assert!(used.get("out.npy").ends_with(&PIXELS));
        }
        assert_eq!((owner_and_mode(&used), used.file_count()), (before, 3));
    }

    /// Sends `signal` while gpumat, which starts with `action` for it, writes `rows` to out.jpg.
    fn signal_a_write(
        folder: &Folder,
        rows: usize,
        signal: i32,
        action: libc::sighandler_t,
    ) -> ExitStatus {
        folder.put_npy("a.npy", "|u1", &format!("{rows}, 4000"), &vec![0u8; rows * 4000]);
        folder.put("out.jpg", "precious");
        let mut command = folder.command("convert a.npy -o out.jpg");
        // SAFETY: `signal` may be called between fork and exec, and `action` runs no code.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, action);
                Ok(())
            })
        };
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        while folder.file_count() == 2 {
            if let Some(status) = child.try_wait().unwrap() {
                return status;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        child.wait().unwrap()
    }

    #[rstest]
    fn an_interrupted_write_leaves_only_the_old_file(
        folder: Folder,
        #[values(libc::SIGINT, libc::SIGTERM, libc::SIGHUP)] signal: i32,
    ) {
        assert_eq!(signal_a_write(&folder, 12_000, signal, libc::SIG_DFL).signal(), Some(signal));
        assert_eq!((folder.get("out.jpg"), folder.file_count()), (b"precious".into(), 2));
    }

    #[rstest]
    fn an_ignored_signal_does_not_stop_a_write(folder: Folder) {
        assert!(signal_a_write(&folder, 200, libc::SIGHUP, libc::SIG_IGN).success());
        assert!(folder.get("out.jpg").ends_with(&[0xff, 0xd9]));
    }

    #[rstest]
    #[case::closed("2>&-")]
    #[cfg_attr(target_os = "linux", case::full("2>/dev/full"))]
    fn an_unusable_stderr_keeps_the_status(folder: Folder, #[case] redirection: &str) {
        let script = format!(r#"exec "$0" minmax absent.png --device cpu {redirection}"#);
        assert_eq!(in_shell(&folder, &script).status().unwrap().code(), Some(1));
    }
}
