//! Finding the work-items that wrote an element.
//!
//! A plain run lists the launches that can write its memory. Their recording kernels then watch its address.

use super::debugger::Debugger;
use super::element::Element;
use super::question::{Focus, ItemTarget, LaunchFilter};
use super::record::RecordedRun;
use super::replay::{LaunchRun, Position};
use super::report::{DebugReport, Writer, Writers};
use crate::model::{Error, ErrorKind, Layout, ResourceId, Result, suggest};
use crate::plan::{MemorySpan, Plan, ResolvedArg};
use crate::protocol::{Operation, Stage};
use crate::trace::control::{RunAnswers, RunRequest, Watch};
use crate::trace::{Detail, Location};

/// Launches are watched in batches of this many, from the last backwards, until one has a writer.
const BATCH: usize = 16;
/// Going back a frame costs a replay of all before it.
const MOST_FRAMES_BACK: usize = 8;

/// Some bytes of a buffer, or a pixel.
struct Wanted {
    name: String,
    storage: ResourceId,
    offset: u64,
    bytes: u64,
    /// The work-item that probably wrote it. It is recorded while the writers are watched, which often saves a run.
    guess: Option<[u64; 3]>,
}

#[derive(Default)]
struct Found {
    writers: Vec<Writer>,
    is_partial: bool,
    /// The guessed work-item of the last launch that was watched.
    guessed: Option<(Position, RecordedRun)>,
}

impl Found {
    fn add(&mut self, run: &LaunchRun, answers: &RunAnswers) -> Result<()> {
        if let Some(item) = answers.first_endless() {
            let item = run.item_text(run.item_numbered(item));
            let message = format!(
                "work-item {item} of {} does not end, so its writes are not known",
                run.text()
            );
            return Err(Error::limit(message).help("debug that work-item by its ids"));
        }
        let hits = answers.hits();
        self.is_partial |= hits.len() < answers.hit_count as usize;
        self.writers.extend(hits.iter().map(|hit| Writer {
            run: run.clone(),
            item: run.item_numbered(hit.item),
            step: hit.step,
        }));
        Ok(())
    }
}

impl Wanted {
    fn element(resource: &str, storage: ResourceId, layout: &Layout, index: usize) -> Self {
        let size = if layout.image.is_some() {
            1
        } else {
            layout.elem.size() as u64
        };

        Self {
            name: Element::text(resource, layout, index),
            storage,
            offset: index as u64 * size,
            bytes: size,
            guess: Some(layout.coordinates(index)),
        }
    }

    /// Its offset and its size in a resource that holds it too, such as a view. Those of an image count pixels.
    fn within(&self, storage: ResourceId, plan: &Plan) -> Option<(u64, u64)> {
        let unit = |id: ResourceId| {
            let layout = &plan.resources[id].layout;
            layout.image.map_or(1, |_| layout.elem.size())
        };
        let own = MemorySpan::of(self.storage, &plan.resources);
        let start = own.bytes.start + self.offset as usize * unit(self.storage);
        let wanted = MemorySpan {
            bytes: start..start + self.bytes as usize * unit(self.storage),
            ..own
        };
        let other = MemorySpan::of(storage, &plan.resources);
        let offset = start.saturating_sub(other.bytes.start) / unit(storage);
        let size = wanted.bytes.len().div_ceil(unit(storage));
        wanted
            .overlaps(&other)
            .then_some((offset as u64, size as u64))
    }

    fn is_written_by(&self, operation: &Operation, plan: &Plan) -> bool {
        let mut written = operation.written.iter();
        written.any(|written| self.within(written.storage, plan).is_some())
    }
}

