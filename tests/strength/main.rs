//! How strong tests are: `mutate`, `amplify`, `generate --minimize` and `lint`.

#[path = "../common/mod.rs"]
mod common;
mod suite;

mod amplify;
mod infection;
mod lint;
mod mutate;
