//! Getting pictures out of a worker by the fastest route that proves itself.

use super::control::Control;
use super::device::DeviceRef;
use super::session::Session;
use crate::model::{Error, ErrorKind, Region, ResourceId, Result};
use crate::protocol::calls::{AttachSlot, Present, WriteTestPattern};
use crate::protocol::{Route, socket, test_pattern};
use memmap2::Mmap;
use std::any::Any;
use std::fs::File;
use std::sync::Arc;

pub type GpuBuffer = Box<dyn Any + Send + Sync>;

/// The card that draws the window.
pub trait Card: Send + Sync {
    fn name(&self) -> String;
    fn is(&self, uuid: Option<[u8; 16]>, pci: Option<[u32; 4]>) -> bool;
    /// A buffer of at least `bytes`, its descriptor, and the size of the memory behind it.
    fn export(&self, bytes: usize) -> Result<(GpuBuffer, File, usize)>;
    fn read(&self, buffer: &GpuBuffer, bytes: usize) -> Result<Vec<u8>>;
}

/// The worker leaves a slot alone for as long as anyone else holds it, so no frame is torn.
pub enum Pixels {
    Sent(Vec<u8>),
    Mapped(Mmap),
    OnCard(GpuBuffer),
}

impl Pixels {
    pub fn on_host(&self) -> Option<&[u8]> {
        match self {
            Self::Sent(bytes) => Some(bytes),
            Self::Mapped(map) => Some(map),
            Self::OnCard(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RouteStatus {
    /// `None` where pictures travel in the stream.
    pub route: Option<Route>,
    /// Why each faster route is not in use.
    pub refused: Vec<(Route, String)>,
}

impl Route {
    pub const ALL: [Self; 3] = [Self::Shared, Self::Gl, Self::Readback];

    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => "shared memory",
            Self::Gl => "GL sharing",
            Self::Readback => "readback",
        }
    }
}

impl RouteStatus {
    pub fn name(&self) -> &'static str {
        self.route
            .map_or("readback through the stream", Route::name)
    }

    fn is_refused(&self, route: Route) -> bool {
        self.refused.iter().any(|(refused, _)| *refused == route)
    }

    fn refuse(&mut self, route: Route, why: impl ToString) {
        let why = why.to_string();
        tracing::info!("not using {}: {why}", route.name());
        self.refused.push((route, why));
    }
}

/// Memory that both the worker and the window can reach.
struct PictureSlot {
    pixels: Arc<Pixels>,
    capacity_bytes: usize,
}

impl PictureSlot {
    fn is_free(&self) -> bool {
        Arc::strong_count(&self.pixels) == 1
    }
}

const MOST_SLOTS: usize = 8;
const TEST_PATTERN_BYTES: usize = 64 << 10;

pub struct Preview {
    card: Option<Arc<dyn Card>>,
    forced: Option<Route>,
    pub status: RouteStatus,
    slots: Vec<PictureSlot>,
}

impl Preview {
    pub fn new(card: Option<Arc<dyn Card>>, forced: Option<Route>) -> Self {
        Self {
            card,
            forced,
            status: RouteStatus::default(),
            slots: Vec::new(),
        }
    }

    /// Gives every route another chance, for a new device.
    pub fn forget_device(&mut self) {
        self.status = RouteStatus::default();
        self.slots.clear();
    }

    /// Why a route is not worth trying.
    fn obstacle(&self, route: Route, device: &DeviceRef) -> Option<String> {
        if route != Route::Readback && self.forced.is_some_and(|forced| forced != route) {
            return Some("--preview asks for another route".into());
        }
        if device.host.is_some() {
            return Some("the device is on another machine".into());
        }
        if !socket::CAN_SHARE {
            return Some("it is not built for this system".into());
        }
        match &self.card {
            _ if route == Route::Readback => None,
            None => Some("the window's graphics driver cannot export memory".into()),
            Some(card) if card.is(device.info.uuid, device.info.pci) => None,
            Some(card) => Some(format!(
                "the window is drawn by {}, which is not this device; --gpu picks the card",
                card.name()
            )),
        }
    }