impl Debugger {
    pub(super) fn writer_of_element(
        &mut self,
        filter: &LaunchFilter,
        element: &Element,
    ) -> Result<DebugReport> {
        let prepared = self.replay.prepared.clone();
        let plan = prepared.plan();
        filter.check(&prepared)?;
        let element = &element.with_member(plan);
        let name = &element.resource;
        let resource = plan.resource(name).ok_or_else(|| {
            let known = plan.resources.iter().map(|resource| &resource.name.value);
            Error::input(format!("there is no buffer or image `{name}`"))
                .maybe_help(suggest(name, known))
        })?;
        element.flat_index(&plan.resources[resource].layout)?;

        let mut end = filter
            .stage
            .map_or(self.replay.moment.end, Position::end_of);
        let listing = self.replay.list(end)?;
        let mut storage = listing.storage[resource];
        // A pass that is picked knows the resource by its own name, whatever is swapped after it.
        let as_picked = |(index, operation): (usize, &Operation)| {
            let written = operation
                .written
                .iter()
                .find(|written| written.resource == resource)?;
            (filter.picks_launches() && filter.allows(operation, &prepared))
                .then_some((index, written.storage))
        };
        if let Some((index, picked)) = listing
            .operations
            .iter()
            .enumerate()
            .rev()
            .find_map(as_picked)
        {
            end.index = index + 1;
            storage = picked;
        }
        let layout = &plan.resources[storage].layout;
        let wanted = Wanted::element(name, storage, layout, element.flat_index(layout)?);
        self.last_writer(&wanted, end, filter)
    }

    /// Of an element that one launch wrote. `None` if no work-item did.
    pub(super) fn writer_in_launch(
        &mut self,
        run: &LaunchRun,
        resource: ResourceId,
        index: usize,
    ) -> Result<Option<Writer>> {
        self.replay.seek(run.position)?;
        let storage = self.replay.session.progress.storage[resource];
        let layout = self.replay.session.layout(resource)?;
        let wanted = Wanted::element("", storage, &layout, index);
        let mut found = Found::default();
        self.watch(run, &wanted, false, &mut found)?;
        Ok(found.writers.pop())
    }

    pub(super) fn writer_of_read(
        &mut self,
        reader: &ItemTarget,
        name: &str,
        location: Location,
        barriers: u32,
        argument: Option<usize>,
    ) -> Result<DebugReport> {
        let run = self.launch_of(reader)?;
        let mut found = Found::default();
        if barriers > 0 {
            let request = RunRequest {
                item: run.index_of(reader.item),
                watch: Some(Watch {
                    location,
                    before_barriers: Some(barriers),
                }),
                ..self.plain_request()
            };
            found.add(&run, &self.run_unrecorded(&run, reader.detail, &request)?)?;
        }
        let bound = argument.and_then(|at| run.sizes.args.get(at));
        let Some(&ResolvedArg::Resource(resource)) = bound.filter(|_| found.writers.is_empty())
        else {
            let nobody = Error::input(format!(
                "no work-item wrote `{name}` before the last barrier"
            ))
            .help("it was never written, or a barrier is missing between the write and this read");
            return self.record_last(name, found)?.ok_or(nobody);
        };
        self.replay.seek(run.position)?;
        let wanted = Wanted {
            name: name.into(),
            storage: self.replay.session.progress.storage[resource],
            offset: location.offset,
            bytes: location.bytes,
            guess: None,
        };
        self.last_writer(&wanted, run.position, &LaunchFilter::default())
    }

    fn last_writer(
        &mut self,
        wanted: &Wanted,
        mut end: Position,
        filter: &LaunchFilter,
    ) -> Result<DebugReport> {
        let name = &wanted.name;
        let nobody = |when: String| {
            Error::input(format!(
                "no work-item{} wrote `{name}`{when}",
                filter.text()
            ))
        };
        for _ in 0..=MOST_FRAMES_BACK {
            let listing = self.replay.list(end)?;
            let operations = &listing.operations;
            let is_fill = |operation: &Operation| {
                operation.launch.is_none()
                    && wanted.is_written_by(operation, self.replay.prepared.plan())
            };
            let last_fill = operations.iter().rposition(is_fill);
            let mut candidates: Vec<usize> = (last_fill.unwrap_or(0)..operations.len()).collect();
            candidates.retain(|&index| {
                let operation = &operations[index];
                wanted.is_written_by(operation, self.replay.prepared.plan())
                    && filter.allows(operation, &self.replay.prepared)
            });
            let found = self.watch_launches(end.stage, &candidates, wanted)?;
            if let Some(report) = self.record_last(name, found)? {
                return Ok(report);
            }
            if last_fill.is_some() {
                return Err(nobody(" since a pass filled it or copied to it".into())
                    .help("it still has that pass's value"));
            }
            let holder = listing.storage.position(|&held| held == wanted.storage);
            let plan = self.replay.prepared.plan();
            let frames_change_it = holder.is_none_or(|holder| plan.frames_change(holder));
            match self.replay.stage_before(end.stage) {
                Some(stage) if frames_change_it => end = Position::end_of(stage),
                Some(_) => end = Position::end_of(Stage::Once),
                None => {
                    return Err(
                        nobody(String::new()).help("it still has the value that it started with")
                    );
                }
            }
        }
        Err(nobody(format!(" in the last {MOST_FRAMES_BACK} frames"))
            .help("debug an earlier frame"))
    }

