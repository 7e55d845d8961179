//! Each parser as a function of any bytes, which panics where a promise is broken. `scripts/fuzz` searches for such
//! bytes, and the tests replay `tests/fuzz/cases`.

use crate::data::{self, DataFile, FileBytes, ReadOptions, Want};
use crate::model::{
    Arg, ArgKind, ChannelOrder, ChannelType, Column, DeviceInfo, Elem, Error, Field, ImageFormat,
    KernelLimits, Key, Layout, Place, Program, RawKernel, Result, Scalar, Signature, Space,
    Spanned, StructType,
};
use crate::ops::{import, sanitize};
use crate::plan::{self, BuildFlags, LaunchFlags, Params};
use crate::project::edit::{Edit, Editor, typed_list};
use crate::source::{self, Bundle, ProgramInterface, TypeProbe};
use crate::syntax::{self, CompilerMacros, tree::TranslationUnit};
use crate::{expr, project, protocol};
use std::path::Path;
use std::sync::Arc;

type Parser = fn(&[u8]);

pub const PARSERS: [(&str, Parser); 10] = [
    ("array", array),
    ("expression", expression),
    ("flags", flags),
    ("log", log),
    ("picture", picture),
    ("project", project),
    ("protocol", protocol),
    ("simulation", simulation),
    ("source", source),
    ("table", table),
];

fn check_place(place: &Place) {
    assert!(
        place.line > 0 && place.column > 0 && place.excerpt.get(place.marked.clone()).is_some(),
        "{place:?}"
    );
}

/// Any refusal will do, if it can be shown.
fn accepted<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| error.main.place.iter().for_each(check_place))
        .ok()
}

fn record() -> Elem {
    let field = |name: &str, offset, elem, dims| Field {
        name: name.into(),
        offset,
        elem,
        dims,
    };
    let fields = vec![
        field("x", 0, Elem::Vector(Scalar::F32, 3), vec![]),
        field("y", 16, Scalar::U8.into(), vec![2]),
    ];
    Elem::Struct(Arc::new(StructType {
        name: "S".into(),
        size: 32,
        fields,
    }))
}

/// A kernel with an argument of every kind, and one with a single buffer.
fn kernels() -> [Signature; 2] {
    let pointer = |space, elem, writable| ArgKind::Pointer {
        space,
        elem: Some(elem),
        writable,
    };
    let out = ("out", pointer(Space::Global, Scalar::F32.into(), true));
    let all = vec![
        out.clone(),
        ("items", pointer(Space::Constant, record(), false)),
        (
            "src",
            ArgKind::Image {
                kind: crate::model::ImageKind::Plane,
                readable: true,
                writable: false,
                accessors: vec![crate::model::Accessor::Float],
            },
        ),
        ("tile", pointer(Space::Local, Scalar::I32.into(), false)),
        ("n", ArgKind::Value(Scalar::U32.into())),
        ("opts", ArgKind::Value(record())),
        ("smp", ArgKind::Sampler),
    ];
    [("k", all), ("one", vec![out])].map(|(name, args)| Signature {
        name: name.into(),
        program: project::MAIN_PROGRAM.into(),
        args: args
            .into_iter()
            .map(|(name, kind)| Arg::new(name, kind))
            .collect(),
        limits: KernelLimits {
            max_work_group_size: 256,
            ..KernelLimits::default()
        },
        registers: None,
        axes: None,
    })
}

fn device() -> DeviceInfo {
    let formats = ChannelType::ALL.iter().map(|&channel| ImageFormat {
        order: ChannelOrder::Rgba,
        channel,
    });
    DeviceInfo {
        max_work_group_size: 256,
        max_work_item_sizes: [256; 3],
        global_mem_bytes: 1 << 30,
        max_alloc_bytes: 1 << 28,
        local_mem_bytes: 1 << 15,
        constant_bytes: 1 << 16,
        max_image_2d: [4096; 2],
        max_image_3d: [256; 3],
        image_formats: [(); 3].map(|()| formats.clone().collect()),
        ..DeviceInfo::default()
    }
}

fn expression(bytes: &[u8]) {
    let Ok(expr) = expr::parse(&source::decode(bytes)) else {
        return;
    };
    let known = |at: expr::Ref<'_>| {
        Ok((at.name != "frame").then_some(expr::Value::Int(at.name.len() as i64)))
    };
    let all = |at: expr::Ref<'_>| Ok(Some(expr::Value::Int(at.name.len() as i64)));
    if let (Ok(value), Ok(folded)) = (expr.eval(&all), expr.fold(&known)) {
        assert_eq!(
            folded.eval(&all).map(|value| value.to_string()),
            Ok(value.to_string())
        );
    }
}

