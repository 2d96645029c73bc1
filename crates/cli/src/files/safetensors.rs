//! The safetensors format: a header's length, a JSON header, then the tensors end to end.
//!
//! The `safetensors` crate holds the whole header in memory, several times over, and refuses a
//! file for one dtype that it does not know.

use super::{
    Entry, Source, Visit,
    array::{Array, Bytes, Layout, byte_count},
    json, truncated,
};
use anyhow::{Context as _, Result, bail, ensure};
use axiswise::{DType, Order};
use serde::Deserialize;
use std::hash::{BuildHasher, RandomState};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// What the header says of one tensor.
#[derive(Deserialize)]
#[serde(expecting = "an object with dtype, shape and data_offsets")]
pub struct Record {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl Record {
    pub fn array<'a>(&self, bytes: &'a [u8]) -> Result<Array<'a>> {
        let dtype = self.dtype().with_context(|| {
            format!("unsupported dtype {}; save the tensor as BF16 or F32 to read it", self.dtype)
        })?;
        let shape = self.shape.clone();
        let layout = Layout { dtype, shape, order: Order::RowMajor, big_endian: false };
        Ok(Array::new(layout, Bytes::Borrowed(bytes)))
    }

    fn dtype(&self) -> Option<DType> {
        Some(match self.dtype.as_str() {
            "BOOL" => DType::Bool,
            "U8" => DType::U8,
            "U16" => DType::U16,
            "U32" => DType::U32,
            "U64" => DType::U64,
            "I8" => DType::I8,
            "I16" => DType::I16,
            "I32" => DType::I32,
            "I64" => DType::I64,
            "F8_E4M3" => DType::F8E4M3,
            "F8_E5M2" => DType::F8E5M2,
            "F16" => DType::F16,
            "BF16" => DType::BF16,
            "F32" => DType::F32,
            "F64" => DType::F64,
            "C64" => DType::Complex64,
            "C128" => DType::Complex128,
            _ => return None,
        })
    }

    fn check_size(&self) -> Result<()> {
        let (start, end) = self.data_offsets;
        ensure!(start <= end, "the header is wrong: data_offsets [{start}, {end}] run backwards");
        if let Some(dtype) = self.dtype() {
            let (needed, given) = (byte_count(&self.shape, dtype.size())?, end - start);
            ensure!(
                needed == given,
                "the header is wrong: {dtype} {:?} needs {needed} bytes and data_offsets give {given}",
                self.shape
            );
        }
        Ok(())
    }
}

/// The format has no signature: this looks for a length below 2⁵⁶, then the start of an object.
pub fn is_likely(file: &[u8]) -> bool {
    matches!(file, [_, _, _, _, _, _, _, 0, b'{' | b' ' | b'\t' | b'\r' | b'\n', ..])
        || file.get(8..10) == Some(b"{\"")
}

pub fn for_each_entry<'a>(file: &'a [u8], visit: Visit<'_, 'a>) -> Result<()> {
    let (length, rest) = file.split_first_chunk().context(json::INVALID)?;
    let length = u64::from_le_bytes(*length);
    ensure!(length <= rest.len() as u64, truncated("the header", length, rest.len()));
    ensure!(
        length <= MAX_HEADER_BYTES,
        "a header of {length} bytes is over the format's limit of {MAX_HEADER_BYTES}"
    );
    let (header, data) = rest.split_at(length as usize);
    check(header, data.len())?;
    for_each_record(header, |name, record| {
        let (start, end) = record.data_offsets;
        let bytes = data.get(start as usize..end as usize).context("the file is being changed")?;
        visit(Entry { name: name.into(), source: Source::Safetensors(record, bytes) })
    })
}

fn for_each_record(
    header: &[u8],
    mut visit: impl FnMut(String, Record) -> Result<()>,
) -> Result<()> {
    json::for_each_member(header, |name, value| {
        if name == "__metadata__" {
            return Ok(());
        }
        let record = json::parse(value).with_context(|| name.clone())?;
        visit(name, record)
    })
}

/// Checks that the names differ and that the tensors cover the data exactly once. It keeps 24
/// bytes a tensor, under half of the shortest record, so under 48 MB for the longest header.
fn check(header: &[u8], data_bytes: usize) -> Result<()> {
    let hasher = RandomState::new();
    let (mut spans, mut names) = (Vec::new(), Vec::new());
    for_each_record(header, |name, record| {
        spans.push(record.data_offsets);
        names.push(hasher.hash_one(&name));
        record.check_size().context(name)
    })?;

    names.sort_unstable();
    for pair in names.windows(2).filter(|pair| pair[0] == pair[1]) {
        let mut suspect = None;
        for_each_record(header, |name, _| {
            if hasher.hash_one(&name) == pair[0] {
                ensure!(
                    suspect.as_ref() != Some(&name),
                    "the header is wrong: {name} is there twice"
                );
                suspect = Some(name);
            }
            Ok(())
        })?;
    }

    spans.sort_unstable();
    let needed = spans.iter().map(|&(_, end)| end).max().unwrap_or(0);
    ensure!(needed <= data_bytes as u64, truncated("the data", needed, data_bytes));
    let mut covered = 0;
    let end_of_data = (data_bytes as u64, data_bytes as u64);
    for (start, end) in spans.into_iter().filter(|(start, end)| start < end).chain([end_of_data]) {
        if start < covered {
            bail!("the header is wrong: two tensors overlap at byte {start} of the data");
        } else if start > covered {
            bail!(
                "the header is wrong: bytes {covered} to {start} of the data belong to no tensor"
            );
        }
        covered = end;
    }
    Ok(())
}
