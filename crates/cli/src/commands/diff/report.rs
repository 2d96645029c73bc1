//! A comparison as a table, or as a JSON array with an object to a line.

use super::measure::Errors;
use crate::text::{Escaped, rounded, write_json};
use serde::Serialize;
use std::io::{self, Write};
use tabwriter::TabWriter;

const HEADINGS: &str = "name\tstatus\tdtype\tshape\tbeyond\tmax abs\tmax rel\trms\tcosine\n";

#[derive(Clone, Copy, Serialize)]
#[serde(into = "&str")]
pub enum Status {
    Equal,
    Close,
    Differs,
    ShapeDiffers,
    OnlyInA,
    OnlyInB,
}

impl From<Status> for &str {
    fn from(status: Status) -> Self {
        ["equal", "close", "differs", "shape differs", "only in A", "only in B"][status as usize]
    }
}

#[derive(Serialize)]
pub struct Side {
    pub dtype: &'static str,
    pub shape: Vec<usize>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub name: &'a str,
    pub status: Status,
    pub a: Option<Side>,
    pub b: Option<Side>,
    #[serde(flatten)]
    pub errors: Option<Errors>,
}

/// Holds the rows until the end, so that the exit status covers them all whatever the reader does.
pub struct Report<W> {
    out: W,
    json: bool,
    lines: Vec<Vec<u8>>,
}

impl<W: Write> Report<W> {
    pub fn new(out: W, json: bool) -> Self {
        Report { out, json, lines: Vec::new() }
    }

    pub fn row(&mut self, row: &Row<'_>) {
        let mut line = Vec::new();
        if self.json {
            write_json(&mut line, row).expect("a row is plain data");
        } else {
            line = (cells(row).join("\t") + "\n").into_bytes();
        }
        self.lines.push(line);
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.json {
            self.out.write_all(&[&b"[\n"[..], &self.lines.join(&b",\n"[..]), b"\n]\n"].concat())?;
        } else {
            let mut aligned = TabWriter::new(&mut self.out);
            aligned.write_all(&[HEADINGS.as_bytes(), &self.lines.concat()].concat())?;
            aligned.flush()?;
        }
        self.out.flush()
    }
}

fn cells(row: &Row<'_>) -> Vec<String> {
    let both = |text: fn(&Side) -> String| {
        let mut texts: Vec<_> = row.a.iter().chain(&row.b).map(text).collect();
        texts.dedup();
        texts.join(" / ")
    };
    let mut cells = vec![Escaped(row.name).to_string(), <&str>::from(row.status).to_owned()];
    cells.extend([both(|side| side.dtype.to_owned()), both(|side| format!("{:?}", side.shape))]);
    let measured = row.errors.as_ref().map(|errors| {
        let [max_abs, max_rel, rms] =
            [errors.max_abs, errors.max_rel, errors.rms].map(|x| x.map(rounded));
        // Cosines differ from 1 in their late digits.
        [
            Some(errors.beyond.to_string()),
            max_abs,
            max_rel,
            rms,
            errors.cosine.map(|x| format!("{x:.9}")),
        ]
    });
    cells.extend(measured.unwrap_or_default().map(|cell| cell.unwrap_or_else(|| "-".to_owned())));
    cells
}
