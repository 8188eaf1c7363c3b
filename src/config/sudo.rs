//! The user who ran `sudo asis`. Keys are theirs, so root handles their files with their rights
//! alone: no link then leads anywhere that they could not go, and what is made belongs to them.

use anyhow::{Context, Result, ensure};
use nix::unistd::{Gid, Uid, getegid, geteuid, getgroups, setfsgid, setfsuid, setgroups};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

pub struct Invoker {
    uid: Uid,
    gid: Gid,
    pub home: Option<PathBuf>,
}

impl Invoker {
    /// `None` unless asis runs as root for another user.
    pub fn find() -> Result<Option<Self>> {
        let number = |name| std::env::var(name).ok()?.parse().ok();
        let uid = number("SUDO_UID").map(Uid::from_raw);
        let Some(uid) = uid.filter(|uid| geteuid().is_root() && !uid.is_root()) else {
            return Ok(None);
        };
        let (group, home) = account(uid)?.unzip();
        let gid = number("SUDO_GID").map(Gid::from_raw).or(group);
        let gid = gid.with_context(|| format!("SUDO_UID is {uid}, and there is no such user"))?;
        Ok(Some(Self { uid, gid, home }))
    }

    /// Until the result is dropped, this thread opens and makes files as the user.
    pub fn assume(&self) -> Result<Assumed> {
        let cannot = || format!("cannot act for user {}, who ran sudo", self.uid);
        let assumed = Assumed { groups: getgroups().with_context(cannot)? };
        setgroups(&[]).with_context(cannot)?;
        setfsgid(self.gid);
        setfsuid(self.uid);
        // These calls report no failure, only the value before.
        ensure!((setfsgid(self.gid), setfsuid(self.uid)) == (self.gid, self.uid), cannot());
        Ok(assumed)
    }
}

/// A user's group and home. `getent` knows the users of a directory such as LDAP, which a static binary does not.
fn account(uid: Uid) -> Result<Option<(Gid, PathBuf)>> {
    let found = Command::new("/usr/bin/getent").args(["passwd", &uid.to_string()]).output();
    let found = found.with_context(|| format!("cannot look up user {uid} with /usr/bin/getent"))?;
    let fields = Vec::from_iter(found.stdout.split(|byte| *byte == b':'));
    let [_, _, _, gid, _, home, _] = fields[..] else { return Ok(None) };
    let gid = String::from_utf8_lossy(gid).parse().ok().map(Gid::from_raw);
    Ok(gid.map(|gid| (gid, OsStr::from_bytes(home).into())))
}

pub struct Assumed {
    groups: Vec<Gid>,
}

impl Drop for Assumed {
    fn drop(&mut self) {
        setfsuid(geteuid());
        setfsgid(getegid());
        // It fails only where it failed before, and so changed nothing.
        let _ = setgroups(&self.groups);
    }
}
