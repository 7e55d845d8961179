//! A captured project's file, and its data files.

use super::bindings::ReplayedLaunch;
use super::fold::{PassText, fold};
use super::journal::JournalFolder;
use super::resources::{DataFile, Resources, StoredResource, ViewResource};
use super::timeline::{ExpectedOutput, Timeline};
use crate::data::{self, Array, ExistingArrays, Summary};
use crate::model::{Layout, Result, limits, units};
use std::collections::BTreeSet;
use std::path::Path;
use toml_edit::{Key, Value};

/// Paths are inside the project's folder.
#[derive(Clone, Debug, Default)]
pub struct CapturedProgram {
    pub name: String,
    pub sources: Vec<String>,
    pub include: Vec<String>,
    pub options: Vec<String>,
    pub defines: Vec<(String, String)>,
    /// Its sources and headers, with their text.
    pub files: Vec<(String, String)>,
}

pub struct CapturedProject {
    pub text: String,
    /// How many of the launches, from the first, fit in a project.
    pub launch_count: usize,
    pub programs: BTreeSet<String>,
    data_files: Vec<DataFile>,
}

fn list(texts: &[String]) -> Value {
    texts.iter().collect()
}

fn program_text(table: &str, program: &CapturedProgram) -> String {
    let mut text = format!("\n[{table}]\nsources = {}\n", list(&program.sources));
    if !program.include.is_empty() {
        text += &format!("include = {}\n", list(&program.include));
    }
    if !program.options.is_empty() {
        text += &format!("options = {}\n", Value::from(program.options.join(" ")));
    }
    for (name, value) in &program.defines {
        text += &format!("defines.{} = {}\n", Key::new(name), Value::from(value));
    }
    text
}

/// A lone program needs no name.
pub fn programs_text(programs: &[&CapturedProgram]) -> String {
    match programs {
        [only] => program_text("program", only),
        _ => programs
            .iter()
            .map(|program| program_text(&format!("programs.{}", program.name), program))
            .collect(),
    }
}

fn buffer_line(name: &str, layout: &Layout, contents: &str) -> String {
    let type_name = Value::from(layout.elem.to_string());
    format!(
        "{name} = {{ type = {type_name}, shape = {:?}, {contents} }}\n",
        layout.shape
    )
}

fn resources_text(resources: &Resources<'_>) -> String {
    let [mut buffers, mut images] = [String::new(), String::new()];
    for StoredResource {
        name,
        layout,
        buffer_under,
        first_contents,
    } in &resources.stored
    {
        let Some(format) = layout.image else {
            buffers += &buffer_line(name, layout, first_contents);
            continue;
        };
        buffers.extend(
            buffer_under
                .iter()
                .map(|under| buffer_line(under, layout, first_contents)),
        );
        let contents = buffer_under
            .as_ref()
            .map_or(first_contents.clone(), |under| format!("of = \"{under}\""));
        let size = units::join(layout.shape.iter().rev(), ", ");
        let [order, channel] = [format.order.name(), format.channel.name()];
        images += &format!(
            "{name} = {{ size = [{size}], order = \"{order}\", channel = \"{channel}\", {contents} }}\n"
        );
    }
    for ViewResource {
        name,
        of,
        offset,
        elem,
        len,
    } in &resources.views
    {
        let type_name = Value::from(elem.to_string());
        buffers += &format!(
            "{name} = {{ of = \"{of}\", offset = {offset}, type = {type_name}, shape = [{len}] }}\n"
        );
    }
    let tables = [("buffers", buffers), ("images", images)]
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty());
    tables
        .map(|(table, lines)| format!("\n[{table}]\n{lines}"))
        .collect()
}

fn array_of(mut bytes: Vec<u8>, layout: &Layout) -> Array {
    // An application's buffer need not hold a whole number of elements.
    bytes.resize(layout.size_bytes(), 0);
    Array {
        layout: layout.clone(),
        bytes,
    }
}

/// The usual tolerance lets another device pass. Its absolute part would hide any change to small numbers, so it shrinks with them.
fn float_keys(expected: &Array) -> String {
    let elem = &expected.layout.elem;
    let mut floats = elem.columns();
    floats.retain(|column| column.scalar.is_float());
    let mut summary = Summary::default();
    data::summarise(&mut summary, 0, &expected.bytes, elem, &floats);
    let largest = summary
        .range
        .iter()
        .flat_map(|(low, high)| [low, high])
        .map(|end| end.to_f64().abs());
    let mut keys = String::new();
    if let Some(largest) = largest.reduce(f64::max).filter(|&largest| largest < 0.1) {
        keys += &format!("atol = {:.0e}\n", largest * 1e-6);
    }
    if summary.nan > 0 {
        keys += "equal_nan = true\n";
    }
    keys
}

