//! Which folders use which.

use std::collections::BTreeMap;

/// For each folder: those that it uses, each with one place that shows it.
#[derive(Default)]
pub struct Graph(pub BTreeMap<String, BTreeMap<String, String>>);

impl Graph {
    pub fn add(&mut self, user: &str, used: &str, example: String) {
        if user != used {
            self.0.entry(user.into()).or_default().entry(used.into()).or_insert(example);
        }
    }

    /// All that `start` uses, directly or not, each with the steps that lead there.
    pub fn reached<'a>(&'a self, start: &'a str) -> BTreeMap<&'a str, Vec<String>> {
        let (mut found, mut waiting) = (BTreeMap::new(), vec![(start, Vec::new())]);
        while let Some((folder, steps)) = waiting.pop() {
            for (used, step) in self.0.get(folder).into_iter().flatten() {
                found.entry(used.as_str()).or_insert_with(|| {
                    let steps = [&steps[..], std::slice::from_ref(step)].concat();
                    waiting.insert(0, (used, steps.clone()));
                    steps
                });
            }
        }
        found
    }

    /// The steps of a cycle through any folder that `counts`.
    pub fn cycle_through(&self, counts: fn(&str) -> bool) -> Option<Vec<String>> {
        let mut folders = self.0.keys().filter(|it| counts(it));
        folders.find_map(|folder| self.reached(folder).remove(folder.as_str()))
    }

    pub fn cycle(&self) -> Option<Vec<String>> {
        self.cycle_through(|_| true)
    }
}
