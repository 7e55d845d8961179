//! Recording a launch: its arguments, and their memory before and after.
//!
//! What happens to that memory between launches shows as a difference, so no transfer needs a hook.

use super::driver::{Address, Handle, Hook, NULL, SUCCESS, Slot, info, info_text, items, lock};
use super::journal::{self, Journal, quoted};
use super::kernels::{self, Argument, Kernel};
use super::objects::{self, Object};
use super::snapshot::Memory;
use super::timing;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// One launch is recorded at a time, so that each sees what the last one left.
static RECORDING: Mutex<()> = Mutex::new(());
/// While the application has yet to signal one of its own events, waiting for a queue may never end.
static OPEN_USER_EVENTS: Mutex<BTreeSet<Handle>> = Mutex::new(BTreeSet::new());

struct LaunchCall<'a> {
    queue: Handle,
    kernel: Handle,
    global: &'a [usize],
    local: &'a [usize],
    offset: &'a [usize],
    waits_for: &'a [Handle],
    event_out: *mut Handle,
}

unsafe extern "C" fn enqueue_range(
    queue: Handle,
    kernel: Handle,
    axes: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: u32,
    waits: *const Handle,
    event_out: *mut Handle,
) -> i32 {
    let enqueue = |event: *mut Handle| {
        call!(
            i32,
            Slot::EnqueueNdRangeKernel,
            queue,
            kernel,
            axes,
            offset,
            global,
            local,
            wait_count,
            waits,
            event
        )
    };
    if !(1..=3).contains(&axes) || global.is_null() {
        return enqueue(event_out);
    }
    let [global, local, offset] = [global, local, offset].map(|sizes| items(sizes, axes));
    let waits_for = items(waits, wait_count);
    LaunchCall {
        queue,
        kernel,
        global,
        local,
        offset,
        waits_for,
        event_out,
    }
    .run(enqueue)
}

unsafe extern "C" fn enqueue_task(
    queue: Handle,
    kernel: Handle,
    wait_count: u32,
    waits: *const Handle,
    event_out: *mut Handle,
) -> i32 {
    let waits_for = items(waits, wait_count);
    let launch = LaunchCall {
        queue,
        kernel,
        global: &[1],
        local: &[1],
        offset: &[],
        waits_for,
        event_out,
    };
    launch.run(|event| {
        call!(
            i32,
            Slot::EnqueueTask,
            queue,
            kernel,
            wait_count,
            waits,
            event
        )
    })
}

