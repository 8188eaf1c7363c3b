//! One file for each command: its flags as `Args`, and `run`.

pub mod amplify;
pub mod attach;
pub mod author;
pub mod check;
pub mod completions;
pub mod doctor;
pub mod exec;
pub mod export;
pub mod ext;
pub mod generate;
pub mod import;
pub mod init;
pub mod key;
pub mod lint;
pub mod list;
pub mod man;
pub mod merge;
pub mod mutate;
pub mod plan;
pub mod prompt;
pub mod record;
pub mod rename;
pub mod report;
pub mod review;
pub mod rules;
pub mod show;
