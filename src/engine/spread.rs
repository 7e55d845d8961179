//! The devices that share a search or a sweep with one in a Slurm job.

use super::control::Control;
use super::device::DeviceRef;
use super::host::Host;
use super::survey::devices_of;
use std::collections::HashMap;

/// For each other task of the device's job, one like it. The tasks of a node take its devices in turn.
pub fn on_other_tasks(device: &DeviceRef, control: &Control) -> Vec<DeviceRef> {
    let hosts = device.host.as_ref().map(Host::tasks).unwrap_or_default();
    if hosts.len() < 2 {
        return Vec::new();
    }
    let mut on_nodes: HashMap<&str, Vec<DeviceRef>> = HashMap::new();
    let mut dealt = Vec::new();
    for host in &hosts {
        let like = on_nodes.entry(host.machine()).or_insert_with(|| {
            let mut found = devices_of(host, control);
            found.retain(|other| other.is_like(device));
            let own = found.iter().position(|other| other.is_same(device));
            found.rotate_left(own.unwrap_or(0));
            found
        });
        let Some(next) = like.first() else {
            continue;
        };
        dealt.push(DeviceRef {
            host: Some(host.clone()),
            ..next.clone()
        });
        like.rotate_left(1);
    }
    dealt.retain(|other| !other.is_same(device));
    dealt
}
