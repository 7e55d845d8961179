//! Getting pictures out of a worker by the fastest route that proves itself.

use super::{Control, DeviceRef, Session};
use crate::model::{Error, ErrorKind, Region, Result};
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
        ["shared memory", "GL sharing", "readback"][self as usize]
    }
}

const MOST_SLOTS: usize = 8;
const PROOF_BYTES: usize = 64 << 10;

pub struct Preview {
    card: Option<Arc<dyn Card>>,
    forced: Option<Route>,
    pub status: RouteStatus,
    slots: Vec<(Arc<Pixels>, usize)>,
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

    fn obstacle(&self, route: Route, device: &DeviceRef) -> Option<String> {
        Some(match &self.card {
            _ if self.forced.is_some_and(|forced| forced != route) && route != Route::Readback => {
                "--preview asks for another route".into()
            }
            _ if device.host.is_some() => "the device is on another machine".into(),
            _ if !socket::CAN_SHARE => "it is not built for this system".into(),
            _ if route == Route::Readback => return None,
            None => "the window's graphics driver cannot export memory".into(),
            Some(card) if !card.is(device.info.uuid, device.info.pci) => {
                format!(
                    "the window is drawn by {}, which is not this device; --gpu picks the card",
                    card.name()
                )
            }
            Some(_) => return None,
        })
    }

    /// Opens a worker on the first route that works. A route that failed on this device is not tried again.
    pub fn connect(&mut self, device: &DeviceRef, control: &Control) -> Result<Session> {
        let mut spare: Option<Session> = None;
        for route in Route::ALL {
            if self
                .status
                .refused
                .iter()
                .any(|(refused, _)| *refused == route)
            {
                continue;
            } else if let Some(why) = self.obstacle(route, device) {
                self.status.refused.push((route, why));
                continue;
            }
            (self.status.route, self.slots) = (Some(route), Vec::new());
            let opened = spare.take().filter(|_| route != Route::Gl).map_or_else(
                || Session::open_with(device, control, Vec::new(), route == Route::Gl),
                Ok,
            );
            let mut session = match opened {
                Err(error) if route == Route::Gl && error.kind != ErrorKind::Cancelled => {
                    self.status.refused.push((route, error.to_string()));
                    continue;
                }
                other => other?,
            };
            match self.prove(&mut session, route) {
                Ok(()) => return Ok(session),
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                Err(error) => {
                    spare =
                        Some(session).filter(|_| !error.kind.ends_worker() && route != Route::Gl);
                    self.status.refused.push((route, error.to_string()));
                }
            }
        }
        (self.status.route, self.slots) = (None, Vec::new());
        spare.map_or_else(|| Session::open(device, control), Ok)
    }

    /// Two different patterns show that the memory is shared, and was not copied once.
    fn prove(&mut self, session: &mut Session, route: Route) -> Result<()> {
        let (slot, pixels) = self
            .slot(session, route, PROOF_BYTES)?
            .expect("a new pool has room");
        for seed in [0x5a, 0xc3] {
            session.ask(WriteTestPattern {
                slot,
                seed,
                bytes: PROOF_BYTES,
            })?;
            let seen = match (&*pixels, &self.card) {
                (Pixels::OnCard(buffer), Some(card)) => card.read(buffer, PROOF_BYTES)?,
                _ => pixels.on_host().unwrap_or_default()[..PROOF_BYTES].into(),
            };
            if seen != test_pattern(seed, PROOF_BYTES) {
                return Err(Error::limit("the test pattern did not arrive"));
            }
        }
        Ok(())
    }

    /// A slot that nobody holds, of at least `bytes`.
    #[allow(unsafe_code)]
    fn slot(
        &mut self,
        session: &mut Session,
        route: Route,
        bytes: usize,
    ) -> Result<Option<(usize, Arc<Pixels>)>> {
        let free = || (0..self.slots.len()).filter(|&at| Arc::strong_count(&self.slots[at].0) == 1);
        if let Some(at) = free().find(|&at| self.slots[at].1 >= bytes) {
            return Ok(Some((at, self.slots[at].0.clone())));
        }
        let Some(at) = free()
            .next()
            .or(Some(self.slots.len()).filter(|&len| len < MOST_SLOTS))
        else {
            return Ok(None);
        };
        let capacity = bytes.next_multiple_of(1 << 20);
        let (pixels, file, size) = match self.card.as_ref().filter(|_| route != Route::Readback) {
            Some(card) => card
                .export(capacity)
                .map(|(buffer, file, size)| (Pixels::OnCard(buffer), file, size))?,
            None => socket::anonymous_file(capacity)
                // SAFETY: only this worker has the memory too, and it writes only while nobody holds the slot.
                .and_then(|file| Ok((Pixels::Mapped(unsafe { Mmap::map(&file) }?), file, capacity)))
                .map_err(|why| Error::limit(format!("cannot share memory: {why}")))?,
        };
        session.worker.send_file(&file)?;
        session.ask(AttachSlot {
            slot: at,
            route,
            bytes: size,
        })?;
        let slot = (Arc::new(pixels), capacity);
        if at < self.slots.len() {
            self.slots[at] = slot
        } else {
            self.slots.push(slot)
        }
        Ok(Some((at, self.slots[at].0.clone())))
    }

    /// A route that fails here is given up: connect again for the next.
    pub fn present(
        &mut self,
        session: &mut Session,
        resource: crate::model::ResourceId,
        region: Region,
    ) -> Result<Arc<Pixels>> {
        if let Some(route) = self.status.route {
            let bytes = region.len() * session.layout(resource)?.elem.size();
            let shown = self.slot(session, route, bytes).and_then(|found| {
                found
                    .map(|(slot, pixels)| {
                        session
                            .ask(Present {
                                resource,
                                region,
                                slot,
                            })
                            .map(|_| pixels)
                    })
                    .transpose()
            });
            match shown {
                Ok(Some(pixels)) => return Ok(pixels),
                Ok(None) => {}
                Err(error)
                    if matches!(error.kind, ErrorKind::Cancelled | ErrorKind::Input)
                        || route == Route::Readback && error.kind.ends_worker() =>
                {
                    return Err(error);
                }
                Err(error) => {
                    self.status.refused.push((route, error.to_string()));
                    return Err(error);
                }
            }
        }
        session
            .read(resource, region)
            .map(|bytes| Arc::new(Pixels::Sent(bytes)))
    }

    /// Whether the route in use has just been given up.
    pub fn has_failed(&self) -> bool {
        self.status
            .refused
            .iter()
            .any(|(refused, _)| Some(*refused) == self.status.route)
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
