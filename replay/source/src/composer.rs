//! Where Composer installs a project's dependencies.

use serde_json::Value;
use std::path::Path;

pub const USUAL_VENDOR: &str = "vendor";
pub const USUAL_BIN: &str = "vendor/bin";

/// Paths are from the project's root, or absolute.
#[derive(Debug, PartialEq)]
pub struct Folders {
    pub vendor: String,
    pub bin: String,
}

impl Folders {
    /// The usual ones, unless the root has a `composer.json` that can be read and names others.
    pub fn of(root: &Path) -> Self {
        let text = std::fs::read_to_string(root.join("composer.json")).unwrap_or_default();
        Self::in_manifest(text.trim_start_matches('\u{feff}'))
    }

    fn in_manifest(text: &str) -> Self {
        let manifest: Value = serde_json::from_str(text).unwrap_or_default();
        let folder = |key: &str| {
            let path = manifest["config"][key].as_str()?;
            let path = path.trim_start_matches("./").trim_end_matches('/');
            (!["", "."].contains(&path)).then_some(path)
        };
        let vendor = folder("vendor-dir").unwrap_or(USUAL_VENDOR);
        let bin = folder("bin-dir").unwrap_or("{$vendor-dir}/bin");
        Self { vendor: vendor.into(), bin: bin.replace("{$vendor-dir}", vendor) }
    }

    pub fn autoloader(&self) -> String {
        format!("{}/autoload.php", self.vendor)
    }

    pub fn script(&self, name: &str) -> String {
        format!("{}/{name}", self.bin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scripts_follow_the_vendor_folder_unless_they_have_their_own() {
        for (config, vendor, bin) in [
            ("broken", "vendor", "vendor/bin"),
            (r#"{"vendor-dir": "."}"#, "vendor", "vendor/bin"),
            (r#"{"vendor-dir": "./app/libs/"}"#, "app/libs", "app/libs/bin"),
            (r#"{"bin-dir": "tools"}"#, "vendor", "tools"),
            (r#"{"vendor-dir": "libs", "bin-dir": "{$vendor-dir}/run"}"#, "libs", "libs/run"),
        ] {
            let found = Folders::in_manifest(&format!(r#"{{"config": {config}}}"#));
            assert_eq!(found, Folders { vendor: vendor.into(), bin: bin.into() });
        }
    }
}
