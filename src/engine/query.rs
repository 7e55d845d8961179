//! What a view asks to see, and answering it from the device or from values on the host.

use super::preview::{Pixels, Preview};
use super::session::Session;
use crate::data::{self, Array, Bucket, NonFiniteSearch, Summary};
use crate::model::{Column, Error, Layout, Region, ResourceId, Result};
use crate::plan::Expected;
use crate::protocol::calls::{FindNonFinite, ThinColumn};
use std::sync::Arc;

const HISTOGRAM_BINS: usize = 96;

#[derive(Clone, Debug)]
pub enum DataSource {
    Resource(String),
    /// What a resource's check expects.
    Expected(String),
    /// What each work-item stored for the probe.
    Probe,
    /// For each of those values, a byte that says whether its work-item reached the line.
    ProbeMask,
    /// Values on the host, such as a pinned result.
    Kept(Arc<Array>),
    /// How far apart two are, as floats.
    Difference(Box<[DataSource; 2]>),
}

impl PartialEq for DataSource {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Resource(a), Self::Resource(b)) | (Self::Expected(a), Self::Expected(b)) => {
                a == b
            }
            (Self::Kept(a), Self::Kept(b)) => Arc::ptr_eq(a, b),
            (Self::Difference(a), Self::Difference(b)) => a == b,
            (Self::Probe, Self::Probe) | (Self::ProbeMask, Self::ProbeMask) => true,
            _ => false,
        }
    }
}

