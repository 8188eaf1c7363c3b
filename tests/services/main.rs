//! Each service that `docs/legacy-code.md` lists, recorded against the real thing and replayed without it.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "these tests use a part")]
#[path = "../locking/locked.rs"]
mod locked;
mod server;
mod trial;

mod archives;
mod caches;
mod directory;
mod http;
mod images;
mod loading;
mod postgres;
mod soap;
mod sql;
mod stand_ins;
mod system;
