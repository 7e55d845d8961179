//! Building each captured program by itself, to learn its kernels' signatures.

use super::application::Recording;
use super::programs::ProgramFiles;
use crate::capture::journal::{BlobName, LaunchInputs};
use crate::capture::{CapturedProgram, programs_text};
use crate::data::{io_error, write_bytes};
use crate::engine::{Control, Draft, RestartingSession, Setup, Target, ToolFolder};
use crate::model::{ErrorKind, Result, Signature};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

#[derive(Default)]
pub struct BuiltPrograms {
    pub programs: Vec<CapturedProgram>,
    /// The error says why it does not build.
    kernels: HashMap<BlobName, std::result::Result<Vec<Signature>, String>>,
}

/// Gives their paths inside the folder.
pub fn write_sources<'a>(
    folder: &Path,
    programs: impl Iterator<Item = &'a CapturedProgram> + Clone,
) -> Result<Vec<String>> {
    let make_folder = |path: &Path| {
        std::fs::create_dir_all(path).map_err(|error| io_error("write", path, &error))
    };
    for include in programs.clone().flat_map(|program| &program.include) {
        make_folder(&folder.join(include))?;
    }
    let files: BTreeMap<String, String> =
        programs.flat_map(|program| program.files.clone()).collect();
    for (path, text) in &files {
        make_folder(&folder.join(path).with_file_name(""))?;
        write_bytes(&folder.join(path), text.as_bytes())?;
    }
    Ok(files.into_keys().collect())
}

fn signatures(program: &CapturedProgram, worker: &mut RestartingSession) -> Result<Vec<Signature>> {
    let folder = ToolFolder::new()?;
    write_sources(folder.path(), [program].into_iter())?;
    folder.write(Target::PROJECT_FILE, &programs_text(&[program]))?;
    let setup = Setup::new(Target::find(folder.path())?);
    let built = worker.with(|session| session.build(&setup, &mut Draft::default()))?;
    let in_program = |kernel: &Signature| Signature {
        program: program.name.clone(),
        ..kernel.clone()
    };
    Ok(built.kernels().map(in_program).collect())
}

impl BuiltPrograms {
    pub fn of(
        recording: &Recording,
        worker: &mut RestartingSession,
        control: &Control,
    ) -> Result<Self> {
        let mut built = Self::default();
        let mut files = ProgramFiles::new();
        let launches = &recording.journal.launches;
        for (position, launch) in launches.iter().enumerate() {
            let Some(inputs) = launch
                .inputs
                .as_ref()
                .filter(|inputs| !built.kernels.contains_key(&inputs.program))
            else {
                continue;
            };
            (control.progress)(
                &format!("Building {}", launch.kernel),
                position as f32 / launches.len() as f32,
            );
            let units = recording.folder.units(&inputs.program)?;
            let kernels = files.add(&units, &launch.kernel).and_then(|program| {
                let kernels = signatures(&program, worker)?;
                built.programs.push(program);
                Ok(kernels)
            });
            let kernels = match kernels {
                Err(error) if matches!(error.kind, ErrorKind::Cancelled | ErrorKind::Device) => {
                    return Err(error);
                }
                kernels => {
                    kernels.map_err(|error| format!("its program does not build in clpad: {error}"))
                }
            };
            built.kernels.insert(inputs.program.clone(), kernels);
        }
        Ok(built)
    }

    pub fn kernel(
        &self,
        inputs: &LaunchInputs,
        name: &str,
    ) -> std::result::Result<&Signature, String> {
        let kernels = self.kernels[&inputs.program].as_ref()?;
        kernels
            .iter()
            .find(|kernel| kernel.name == name)
            .ok_or("its source has no such kernel on this device".into())
    }
}