impl DataSource {
    /// `None` for values that are not on the device.
    fn resource(&self, session: &Session) -> Result<Option<ResourceId>> {
        Ok(match self {
            Self::Resource(name) => Some(session.resource(name)?),
            Self::Probe => Some(session.loaded_plan()?.probe_values()),
            Self::ProbeMask => Some(session.loaded_plan()?.probe_mask()),
            Self::Expected(_) | Self::Kept(_) | Self::Difference(_) => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryKind {
    /// For the GPU to draw.
    Picture(Region),
    Values(Region),
    /// Of these columns, with a histogram.
    Summary(Vec<usize>),
    /// For each column, the lowest and highest value of each `width` elements of a run.
    Buckets {
        columns: Vec<usize>,
        run: Region,
        width: usize,
    },
    NonFinite(NonFiniteSearch),
    Whole,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub source: DataSource,
    pub kind: QueryKind,
}

/// One variant for each [`QueryKind`].
#[derive(Clone)]
pub enum QueryData {
    Picture(Arc<Pixels>),
    Values(Vec<u8>),
    Summary(Summary, Vec<u64>),
    Buckets(Vec<Vec<Bucket>>),
    NonFinite(Option<usize>),
    Whole(Arc<Array>),
}

pub struct Answer {
    pub query: Query,
    pub result: Result<(Layout, QueryData)>,
}

impl Query {
    pub(super) fn answer(
        &self,
        session: &mut Session,
        preview: &mut Preview,
        arrays: &mut ArrayCache,
    ) -> Result<(Layout, QueryData)> {
        let Some(resource) = self.source.resource(session)? else {
            let array = arrays.get(session, &self.source)?;
            return Ok((array.layout.clone(), answer_from_host(&array, &self.kind)?));
        };
        let data = match &self.kind {
            QueryKind::Picture(region) => {
                QueryData::Picture(preview.present(session, resource, *region)?)
            }
            QueryKind::Values(region) => QueryData::Values(session.read(resource, *region)?),
            QueryKind::Summary(columns) => {
                let (summary, counts) =
                    session.summarise(resource, Some(columns.clone()), HISTOGRAM_BINS)?;
                QueryData::Summary(summary, counts)
            }
            &QueryKind::Buckets {
                ref columns,
                run,
                width,
            } => {
                let thin = |&column: &usize| {
                    session.ask(ThinColumn {
                        resource,
                        column,
                        run,
                        width,
                    })
                };
                QueryData::Buckets(columns.iter().map(thin).collect::<Result<_>>()?)
            }
            &QueryKind::NonFinite(search) => {
                QueryData::NonFinite(session.ask(FindNonFinite { resource, search })?)
            }
            QueryKind::Whole => QueryData::Whole(arrays.get(session, &self.source)?),
        };
        Ok((session.layout(resource)?, data))
    }
}

/// Whole arrays that were put together for the resources' present contents.
#[derive(Default)]
pub struct ArrayCache(Vec<(DataSource, Arc<Array>)>);

impl ArrayCache {
    fn get(&mut self, session: &mut Session, source: &DataSource) -> Result<Arc<Array>> {
        if let Some((_, array)) = self.0.iter().find(|(known, _)| known == source) {
            return Ok(array.clone());
        }
        let array = Arc::new(match source {
            DataSource::Kept(array) => return Ok(array.clone()),
            DataSource::Resource(name) => session.read_all(session.resource(name)?)?,
            DataSource::Probe => session.read_all(session.loaded_plan()?.probe_values())?,
            DataSource::ProbeMask => session.read_all(session.loaded_plan()?.probe_mask())?,
            DataSource::Expected(name) => expected_values(session, name)?,
            DataSource::Difference(pair) => {
                let first = self.get(session, &pair[0])?;
                let second = self.get(session, &pair[1])?;
                data::difference(&first, &second)?
            }
        });
        self.0.push((source.clone(), array.clone()));
        Ok(array)
    }
}

fn expected_values(session: &mut Session, name: &str) -> Result<Array> {
    let output = session.resource(name)?;
    let loaded = session.loaded.clone();
    let mut checks = loaded.iter().flat_map(|loaded| &loaded.planned.checks);
    let check = checks.find(|check| check.output == output);
    match check.map(|check| &check.expected) {
        Some(Expected::File(file)) => file.to_array(),
        Some(Expected::Resource(other)) => Ok(Array {
            layout: session.layout(output)?,
            ..session.read_all(*other)?
        }),
        Some(Expected::Start { values, scalars }) => with_start(session, output, values, *scalars),
        Some(Expected::Reference(_)) | None => {
            Err(Error::input(format!("no check lists values for `{name}`")))
        }
    }
}

/// The output, with its first `scalars` numbers replaced. Past those, any value is as expected.
fn with_start(
    session: &mut Session,
    output: ResourceId,
    start: &Array,
    scalars: usize,
) -> Result<Array> {
    let mut array = session.read_all(output)?;
    let columns = start.layout.elem.columns();
    for index in 0..scalars {
        let column = &columns[index % columns.len()];
        let offset = index / columns.len() * start.layout.elem.size() + column.offset;
        let bytes = offset..offset + column.scalar.size();
        array.bytes[bytes.clone()].copy_from_slice(&start.bytes[bytes]);
    }
    Ok(array)
}

fn answer_from_host(array: &Arc<Array>, kind: &QueryKind) -> Result<QueryData> {
    let elem = &array.layout.elem;
    let all = elem.columns();
    let picked = |columns: &[usize]| -> Vec<Column> {
        columns
            .iter()
            .filter_map(|&at| all.get(at).cloned())
            .collect()
    };
    Ok(match kind {
        QueryKind::Picture(region)
        | QueryKind::Values(region)
        | QueryKind::Buckets { run: region, .. }
            if region.end() > array.layout.len() =>
        {
            return Err(Error::input("the view is past the end of the data"));
        }
        QueryKind::Picture(region) => {
            QueryData::Picture(Arc::new(Pixels::Sent(array.pick(*region))))
        }
        QueryKind::Values(region) => QueryData::Values(array.pick(*region)),
        QueryKind::Summary(columns) => summarise(array, &picked(columns)),
        QueryKind::Buckets {
            columns,
            run,
            width,
        } => {
            let bytes = &array.bytes[run.first * elem.size()..run.end() * elem.size()];
            let thin = |column: &Column| data::buckets(run.first, bytes, elem, column, *width);
            QueryData::Buckets(picked(columns).iter().map(thin).collect())
        }
        QueryKind::NonFinite(search) => {
            let mut nearest = None;
            search.scan(&mut nearest, 0, &array.bytes, elem);
            QueryData::NonFinite(nearest)
        }
        QueryKind::Whole => QueryData::Whole(array.clone()),
    })
}

fn summarise(array: &Array, columns: &[Column]) -> QueryData {
    let elem = &array.layout.elem;
    let mut summary = Summary::default();
    let mut counts = vec![0; HISTOGRAM_BINS];
    data::summarise(&mut summary, 0, &array.bytes, elem, columns);
    if let Some((low, high)) = &summary.range {
        let range = (low.to_f64(), high.to_f64());
        data::histogram(&mut counts, &array.bytes, elem, columns, range);
    }
    QueryData::Summary(summary, counts)
}
