//! Statistics as a JSON array, an object to a line.

use super::{Distribution, Report, Row};
use crate::text::write_json;
use axiswise::Scalar;
use serde::Serialize;
use std::io::{self, Write};

pub struct Json<W> {
    out: W,
    started: bool,
}

impl<W: Write> Json<W> {
    pub fn new(out: W) -> Self {
        Json { out, started: false }
    }
}

impl<W: Write> Report for Json<W> {
    fn row(&mut self, row: &Row<'_>) -> io::Result<()> {
        self.out.write_all(if self.started { b",\n" } else { b"[\n" })?;
        self.started = true;
        let summary = &row.summary;
        let object = Object {
            file: &row.file.to_string_lossy(),
            name: row.name,
            dtype: row.dtype.name(),
            shape: row.shape,
            count: summary.count,
            nan: summary.nan,
            inf: summary.inf,
            zeros: summary.zeros,
            min: summary.min.map(Exact),
            max: summary.max.map(Exact),
            mean: summary.mean.map(Exact),
            std: summary.std,
            norm: summary.norm,
            histogram: &row.histogram,
        };
        write_json(&mut self.out, &object)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.write_all(if self.started { b"\n]\n" } else { b"[]\n" })?;
        self.out.flush()
    }
}

#[derive(Serialize)]
struct Object<'a> {
    file: &'a str,
    name: &'a str,
    dtype: &'a str,
    shape: &'a [usize],
    count: u64,
    nan: u64,
    inf: u64,
    zeros: u64,
    min: Option<Exact>,
    max: Option<Exact>,
    mean: Option<Exact>,
    std: Option<f64>,
    norm: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    histogram: &'a Option<Option<Distribution>>,
}

/// Integers keep every digit, booleans are 0 and 1, and a complex value is `[real, imaginary]`.
struct Exact(Scalar);

impl Serialize for Exact {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Scalar::Bool(value) => serializer.serialize_u8(value.into()),
            Scalar::Int(value) => serializer.serialize_i128(value),
            Scalar::Float(value) => serializer.serialize_f64(value),
            Scalar::Complex(value) => [value.re, value.im].serialize(serializer),
        }
    }
}
