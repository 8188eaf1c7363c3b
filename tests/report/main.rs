//! `asis report`: what it finds, and its page in headless Chromium.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod edited;
mod hostile;
mod page;
mod shop;
mod site;
mod speed;
mod summary;
