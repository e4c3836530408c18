//! Putting a file in its place, whole or not at all, with the owner and mode of the one before it.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::signals::{Deferral, Watched};

/// Has `write` fill a draft beside `path`, which then takes its place. A failure changes nothing.
pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<Watched<'_, &File>>) -> Result<()>,
) -> Result<()> {
    let path = follow_links(path)?;
    let old = open_existing(&path)?;
    // It is declared before the draft, so the draft is gone before a signal ends the program.
    let signals = Deferral::begin();
    let draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(Path::new(".")), |draft| File::create_new(draft))
        .context("cannot create a file in that folder")?;
    let mut must_stay = None;
    if let Some(old) = old {
        let metadata = old.metadata()?;
        must_stay = (!give_to_owner(draft.as_file(), &metadata)?).then_some(old);
        draft.as_file().set_permissions(metadata.permissions())?;
    }

    let mut file = BufWriter::new(signals.watch(draft.as_file()));
    write(&mut file)?;
    file.flush()?;
    drop(file);
    if let Some(old) = must_stay {
        return Ok(overwrite(&old, draft.as_file())?);
    }
    // Otherwise a crash could leave the new name on a file whose data never reached the disk.
    draft.as_file().sync_all()?;
    signals.check()?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Where an ordinary write to `path` would go, whether or not a file is there yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    bail!("its links go round in a loop")
}

/// The file at `path`, if there is one. A rename needs no permission from the file that it
/// replaces, so this asks for that permission.
pub(super) fn open_existing(path: &Path) -> Result<Option<File>> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    ensure!(metadata.is_file(), "this is not a regular file");
    // The system would let an administrator write to it.
    ensure!(!metadata.permissions().readonly(), "the file is read-only");
    Ok(Some(File::options().write(true).open(path).context("cannot write to the file")?))
}

/// Gives `draft` the owner and group of `old`, and says whether the system allowed that.
#[cfg(unix)]
fn give_to_owner(draft: &File, old: &Metadata) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let (new, owner, group) = (draft.metadata()?, old.uid(), old.gid());
    Ok((new.uid(), new.gid()) == (owner, group) || fchown(draft, Some(owner), Some(group)).is_ok())
}

#[cfg(not(unix))]
fn give_to_owner(_draft: &File, _old: &Metadata) -> io::Result<bool> {
    Ok(false)
}

/// Copies `draft` into `old`, which thereby keeps its owner. The part that makes `old` longer goes
/// first, so that a full disk is found while `old` can still be put back.
fn overwrite(mut old: &File, mut draft: &File) -> io::Result<()> {
    let (old_length, length) = (old.metadata()?.len(), draft.metadata()?.len());
    let mut copy = |start: u64, end: u64| {
        draft.seek(SeekFrom::Start(start))?;
        old.seek(SeekFrom::Start(start))?;
        io::copy(&mut draft.take(end - start), &mut old)
    };
    let shared = old_length.min(length);
    if let Err(error) = copy(shared, length) {
        return old.set_len(old_length).and(Err(error));
    }
    copy(0, shared)?;
    old.set_len(length)?;
    old.sync_all()
}