    /// Opens a worker on the first route that works. One that failed on this device is left out.
    pub fn connect(&mut self, device: &DeviceRef, control: &Control) -> Result<Session> {
        // A worker that survives a failed route serves the next. GL needs a worker of its own.
        let mut spare: Option<Session> = None;
        for route in Route::ALL {
            if self.status.is_refused(route) {
                continue;
            }
            if let Some(why) = self.obstacle(route, device) {
                self.status.refuse(route, why);
                continue;
            }
            self.use_route(Some(route));
            let with_gl = route == Route::Gl;
            let opened = match spare.take().filter(|_| !with_gl) {
                Some(session) => Ok(session),
                None => Session::open_with(device, control, Vec::new(), with_gl),
            };
            let mut session = match opened {
                Err(error) if with_gl && error.kind != ErrorKind::Cancelled => {
                    self.status.refuse(route, error);
                    continue;
                }
                opened => opened?,
            };
            match self.test_route(&mut session, route) {
                Ok(()) => return Ok(session),
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                Err(error) => {
                    spare = (!error.kind.ends_worker() && !with_gl).then_some(session);
                    self.status.refuse(route, error);
                }
            }
        }
        self.use_route(None);
        spare.map_or_else(|| Session::open(device, control), Ok)
    }

    fn use_route(&mut self, route: Option<Route>) {
        self.status.route = route;
        self.slots.clear();
    }

    /// Two different patterns show that the memory is shared, and was not copied once.
    fn test_route(&mut self, session: &mut Session, route: Route) -> Result<()> {
        let slot = self
            .free_slot(session, route, TEST_PATTERN_BYTES)?
            .expect("a new pool has room");
        let pixels = self.slots[slot].pixels.clone();
        for seed in [0x5a, 0xc3] {
            session.ask(WriteTestPattern {
                slot,
                seed,
                bytes: TEST_PATTERN_BYTES,
            })?;
            let seen = match (&*pixels, &self.card) {
                (Pixels::OnCard(buffer), Some(card)) => card.read(buffer, TEST_PATTERN_BYTES)?,
                _ => pixels.on_host().unwrap_or_default()[..TEST_PATTERN_BYTES].into(),
            };
            if seen != test_pattern(seed, TEST_PATTERN_BYTES) {
                return Err(Error::limit("the test pattern did not arrive"));
            }
        }
        Ok(())
    }

    /// A slot that nobody holds, of at least `bytes`. `None` where all are held.
    fn free_slot(
        &mut self,
        session: &mut Session,
        route: Route,
        bytes: usize,
    ) -> Result<Option<usize>> {
        let fits = |slot: &PictureSlot| slot.is_free() && slot.capacity_bytes >= bytes;
        if let Some(at) = self.slots.iter().position(fits) {
            return Ok(Some(at));
        }
        let too_small = self.slots.iter().position(PictureSlot::is_free);
        if too_small.is_none() && self.slots.len() == MOST_SLOTS {
            return Ok(None);
        }
        let at = too_small.unwrap_or(self.slots.len());
        let capacity_bytes = bytes.next_multiple_of(1 << 20);
        let (pixels, file, size) = self.allocate(route, capacity_bytes)?;
        session.worker.send_file(&file)?;
        session.ask(AttachSlot {
            slot: at,
            route,
            bytes: size,
        })?;
        let slot = PictureSlot {
            pixels: Arc::new(pixels),
            capacity_bytes,
        };
        match too_small {
            Some(at) => self.slots[at] = slot,
            None => self.slots.push(slot),
        }
        Ok(Some(at))
    }

    /// Gives the memory, its descriptor for the worker, and its real size.
    #[allow(unsafe_code)]
    fn allocate(&self, route: Route, bytes: usize) -> Result<(Pixels, File, usize)> {
        if let Some(card) = self.card.as_ref().filter(|_| route != Route::Readback) {
            let (buffer, file, size) = card.export(bytes)?;
            return Ok((Pixels::OnCard(buffer), file, size));
        }
        let failed = |why| Error::limit(format!("cannot share memory: {why}"));
        let file = socket::anonymous_file(bytes).map_err(failed)?;
        // SAFETY: only this worker has the memory too, and it writes only while nobody holds the slot.
        let map = unsafe { Mmap::map(&file) }.map_err(failed)?;
        Ok((Pixels::Mapped(map), file, bytes))
    }