/// Whatever a file is fitted to, it fills exactly.
fn data_file(name: &str, bytes: &[u8]) {
    const MOST_BYTES_TRIED: usize = 1 << 16;
    let Some(file) = accepted(data::load(
        Path::new(name),
        FileBytes::Memory(bytes.into()),
        &ReadOptions::default(),
    )) else {
        return;
    };
    let file = Arc::new(file);
    let buffers = [
        None,
        Elem::parse("float"),
        Elem::parse("uchar3"),
        Some(record()),
    ];
    let images = [
        (None, None),
        (Some(ChannelOrder::Luminance), Some(ChannelType::SnormInt16)),
    ];
    let wants = (buffers.into_iter().map(|elem| Want::Buffer {
        elem,
        convert: true,
        shape: None,
    }))
    .chain(images.map(|(order, channel)| Want::Image {
        order,
        channel,
        shape: None,
    }));
    for fitted in wants.filter_map(|want| accepted(data::fit(&file, &want))) {
        if fitted.layout.size_bytes() <= MOST_BYTES_TRIED
            && let Some(array) = accepted(fitted.to_array())
        {
            assert_eq!(array.bytes.len(), fitted.layout.size_bytes());
        }
    }
}

fn table(bytes: &[u8]) {
    data_file("a.csv", bytes);
}

fn array(bytes: &[u8]) {
    data_file(
        if bytes.starts_with(b"PK") {
            "a.npz"
        } else {
            "a.npy"
        },
        bytes,
    );
}

/// The first bytes say which codec reads it.
fn picture(bytes: &[u8]) {
    data_file("a.png", bytes);
}

/// The text before a form feed is `a.cl`, and the rest is every header.
fn bundle(text: &str) -> Option<Bundle> {
    let (main, header) = text.split_once('\x0c').unwrap_or((text, ""));
    let root = Spanned {
        value: "a.cl".into(),
        place: project::flag_place("a.cl"),
    };
    accepted(Bundle::gather(&[root], &[], &[], "", &mut |path| {
        Ok([("a.cl", main), ("b.h", header)]
            .into_iter()
            .find(|(name, _)| path.ends_with(name))
            .map(|(name, text)| (name.into(), text.into())))
    }))
}

fn source(bytes: &[u8]) {
    let text = source::decode(bytes);
    let edited = text.replacen(';', "é\n", 1);
    assert_eq!(source::decode(&source::encode_like(bytes, &edited)), edited);
    let Some(bundle) = bundle(&text) else { return };
    for (file, compiled) in bundle.files.iter().zip(&bundle.program.files) {
        assert_eq!(
            compiled.matches('\n').count(),
            file.text.matches('\n').count() + 1,
            "every line stays in its place"
        );
    }
    bundle.redefinition("A").iter().for_each(check_place);
    if let Some(unit) = syntax_tree(&bundle) {
        signatures(&bundle, &unit, bytes);
    }
}

/// What is understood prints as text that means the same.
fn syntax_tree(bundle: &Bundle) -> Option<TranslationUnit> {
    let read = |program: &Program| {
        syntax::preprocess(program, &CompilerMacros::default()).map(syntax::parse)
    };
    let unit = read(&bundle.program).ok()?;
    for error in &unit.errors {
        bundle.place_of(error.span).iter().for_each(check_place);
    }
    let printed = syntax::print::unit(&unit);
    // A name that was left over from a macro's expansion, or a quote that is not closed, may read otherwise.
    let is_plain = !printed.contains(['"', '\'', '\\', '#'])
        && !printed.contains("__")
        && !printed.contains("_Pragma");
    if unit.errors.is_empty() && is_plain {
        let again = Program {
            files: vec![printed.as_str().into()],
            roots: vec![0],
            ..Program::default()
        };
        assert_eq!(
            read(&again).map(|unit| syntax::print::unit(&unit)),
            Ok(printed)
        );
    }
    Some(unit)
}

/// A compiler's answers are no more to be trusted than the text.
fn signatures(bundle: &Bundle, unit: &TranslationUnit, bytes: &[u8]) {
    let kernel = |function: &syntax::tree::FunctionDefinition| RawKernel {
        name: function.name().into(),
        args: vec![None; function.parameters().len()],
        limits: KernelLimits::default(),
    };
    let kernels: Vec<RawKernel> = unit.functions().map(kernel).collect();
    let interface = ProgramInterface::new(bundle, unit, &kernels);
    let questions = TypeProbe::new(unit, &interface.wanted_types());
    let numbers = bytes.iter().rev().map(|&byte| (1 << (byte % 8)) / 2);
    let answers: Vec<u32> = numbers
        .cycle()
        .take(questions.after(&bundle.program).count)
        .collect();
    let signatures = interface.signatures(project::MAIN_PROGRAM, &questions.read(&answers), "");
    for elem in signatures
        .iter()
        .flat_map(|kernel| &kernel.args)
        .filter_map(Arg::elem)
    {
        let is_inside = |column: &Column| column.offset + column.scalar.size() <= elem.size();
        assert!(elem.columns().iter().all(is_inside));
    }
}

fn log(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let bundle = bundle("#include \"b.h\"\nkernel void k() {}\x0c\n\t/* é */ int a;")
        .expect("it is well formed");
    let findings = sanitize::log::findings(&sanitize::log::entries(&text), &bundle)
        .into_iter()
        .map(|finding| finding.diagnostic);
    for place in findings
        .chain(source::diagnostics(&text, &bundle))
        .filter_map(|diagnostic| diagnostic.place)
    {
        check_place(&place);
    }
    sanitize::log::early_end(&text);
    source::readable_log(&text, "/c", &bundle);
    source::registers(&text, "k");
}

