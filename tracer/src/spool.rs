//! Keeps bytes in an unnamed file, compressed, so that only their places stay in memory.

use anyhow::{Context, Result};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy)]
pub struct Place {
    offset: u64,
    packed: u32,
    /// Of the bytes as they were put.
    pub length: u32,
}

pub struct Spool {
    file: File,
    folder: PathBuf,
    used: AtomicU64,
}

impl Spool {
    pub fn within(folder: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder)?;
        Ok(Self { file, folder: folder.into(), used: AtomicU64::new(0) })
    }

    pub fn temporary() -> Result<Self> {
        Self::within(&std::env::temp_dir()).context("cannot make a temporary file; check TMPDIR")
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Place> {
        let packed = zstd::bulk::compress(bytes, 1)?;
        let offset = self.used.fetch_add(packed.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(&packed, offset).with_context(|| {
            format!("cannot write a temporary file in {}", self.folder.display())
        })?;
        Ok(Place { offset, packed: packed.len().try_into()?, length: bytes.len().try_into()? })
    }

    pub fn get(&self, place: Place) -> io::Result<Vec<u8>> {
        let mut packed = vec![0; place.packed as usize];
        self.file.read_exact_at(&mut packed, place.offset)?;
        zstd::bulk::decompress(&packed, place.length as usize)
    }
}
