//! What to lock next: the project's files in four stages, and how far each stage is.

mod survey;

pub use survey::{Evidence, FileReport, Measures, Score};

use asis_shim::filter::glob_matches;
use serde::Serialize;
use std::cmp::Reverse;
use std::path::Path;

/// A file that changed once may only have been added.
const LEAST_COMMITS: u32 = 2;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How far back commits count.
    pub days: u32,
    /// How many files the first stage takes.
    pub churn_files: usize,
    /// Globs for files, or names of functions and classes.
    pub critical: Vec<String>,
    pub feared: Vec<String>,
    /// A file is a hotspot if one of its functions is more complex than this.
    pub complexity: usize,
    /// The targets of the stages, in percent.
    pub coverage: [u8; 4],
    pub msi: [u8; 4],
    pub exclude: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            days: 90,
            churn_files: 10,
            critical: Vec::new(),
            feared: Vec::new(),
            complexity: 10,
            coverage: [80, 90, 60, 70],
            msi: [60, 75, 50, 60],
            exclude: asis_source::files::TEST_FOLDERS.map(String::from).into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Churn,
    Critical,
    Periphery,
    Hotspots,
}

#[derive(Serialize)]
pub struct Stage {
    pub stage: Kind,
    pub coverage_target: u8,
    pub msi_target: u8,
    #[serde(flatten)]
    pub measures: Measures,
    /// Whether its files together meet both targets.
    pub done: bool,
    /// The most pressing first.
    pub files: Vec<FileReport>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Record,
    Generate,
    Mutate,
    Amplify,
}

#[derive(Serialize)]
pub struct Next {
    pub stage: Kind,
    pub file: String,
    pub action: Action,
}

#[derive(Serialize)]
pub struct PlanReport {
    pub stages: Vec<Stage>,
    pub next: Option<Next>,
    /// Files that are left out because they cannot be read as PHP, each with the cause.
    pub unreadable: Vec<(String, String)>,
    /// The patterns under `critical` and `feared` that name nothing.
    pub unmatched: Vec<String>,
}

impl Stage {
    /// What would bring these measures closer to the targets, unless they meet them.
    fn action(&self, measures: &Measures) -> Option<Action> {
        if measures.coverage < f64::from(self.coverage_target) {
            return Some(Action::Record);
        }
        match measures.finer_msi() {
            _ if self.msi_target == 0 || measures.statements == 0 => None,
            None => Some(Action::Mutate),
            Some(msi) => (msi < f64::from(self.msi_target)).then_some(Action::Amplify),
        }
    }

    pub fn is_met_by(&self, file: &FileReport) -> bool {
        self.action(&file.measures).is_none()
    }

    fn next(&self) -> Option<Next> {
        let wanted = self.action(&self.measures)?;
        let file = self.files.iter().find(|file| self.action(&file.measures) == Some(wanted));
        let file = file.or_else(|| self.files.iter().find(|file| !self.is_met_by(file)))?;
        let action = match self.action(&file.measures)? {
            Action::Record if !file.unlocked.is_empty() => Action::Generate,
            action => action,
        };
        Some(Next { stage: self.stage, file: file.path.clone(), action })
    }
}

/// `sources` are the project's PHP files, from its `root`.
pub fn make(
    root: &Path,
    sources: &[String],
    evidence: &Evidence,
    settings: &Settings,
) -> PlanReport {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    let is_excluded =
        |path: &String| settings.exclude.iter().any(|it| glob_matches(it, path.as_bytes()));
    for path in sources.iter().filter(|path| !is_excluded(path)) {
        match FileReport::new(root, path, evidence) {
            Ok(file) => files.extend((file.measures.statements > 0).then_some(file)),
            Err(error) => unreadable.push((path.clone(), format!("{error:#}"))),
        }
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    let patterns = settings.critical.iter().chain(&settings.feared);
    let unmatched = patterns.filter(|it| !files.iter().any(|file| file.is_named(it)));
    let unmatched = unmatched.cloned().collect();

    let mut stages = Vec::new();
    for (index, (stage, files)) in divide(files, settings).into_iter().enumerate() {
        let mut stage = Stage {
            stage,
            coverage_target: settings.coverage[index],
            msi_target: settings.msi[index],
            measures: Measures::of_all(&files),
            done: false,
            files,
        };
        stage.done = stage.action(&stage.measures).is_none();
        stages.push(stage);
    }
    PlanReport { next: stages.iter().find_map(Stage::next), stages, unreadable, unmatched }
}

/// A file may be in both of the first stages. The last two share what is left.
fn divide(mut files: Vec<FileReport>, settings: &Settings) -> [(Kind, Vec<FileReport>); 4] {
    files.sort_by_key(|file| Reverse(file.commits));
    let changing = files.iter().take_while(|file| file.commits >= LEAST_COMMITS).count();
    let (churn, calm) = files.split_at(changing.min(settings.churn_files));
    let among =
        |patterns: &[String], file: &FileReport| patterns.iter().any(|it| file.is_named(it));
    let is_critical = |file: &&FileReport| among(&settings.critical, file);
    let critical = files.iter().filter(is_critical).cloned().collect();
    let rest = calm.iter().filter(|file| !is_critical(file)).cloned();
    let (mut hotspots, mut periphery): (Vec<_>, Vec<_>) = rest
        .partition(|file| file.complexity > settings.complexity || among(&settings.feared, file));
    periphery.sort_by_key(|file| (file.complexity, file.measures.statements));
    hotspots.sort_by_key(|file| Reverse(file.complexity * (1 + file.commits as usize)));
    [
        (Kind::Churn, churn.to_vec()),
        (Kind::Critical, critical),
        (Kind::Periphery, periphery),
        (Kind::Hotspots, hotspots),
    ]
}
