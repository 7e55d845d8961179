//! An application's program as files of a project, with every header that it needs.

use crate::capture::CapturedProgram;
use crate::capture::journal::CompiledUnit;
use crate::engine::read_bytes;
use crate::model::{Result, Spanned, UniqueNames, limits, units};
use crate::ops::guard::real_path;
use crate::plan::BuildFlags;
use crate::project::flag_place;
use crate::source::{self, Bundle, SourceFile};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Gives equal files one path, and different files different ones.
pub struct ProgramFiles {
    program_names: UniqueNames,
    source_names: UniqueNames,
    source_paths: HashMap<String, String>,
    header_texts: HashMap<String, Arc<str>>,
}

/// The deepest folder that holds all of these.
fn common_folder<'a>(mut folders: impl Iterator<Item = &'a Path>) -> PathBuf {
    let first = folders.next().unwrap_or(Path::new(""));
    let common = folders.fold(first, |common, next| {
        common
            .ancestors()
            .find(|above| next.starts_with(above))
            .unwrap_or(Path::new(""))
    });
    common.into()
}

/// A project's options are split as a shell would. To a driver, a single quote is part of the word.
fn with_single_quotes_kept(options: &str) -> String {
    let escaped = |(position, part): (usize, &str)| match position % 2 {
        0 => part.replace('\'', "\\'"),
        _ => part.into(),
    };
    units::join(options.split('"').enumerate().map(escaped), "\"")
}

/// The headers that the sources include: as the recorder kept them, or else as they are now.
fn gather_headers(
    units: &[CompiledUnit],
    folders: &[PathBuf],
    defines: &[(String, String)],
) -> Result<Vec<SourceFile>> {
    let mut kept: HashMap<PathBuf, Arc<str>> = HashMap::new();
    let mut roots = Vec::new();
    for (number, unit) in units.iter().enumerate() {
        let path = PathBuf::from(format!("/source {number}/source.cl"));
        kept.insert(real_path(&path), unit.source.as_str().into());
        kept.extend(
            unit.headers
                .iter()
                .map(|(path, text)| (real_path(path), text.as_str().into())),
        );
        roots.push(Spanned {
            value: real_path(&path),
            place: flag_place("the application's source"),
        });
    }
    let mut read = |path: &Path| {
        let path = real_path(path);
        let text = match kept.get(&path) {
            Some(text) => Some(text.clone()),
            None => {
                read_bytes(&path, limits::SOURCE_BYTES)?.map(|bytes| source::decode(&bytes).into())
            }
        };
        Ok(text.map(|text| (path, text)))
    };
    let mut files = Bundle::gather(&roots, folders, defines, "", &mut read)?.files;
    files.retain(|file| roots.iter().all(|root| **root != file.path));
    Ok(files)
}

impl ProgramFiles {
    pub fn new() -> Self {
        Self {
            program_names: UniqueNames::new(&["main"]),
            source_names: UniqueNames::new(&[]),
            source_paths: HashMap::new(),
            header_texts: HashMap::new(),
        }
    }

    /// Units that were linked are joined as one source. `kernel` gives the name.
    pub fn add(&mut self, units: &[CompiledUnit], kernel: &str) -> Result<CapturedProgram> {
        let mut program = CapturedProgram {
            name: self.program_names.take(kernel),
            ..CapturedProgram::default()
        };
        let flags = BuildFlags {
            options: units
                .iter()
                .map(|unit| with_single_quotes_kept(&unit.options))
                .collect(),
            ..BuildFlags::default()
        };
        let settings = flags.compiler_settings()?;
        let working_folder = units
            .first()
            .map(|unit| unit.folder.clone())
            .unwrap_or_default();
        let searched = settings
            .folders
            .iter()
            .map(PathBuf::as_path)
            .chain([Path::new("")]);
        let mut folders: Vec<PathBuf> = searched
            .map(|folder| real_path(&working_folder.join(folder)))
            .collect();
        let headers = gather_headers(units, &folders, &settings.defines.0)?;

        // An include by a whole path would tie the project to this machine.
        let texts = || {
            units
                .iter()
                .map(|unit| &*unit.source)
                .chain(headers.iter().map(|header| &*header.text))
        };
        let is_named_whole = |header: &&SourceFile| {
            let mut texts = texts().chain(settings.defines.0.iter().map(|(_, value)| &**value));
            texts.any(|text| text.contains(&format!("\"{}\"", header.path.display())))
        };
        let named_whole: Vec<&Path> = headers
            .iter()
            .filter(is_named_whole)
            .map(|header| &*header.path)
            .collect();
        let portable = |text: &str| {
            named_whole.iter().fold(text.to_owned(), |text, path| {
                text.replace(
                    &format!("\"{}\"", path.display()),
                    &format!("\"{}\"", path.file_name().unwrap_or_default().display()),
                )
            })
        };
        folders.extend(named_whole.iter().map(|path| path.with_file_name("")));

        for unit in units {
            let text = portable(&unit.source);
            let new_path = || format!("{}.cl", self.source_names.take(kernel));
            let path = self
                .source_paths
                .entry(text.clone())
                .or_insert_with(new_path)
                .clone();
            program.sources.push(path.clone());
            program.files.push((path, text));
        }
        program.defines = settings
            .defines
            .0
            .iter()
            .map(|(name, value)| (name.clone(), portable(value)))
            .collect();
        program.options = settings.options;
        let headers = Vec::from_iter(headers.iter().map(|header| SourceFile {
            path: header.path.clone(),
            text: portable(&header.text).into(),
        }));
        self.place_headers(&mut program, &headers, folders);
        Ok(program)
    }

    /// They keep their places among each other, so that every include finds what it found.
    fn place_headers(
        &mut self,
        program: &mut CapturedProgram,
        headers: &[SourceFile],
        mut folders: Vec<PathBuf>,
    ) {
        let texts = program
            .files
            .iter()
            .map(|(_, text)| &**text)
            .chain(headers.iter().map(|header| &*header.text));
        let climbs = texts.into_iter().any(|text| text.contains("\"../"));
        folders.retain(|folder| {
            !headers.is_empty()
                && (climbs || headers.iter().any(|header| header.path.starts_with(folder)))
        });
        let header_folders = headers.iter().filter_map(|header| header.path.parent());
        let common = common_folder(header_folders.chain(folders.iter().map(PathBuf::as_path)));
        let inside = |root: &str, path: &Path| {
            let path = Path::new(root).join(path.strip_prefix(&common).unwrap_or(path));
            path.to_string_lossy().trim_end_matches('/').to_owned()
        };
        let has_no_clash = |root: &String| {
            let agrees = |header: &SourceFile| {
                self.header_texts
                    .get(&inside(root, &header.path))
                    .is_none_or(|known| *known == header.text)
            };
            headers.iter().all(agrees)
        };
        let mut roots = ["include".to_owned()]
            .into_iter()
            .chain((2..).map(|number: usize| format!("include_{number}")));
        let root = roots.find(has_no_clash).expect("there is no end of names");
        for header in headers {
            let path = inside(&root, &header.path);
            self.header_texts.insert(path.clone(), header.text.clone());
            program.files.push((path, header.text.to_string()));
        }
        for folder in folders.iter().map(|folder| inside(&root, folder)) {
            if !program.include.contains(&folder) {
                program.include.push(folder);
            }
        }
    }
}
