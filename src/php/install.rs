//! Puts the extension where a PHP loads it by itself, and takes it away again.

use super::{Php, Setup, extension};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const MARK: &str = "; Written by `asis ext install`, and removed by `asis ext uninstall`.";
/// Every build of the extension holds this text.
const LIBRARY_MARK: &[u8] = b"asis.session";

/// The files of an installation. The ini files sort late, to follow those that set up opcache.
struct Layout {
    library: PathBuf,
    ini: PathBuf,
    /// Debian has one ini file for each module, and a link to it for each SAPI.
    links: Vec<PathBuf>,
}

impl Layout {
    fn of(php: &Php, setup: &Setup) -> Result<Self> {
        let shown = php.path.display();
        let extensions = setup.value("extension_dir").map(Path::new).filter(|it| it.is_absolute());
        let extensions = extensions
            .with_context(|| format!("{shown} has no absolute extension_dir; set it in php.ini"))?;
        let library = extensions.join("asis.so");
        let scanned = setup.value("Scan this dir for additional .ini files").unwrap_or_default();
        let Some(scanned) = scanned.split(':').map(Path::new).find(|it| it.is_absolute()) else {
            bail!(
                "{shown} scans no folder of ini files. Copy the file that `asis ext path` names \
                 to {}, and add `extension=asis.so` and `{}` to php.ini",
                library.display(),
                setup.without_inlining(),
            );
        };
        let version = scanned.ancestors().nth(2).filter(|it| it.join("mods-available").is_dir());
        let Some(version) = version else {
            return Ok(Self { library, ini: scanned.join("zz-asis.ini"), links: Vec::new() });
        };
        let folders = fs::read_dir(version)?.flatten().map(|sapi| sapi.path().join("conf.d"));
        let mut links =
            Vec::from_iter(folders.filter(|it| it.is_dir()).map(|it| it.join("90-asis.ini")));
        links.sort();
        Ok(Self { library, ini: version.join("mods-available/asis.ini"), links })
    }

    /// With what they point to first.
    fn files(&self) -> impl DoubleEndedIterator<Item = &PathBuf> {
        [&self.library, &self.ini].into_iter().chain(&self.links)
    }

    fn is_ours(&self, file: &Path) -> bool {
        let bytes = || fs::read(file).unwrap_or_default();
        if file == self.library {
            bytes().windows(LIBRARY_MARK.len()).any(|part| part == LIBRARY_MARK)
        } else if file == self.ini {
            bytes().starts_with(MARK.as_bytes())
        } else {
            file.read_link().is_ok_and(|target| target == self.ini) && self.is_ours(&self.ini)
        }
    }
}

/// Returns the files written.
pub fn install(php: &Php) -> Result<Vec<PathBuf>> {
    let setup = php.setup()?;
    let layout = Layout::of(php, &setup)?;
    let is_in_the_way = |file: &&PathBuf| file.symlink_metadata().is_ok() && !layout.is_ours(file);
    if let Some(file) = layout.files().find(is_in_the_way) {
        bail!("{} was not written by asis; move it away, then install again", file.display());
    }
    ensure!(
        !setup.has("asis") || layout.is_ours(&layout.ini),
        "one of PHP's ini files loads the extension already, and loading it twice would print a \
         warning. Remove that line (`php --ini` lists the files), then install again"
    );
    let library = fs::read(extension::ensure(php)?)?;
    // Debian's phpenmod reads the priority.
    let ini = format!(
        "{MARK}\n; priority=90\nextension=asis.so\n\n\
         ; Opcache would inline some functions, and so hide their calls.\n{}\n",
        setup.without_inlining()
    );
    let unwritable = |file: &Path| format!("cannot write {}; run this as root", file.display());
    for (file, bytes) in [(&layout.library, &library[..]), (&layout.ini, ini.as_bytes())] {
        replace(file, bytes).with_context(|| unwritable(file))?;
    }
    for link in layout.links.iter().filter(|link| !link.is_symlink()) {
        symlink(&layout.ini, link).with_context(|| unwritable(link))?;
    }
    if !php.setup()?.has("asis") {
        remove(&layout)?;
        bail!("PHP did not load the extension, so it was removed again. Run `asis doctor`");
    }
    Ok(layout.files().cloned().collect())
}

/// Returns the files removed.
pub fn uninstall(php: &Php) -> Result<Vec<PathBuf>> {
    let setup = php.setup()?;
    let layout = Layout::of(php, &setup)?;
    ensure!(
        !setup.has("asis") || layout.is_ours(&layout.ini),
        "the extension is loaded by an ini file that asis did not write. Remove that line \
         (`php --ini` lists the files), then uninstall again"
    );
    remove(&layout)
}

fn remove(layout: &Layout) -> Result<Vec<PathBuf>> {
    let ours = Vec::from_iter(layout.files().rev().filter(|it| layout.is_ours(it)).cloned());
    for file in &ours {
        fs::remove_file(file)
            .with_context(|| format!("cannot remove {}; run this as root", file.display()))?;
    }
    Ok(ours)
}

/// By a rename, since a running PHP crashes if the library that it has mapped is overwritten.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.parent().expect("the path is absolute");
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
    Ok(draft.persist(file).map(drop)?)
}
