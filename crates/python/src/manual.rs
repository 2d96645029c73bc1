//! The functions' docstrings, from the pages in `manual/`. An entry starts with `## name`.

use std::collections::HashMap;

const PAGES: [&str; 4] = [
    include_str!("../manual/elementwise.txt"),
    include_str!("../manual/reductions.txt"),
    include_str!("../manual/scans.txt"),
    include_str!("../manual/selection.txt"),
];

pub struct Manual(HashMap<&'static str, &'static str>);

impl Manual {
    pub fn load() -> Self {
        let entries = PAGES.into_iter().flat_map(|page| page.split("## "));
        Manual(entries.filter_map(|entry| entry.split_once('\n')).collect())
    }

    pub fn docstring(&self, name: &str, summary: &str) -> String {
        let entry = self.0.get(name).copied().unwrap_or_default();
        format!("{summary}\n\n{entry}").trim().to_owned()
    }
}
