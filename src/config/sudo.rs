//! The user who ran `sudo asis`. Keys are theirs, so root handles their files with their rights
//! alone: no link then leads anywhere that they could not go, and what is made belongs to them.

use anyhow::{Context, Result, ensure};
use nix::unistd::{Gid, Uid, User, getegid, geteuid, getgroups, setfsgid, setfsuid, setgroups};
use std::path::PathBuf;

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
        let user = User::from_uid(uid).with_context(|| format!("cannot look up user {uid}"))?;
        let gid = number("SUDO_GID").map(Gid::from_raw).or(user.as_ref().map(|it| it.gid));
        let gid = gid.with_context(|| format!("SUDO_UID is {uid}, and there is no such user"))?;
        Ok(Some(Self { uid, gid, home: user.map(|it| it.dir) }))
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