    /// A route that fails here is given up: connect again for the next.
    pub fn present(
        &mut self,
        session: &mut Session,
        resource: ResourceId,
        region: Region,
    ) -> Result<Arc<Pixels>> {
        if let Some(route) = self.status.route {
            match self.present_in_slot(session, route, resource, region) {
                Ok(Some(pixels)) => return Ok(pixels),
                Ok(None) => {}
                Err(error) => {
                    if is_the_routes_fault(&error, route) {
                        self.status.refuse(route, &error);
                    }
                    return Err(error);
                }
            }
        }
        Ok(Arc::new(Pixels::Sent(session.read(resource, region)?)))
    }

    fn present_in_slot(
        &mut self,
        session: &mut Session,
        route: Route,
        resource: ResourceId,
        region: Region,
    ) -> Result<Option<Arc<Pixels>>> {
        let bytes = region.len() * session.layout(resource)?.elem.size();
        let Some(slot) = self.free_slot(session, route, bytes)? else {
            return Ok(None);
        };
        session.ask(Present {
            resource,
            region,
            slot,
        })?;
        Ok(Some(self.slots[slot].pixels.clone()))
    }

    /// Whether the route in use has just been given up.
    pub fn has_failed(&self) -> bool {
        self.status
            .route
            .is_some_and(|route| self.status.is_refused(route))
    }
}

/// Readback asks nothing unusual of a driver, so a worker that dies in it has another reason.
fn is_the_routes_fault(error: &Error, route: Route) -> bool {
    match error.kind {
        ErrorKind::Cancelled | ErrorKind::Input => false,
        kind => route != Route::Readback || !kind.ends_worker(),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::engine::{Setup, Target};
    use crate::protocol::{LoadOptions, Mouse, Stride};

    /// Claims to be the device, and exports memory that no driver can import.
    struct Pretender(bool);

    impl Card for Pretender {
        fn name(&self) -> String {
            "Other Card".into()
        }
        fn is(&self, _: Option<[u8; 16]>, _: Option<[u32; 4]>) -> bool {
            self.0
        }
        fn export(&self, bytes: usize) -> Result<(GpuBuffer, File, usize)> {
            Ok((Box::new(()), socket::anonymous_file(bytes).unwrap(), bytes))
        }
        fn read(&self, _: &GpuBuffer, bytes: usize) -> Result<Vec<u8>> {
            Ok(vec![0; bytes])
        }
    }

    fn connect(is_same: bool, forced: Option<Route>) -> (Preview, Session) {
        let mut preview = Preview::new(Some(Arc::new(Pretender(is_same))), forced);
        let session = preview
            .connect(&crate::testing::pocl(), &Control::default())
            .unwrap();
        assert_eq!(preview.status.route, Some(Route::Readback));
        assert_eq!(
            preview
                .status
                .refused
                .iter()
                .map(|(route, _)| *route)
                .collect::<Vec<_>>(),
            [Route::Shared, Route::Gl]
        );
        (preview, session)
    }

    #[test]
    fn each_route_that_cannot_work_falls_to_the_next_with_its_reason() {
        assert!(
            connect(false, None).0.status.refused[0]
                .1
                .contains("drawn by Other Card")
        );
        assert!(
            connect(true, Some(Route::Readback)).0.status.refused[1]
                .1
                .contains("--preview")
        );
        assert!(
            connect(true, None)
                .0
                .status
                .refused
                .iter()
                .all(|(_, why)| !why.contains("drawn by") && !why.is_empty())
        );
    }

    #[test]
    fn a_picture_that_is_held_is_never_overwritten() {
        let (mut preview, mut session) = connect(false, None);
        session
            .start(
                &Setup::new(Target::find("life".as_ref()).unwrap()),
                LoadOptions::default(),
            )
            .unwrap();
        let whole = Region::run(0, session.layout(0.into()).unwrap().len());
        let mut held = Vec::new();
        for _ in 0..MOST_SLOTS + 2 {
            session.run(Stride::Frames(1), Mouse::default()).unwrap();
            held.push((
                preview.present(&mut session, 0.into(), whole).unwrap(),
                session.read(0.into(), whole).unwrap(),
            ));
        }
        assert!(
            held.iter()
                .all(|(pixels, bytes)| pixels.on_host().unwrap()[..whole.len()] == **bytes)
                && held[0].1 != held[1].1
        );
        assert!(
            matches!(*held[0].0, Pixels::Mapped(_))
                && matches!(*held[MOST_SLOTS].0, Pixels::Sent(_))
        );
    }
}
