//! Groups failures under their likeliest cause, so that one edit reads as one finding.

use super::Visibility;
use super::cache::{Cache, Place, Reach, Record};
use super::report::{Basis, Failed, Finding};
use asis_worker::{Difference, FailureKind};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

struct Evidence<'a> {
    root: &'a Path,
    cache: &'a Cache,
    edited: &'a BTreeSet<Place>,
    /// For each edited function that a failing batch enters, how well it explains the failures.
    suspicion: HashMap<u32, f64>,
    /// For each function whose own batch fails, how many functions that batch enters.
    depth: HashMap<&'a str, usize>,
}

/// `failing` has each batch that failed, with its failures.
pub fn group(
    root: &Path,
    cache: &Cache,
    edited: &BTreeSet<Place>,
    failing: Vec<(Record, Vec<Failed>)>,
    splits: bool,
) -> Vec<Finding> {
    let (records, failures): (Vec<Record>, Vec<_>) = failing.into_iter().unzip();
    // Ochiai's measure: an edit that many passing batches enter too is likely to be harmless.
    let suspicion = |place: u32| {
        let enters = |record: &&Record| record.reach.contains(&place);
        let failing = records.iter().filter(enters).count() as f64;
        let settled = cache.records.values().flatten().filter(|it| it.is_settled).filter(enters);
        (place, failing / (failing + settled.count() as f64 + 1.0).sqrt())
    };
    let functions = cache.numbers_of(edited.iter().filter(|place| !place.name.is_empty()));
    let evidence = Evidence {
        root,
        cache,
        edited,
        suspicion: functions.into_iter().map(suspicion).collect(),
        depth: records.iter().map(|it| (it.function.as_str(), it.reach.len())).collect(),
    };

    let mut groups: BTreeMap<(Basis, Place), Vec<Failed>> = BTreeMap::new();
    for (record, failures) in records.iter().zip(failures) {
        let usual = evidence.cause(record);
        for failed in failures.into_iter().flat_map(|it| evidence.parts(it, splits)) {
            let said = || Place::new("", &failed.failure.message);
            let cause = match failed.failure.kind {
                FailureKind::Load => (Basis::Load, said()),
                FailureKind::NoKey => (Basis::NoKey, said()),
                FailureKind::Missing => (Basis::Missing, said()),
                _ => {
                    match failed.failure.differences.first().and_then(|it| evidence.declarer(it)) {
                        Some(file) => (Basis::Declarations, Place::new(file, "")),
                        None => usual.clone(),
                    }
                }
            };
            groups.entry(cause).or_default().push(failed);
        }
    }
    let finding = |((basis, Place { file, name }), mut failures): (_, Vec<Failed>)| {
        let depth = |it: &Failed| evidence.depth.get(it.function.as_str()).copied();
        failures.sort_by_key(|it| {
            (it.visibility == Visibility::Internal, it.function != name, depth(it))
        });
        let units = cache.outlines.get(&file).into_iter().flat_map(|it| &it.units);
        Finding {
            line: units.into_iter().find(|it| it.name == name).map(|it| it.first_line),
            cause: if name.is_empty() { file.clone() } else { name },
            file: Some(file).filter(|it| !it.is_empty()),
            basis,
            visibility: failures.iter().map(|it| it.visibility).min().expect("it has a failure"),
            failures,
        }
    };
    let mut findings = Vec::from_iter(groups.into_iter().map(finding));
    findings.sort_by_key(|it| (it.basis != Basis::Load, it.visibility));
    findings
}

impl Evidence<'_> {
    fn place(&self, number: u32) -> &Place {
        &self.cache.places[number as usize]
    }

    /// The file that declares the property which differs, if that declaration was edited.
    fn declarer(&self, difference: &Difference) -> Option<&str> {
        let property = difference.property.as_ref()?;
        self.edited.iter().find(|it| it.name == *property).map(|it| it.file.as_str())
    }

    /// One for each declarer of its differences.
    fn parts(&self, mut failed: Failed, splits: bool) -> Vec<Failed> {
        let mut parts: BTreeMap<Option<&str>, Vec<Difference>> = BTreeMap::new();
        for difference in &failed.failure.differences {
            parts.entry(self.declarer(difference)).or_default().push(difference.clone());
        }
        // What no declaration explains may follow from one that does.
        if !splits || parts.keys().flatten().count() < 2 {
            return vec![failed];
        }
        let part = |differences| {
            failed.failure.differences = differences;
            failed.clone()
        };
        parts.into_values().map(part).collect()
    }

    /// Whether a function that the batch enters names an edited property or constant of the file.
    fn uses_member_of(&self, record: &Record, file: &str) -> bool {
        let members = self.edited.iter().filter(|it| it.file == file);
        let members = Vec::from_iter(members.filter_map(|it| Some(it.name.split_once("::$")?.1)));
        let names_one = |place: &Place| {
            let units = &self.cache.outlines.get(&place.file)?.units;
            let unit = units.iter().find(|it| it.name == place.name)?;
            let code = std::fs::read(self.root.join(&place.file)).ok()?;
            let code = String::from_utf8_lossy(&code);
            let lines = code.lines().zip(1..).filter(|(_, line)| unit.holds(*line));
            let is_letter = |it: char| it.is_alphanumeric() || it == '_';
            let mut words = lines.flat_map(|(text, _)| text.split(|it| !is_letter(it)));
            words.any(|word| members.contains(&word)).then_some(())
        };
        !members.is_empty() && record.reach.iter().any(|it| names_one(self.place(*it)).is_some())
    }

    fn likeliest_edit(&self, reach: &Reach) -> Option<&Place> {
        let depth = |number| self.depth.get(self.place(number).name.as_str()).unwrap_or(&0);
        let suspects = reach.iter().filter_map(|it| Some((*it, self.suspicion.get(it)?)));
        let best = suspects.max_by(|a, b| a.1.total_cmp(b.1).then(depth(b.0).cmp(depth(a.0))));
        best.map(|(number, _)| self.place(number))
    }

    fn cause(&self, record: &Record) -> (Basis, Place) {
        let places = || record.reach.iter().map(|it| self.place(*it));
        // A call that crashed may have left no trace.
        let own = || self.edited.iter().find(|place| place.name == record.function);
        if let Some(place) = (self.likeliest_edit(&record.reach).or_else(own))
            .or_else(|| self.likeliest_edit(&self.cache.boot))
        {
            return (Basis::Edited, place.clone());
        }
        let is_loaded = |place: &Place| self.cache.outlines.contains_key(&place.file);
        let is_used =
            |place: &&Place| is_loaded(place) || self.cache.is_read(self.root, &place.file);
        let frames = self.edited.iter().filter(|it| it.name.is_empty()).filter(is_used);
        let has_rivals = frames.clone().nth(1).is_some();
        let distance = |frame: &&Place| {
            let its = || places().filter(|it| it.file == frame.file);
            let is_named = has_rivals && self.uses_member_of(record, &frame.file);
            (!is_named, its().all(|it| it.name.is_empty()), its().next().is_none())
        };
        if let Some(frame) = frames.min_by_key(distance) {
            return (
                if is_loaded(frame) { Basis::Declarations } else { Basis::Read },
                frame.clone(),
            );
        }
        let failing = places().filter_map(|it| Some((self.depth.get(it.name.as_str())?, it)));
        let innermost = failing.min().map(|(_, place)| place.clone());
        (Basis::Innermost, innermost.unwrap_or_else(|| Place::new("", &record.function)))
    }
}