    /// Stops after the latest batch that has a writer.
    fn watch_launches(
        &mut self,
        stage: Stage,
        candidates: &[usize],
        wanted: &Wanted,
    ) -> Result<Found> {
        let mut found = Found::default();
        let mut rest = candidates;
        let mut batch = BATCH;
        while !rest.is_empty() && found.writers.is_empty() {
            let (earlier, latest) = rest.split_at(rest.len().saturating_sub(batch));
            let mut untraceable = None;
            for (done, &index) in latest.iter().enumerate() {
                (self.replay.session.control.progress)(
                    "Looking for the writer",
                    done as f32 / latest.len() as f32,
                );
                self.replay.seek(Position { stage, index })?;
                if let Some(run) = self.replay.next_launch() {
                    match self.watch(&run, wanted, Some(&index) == candidates.last(), &mut found) {
                        // It may have written last, unless a later launch did.
                        Err(error) if matches!(error.kind, ErrorKind::Input | ErrorKind::Build) => {
                            found.writers.clear();
                            untraceable = Some(error);
                        }
                        watched => watched?,
                    }
                }
            }
            if let Some(error) = untraceable {
                found.is_partial = true;
                return if found.writers.is_empty() {
                    Err(error)
                } else {
                    Ok(found)
                };
            }
            rest = earlier;
            batch *= 4;
        }
        found.is_partial |= !rest.is_empty();
        Ok(found)
    }

    /// The replay must stand before `run`.
    fn watch(
        &mut self,
        run: &LaunchRun,
        wanted: &Wanted,
        records_guess: bool,
        found: &mut Found,
    ) -> Result<()> {
        let storage = &self.replay.session.progress.storage;
        let plan = self.replay.prepared.plan();
        let outputs: Vec<_> = plan.launches[run.id]
            .given(&run.sizes)
            .filter(|given| given.writable)
            .collect();
        let Some(location) = outputs.into_iter().find_map(|given| {
            let (offset, bytes) = wanted.within(storage[given.resource], plan)?;
            let region = given.argument.into();
            Some(Location {
                region,
                offset,
                bytes,
            })
        }) else {
            return Ok(());
        };
        let watch = Some(Watch {
            location,
            before_barriers: None,
        });
        match wanted
            .guess
            .filter(|&guess| records_guess && run.index_of(guess).is_some())
        {
            Some(guess) => {
                let target = ItemTarget::new(LaunchFilter::exactly(run), guess);
                let recorded =
                    self.record_once(run, &target, self.options.from_step.unwrap_or(0), watch)?;
                found.add(run, &recorded.answers)?;
                found.guessed = Some((run.position, recorded));
            }
            None => {
                let request = RunRequest {
                    watch,
                    ..self.plain_request()
                };
                found.add(run, &self.run_unrecorded(run, Detail::Steps, &request)?)?;
            }
        }
        Ok(())
    }

    /// `None` if nobody wrote it.
    fn record_last(&mut self, name: &str, found: Found) -> Result<Option<DebugReport>> {
        let Some(last) = found.writers.last() else {
            return Ok(None);
        };
        let target = ItemTarget {
            focus: Focus::Write(last.step),
            ..ItemTarget::new(LaunchFilter::exactly(&last.run), last.item)
        };
        let is_last = |(position, recorded): &(Position, RecordedRun)| {
            *position == last.run.position && recorded.item == last.item
        };
        let mut report = match found.guessed.filter(is_last) {
            Some((_, recorded)) => self.report(&last.run, &target, recorded)?,
            None => self.record(&last.run, &target)?,
        };
        report.writers = Some(Writers {
            element: name.into(),
            list: found.writers,
            is_partial: found.is_partial,
        });
        Ok(Some(report))
    }
}