/// The argument as JSON. Its memory is added to `memories`.
unsafe fn describe(argument: &Argument, memories: &mut Vec<Memory>) -> String {
    let bytes = match argument {
        Argument::Unset => return quoted("Unset"),
        Argument::SharedVirtualMemory => return quoted("SharedVirtualMemory"),
        Argument::Empty(size) => return format!(r#"{{"Empty":{size}}}"#),
        Argument::Bytes(bytes) => bytes,
    };
    let handle = bytes[..].try_into().map_or(NULL, Handle::from_ne_bytes);
    match objects::find(handle) {
        None => format!(r#"{{"Value":{bytes:?}}}"#),
        Some(Object::Sampler {
            normalized,
            addressing,
            filter,
        }) => {
            format!(
                r#"{{"Sampler":{{"normalized":{normalized},"addressing":{addressing},"filter":{filter}}}}}"#
            )
        }
        Some(Object::Memory { id }) => {
            let (memory, json) = Memory::behind(handle, id);
            if memories.iter().all(|known| known.id != memory.id) {
                memories.push(memory);
            }
            json
        }
    }
}

impl LaunchCall<'_> {
    unsafe fn run(&self, enqueue: impl FnOnce(*mut Handle) -> i32) -> i32 {
        let has_name =
            |wanted: &str| kernels::name_of(self.kernel).is_some_and(|name| *name == *wanted);
        let chosen = journal::open().and_then(|journal| {
            Some((
                journal,
                journal.count_launch(has_name)?,
                kernels::find(self.kernel)?,
            ))
        });
        let Some((journal, index, kernel)) = chosen else {
            return enqueue(self.event_out);
        };
        let Self {
            global,
            local,
            offset,
            ..
        } = self;
        journal.append(&format!(
            r#"{{"Launch":{{"index":{index},"kernel":{},"global":{global:?},"local":{local:?},"offset":{offset:?}}}}}"#,
            quoted(&kernel.name)
        ));
        let status = match journal.only_lists {
            true => timing::timed(index, self.event_out, enqueue),
            false => self.record(journal, index, &kernel, enqueue),
        };
        if status != SUCCESS {
            journal.append(&format!(
                r#"{{"Refused":{{"index":{index},"code":{status}}}}}"#
            ));
        }
        status
    }

    unsafe fn record(
        &self,
        journal: &Journal,
        index: u64,
        kernel: &Kernel,
        enqueue: impl FnOnce(*mut Handle) -> i32,
    ) -> i32 {
        let skip = |why: &str| {
            journal.append(&format!(
                r#"{{"Skipped":{{"index":{index},"why":"{why}"}}}}"#
            ))
        };
        let units = match &kernel.units {
            None => Err("NoSource"),
            Some(_) if kernel.follows_pointers => Err("SharedVirtualMemory"),
            Some(_) if !lock(&OPEN_USER_EVENTS).is_empty() => Err("UserEvent"),
            Some(units) => Ok(units),
        };
        let _alone = lock(&RECORDING);
        let memories = units.and_then(|units| {
            self.record_inputs(journal, index, kernel, units)
                .ok_or("NotStored")
        });
        let status = enqueue(self.event_out);
        match memories {
            Err(why) => skip(why),
            Ok(memories)
                if status == SUCCESS && call!(i32, Slot::Finish, self.queue) == SUCCESS =>
            {
                match self.store(journal, &memories) {
                    Some(contents) => journal.append(&format!(
                        r#"{{"Ended":{{"index":{index},"contents":{contents}}}}}"#
                    )),
                    None => skip("NotStored"),
                }
            }
            Ok(_) => {}
        }
        status
    }

    unsafe fn record_inputs(
        &self,
        journal: &Journal,
        index: u64,
        kernel: &Kernel,
        units: &str,
    ) -> Option<Vec<Memory>> {
        const QUEUE_DEVICE: u32 = 0x1091;
        const DEVICE_NAME: u32 = 0x102B;
        self.wait_for_turn();
        let mut memories = Vec::new();
        let arguments = Vec::from_iter(
            kernel
                .arguments
                .iter()
                .map(|argument| describe(argument, &mut memories)),
        );
        let device = info(self.queue, Slot::GetCommandQueueInfo, QUEUE_DEVICE);
        journal.append(&format!(
            r#"{{"Inputs":{{"index":{index},"device":{},"program":{},"arguments":[{}],"contents":{}}}}}"#,
            quoted(&info_text(device, Slot::GetDeviceInfo, DEVICE_NAME)),
            journal.store(units.as_bytes())?,
            arguments.join(","),
            self.store(journal, &memories)?
        ));
        Some(memories)
    }

    unsafe fn wait_for_turn(&self) {
        if let Some(&first) = self.waits_for.first().filter(|&&first| first != NULL) {
            let wait: unsafe extern "C" fn(u32, *const Handle) -> i32 =
                std::mem::transmute(super::driver::original(first, Slot::WaitForEvents));
            wait(self.waits_for.len() as u32, self.waits_for.as_ptr());
        }
        call!(i32, Slot::Finish, self.queue);
    }

    /// Gives a JSON list of each memory's id and the name of its contents.
    unsafe fn store(&self, journal: &Journal, memories: &[Memory]) -> Option<String> {
        let mut entries = Vec::new();
        for memory in memories {
            let bytes = journal
                .could_store(memory.len)
                .then(|| memory.read(self.queue))??;
            entries.push(format!("[{},{}]", memory.id, journal.store(&bytes)?));
        }
        Some(format!("[{}]", entries.join(",")))
    }
}

fn note_user_event(event: Handle) {
    lock(&OPEN_USER_EVENTS).insert(event);
}

unsafe extern "C" fn signal_user_event(event: Handle, status: i32) -> i32 {
    lock(&OPEN_USER_EVENTS).remove(&event);
    call!(i32, Slot::SetUserEventStatus, event, status)
}

pub fn hooks() -> Vec<Hook> {
    vec![
        (Slot::EnqueueNdRangeKernel, enqueue_range as _),
        (Slot::EnqueueTask, enqueue_task as _),
        (Slot::SetUserEventStatus, signal_user_event as _),
        on_creation!(Slot::CreateUserEvent, note_user_event,),
    ]
}
