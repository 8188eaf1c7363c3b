//! `asis report`: what it finds, and its page in headless Chromium.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod hostile;
mod page;
mod shop;
mod speed;
mod summary;
