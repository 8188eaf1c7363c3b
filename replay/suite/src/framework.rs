//! The frameworks that a suite can be written for.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    #[default]
    PhpUnit,
    Pest,
}

impl FromStr for Framework {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_ascii_lowercase().as_str() {
            "phpunit" => Ok(Self::PhpUnit),
            "pest" => Ok(Self::Pest),
            _ => Err(format!(r#"expected "phpunit" or "pest", found {name:?}"#)),
        }
    }
}

impl fmt::Display for Framework {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::Pest { "Pest" } else { "PHPUnit" })
    }
}
