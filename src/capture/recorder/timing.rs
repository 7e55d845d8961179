//! The device's time for each launch, where launches are only listed.

use super::driver::{Address, Handle, Hook, NULL, SUCCESS, Slot, info};
use super::journal;

const PROFILING: u64 = 2;

unsafe extern "C" fn create_queue(
    context: Handle,
    device: Handle,
    flags: u64,
    error: Address,
) -> Handle {
    call!(
        Handle,
        Slot::CreateCommandQueue,
        context,
        device,
        flags | PROFILING,
        error
    )
}

unsafe extern "C" fn create_queue_with_properties(
    context: Handle,
    device: Handle,
    given: *const u64,
    error: Address,
) -> Handle {
    const FLAGS: u64 = 0x1093;
    let mut properties = vec![FLAGS, PROFILING];
    let mut pair = given;
    while !pair.is_null() && *pair != 0 {
        match *pair {
            FLAGS => properties[1] |= *pair.add(1),
            key => properties.extend([key, *pair.add(1)]),
        }
        pair = pair.add(2);
    }
    properties.push(0);
    call!(
        Handle,
        Slot::CreateCommandQueueWithProperties,
        context,
        device,
        properties.as_ptr(),
        error
    )
}

unsafe extern "C" fn on_completion(event: Handle, status: i32, index: usize) {
    const START_AND_END: [u32; 2] = [0x1282, 0x1283];
    let [start, end] =
        START_AND_END.map(|name| info::<u64>(event, Slot::GetEventProfilingInfo, name));
    if let Some(journal) =
        journal::open().filter(|_| status == SUCCESS && 0 < start && start <= end)
    {
        journal.append(&format!(
            r#"{{"Timed":{{"index":{index},"ns":{}}}}}"#,
            end - start
        ));
    }
    call!(i32, Slot::ReleaseEvent, event);
}

/// Gives `enqueue` a place for its event, and passes that on to the application if it wants it.
pub unsafe fn timed(
    index: u64,
    event_out: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> i32,
) -> i32 {
    const COMPLETE: i32 = 0;
    let mut event = NULL;
    let status = enqueue(&mut event);
    if status != SUCCESS {
        return status;
    }
    if let Some(event_out) = event_out.as_mut() {
        call!(i32, Slot::RetainEvent, event);
        *event_out = event;
    }
    if call!(
        i32,
        Slot::SetEventCallback,
        event,
        COMPLETE,
        on_completion as *const (),
        index as usize
    ) != SUCCESS
    {
        call!(i32, Slot::ReleaseEvent, event);
    }
    status
}

pub fn hooks() -> Vec<Hook> {
    vec![
        (Slot::CreateCommandQueue, create_queue as _),
        (
            Slot::CreateCommandQueueWithProperties,
            create_queue_with_properties as _,
        ),
    ]
}
