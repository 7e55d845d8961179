//! All that a host program must do, in no language yet.

use super::names::HostNames;
use super::resources::{
    DataNeed, FirstContents, HostCheck, HostExpected, HostResource, all_resources,
};
use super::sources::HostSources;
use crate::data::Array;
use crate::expr::array_name;
use crate::model::paths::comparable;
use crate::model::{DeviceInfo, ResourceId, Result, Signature, UniqueNames};
use crate::plan::{self, Bound, Launch, Params, Plan, Planned, Sampler};
use crate::project::Project;
use crate::source::Bundle;

pub struct ExportInput<'a> {
    pub project: &'a Project,
    pub params: &'a Params,
    pub planned: &'a Planned,
    pub kernels: &'a [Signature],
    /// With each program's name.
    pub bundles: &'a [(&'a str, &'a Bundle)],
    pub device: &'a DeviceInfo,
}

pub struct HostPlan<'a> {
    pub(super) input: &'a ExportInput<'a>,
    /// With its expressions as they were written.
    pub(super) plan: Plan,
    pub(super) names: HostNames,
    pub(super) sources: HostSources,
    /// In the order in which they are made.
    pub(super) resources: Vec<HostResource<'a>>,
    pub(super) checks: Vec<HostCheck<'a>>,
    pub(super) samplers: Vec<Sampler>,
}

impl<'a> HostPlan<'a> {
    pub fn of(input: &'a ExportInput<'a>) -> Result<Self> {
        let &ExportInput {
            project,
            params,
            planned,
            kernels,
            bundles,
            device,
        } = input;
        let mut file_names = UniqueNames::new(&[]);
        let mut host = Self {
            input,
            plan: plan::as_written(project, params, kernels, device, planned)?,
            names: HostNames::new(),
            sources: HostSources::of(bundles, project, params),
            resources: all_resources(planned, params, &mut file_names)?,
            checks: Vec::new(),
            samplers: Vec::new(),
        };
        host.checks = planned
            .checks
            .iter()
            .map(|check| HostCheck::of(check, host.resource(check.output), &mut file_names))
            .collect();
        for (_, bound) in host.plan.launches.iter().flat_map(|launch| &launch.args) {
            if let Bound::Sampler(sampler) = bound
                && !host.samplers.contains(sampler)
            {
                host.samplers.push(*sampler);
            }
        }
        Ok(host)
    }

    pub(super) fn resource(&self, id: ResourceId) -> &HostResource<'a> {
        self.resources
            .iter()
            .find(|resource| resource.id == id)
            .expect("every resource is there")
    }

    /// Each data file's path, with what it must hold.
    pub fn data_needs(&self) -> Vec<(&str, DataNeed)> {
        let first_contents =
            self.resources
                .iter()
                .filter_map(|resource| match &resource.contents {
                    FirstContents::File(path) => {
                        Some((path.as_str(), DataNeed::FirstContents(resource.id)))
                    }
                    _ => None,
                });
        let expected = self
            .checks
            .iter()
            .enumerate()
            .filter_map(|(position, check)| match &check.expected {
                HostExpected::File(path, _) => Some((path.as_str(), DataNeed::Expected(position))),
                HostExpected::Resource(_) => None,
            });
        first_contents.chain(expected).collect()
    }

    /// Values of a resource, as its data file holds them.
    pub fn file_bytes(&self, resource: ResourceId, values: Array) -> Vec<u8> {
        self.resource(resource).device_bytes(values)
    }

    /// What an output's file is called, without its extension. It is numbered where the system would take it for another's.
    pub(super) fn output_name(&self, output: ResourceId) -> String {
        let name_of = |id: ResourceId| self.plan.resources[id].name.as_str();
        let name = name_of(output);
        let earlier = self.plan.outputs().take_while(|&id| id != output);
        match earlier
            .filter(|&id| comparable(name_of(id)) == comparable(name))
            .count()
        {
            0 => name.into(),
            namesakes => format!("{name}-{}", namesakes + 1),
        }
    }

    pub(super) fn title(&self) -> &str {
        self.input.project.title.as_deref().unwrap_or("A project")
    }

    /// The first launch of each kernel.
    pub(super) fn kernels(&self) -> Vec<&Launch> {
        let mut seen = std::collections::HashSet::new();
        self.plan
            .launches
            .iter()
            .filter(|launch| seen.insert((&launch.program, &launch.kernel.value)))
            .collect()
    }

    /// The identifier of each lone resource, and of each array with its length.
    pub(super) fn resource_fields(&self) -> Vec<(String, Option<usize>)> {
        let arrays = self
            .plan
            .resources
            .raw
            .chunk_by(|a, b| array_name(&a.name) == array_name(&b.name));
        let field = |members: &[plan::Allocation]| {
            let name = members[0].name.as_str();
            (
                self.names.resource(name, &members[0].layout),
                (array_name(name) != name).then_some(members.len()),
            )
        };
        arrays.map(field).collect()
    }

    pub(super) fn sampler_number(&self, sampler: &Sampler) -> usize {
        self.samplers
            .iter()
            .position(|known| known == sampler)
            .expect("every sampler is there")
    }
}
