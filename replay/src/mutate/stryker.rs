//! The verdicts in Stryker's report schema, which `mutation-testing-elements` and dashboards read.

use super::{Key, Status, Study};
use crate::suite::Suite;
use crate::syntax::Source;
use anyhow::Result;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// Lines and columns count from 1, the columns in JavaScript's units.
fn position(source: &Source, offset: usize, decode: &impl Fn(&[u8]) -> String) -> Value {
    let before = &source.bytes[source.whole_lines(&(offset..offset)).start..offset];
    json!({"line": source.line(offset), "column": 1 + decode(before).encode_utf16().count()})
}

impl Study<'_> {
    fn stryker_mutant(&self, key: Key, decode: &impl Fn(&[u8]) -> String) -> Value {
        let (source, mutant, verdict) =
            (&self.targets[key.0].source, self.mutant(key), self.verdict(key));
        let reason = self.options.equivalent.get(&mutant.id).filter(|_| verdict.case.is_none());
        let status = match verdict.status {
            // Stryker's own RuntimeError is left out of its score, and Infection's errors are not.
            Status::Killed | Status::Error => "Killed",
            Status::Timeout => "Timeout",
            Status::Invalid => "CompileError",
            _ if reason.is_some() => "Ignored",
            Status::Uncovered => "NoCoverage",
            Status::Survived | Status::Unfit => "Survived",
        };
        let [start, end] =
            [mutant.span.start, mutant.span.end].map(|at| position(source, at, decode));
        json!({
            "id": mutant.id,
            "mutatorName": mutant.operator,
            "location": {"start": start, "end": end},
            "replacement": decode(&mutant.replacement),
            "status": status,
            "statusReason": reason.unwrap_or(&verdict.detail),
            "coveredBy": Vec::from_iter(self.reaching(key).iter().map(usize::to_string)),
            "killedBy": Vec::from_iter(verdict.case.iter().map(usize::to_string)),
        })
    }

    pub fn stryker(&self) -> Result<String> {
        let suite = Suite::new(
            &self.suite.fixtures,
            &self.suite.plan,
            &self.suite.style,
            &self.setting.out,
            &self.setting.root,
        )?;
        let names: HashMap<_, _> =
            suite.tests.iter().map(|(name, (function, id))| ((function, id), name)).collect();
        let tests = self.pool.cases.iter().enumerate().filter_map(|(index, case)| {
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
