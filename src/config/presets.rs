//! The frameworks that asis knows, as `presets.toml` describes them.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    /// Files that its projects have.
    signs: Vec<String>,
    pub include: Vec<String>,
    pub ignore_sinks: Vec<String>,
    pub caches: Vec<String>,
    pub world: Vec<String>,
    pub commands: BTreeMap<String, Vec<String>>,
}

impl Preset {
    pub fn of(root: &Path) -> Option<Self> {
        let mut file: BTreeMap<String, Vec<Self>> =
            toml::from_str(include_str!("presets.toml")).expect("it is tested");
        let all = file.remove("preset").unwrap_or_default();
        all.into_iter().find(|it| it.signs.iter().all(|sign| root.join(sign).is_file()))
    }
}
