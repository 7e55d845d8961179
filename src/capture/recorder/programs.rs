//! What each program was built from.

use super::driver::{Address, Handle, Hook, NULL, SUCCESS, Slot, info, items, lock, text_at};
use super::headers;
use super::journal::{self, name_of, quoted, write_whole};
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
struct Program {
    source: Option<Arc<str>>,
    /// A line of JSON for each source that was compiled into it. `None` if any has no source.
    units: Option<Arc<str>>,
}

/// An entry stays until its handle is used again, since kernels outlive their programs' release.
static PROGRAMS: Mutex<BTreeMap<Handle, Program>> = Mutex::new(BTreeMap::new());

fn program(handle: Handle) -> Program {
    lock(&PROGRAMS).get(&handle).cloned().unwrap_or_default()
}

pub fn units_of(handle: Handle) -> Option<Arc<str>> {
    program(handle).units
}

fn note(handle: Handle, program: Program) {
    if handle != NULL {
        lock(&PROGRAMS).insert(handle, program);
    }
}

fn note_without_source(handle: Handle) {
    note(handle, Program::default());
}

unsafe extern "C" fn create_with_source(
    context: Handle,
    count: u32,
    texts: *const *const c_char,
    lengths: *const usize,
    error: Address,
) -> Handle {
    let made = call!(
        Handle,
        Slot::CreateProgramWithSource,
        context,
        count,
        texts,
        lengths,
        error
    );
    if made == NULL {
        return made;
    }
    let mut bytes = Vec::new();
    for (position, &text) in items(texts, count).iter().enumerate() {
        bytes.extend(match items(lengths, count).get(position) {
            Some(&len @ 1..) => std::slice::from_raw_parts(text.cast(), len),
            _ => std::ffi::CStr::from_ptr(text).to_bytes(),
        });
    }
    bytes.retain(|&byte| byte != 0);
    note(
        made,
        Program {
            source: Some(String::from_utf8_lossy(&bytes).into()),
            units: None,
        },
    );
    made
}

/// `embedded` are the headers that came with the call, by name.
unsafe fn note_compilation(
    handle: Handle,
    options: *const c_char,
    embedded: Vec<(String, Arc<str>)>,
) {
    let Some(source) = program(handle).source else {
        return;
    };
    let options = text_at(options);
    let folder = std::env::current_dir().unwrap_or_default();
    let mut found: BTreeMap<PathBuf, String> = embedded
        .into_iter()
        .map(|(name, text)| (folder.join(name), text.to_string()))
        .collect();
    headers::collect(&source, &options, &folder, &mut found);
    let entries = found
        .iter()
        .map(|(path, text)| format!("{}:{}", quoted(&path.to_string_lossy()), quoted(text)));
    let unit = format!(
        "{{\"source\":{},\"options\":{},\"folder\":{},\"headers\":{{{}}}}}\n",
        quoted(&source),
        quoted(&options),
        quoted(&folder.to_string_lossy()),
        Vec::from_iter(entries).join(",")
    );
    note(
        handle,
        Program {
            source: Some(source),
            units: Some(unit.into()),
        },
    );
}

unsafe extern "C" fn build(
    handle: Handle,
    count: u32,
    devices: Address,
    options: *const c_char,
    notify: Address,
    data: Address,
) -> i32 {
    note_compilation(handle, options, Vec::new());
    call!(
        i32,
        Slot::BuildProgram,
        handle,
        count,
        devices,
        options,
        notify,
        data
    )
}

unsafe extern "C" fn compile(
    handle: Handle,
    count: u32,
    devices: Address,
    options: *const c_char,
    header_count: u32,
    headers: *const Handle,
    names: *const *const c_char,
    notify: Address,
    data: Address,
) -> i32 {
    let embedded = items(names, header_count)
        .iter()
        .zip(items(headers, header_count));
    let embedded =
        embedded.filter_map(|(&name, &header)| Some((text_at(name), program(header).source?)));
    note_compilation(handle, options, embedded.collect());
    call!(
        i32,
        Slot::CompileProgram,
        handle,
        count,
        devices,
        options,
        header_count,
        headers,
        names,
        notify,
        data
    )
}

unsafe extern "C" fn link(
    context: Handle,
    count: u32,
    devices: Address,
    options: Address,
    input_count: u32,
    inputs: *const Handle,
    notify: Address,
    data: Address,
    error: Address,
) -> Handle {
    let made = call!(
        Handle,
        Slot::LinkProgram,
        context,
        count,
        devices,
        options,
        input_count,
        inputs,
        notify,
        data,
        error
    );
    let units: Option<Vec<Arc<str>>> = items(inputs, input_count)
        .iter()
        .map(|&input| units_of(input))
        .collect();
    note(
        made,
        Program {
            source: None,
            units: units.map(|units| units.concat().into()),
        },
    );
    made
}

fn place_of_source(binary: &[u8]) -> Option<PathBuf> {
    Some(journal::open()?.sources_of_binaries.join(name_of(binary)))
}

/// An application asks for a binary in order to keep it, so its source is kept too.
unsafe extern "C" fn get_info(
    handle: Handle,
    name: u32,
    size: usize,
    value: *const *const u8,
    size_out: Address,
) -> i32 {
    const DEVICE_COUNT: u32 = 0x1162;
    const BINARY_SIZES: u32 = 0x1165;
    const BINARIES: u32 = 0x1166;
    let status = call!(
        i32,
        Slot::GetProgramInfo,
        handle,
        name,
        size,
        value,
        size_out
    );
    if status == SUCCESS
        && name == BINARIES
        && !value.is_null()
        && let Some(units) = units_of(handle)
    {
        let count: u32 = info(handle, Slot::GetProgramInfo, DEVICE_COUNT);
        let mut sizes = vec![0usize; count as usize];
        call!(
            i32,
            Slot::GetProgramInfo,
            handle,
            BINARY_SIZES,
            size_of_val(&sizes[..]),
            sizes.as_mut_ptr(),
            NULL
        );
        for (&binary, len) in items(value, count)
            .iter()
            .zip(sizes)
            .filter(|(binary, _)| !binary.is_null())
        {
            if let Some(path) = place_of_source(std::slice::from_raw_parts(binary, len)) {
                let _ = write_whole(&path, units.as_bytes());
            }
        }
    }
    status
}

unsafe extern "C" fn create_with_binary(
    context: Handle,
    count: u32,
    devices: Address,
    lengths: *const usize,
    binaries: *const *const u8,
    statuses: Address,
    error: Address,
) -> Handle {
    let made = call!(
        Handle,
        Slot::CreateProgramWithBinary,
        context,
        count,
        devices,
        lengths,
        binaries,
        statuses,
        error
    );
    if made != NULL {
        let path = place_of_source(std::slice::from_raw_parts(*binaries, *lengths));
        let units = path.and_then(|path| std::fs::read_to_string(path).ok());
        note(
            made,
            Program {
                source: None,
                units: units.map(Into::into),
            },
        );
    }
    made
}

pub fn hooks() -> Vec<Hook> {
    vec![
        (Slot::CreateProgramWithSource, create_with_source as _),
        (Slot::CreateProgramWithBinary, create_with_binary as _),
        (Slot::BuildProgram, build as _),
        (Slot::CompileProgram, compile as _),
        (Slot::LinkProgram, link as _),
        (Slot::GetProgramInfo, get_info as _),
        on_creation!(Slot::CreateProgramWithIl, note_without_source, code: Address, len: usize),
        on_creation!(Slot::CreateProgramWithBuiltInKernels, note_without_source, count: u32, devices: Address, names: Address),
    ]
}
