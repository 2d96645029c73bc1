//! The command's readers.

use crate::calls::SERIAL;
use crate::campaign::{accept, trace};
use crate::writers::{Member, npy, npy_with_header, safetensors, safetensors_with_header, zip};
use axiswise::DType;
use axiswise_cli::files::{RawDType, TensorFile, find};
use std::{fs, path::PathBuf};
use tempfile::TempDir;

thread_local! {
    static FOLDER: TempDir = {
        let folder = TempDir::new().unwrap();
        for name in ["a", "b"] {
            let shard = safetensors(&[(name, "U8", &[1], &[7])]);
            fs::write(folder.path().join(format!("{name}.safetensors")), shard).unwrap();
        }
        folder
    };
}

fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.with(|folder| folder.path().join(name));
    // Some file systems flush a file that is written over.
    let _ = fs::remove_file(&path);
    fs::write(&path, bytes).unwrap();
    path
}

pub fn tensor_file(data: &[u8]) {
    let Ok(file) = TensorFile::open(&write("input", data)) else { return };
    let mut stored = 0;
    let _ = file.for_each_entry(&mut |entry| {
        stored += entry.stored_bytes();
        assert!(stored <= data.len() as u64, "tensors take more than their file");
        if let Ok(array) = entry.load(&RawDType::new(Some(DType::F8E4M3)), &|_| ())
            && let Ok(x) = array.view()
        {
            trace(format_args!("{} {:?}", x.dtype(), x.shape()));
            assert_eq!(SERIAL.summary(&x).expect("no summary").count, x.len() as u64);
            accept();
        }
        Ok(())
    });
}

/// An array inside a sound archive, so that no checksum stops it.
pub fn archive_member(data: &[u8]) {
    tensor_file(&zip(&[Member::stored("a.npy", data), Member::deflated("b.npy", data)]));
}

/// A header of the length that the file says.
pub fn safetensors_header(data: &[u8]) {
    tensor_file(&safetensors_with_header(&String::from_utf8_lossy(data), &[1; 12]));
}

pub fn shard_index(data: &[u8]) {
    let index = write("model.safetensors.index.json", data);
    for shard in find(&index).into_iter().flatten() {
        let is_inside = shard.starts_with(index.parent().unwrap());
        assert!(
            is_inside && shard.iter().all(|part| part != ".."),
            "a shard is outside its folder"
        );
        accept();
    }
}

pub fn npy_samples() -> Vec<Vec<u8>> {
    let fortran = "{\"shape\": (2L, 3L), 'fortran_order': True, 'descr': '>i2'}";
    vec![
        npy("<f4", "(3,)", &[1; 12]),
        npy("<c16", "()", &[2; 16]),
        npy("|b1", "(0, 5, 3)", &[]),
        npy(">f8", "(7, 0)", &[]),
        npy("|V1", "(2, 1, 2)", &[3; 4]),
        npy_with_header(2, fortran, &[4; 12]),
        [npy("<V2", "(1,)", &[5; 2]), npy("<u8", "(1,)", &[6; 8])].concat(),
    ]
}

pub fn header_samples() -> Vec<Vec<u8>> {
    let one = r#"{"a":{"dtype":"F32","shape":[3,1],"data_offsets":[0,12]}}"#;
    let three = r#"{"__metadata__":{"k":"v"},"b":{"dtype":"C64","shape":[],"data_offsets":[4,12]},
        "a":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]},
        "c":{"dtype":"I64","shape":[0,3,2],"data_offsets":[4,4]}}"#;
    vec![one.into(), three.into()]
}

pub fn tensor_samples() -> Vec<Vec<u8>> {
    let (arrays, headers) = (npy_samples(), header_samples());
    let archive =
        |array: &Vec<u8>| zip(&[Member::deflated("a.npy", array), Member::stored("b", array)]);
    let file =
        |header: &Vec<u8>| safetensors_with_header(str::from_utf8(header).unwrap(), &[1; 12]);
    arrays.iter().map(archive).chain(headers.iter().map(file)).chain(arrays.clone()).collect()
}

pub fn index_samples() -> Vec<Vec<u8>> {
    let map = r#""weight_map":{"a":"a.safetensors","b":"./b.safetensors"}"#;
    vec![format!("{{{map}}}").into(), format!(r#"{{"metadata":{{"total_size":2}},{map}}}"#).into()]
}
