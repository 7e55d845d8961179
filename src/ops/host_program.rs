//! Writing a project as a standalone host program, with its sources and data.

pub use crate::export::HostLanguage;

use super::check::References;
use super::guard::WriteGuard;
use super::report::{Report, ReportBlock};
use super::run::require_passes;
use crate::data::Array;
use crate::engine::{Prepared, Session, Setup};
use crate::export::{DataNeed, ExportInput, HostPlan};
use crate::model::{Error, ResourceId, Result};
use crate::plan::Expected;
use crate::protocol::LoadOptions;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct HostProgramReport {
    pub folder: PathBuf,
    pub saved: Vec<PathBuf>,
    language: HostLanguage,
}

/// No file in `folder` is replaced.
pub fn export_program(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    folder: &Path,
    language: HostLanguage,
) -> Result<HostProgramReport> {
    require_passes(prepared)?;
    let device = session.device.info.clone();
    let input = ExportInput {
        project: &prepared.project,
        params: &prepared.params,
        planned: &prepared.planned,
        kernels: &Vec::from_iter(prepared.programs.kernels().cloned()),
        bundles: &Vec::from_iter(
            prepared
                .programs
                .iter()
                .map(|program| (program.name.as_str(), &program.bundle)),
        ),
        device: &device,
    };
    let host = HostPlan::of(&input)?;
    let texts = language.write(&host)?;
    texts
        .iter()
        .rev()
        .try_for_each(|(path, _)| WriteGuard::refuse_existing(&inside(folder, path)))?;

    let references = References::compute(session, setup, prepared, 1)?;
    session.load(
        prepared,
        LoadOptions {
            holds_once: true,
            ..LoadOptions::default()
        },
    )?;
    let needs = host.data_needs();
    let mut files = Vec::new();
    for (position, (path, need)) in needs.iter().enumerate() {
        (session.control.progress)("Writing the data", position as f32 / needs.len() as f32);
        let (resource, values) = match *need {
            DataNeed::FirstContents(resource) => (resource, session.read_all(resource)?),
            DataNeed::Expected(check) => expected_values(prepared, check, &references)?,
        };
        files.push((inside(folder, path), host.file_bytes(resource, values)));
    }
    files.extend(
        texts
            .into_iter()
            .map(|(path, text)| (inside(folder, path), text.into())),
    );
    Ok(HostProgramReport {
        folder: folder.into(),
        saved: WriteGuard::create_files(files)?,
        language,
    })
}

/// With this system's separator throughout.
fn inside(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    folder.join(PathBuf::from_iter(path.as_ref()))
}

fn expected_values(
    prepared: &Prepared,
    position: usize,
    references: &References,
) -> Result<(ResourceId, Array)> {
    let check = &prepared.planned.checks[position];
    let values = match &check.expected {
        Expected::File(file) => Some(file.to_array()?),
        Expected::Start { values, .. } => Some(values.clone()),
        Expected::Reference(_) | Expected::Resource(_) => references.of_check(position).cloned(),
    };
    Ok((
        check.output,
        values.ok_or_else(|| Error::input("the check lists no values"))?,
    ))
}

impl Report for HostProgramReport {
    fn title(&self) -> String {
        "Host program".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut lines = Vec::from_iter(
            self.saved
                .iter()
                .map(|path| format!("Wrote {}", path.display())),
        );
        let command = match self.language {
            HostLanguage::C if cfg!(windows) => {
                "cmake -B build && cmake --build build && build\\Debug\\main"
            }
            HostLanguage::C if cfg!(target_os = "macos") => {
                "cc main.c -o main -framework OpenCL && ./main"
            }
            HostLanguage::Python if cfg!(windows) => "py main.py",
            HostLanguage::C => "cc main.c -o main -lOpenCL -lm && ./main",
            HostLanguage::Python => "python3 main.py",
        };
        lines.push(format!("In {}, run `{command}`", self.folder.display()));
        vec![ReportBlock::Paragraph(lines.join("\n"))]
    }

    fn json(&self) -> Value {
        json!({ "saved": Value::from_iter(self.saved.iter().map(|path| path.to_string_lossy())) })
    }
}
