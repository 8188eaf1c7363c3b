//! The tests that `asis author` has kept. They lie beside the generated ones, and belong to the user.

use super::{Framework, SUPPORT, TESTS};
use crate::writers::code::{self, BASE, GROUP, WARNING, words};
use anyhow::{Context, Result};
use asis_observation::{Observation, describe};
use asis_source::BadInput;
use std::path::Path;

const SUFFIX: &str = "AuthoredTest.php";
const MARK: &str = "// asis author: ";

pub struct Kept {
    /// Within the suite's folder.
    pub path: String,
    pub text: String,
}

impl Kept {
    /// Each in the suite at `folder`, by path.
    pub fn all(folder: &Path) -> Result<Vec<Self>> {
        let files = walkdir::WalkDir::new(folder.join(TESTS)).sort_by_file_name().into_iter();
        let read = |file: walkdir::DirEntry| {
            let bytes = std::fs::read(file.path())
                .with_context(|| format!("cannot read {}", file.path().display()))?;
            let path = file.path().strip_prefix(folder)?.to_string_lossy().into();
            Ok(Self { path, text: String::from_utf8_lossy(&bytes).into() })
        };
        let is_kept =
            |file: &walkdir::DirEntry| file.file_name().to_string_lossy().ends_with(SUFFIX);
        files.flatten().filter(is_kept).map(read).collect()
    }

    /// The function that it tests, and the framework that it is written for.
    fn label(&self) -> Option<(&str, &str)> {
        self.text.split_once(MARK)?.1.lines().next()?.trim_end().rsplit_once(", for ")
    }

    pub fn tests(&self, function: &str) -> bool {
        self.label().is_some_and(|(own, _)| own.eq_ignore_ascii_case(function))
    }

    /// Whether it replays this observation, which must then stay in the suite.
    pub fn needs(&self, id: &str) -> bool {
        self.text.contains(id)
    }
}

/// Pest runs PHPUnit's tests, but PHPUnit ends at the first of Pest's.
pub(super) fn refuse_stranding(kept: &[Kept], framework: Framework, folder: &Path) -> Result<()> {
    let is_pest = |it: &&Kept| it.label().is_some_and(|(_, own)| own == "Pest");
    match kept.iter().find(is_pest).filter(|_| framework != Framework::Pest) {
        Some(kept) => Err(BadInput(format!(
            "{} is written for Pest, and would break a suite for PHPUnit. Nothing was written. \
             Move the files that end in {SUFFIX} away, or keep the suite on Pest",
            folder.join(&kept.path).display()
        ))
        .into()),
        None => Ok(()),
    }
}

/// Where a function's authored test is to lie, and the frame that it must have.
pub struct Destination {
    pub framework: Framework,
    /// Within the suite's folder.
    pub path: String,
    pub namespace: String,
    pub class: String,
    function: String,
}

impl Destination {
    /// Beside `generated`, the file with the generated test of `observation`.
    pub fn new(
        observation: &Observation,
        generated: &str,
        framework: Framework,
        kept: &[Kept],
    ) -> Self {
        let (folder, file) = generated.rsplit_once('/').expect("tests lie in a folder");
        let mut stem = file.trim_end_matches("CurrentBehaviourTest.php").to_owned();
        if let (Some(_), method) = describe::target(observation) {
            let spaced = describe::short_name(method).chars().flat_map(|letter| {
                letter.is_ascii_uppercase().then_some(' ').into_iter().chain([letter])
            });
            for word in words(&spaced.collect::<String>(), 60).split_terminator('_') {
                stem += &(word[..1].to_ascii_uppercase() + &word[1..]);
            }
        }
        // `get_total` and `getTotal` would share a name.
        let path = |stem: &String| format!("{folder}/{stem}{SUFFIX}");
        let is_taken = |stem: &String| {
            let other = |it: &Kept| !it.tests(observation.function());
            kept.iter().any(|it| it.path.eq_ignore_ascii_case(&path(stem)) && other(it))
        };
        let mut stems = [stem.clone()].into_iter().chain((2..).map(|it| format!("{stem}{it}")));
        let stem = stems.find(|it| !is_taken(it)).expect("numbers do not run out");
        Self {
            framework,
            path: path(&stem),
            namespace: format!("Tests\\{}", folder.replace('/', "\\")),
            class: stem + SUFFIX.trim_end_matches(".php"),
            function: observation.function().into(),
        }
    }

    /// The file without its tests.
    pub fn frame(&self) -> String {
        let Self { namespace, class, .. } = self;
        match self.framework {
            Framework::Pest => format!(
                "<?php\n\nuse {BASE};\n\nuses(CurrentBehaviourTestCase::class)->group('{GROUP}');\n\n\
                 // Your tests go here.\n"
            ),
            Framework::PhpUnit => format!(
                "<?php\n\nnamespace {namespace};\n\nuse {BASE};\nuse PHPUnit\\Framework\\Attributes\\Group;\n\n\
                 /** @group {GROUP} */\n#[Group('{GROUP}')]\n\
                 final class {class} extends CurrentBehaviourTestCase\n{{\n    // Your tests go here.\n}}\n"
            ),
        }
    }

    /// What asis adds after the file's imports: the label, and the line that loads the project.
    pub fn header(&self) -> String {
        let way_up = "/..".repeat(self.path.matches('/').count());
        let label = format!("{}{}, for {}", &MARK[3..], self.function, self.framework);
        let origin = "Written by a language model and tried by asis, which never changes it.";
        let comments = [&label, origin, WARNING].map(|line| code::comment("", line)).concat();
        format!("\n\n{comments}require_once __DIR__ . '{way_up}/{SUPPORT}/bootstrap.php';")
    }
}
