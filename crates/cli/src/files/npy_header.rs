//! The header of a .npy array, versions 1 to 3: a signature, a length and a Python dictionary.

use super::{
    array::{Layout, byte_count},
    descr::{self, Descr, RawDType},
    truncated,
};
use anyhow::{Context as _, Result, bail, ensure};
use axiswise::{DType, MAX_RANK, Order};
use std::io::Read;

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_DICTIONARY_BYTES: u64 = 1 << 20;

pub struct Header {
    descr: Descr,
    order: Order,
    shape: Vec<usize>,
    /// The size of the header itself.
    pub header_bytes: u64,
    /// The size of the data that it promises.
    pub data_bytes: u64,
}

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl Header {
    /// Reads a header, and leaves `source` at the data.
    pub fn read(source: &mut impl Read) -> Result<Header> {
        let mut take = |count: u64| {
            let mut bytes = Vec::new();
            source.take(count).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 == count, truncated("the header", count, bytes.len()));
            Ok(bytes)
        };
        let length_bytes = match take(8)?.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some([major, minor]) => bail!(".npy version {major}.{minor} is unknown; 1 to 3 work"),
            _ => bail!("not a .npy array"),
        };
        let length = take(length_bytes)?.iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        ensure!(
            length <= MAX_DICTIONARY_BYTES,
            "a header of {length} bytes is over the limit of {MAX_DICTIONARY_BYTES}"
        );
        let (descr, order, shape) = parse_dictionary(&String::from_utf8_lossy(&take(length)?))?;
        let data_bytes = byte_count(&shape, descr.size)?;
        Ok(Header { descr, order, shape, header_bytes: 8 + length_bytes + length, data_bytes })
    }

    pub fn layout(&self, raw_dtype: &RawDType) -> Result<Layout> {
        let (dtype, big_endian) = (self.descr.dtype(raw_dtype)?, self.descr.big_endian);
        Ok(Layout { dtype, shape: self.shape.clone(), order: self.order, big_endian })
    }
}

/// A version 1 header, which has room for any shape, padded to align the data as NumPy does.
pub fn encode(dtype: DType, shape: &[usize], order: Order) -> Vec<u8> {
    let descr = descr::describe(dtype);
    let fortran = if order == Order::ColumnMajor { "True" } else { "False" };
    let extents: String = shape.iter().map(|extent| format!("{extent}, ")).collect();
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({extents})}}");
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let padded = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}

fn parse_dictionary(text: &str) -> Result<(Descr, Order, Vec<usize>)> {
    let invalid = |part: &str| format!("the header is not valid: cannot read its {part}");
    let (mut descr, mut order, mut shape) = (None, None, None);
    let mut literal = Literal(text);
    ensure!(literal.eat("{"), invalid("dictionary"));
    while !literal.eat("}") {
        let key = literal.string().filter(|_| literal.eat(":"));
        match key.with_context(|| invalid("dictionary"))? {
            "descr" if literal.eat("[") => {
                bail!("unsupported dtype: a structured array; save its fields as separate arrays")
            }
            "descr" => descr = Some(literal.string().with_context(|| invalid("descr"))?),
            "fortran_order" if literal.eat("True") => order = Some(Order::ColumnMajor),
            "fortran_order" if literal.eat("False") => order = Some(Order::RowMajor),
            "shape" => {
                let expected = || invalid(&format!("shape as a tuple of at most {MAX_RANK} sizes"));
                shape = Some(literal.shape().with_context(expected)?);
            }
            key => bail!(invalid(&format!("{key:.40}"))),
        }
        literal.eat(",");
    }
    Ok((
        Descr::parse(descr.with_context(|| invalid("descr"))?)?,
        order.with_context(|| invalid("fortran_order"))?,
        shape.with_context(|| invalid("shape"))?,
    ))
}

/// The unread rest of a Python literal.
struct Literal<'a>(&'a str);

impl<'a> Literal<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.0.split_once(end)?;
        self.0 = after;
        Some(before)
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote))?;
        self.until(quote)
    }

    fn shape(&mut self) -> Option<Vec<usize>> {
        self.eat("(").then_some(())?;
        let extents = self.until(")")?.trim().split_terminator(',');
        // Python 2 wrote an `L` after long integers.
        let parse = |extent: &str| extent.trim().trim_end_matches('L').parse().ok();
        extents.map(parse).collect::<Option<Vec<_>>>().filter(|shape| shape.len() <= MAX_RANK)
    }
}
