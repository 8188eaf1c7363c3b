//! What `/proc` tells anyone about a process, with no right to trace it.

use super::Refusal;
use asis_shim::attach::{ProcessId, pool_of};
use std::fs;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    pub user: u32,
    /// The pid of whoever traces it, or zero.
    pub debugger: u32,
    pub identity: ProcessId,
    /// Set for a worker of FPM.
    pub pool: Option<Vec<u8>>,
    /// Its permitted capabilities, as a mask.
    pub capabilities: u64,
}

impl Process {
    pub fn find(pid: u32) -> Result<Self, Refusal> {
        Self::read(pid).ok_or(Refusal::NoSuchProcess)
    }

    fn read(pid: u32) -> Option<Self> {
        let read = |name| fs::read(format!("/proc/{pid}/{name}")).ok();
        let status = String::from_utf8_lossy(&read("status")?).into_owned();
        let field = |name: &str| {
            status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
        };
        let number = |name| field(name)?.parse().ok();
        let innermost_pid = field("NSpid")?.split_whitespace().last()?.parse().ok()?;
        (!field("State")?.starts_with(['Z', 'X'])).then_some(Self {
            pid,
            name: field("Name")?.to_owned(),
            parent: number("PPid")?,
            user: field("Uid")?.split_whitespace().nth(1)?.parse().ok()?,
            debugger: number("TracerPid")?,
            identity: ProcessId::new(innermost_pid, &read("stat")?)?,
            pool: pool_of(&read("cmdline")?).map(<[u8]>::to_vec),
            capabilities: u64::from_str_radix(field("CapPrm")?, 16).ok()?,
        })
    }

    pub fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.pid).into()
    }

    pub fn is_alive(&self) -> bool {
        Self::read(self.pid).is_some_and(|now| now.identity == self.identity)
    }

    /// Its parent, if that runs the same program.
    pub fn master(&self) -> Option<Self> {
        Self::read(self.parent).filter(|parent| parent.name == self.name)
    }

    pub fn children(&self) -> Vec<Self> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| Self::read(entry.file_name().to_str()?.parse().ok()?));
        all.filter(|process| process.parent == self.pid).collect()
    }

    pub fn is_server(&self) -> bool {
        ["php-fpm", "apache2", "httpd"].iter().any(|name| self.name.starts_with(name))
    }

    /// The names of the files that it has mapped, which only a tracer may know.
    pub fn mapped_files(&self) -> Option<Vec<String>> {
        let maps = fs::read(self.entry("maps")).ok()?;
        let maps = String::from_utf8_lossy(&maps);
        Some(maps.lines().filter_map(|line| Some(line.rsplit_once('/')?.1.to_owned())).collect())
    }

    /// The device of the file system that it has at `point`, if one is mounted just there.
    pub fn device_at(&self, point: &str) -> Option<String> {
        let mounts = fs::read(self.entry("mountinfo")).ok()?;
        String::from_utf8_lossy(&mounts).lines().rev().find_map(|line| {
            let fields = Vec::from_iter(line.split(' ').take(5));
            (fields.get(4) == Some(&point)).then(|| fields[2].to_owned())
        })
    }

    /// Whether user ids mean the same to both.
    pub fn shares_users_with(&self, other: &Self) -> bool {
        fs::read(self.entry("uid_map")).ok() == fs::read(other.entry("uid_map")).ok()
    }
}
