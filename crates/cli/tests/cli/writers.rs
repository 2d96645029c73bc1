//! The file formats, written independently of the code under test.

use flate2::{Compression, write::DeflateEncoder};
use std::io::Write;

/// What [`every_real_dtype`] encodes.
pub const VALUES: [f64; 3] = [1.0, 2.0, 6.0];

/// Our name, NumPy's code, safetensors' name, and the little-endian bytes of [`VALUES`].
pub fn every_real_dtype() -> Vec<(&'static str, &'static str, &'static str, Vec<u8>)> {
    let encode = |size: usize, bits: [u64; 3]| -> Vec<u8> {
        bits.iter().flat_map(|bits| bits.to_le_bytes()[..size].to_vec()).collect()
    };
    let integers = |size| encode(size, [1, 2, 6]);
    vec![
        ("u8", "u1", "U8", integers(1)),
        ("u16", "u2", "U16", integers(2)),
        ("u32", "u4", "U32", integers(4)),
        ("u64", "u8", "U64", integers(8)),
        ("i8", "i1", "I8", integers(1)),
        ("i16", "i2", "I16", integers(2)),
        ("i32", "i4", "I32", integers(4)),
        ("i64", "i8", "I64", integers(8)),
        ("f8e4m3", "float8_e4m3fn", "F8_E4M3", vec![0x38, 0x40, 0x4c]),
        ("f8e5m2", "f1", "F8_E5M2", vec![0x3c, 0x40, 0x46]),
        ("f16", "f2", "F16", encode(2, [0x3c00, 0x4000, 0x4600])),
        ("bf16", "V2", "BF16", encode(2, [0x3f80, 0x4000, 0x40c0])),
        ("f32", "f4", "F32", f32s(&[1.0, 2.0, 6.0])),
        ("f64", "f8", "F64", encode(8, VALUES.map(f64::to_bits))),
    ]
}

pub fn f32s(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A .npy file with exactly this header text.
pub fn npy_with_header(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    npy_with_header(1, &format!("{header:117}\n"), data)
}

pub fn npy_vector(values: &[f32]) -> Vec<u8> {
    npy("<f4", &format!("({},)", values.len()), &f32s(values))
}

pub fn safetensors_with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

/// Each tensor is a name, a dtype, a shape and data.
pub fn safetensors(tensors: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let mut header = r#"{"__metadata__":{"format":"pt"}"#.to_owned();
    let mut data = Vec::new();
    for (name, dtype, shape, bytes) in tensors {
        let (name, offsets) = (serde_json::json!(name), [data.len(), data.len() + bytes.len()]);
        header += &format!(
            r#",{name}:{{"dtype":"{dtype}","shape":{shape:?},"data_offsets":{offsets:?}}}"#
        );
        data.extend_from_slice(bytes);
    }
    safetensors_with_header(&(header + "}"), &data)
}

/// A zip member, whose fields a test may falsify.
pub struct Member {
    pub name: &'static str,
    pub method: u16,
    pub crc: u32,
    pub size: u32,
    pub stored: Vec<u8>,
}

impl Member {
    pub fn stored(name: &'static str, bytes: &[u8]) -> Member {
        let (crc, size) = (crc32fast::hash(bytes), bytes.len() as u32);
        Member { name, method: 0, crc, size, stored: bytes.to_vec() }
    }

    pub fn deflated(name: &'static str, bytes: &[u8]) -> Member {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        Member { method: 8, stored: encoder.finish().unwrap(), ..Member::stored(name, bytes) }
    }
}

pub fn zip(members: &[Member]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    let word = |value: usize| (value as u32).to_le_bytes();
    for Member { name, method, crc, size, stored } in members {
        let sizes = [crc.to_le_bytes(), word(stored.len()), size.to_le_bytes(), word(name.len())];
        let fields = [&[20, 0, 0, 0][..], &method.to_le_bytes(), &[0; 4], &sizes.concat()].concat();
        let (name, offset) = (name.as_bytes(), word(file.len()));
        directory.extend([&b"PK\x01\x02\x14\0"[..], &fields, &[0; 10], &offset, name].concat());
        file.extend([&b"PK\x03\x04"[..], &fields, name, stored].concat());
    }
    let counts = (members.len() as u16).to_le_bytes().repeat(2);
    let place = [word(directory.len()), word(file.len())].concat();
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &counts, &place, &[0; 2]].concat()
}
