use crate::{support::*, writers::*};

const INDEX: &str = "model/model.safetensors.index.json";

fn shard(name: &str, value: u8) -> Vec<u8> {
    safetensors(&[(name, "U8", &[1], &[value])])
}

fn model(weight_map: &str) -> Folder {
    Folder::with(INDEX, format!(r#"{{"metadata": {{}}, "weight_map": {weight_map}}}"#))
        .and("model/1.safetensors", shard("a", 1))
        .and("model/2.safetensors", shard("b", 2))
        .and("model/config.json", "{}")
        .and("model/training_args.bin", b"\x80\x02.")
}

#[test]
fn a_folder_or_its_index_gives_each_tensor_once() {
    let folder = model(r#"{"b": "2.safetensors", "a": "1.safetensors"}"#);
    for path in ["model", "model/", INDEX] {
        assert_eq!(column(&folder.stats(path), "name"), ["a", "b"]);
        assert_eq!(folder.run(&format!("reduce sum {path} --tensor b")).ok().stdout, "2\n");
    }
    let mut inside = folder.command("stats --json model.safetensors.index.json");
    let rows = Run::of(inside.current_dir(folder.path("model"))).ok().rows();
    assert_eq!(column(&rows, "file"), ["1.safetensors", "2.safetensors"]);
}

#[test]
fn a_wrong_index_is_reported_beside_what_is_there() {
    for (wrong, cause) in [
        (r#""c": "3.safetensors""#, "3.safetensors: "),
        (r#""c": "2.safetensors""#, "the index is wrong: c is not in"),
    ] {
        let folder = model(&format!(r#"{{"a": "1.safetensors", "b": "2.safetensors", {wrong}}}"#));
        for path in ["model", INDEX] {
            let run = folder.run(&format!("stats --json {path}")).fails(cause);
            assert_eq!(column(&run.rows(), "name"), ["a", "b"]);
        }
    }
}

#[test]
fn an_index_names_only_files_in_its_folder() {
    let folder = model(r#"{"a": "../other.safetensors"}"#).and("other.safetensors", shard("a", 1));
    assert_eq!(folder.run(&format!("stats {INDEX}")).fails("outside").stdout, "");
    folder.run("stats model/config.json").fails("no weight_map");
}

#[test]
fn a_folder_without_tensor_files_says_what_to_do() {
    let folder = Folder::with("old/pytorch_model.bin", b"\x80\x02.").and("text/README.md", "");
    folder.run("stats old").fails("save_file(torch.load(");
    folder.run("stats text").fails("no .safetensors, .npy or .npz file");
}

#[test]
#[cfg(unix)]
fn a_hugging_face_cache_of_links() {
    let folder = Folder::with("cache/blobs/0a1b", shard("a", 1))
        .and("cache/.no_exist/main/adapter_model.safetensors", "")
        .and("cache/snapshots/main/vae/model.safetensors", shard("b", 2));
    let link = |to, name| std::os::unix::fs::symlink(to, folder.path(name)).unwrap();
    link("../../blobs/0a1b", "cache/snapshots/main/model.safetensors");
    link("..", "cache/snapshots/main/loop");
    assert_eq!(column(&folder.stats("cache"), "name"), ["a", "b"]);
    link("../../blobs/gone", "cache/snapshots/main/gone.safetensors");
    folder.run("stats cache").fails("gone.safetensors: No such file");
}
