//! Tells a project's own code from its tests and its dependencies, by their paths.

use crate::composer::{Folders, USUAL_VENDOR};
use std::path::Path;

/// In any letter case.
pub const TEST_FOLDERS: [&str; 2] = ["test", "tests"];
const DEPENDENCY_FOLDERS: [&str; 2] = [USUAL_VENDOR, "node_modules"];

/// Whether a file or folder is part of the project's tests, given its path from the root.
pub fn is_test(path: &str) -> bool {
    path.split('/').any(|part| TEST_FOLDERS.iter().any(|it| part.eq_ignore_ascii_case(it)))
}

/// Whether PHPUnit and Pest look for test cases in a file of this name.
pub fn is_test_case(path: &str) -> bool {
    path.ends_with("Test.php")
}

/// Whether a folder holds what a package manager installed, by its name or a `composer.json` above it.
pub fn holds_dependencies(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let is_vendor_of = |root: &Path| root.join(Folders::of(root).vendor) == folder;
    DEPENDENCY_FOLDERS.iter().any(|it| name.eq_ignore_ascii_case(it))
        || (folder.join("autoload.php").is_file() && folder.ancestors().any(is_vendor_of))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_lies_in_a_folder_that_says_so() {
        assert!(["tests", "src/Cart/Tests/a.php", "test/helper.php"].into_iter().all(is_test));
        assert!(!["src/Contest/a.php", "src/AbTest.php", "latest.php"].into_iter().any(is_test));
    }
}
