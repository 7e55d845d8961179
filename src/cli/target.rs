//! From the flags that name and change a target to a setup.

use super::args::{BuildArgs, Overrides, TargetArgs};
use crate::engine::{Setup, Target};
use crate::model::Result;
use crate::plan::{BuildFlags, LaunchFlags};
use std::path::Path;

impl TargetArgs {
    pub fn setup(&self) -> Result<Setup> {
        self.overrides.setup(&self.path)
    }
}

impl Overrides {
    pub fn setup(&self, target: &Path) -> Result<Setup> {
        let mut setup = Setup::new(Target::find(target)?);
        setup.set = self.set.clone();
        setup.build = self.build.flags();
        setup.launch = LaunchFlags {
            kernel: self.kernel.clone(),
            global: self.global.clone(),
            local: self.local.clone(),
            args: self.arg.clone(),
            expected: self.expect.clone(),
            ..LaunchFlags::default()
        };
        setup.skip_checks = self.no_checks;
        Ok(setup)
    }
}

impl BuildArgs {
    pub fn flags(&self) -> BuildFlags {
        BuildFlags {
            defines: self.define.clone(),
            include: self.include.clone(),
            options: self.options.clone(),
            sources: self.source.clone(),
            program: None,
        }
    }
}
