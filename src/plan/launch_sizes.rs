//! Whether a device can run a kernel with a given global and local size.

use crate::model::{DeviceInfo, Error, KernelLimits, Origin, Place, Result, units};

const USE_SMALLER: &str = "use a smaller local size, or leave local out";

pub fn work_items(sizes: &[usize]) -> Option<usize> {
    let mut sizes = sizes.iter();
    sizes.try_fold(1usize, |product, &size| product.checked_mul(size))
}

/// Left to choose, Oclgrind makes groups of one work-item, in which nothing can race for local memory or diverge.
pub fn likely_local(global: &[usize], most: usize) -> Vec<usize> {
    let mut room = most.clamp(1, 64);
    let longest_side = match global.len() {
        1 => room,
        2 => 8,
        _ => 4,
    };
    let axis = |&size: &usize| {
        let mut candidates = 1..=longest_side.min(room);
        let local = candidates.rfind(|local| size % local == 0).unwrap_or(1);
        room /= local;
        local
    };
    global.iter().map(axis).collect()
}

pub fn check_local(local: &[usize], limits: &KernelLimits, device: &DeviceInfo) -> Result<()> {
    let shown = || units::extent(local);
    if let Some(required) = limits.required_local
        && (0..3).any(|axis| required[axis] != *local.get(axis).unwrap_or(&1))
    {
        let required = units::extent(required);
        let message = format!("the kernel requires local size {required}, not {}", shown());
        return Err(Error::input(message).help(
            "leave local out, and give global as many axes as the kernel's reqd_work_group_size",
        ));
    }
    if local.contains(&0) {
        return Err(Error::input(format!("local size {} is empty", shown()))
            .help("use 1 or more, or leave local out"));
    }
    // Only the kernel's limit binds. On AMD's GPUs it can be above the one that the device reports.
    let most = limits.max_work_group_size;
    if work_items(local).is_none_or(|items| items > most) {
        return Err(group_too_large(local, most, device));
    }
    let mut axes = local.iter().zip(device.max_work_item_sizes);
    if axes.any(|(size, most)| *size > most) {
        let most = units::extent(device.max_work_item_sizes);
        let message = format!("local size {} is not within the device's {most}", shown());
        return Err(Error::limit(message).help(USE_SMALLER));
    }
    Ok(())
}

fn group_too_large(local: &[usize], most: usize, device: &DeviceInfo) -> Error {
    let mut size = units::extent(local);
    if local.len() > 1 {
        size += &format!(", {} work-items,", work_items(local).unwrap_or(usize::MAX));
    }
    let limiter = if most != device.max_work_group_size {
        format!("this kernel on {}", device.name)
    } else {
        device.name.clone()
    };
    let message = format!("local size {size} is more than the {most} that {limiter} allows");
    Error::limit(message).help(USE_SMALLER)
}

/// `place` is where the sizes were given, so that the hint can be in the same notation.
pub fn check_divides(global: &[usize], local: &[usize], place: &Place) -> Result<()> {
    let axes = || global.iter().zip(local);
    if axes().all(|(global, local)| global % local == 0) {
        return Ok(());
    }
    let rounded = axes().map(|(global, local)| format!("round_up({global}, {local})"));
    let help = if place.origin == Origin::CommandLine {
        let sizes = units::join(rounded, ", ");
        format!("use --global \"{sizes}\" and return early in the kernel, or leave --local out")
    } else {
        let sizes = units::join(rounded, "\", \"");
        format!("use global = [\"{sizes}\"] and return early in the kernel, or leave local out")
    };
    let message = format!(
        "local size {} does not divide global size {}",
        units::extent(local),
        units::extent(global)
    );
    Err(Error::input(message).help(help))
}
