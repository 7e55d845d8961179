//! Writing `--expect` into a project as a check.

use super::given::FileFlag;
use super::writer::ProjectWriter;
use crate::model::{Error, Override, Result};
use crate::project::edit::{Address, Edit, typed};
use crate::project::{Project, flag_place};

/// They replace the project's own checks of the same outputs.
pub fn write_checks(
    writer: &mut ProjectWriter<'_>,
    project: &Project,
    expected: &[Override],
) -> Result<()> {
    let checks = Address::of(&["checks"]);
    let mut count = project.checks.len();
    for (position, check) in project.checks.iter().enumerate().rev() {
        if Override::find(expected, &check.output).is_some() {
            writer.editor.apply(Edit::Remove(checks.index(position)))?;
            count -= 1;
        }
    }
    for (position, Override { name, value }) in (count..).zip(expected) {
        let flag = flag_place(&format!("--expect {name}={value}"));
        let mistake = || {
            Error::input("the check names no data file")
                .at(&flag)
                .help("write it as out=right.npy, or out=right.npy:rtol=1e-3:atol=0")
        };
        let file = FileFlag::parse(value).ok_or_else(mistake)?;
        let check = checks.index(position);
        writer.editor.apply(Edit::Append(checks.clone()))?;
        writer.set(&check, "output", name)?;
        writer.set_path(&check, "expected", &file.path)?;
        for setting in file.suffixes {
            let (key, value) = setting.split_once('=').ok_or_else(mistake)?;
            writer.set(&check, key, typed(value))?;
        }
        writer.attribute(check, flag);
    }
    Ok(())
}