fn open(path: &Path, options: &ReadOptions) -> Result<(Key, Arc<DataFile>)> {
    let file = match data::FileFormat::of(path) {
        Some(data::FileFormat::Npy) => DataFile::Array(
            Layout::new(Scalar::F32.into(), vec![2, 2, 4], None).map_err(Error::input)?,
            FileBytes::Memory(vec![0; 64]),
        ),
        _ => data::load(path, FileBytes::Memory(b"1,2\n3,4\n".into()), options)?,
    };
    Ok((Key::of(&()), Arc::new(file)))
}

fn plan_project(text: &str, set: &[crate::model::Override]) -> Result<()> {
    let project = project::parse(text, Path::new("p.toml"))?;
    let device = device();
    let params = Params::resolve(&project, set, &device)?;
    let mut read = |path: &Path| Ok(Some((path.into(), "".into())));
    plan::bundles(&project, &params, &BuildFlags::default(), &mut read)?;
    for launch in plan::plan(&project, &params, &kernels(), &device, &open)?
        .plan
        .launches
    {
        launch.resolve(&|_| Ok(Some(expr::Value::Int(1))), &device)?;
    }
    Ok(())
}

fn project(bytes: &[u8]) {
    let text = source::decode(bytes);
    accepted(plan_project(&text, &[]));
    let Ok(project) = project::parse(&text, Path::new("p.toml")) else {
        return;
    };
    // The window's edits may be refused, and never leave text that is not TOML.
    let mut editor = Editor::new(&text).expect("it parsed");
    for address in project.pass_addresses().into_iter().take(4) {
        accepted(editor.apply(Edit::Set(address.key("global"), typed_list("1, n"))));
        accepted(editor.apply(Edit::MoveUp(address)));
    }
    editor.map_paths(&mut |path| format!("x/{path}"));
    assert!(Editor::new(&editor.text()).is_ok());
    if let Some(followed) = accepted(plan::follow_kernels(&text, &project, &kernels())) {
        assert!(Editor::new(&followed.text).is_ok());
    }
    if let Some(text) = accepted(plan::add_pass(&text, &project, &kernels(), &kernels()[0])) {
        assert!(Editor::new(&text).is_ok());
    }
}

/// Each line is `NAME=VALUE`: a flag, or else an argument.
fn flags(bytes: &[u8]) {
    let text = source::decode(bytes);
    let mut flags = LaunchFlags {
        invent: text.starts_with('!'),
        ..LaunchFlags::default()
    };
    let mut set = Vec::new();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        match name {
            "kernel" => flags.kernel = Some(value.into()),
            "global" => flags.global = Some(value.into()),
            "local" => flags.local = Some(value.into()),
            "set" => set.push(crate::model::Override::new("n", value)),
            "save" => {
                let target = crate::ops::saves::SaveTarget {
                    resource: "out".into(),
                    path: value.into(),
                };
                target.path_of_frame(7);
            }
            _ => flags.args.push(crate::model::Override::new(name, value)),
        }
    }
    let mut text = project::bare_stub(Path::new("a.cl"));
    // First as a bare source, and then as overrides of the project that this gave.
    for _ in 0..2 {
        let Some(project) = accepted(project::parse(&text, Path::new("p.toml"))) else {
            return;
        };
        let applied = plan::apply_flags(&text, &project, Path::new(""), &kernels(), &flags, &open);
        let Some(applied) = accepted(applied) else {
            return;
        };
        text = applied.text;
        assert!(Editor::new(&text).is_ok(), "a flag's text stays text");
        accepted(plan_project(&text, &set));
    }
}

fn simulation(bytes: &[u8]) {
    let text = source::decode(bytes);
    // A large size is no fault, and only slows the search.
    if text.split("size=").skip(1).any(|rest| {
        (6..11).contains(
            &rest
                .chars()
                .take_while(|c| "+0123456789".contains(*c))
                .count(),
        )
    }) {
        return;
    }
    let mut editor =
        Editor::new(&project::bare_stub(Path::new("a.cl"))).expect("the stub is a project");
    if accepted(import::write_pass(
        &mut editor,
        import::sim::SimReader::new("a.sim", &text),
        &kernels()[0],
    ))
    .is_some()
    {
        accepted(project::parse(&editor.text(), Path::new("p.toml")));
    }
}

/// What a login script prints, and then a worker whose memory a kernel has overwritten.
fn protocol(mut bytes: &[u8]) {
    if protocol::read_greeting(&mut bytes).is_ok() {
        while protocol::receive::<protocol::FromWorker>(&mut bytes).is_ok() {}
    }
}

#[test]
fn every_kept_case_passes() {
    for (name, parser) in PARSERS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fuzz/cases")
            .join(name);
        let cases: Vec<_> = folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        assert!(!cases.is_empty(), "{name}");
        for case in cases {
            println!("{}", case.display());
            parser(&std::fs::read(case).unwrap());
        }
    }
}
