//! Groups failures under their likeliest cause, so that one edit reads as one finding.

use super::cache::{Cache, Place, Reach, Record};
use super::report::{Basis, Failed, Finding};
use asis_worker::FailureKind;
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
        for failed in failures {
            let said = || Place::new("", &failed.failure.message);
            let cause = match failed.failure.kind {
                FailureKind::Load => (Basis::Load, said()),
                FailureKind::NoKey => (Basis::NoKey, said()),
                FailureKind::Missing => (Basis::Missing, said()),
                _ => usual.clone(),
            };
            groups.entry(cause).or_default().push(failed);
        }
    }
    let finding = |((basis, Place { file, name }), mut failures): (_, Vec<Failed>)| {
        let depth = |it: &Failed| evidence.depth.get(it.function.as_str()).copied();
        failures.sort_by_key(|it| (it.function != name, depth(it)));
        let units = cache.outlines.get(&file).into_iter().flat_map(|it| &it.units);
        Finding {
            line: units.into_iter().find(|it| it.name == name).map(|it| it.first_line),
            cause: if name.is_empty() { file.clone() } else { name },
            file: Some(file).filter(|it| !it.is_empty()),
            basis,
            failures,
        }
    };
    groups.into_iter().map(finding).collect()
}

impl Evidence<'_> {
    fn place(&self, number: u32) -> &Place {
        &self.cache.places[number as usize]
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
        let mut frames = self.edited.iter().filter(|it| it.name.is_empty()).filter(is_used);
        let entered = frames.clone().find(|frame| places().any(|it| it.file == frame.file));
        if let Some(frame) = entered.or_else(|| frames.next()) {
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
