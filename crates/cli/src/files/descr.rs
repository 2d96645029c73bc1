//! NumPy's dtype descriptions, such as `<f4`, and what `ml_dtypes` makes of them.

use anyhow::{Result, bail};
use axiswise::{DType, Kind};
use std::cell::Cell;

/// The dtype that the user gave for data that a header describes only as raw bytes.
pub struct RawDType {
    given: Option<DType>,
    used: Cell<bool>,
}

impl RawDType {
    pub fn new(given: Option<DType>) -> Self {
        RawDType { given, used: Cell::new(false) }
    }

    /// The given dtype, if no tensor was read as it.
    pub fn unused(&self) -> Option<DType> {
        self.given.filter(|_| !self.used.get())
    }

    pub(super) fn note_read(&self, dtype: DType) {
        self.used.set(self.used.get() || self.given == Some(dtype));
    }
}

/// A parsed description.
#[derive(Clone, Copy)]
pub struct Descr {
    meaning: Meaning,
    pub size: usize,
    pub big_endian: bool,
}

#[derive(Clone, Copy)]
enum Meaning {
    Known(DType),
    /// Raw bytes, with the dtype that they stand for unless the user names another.
    Raw(Option<DType>),
}

impl Descr {
    pub fn parse(text: &str) -> Result<Descr> {
        let code = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
        let big_endian =
            text.starts_with('>') || (cfg!(target_endian = "big") && !text.starts_with('<'));
        let named = |dtype: &DType| code == dtype.numpy_name() || code == type_code(*dtype);
        let raw_size = code.strip_prefix('V').and_then(|size| size.parse().ok());
        let (meaning, size) = match (DType::ALL.into_iter().find(named), raw_size) {
            (Some(dtype), _) => (Meaning::Known(dtype), dtype.size()),
            // NumPy's own raw bytes have no byte order, and ml_dtypes has one 2-byte type.
            (_, Some(2)) if text.starts_with(['<', '>']) => (Meaning::Raw(Some(DType::BF16)), 2),
            (_, Some(size @ (1 | 2 | 4 | 8 | 16))) => (Meaning::Raw(None), size),
            _ if code == "f1" => (Meaning::Known(DType::F8E5M2), 1),
            _ if code.starts_with('O') => bail!(
                "pickled Python objects, which are never opened because they can run code; \
                 save numeric arrays, several with np.savez"
            ),
            _ => bail!(
                "unsupported dtype '{text}'; save the array as bool, integer, float or complex of at most 64 bits a part"
            ),
        };
        Ok(Descr { meaning, size, big_endian })
    }

    pub fn dtype(self, raw: &RawDType) -> Result<DType> {
        let size = self.size;
        let example = match size {
            1 => "--dtype f8e4m3 for float8_e4m3fn (other fp8 and 4-bit types are not supported)",
            2 => "--dtype bf16",
            _ => "--dtype",
        };
        match (self.meaning, raw.given) {
            (Meaning::Raw(_), Some(given)) if given.size() == size => Ok(given),
            (Meaning::Known(dtype) | Meaning::Raw(Some(dtype)), _) => Ok(dtype),
            (Meaning::Raw(None), Some(given)) => {
                bail!("--dtype {given} does not fit {size}-byte elements; use {example}")
            }
            (Meaning::Raw(None), None) => bail!(
                "the header says only that elements are {size}-byte values (V{size}); \
                 name their type with {example}"
            ),
        }
    }
}

/// The description that `np.load` reads as `dtype` in native byte order. `np.save` would write raw
/// bytes for the types of `ml_dtypes`; their names load rightly once that package is imported.
pub fn describe(dtype: DType) -> String {
    let order = match dtype {
        _ if is_from_ml_dtypes(dtype) => "",
        _ if dtype.size() == 1 => "|",
        _ if cfg!(target_endian = "big") => ">",
        _ => "<",
    };
    format!("{order}{}", type_code(dtype))
}

fn is_from_ml_dtypes(dtype: DType) -> bool {
    dtype.is_narrow_float() && dtype != DType::F16
}

fn type_code(dtype: DType) -> String {
    let letter = match dtype.kind() {
        _ if is_from_ml_dtypes(dtype) => return dtype.numpy_name().to_owned(),
        Kind::Bool => 'b',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    };
    format!("{letter}{}", dtype.size())
}