fn check_text(
    output: &ExpectedOutput,
    resources: &mut Resources<'_>,
    journal: &JournalFolder,
) -> Result<String> {
    let path = resources.file(output.memory, &output.blob, "_expected");
    let expected = array_of(
        journal.blob(&output.blob)?,
        &resources.get(output.memory).layout,
    );
    Ok(format!(
        "\n[[checks]]\noutput = \"{}\"\nexpected = \"{path}\"\n{}",
        output.resource,
        float_keys(&expected)
    ))
}

/// How many launches, from the first, use no more memories than a project can have.
fn count_within_memories(launches: &[ReplayedLaunch<'_>]) -> usize {
    let mut memories = BTreeSet::new();
    let fits = |launch: &&ReplayedLaunch<'_>| {
        memories.extend(launch.memory_uses().map(|(_, id, _)| id));
        memories.len() <= limits::PROJECT_ITEMS
    };
    launches.iter().take_while(fits).count()
}

impl CapturedProject {
    /// Of as many of the launches as a project has room for.
    pub fn of(
        title: &str,
        mut launches: &[ReplayedLaunch<'_>],
        programs: &[CapturedProgram],
        journal: &JournalFolder,
    ) -> Result<Self> {
        launches = &launches[..count_within_memories(launches).max(1)];
        loop {
            let (project, items) = Self::of_all(title, launches, programs, journal)?;
            if items <= limits::PROJECT_ITEMS && project.text.len() <= limits::PROJECT_BYTES
                || launches.len() == 1
            {
                return Ok(project);
            }
            let share = (limits::PROJECT_ITEMS as f64 / items as f64).min(0.9);
            launches = &launches[..((launches.len() as f64 * share) as usize).max(1)];
        }
    }

    /// Also gives how many passes, resources and checks it has.
    fn of_all(
        title: &str,
        launches: &[ReplayedLaunch<'_>],
        programs: &[CapturedProgram],
        journal: &JournalFolder,
    ) -> Result<(Self, usize)> {
        let names: BTreeSet<String> = launches
            .iter()
            .map(|launch| launch.kernel.program.clone())
            .collect();
        let used = Vec::from_iter(
            programs
                .iter()
                .filter(|program| names.contains(&program.name)),
        );
        let mut resources = Resources::of(launches, journal)?;
        let Timeline { passes, outputs } = Timeline::of(launches, &mut resources, used.len() > 1)?;
        let passes = fold(passes);

        let mut text = format!("format = 1\ntitle = {}\n", Value::from(title));
        text += &programs_text(&used);
        text += &resources_text(&resources);
        for pass in &passes {
            pass.write("passes", &mut text);
        }
        for output in &outputs {
            text += &check_text(output, &mut resources, journal)?;
        }
        let last_outputs = launches.iter().rev().flat_map(ReplayedLaunch::memory_uses);
        if let Some((_, id, _)) = last_outputs.into_iter().find(|(arg, ..)| arg.is_writable()) {
            text += &format!("\n[view]\nshow = \"{}\"\n", resources.get(id).name);
        }
        let items = passes.iter().map(PassText::count).sum::<usize>()
            + resources.stored.len()
            + resources.views.len()
            + outputs.len();
        let project = Self {
            text,
            launch_count: launches.len(),
            programs: names,
            data_files: resources.files,
        };
        Ok((project, items))
    }

    pub fn data_paths(&self) -> impl Iterator<Item = &str> {
        self.data_files.iter().map(|file| file.path.as_str())
    }

    /// The folder `data` must be there. `before_each` is told how far along it is, and may stop it.
    pub fn write_data(
        &self,
        folder: &Path,
        journal: &JournalFolder,
        before_each: &dyn Fn(f32) -> Result<()>,
    ) -> Result<()> {
        for (position, DataFile { path, blob, layout }) in self.data_files.iter().enumerate() {
            before_each(position as f32 / self.data_files.len() as f32)?;
            let array = array_of(journal.blob(blob)?, layout);
            data::save(
                &folder.join(path),
                "",
                ExistingArrays::Keep,
                layout,
                &mut |region| Ok(array.pick(region)),
            )?;
        }
        Ok(())
    }
}
