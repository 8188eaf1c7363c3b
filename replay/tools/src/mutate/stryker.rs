//! The results in Stryker's report schema, which `mutation-testing-elements` and dashboards read.

use super::{MutantKey, MutantStatus, Mutation};
use anyhow::Result;
use asis_source::syntax::Source;
use asis_suite::Suite;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// Lines and columns count from 1, the columns in JavaScript's units.
fn position(source: &Source, offset: usize, decode: &impl Fn(&[u8]) -> String) -> Value {
    let before = &source.bytes[source.whole_lines(&(offset..offset)).start..offset];
    json!({"line": source.line(offset), "column": 1 + decode(before).encode_utf16().count()})
}

impl Mutation<'_> {
    fn stryker_mutant(&self, key: MutantKey, decode: &impl Fn(&[u8]) -> String) -> Value {
        let (source, mutant, result) =
            (&self.targets[key.0].source, self.mutant(key), self.result(key));
        let reason = self.options.equivalent.get(&mutant.id).filter(|_| result.case.is_none());
        let status = match result.status {
            // Stryker's own RuntimeError is left out of its score, and Infection's errors are not.
            MutantStatus::Killed | MutantStatus::Error => "Killed",
            MutantStatus::Timeout => "Timeout",
            MutantStatus::Invalid => "CompileError",
            _ if reason.is_some() => "Ignored",
            MutantStatus::Uncovered => "NoCoverage",
            MutantStatus::Survived | MutantStatus::Unfit => "Survived",
        };
        let [start, end] =
            [mutant.span.start, mutant.span.end].map(|at| position(source, at, decode));
        json!({
            "id": mutant.id,
            "mutatorName": mutant.operator,
            "location": {"start": start, "end": end},
            "replacement": decode(&mutant.replacement),
            "status": status,
            "statusReason": reason.unwrap_or(&result.detail),
            "coveredBy": Vec::from_iter(self.reaching(key).iter().map(usize::to_string)),
            "killedBy": Vec::from_iter(result.case.iter().map(usize::to_string)),
        })
    }

    pub fn stryker(&self) -> Result<String> {
        let suite = Suite::new(
            &self.suite.fixtures,
            &self.suite.boot,
            &self.suite.style,
            &self.project.out,
            &self.project.root,
        )?;
        let names: HashMap<_, _> =
            suite.tests.iter().map(|(name, (function, id))| ((function, id), name)).collect();
        let tests = self.case_file.cases.iter().enumerate().filter_map(|(index, case)| {
            Some(json!({"id": index.to_string(), "name": names.get(&(&case.function, &case.id))?}))
        });
        let mut files = Map::new();
        for (file, target) in
            self.targets.iter().enumerate().filter(|(_, it)| !it.mutants.is_empty())
        {
            let is_utf8 = str::from_utf8(&target.source.bytes).is_ok();
            let decode = |bytes: &[u8]| match is_utf8 {
                true => String::from_utf8_lossy(bytes).into_owned(),
                false => bytes.iter().map(|&byte| char::from(byte)).collect(),
            };
            let mutants = Vec::from_iter(
                (0..target.mutants.len()).map(|it| self.stryker_mutant((file, it), &decode)),
            );
            let source = decode(&target.source.bytes);
            files.insert(
                target.path.clone(),
                json!({"language": "php", "source": source, "mutants": mutants}),
            );
        }
        let report = json!({
            "schemaVersion": "2",
            "thresholds": {"high": 85, "low": 50},
            "framework": {"name": "asis", "version": env!("CARGO_PKG_VERSION")},
            "files": files,
            "testFiles": {"": {"tests": Vec::from_iter(tests)}},
        });
        Ok(report.to_string())
    }
}
