//! The parts of the jobs that try mutants (`php/Jobs/Mutants.php`).

use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MutantEdit {
    /// The observations to try it on, by their offsets in the file.
    pub cases: Vec<u64>,
    /// The bytes of the source that `code` replaces.
    pub at: usize,
    pub length: usize,
    #[serde(serialize_with = "url_encoded")]
    pub code: Vec<u8>,
    /// Where its function starts, if that is to be swapped in a worker that has loaded it.
    pub function: Option<usize>,
    /// Source that declares the mutated function alone. Empty if there is no such function.
    #[serde(serialize_with = "url_encoded", skip_serializing_if = "Vec::is_empty")]
    pub unit: Vec<u8>,
    pub is_closure: bool,
}

/// JSON cannot hold bytes.
fn url_encoded<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte.is_ascii() && byte != b'%' {
            true => text.push(byte.into()),
            false => text += &format!("%{byte:02X}"),
        }
    }
    to.serialize_str(&text)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MutantStatus {
    #[default]
    Uncovered,
    Killed,
    Timeout,
    /// It ends PHP, as by exhausting memory.
    Error,
    Survived,
    /// It does not compile.
    Invalid,
    /// It cannot be judged in a PHP that has loaded the project. No mutant ends as this.
    Unfit,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct MutantResult {
    pub status: MutantStatus,
    /// The case that noticed the mutant. PHP gives its offset, which becomes its position.
    pub case: Option<usize>,
    #[serde(default)]
    pub detail: String,
}
