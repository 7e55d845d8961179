//! Tests of loading, fitting and saving that need no device. Files written by NumPy and Pillow are tried in
//! `tests/product`.

mod arrays;
mod numbers;
mod pictures;
mod round_trips;
mod tables;
mod writing;

use super::*;
use crate::model::{Elem, Field, Layout, Number, Result, StructType};
use std::path::Path;
use std::sync::Arc;

fn elem(name: &str) -> Elem {
    Elem::parse(name).unwrap()
}

/// A struct `S` of these names and types, without padding.
fn record(members: &[(&str, &str)]) -> Elem {
    let mut size = 0;
    let mut fields = Vec::new();
    for &(name, type_name) in members {
        fields.push(Field {
            name: name.into(),
            offset: size,
            elem: elem(type_name),
            dims: Vec::new(),
        });
        size += elem(type_name).size();
    }
    let name = "S".into();
    Elem::Struct(Arc::new(StructType { name, size, fields }))
}

/// A buffer of `elem`, with no conversion asked for.
fn buffer_of(elem: Elem) -> Want {
    Want::Buffer {
        elem: Some(elem),
        convert: false,
        shape: None,
    }
}

fn open(name: &str, bytes: impl AsRef<[u8]>) -> Result<Arc<DataFile>> {
    let body = FileBytes::Memory(bytes.as_ref().into());
    load(Path::new(name), body, &ReadOptions::default()).map(Arc::new)
}

fn fit_bytes(name: &str, bytes: impl AsRef<[u8]>, elem: Elem) -> Result<Fitted> {
    fit(&open(name, bytes)?, &buffer_of(elem))
}

/// Every scalar of a fitted file, in order.
#[track_caller]
fn numbers(fitted: &Fitted) -> Vec<Number> {
    let array = fitted.to_array().unwrap();
    let columns = array.layout.elem.columns();
    let mut numbers = Vec::new();
    for element in array.bytes.chunks(array.layout.elem.size()) {
        numbers.extend(
            columns
                .iter()
                .map(|column| column.scalar.read(&element[column.offset..])),
        );
    }
    numbers
}

#[track_caller]
fn doubles(fitted: &Fitted) -> Vec<f64> {
    numbers(fitted).into_iter().map(Number::to_f64).collect()
}

/// The message and the help with which a file is refused, whether in fitting it or in reading it out.
#[track_caller]
fn refusal(fitted: Result<Fitted>) -> String {
    let array = fitted.and_then(|fitted| fitted.to_array());
    array.unwrap_err().with_help()
}

fn array_of(type_name: &str, shape: &[usize], bytes: &[u8]) -> Array {
    Array {
        layout: Layout::new(elem(type_name), shape.into(), None).unwrap(),
        bytes: bytes.into(),
    }
}

fn save_array(target: &Path, name: &str, array: &Array) -> Result<()> {
    let mut read = |region| Ok(array.pick(region));
    save(target, name, ExistingArrays::Keep, &array.layout, &mut read)
}

/// The bytes of the file that a save to `target` writes.
fn saved_bytes(target: &str, array: &Array) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join(target);
    save_array(&target, "data", array)?;
    Ok(std::fs::read(saved_file(&target)).unwrap())
}

#[track_caller]
fn assert_contains(text: &str, words: &str) {
    assert!(text.contains(words), "`{words}` is missing from: {text}");
}
