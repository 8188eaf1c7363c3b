//! Writes observations as the source of PHPUnit's and Pest's tests.

mod case;
pub mod class;
pub mod code;
mod method;
pub mod pest;
mod route;
pub mod story;
