//! Getting pictures out of a worker by the fastest route that proves itself.

use super::control::Control;
use super::device::DeviceRef;
use super::session::Session;
use super::sharing;
use crate::model::{DeviceInfo, Error, ErrorKind, HandleType, Region, ResourceId, Result};
use crate::protocol::calls::{AttachSlot, Present, WriteTestPattern};
use crate::protocol::{CardIdentity, CardMemory, Route, SlotMemory, socket, test_pattern};
use memmap2::Mmap;
use std::any::Any;
use std::fs::File;
use std::sync::Arc;

pub type GpuBuffer = Box<dyn Any + Send + Sync>;

/// The card that draws the window.
pub trait Card: Send + Sync {
    fn name(&self) -> String;
    fn identity(&self) -> CardIdentity;
    /// A buffer of at least `bytes`, and its descriptor. The card reads it only while it is drawn.
    fn export(
        &self,
        handle_type: HandleType,
        bytes: usize,
    ) -> Result<(GpuBuffer, File, CardMemory)>;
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
        match route {
            Route::Readback => None,
            Route::Shared | Route::Gl => self.way_to_share(route, &device.info).err(),
        }
    }

    /// The error says why there is none.
    fn way_to_share(
        &self,
        route: Route,
        device: &DeviceInfo,
    ) -> Result<(&dyn Card, HandleType), String> {
        let card = self
            .card
            .as_deref()
            .ok_or(match cfg!(target_os = "linux") {
                true => "the window's graphics driver cannot export memory",
                false => "clpad shares a GPU's memory only on Linux",
            })?;
        sharing::check_same_card(device, &card.identity(), &card.name())?;
        let handle_type = match route {
            Route::Shared => sharing::handle_type(device, &card.identity())?,
            _ => HandleType::OpaqueFd,
        };
        Ok((card, handle_type))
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
        let (pixels, memory) = match route {
            Route::Readback => send_host_memory(session, capacity_bytes)?,
            Route::Shared | Route::Gl => self.send_card_memory(session, route, capacity_bytes)?,
        };
        session.ask(AttachSlot { slot: at, memory })?;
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

    fn send_card_memory(
        &self,
        session: &Session,
        route: Route,
        bytes: usize,
    ) -> Result<(Pixels, SlotMemory)> {
        let way = self.way_to_share(route, &session.device.info);
        let (card, handle_type) = way.map_err(Error::limit)?;
        let (buffer, file, memory) = card.export(handle_type, bytes)?;
        let sent = session.worker.send_file(&file)?;
        let memory = match route {
            Route::Gl => SlotMemory::Gl(sent, memory),
            _ => SlotMemory::Shared(sent, memory),
        };
        Ok((Pixels::OnCard(buffer), memory))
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

#[allow(unsafe_code)]
fn send_host_memory(session: &Session, bytes: usize) -> Result<(Pixels, SlotMemory)> {
    let failed = |why| Error::limit(format!("cannot share memory: {why}"));
    let file = socket::anonymous_file(bytes).map_err(failed)?;
    // SAFETY: only this worker has the memory too, and it writes only while nobody holds the slot.
    let map = unsafe { Mmap::map(&file) }.map_err(failed)?;
    let sent = session.worker.send_file(&file)?;
    Ok((Pixels::Mapped(map), SlotMemory::Host(sent)))
}

/// Readback asks nothing unusual of a driver, so a worker that dies in it has another reason.
fn is_the_routes_fault(error: &Error, route: Route) -> bool {
    match error.kind {
        ErrorKind::Cancelled | ErrorKind::Input => false,
        kind => route != Route::Readback || !kind.ends_worker(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Setup, Target};
    use crate::protocol::{LoadOptions, Mouse, Stride};

    /// Pictures then arrive in the host's shared memory.
    fn connect_without_card(forced: Option<Route>) -> (Preview, Session) {
        let mut preview = Preview::new(None, forced);
        let session = preview.connect(&crate::testing::device(), &Control::default());
        assert_eq!(preview.status.route, Some(Route::Readback));
        (preview, session.unwrap())
    }

    #[test]
    fn each_route_that_is_passed_over_has_its_reason() {
        let (preview, _) = connect_without_card(Some(Route::Gl));
        let [(Route::Shared, unwanted), (Route::Gl, no_card)] = &preview.status.refused[..] else {
            panic!("{:?}", preview.status);
        };
        assert!(unwanted.contains("--preview"), "{unwanted}");
        assert_eq!(
            no_card.contains("only on Linux"),
            !cfg!(target_os = "linux")
        );
    }

    const BUS: Option<[u32; 4]> = Some([0, 3, 0, 0]);

    /// It is on [`BUS`], and has no memory to export.
    struct FullCard;

    impl Card for FullCard {
        fn name(&self) -> String {
            "Full Card".into()
        }
        fn identity(&self) -> CardIdentity {
            CardIdentity {
                pci: BUS,
                ..CardIdentity::default()
            }
        }
        fn export(&self, _: HandleType, _: usize) -> Result<(GpuBuffer, File, CardMemory)> {
            Err(Error::limit("it is full"))
        }
        fn read(&self, _: &GpuBuffer, _: usize) -> Result<Vec<u8>> {
            Err(Error::limit("it is full"))
        }
    }

    #[test]
    fn a_route_that_is_tried_and_fails_falls_to_the_next() {
        let mut device = crate::testing::device();
        device.info.pci = BUS;
        device.info.imports = vec![HandleType::OpaqueFd];
        let mut preview = Preview::new(Some(Arc::new(FullCard)), None);
        for route in [Route::Shared, Route::Gl] {
            assert_eq!(preview.obstacle(route, &device), None);
        }
        preview.connect(&device, &Control::default()).unwrap();
        assert_eq!(preview.status.route, Some(Route::Readback));
        let [(Route::Shared, first), (Route::Gl, second)] = &preview.status.refused[..] else {
            panic!("{:?}", preview.status);
        };
        assert!(!first.is_empty() && !second.is_empty());
    }

    #[test]
    fn a_picture_that_is_held_is_never_overwritten() {
        let (mut preview, mut session) = connect_without_card(None);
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
