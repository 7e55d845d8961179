//! What a view asks to see, and answering it from the device or from values on the host.

use super::Session;
use super::preview::{Pixels, Preview};
use crate::data::{self, Array, Bucket, Summary};
use crate::model::{Error, Layout, Region, Result};
use crate::plan::Expected;
use crate::protocol::calls::ThinColumn;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Source {
    Resource(String),
    /// What a resource's check expects.
    Expected(String),
    Kept(Arc<Array>),
    /// How far apart two are, as floats.
    Difference(Box<[Source; 2]>),
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Resource(a), Self::Resource(b)) | (Self::Expected(a), Self::Expected(b)) => {
                a == b
            }
            (Self::Kept(a), Self::Kept(b)) => Arc::ptr_eq(a, b),
            (Self::Difference(a), Self::Difference(b)) => a == b,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    /// For the GPU to draw.
    Picture(Region),
    Values(Region),
    /// Of these columns, with a histogram.
    Summary(Vec<usize>),
    Buckets {
        columns: Vec<usize>,
        run: Region,
        width: usize,
    },
    Whole,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub source: Source,
    pub ask: Ask,
}

#[derive(Clone)]
pub enum Data {
    Picture(Arc<Pixels>),
    Values(Vec<u8>),
    Summary(Summary, Vec<u64>),
    Buckets(Vec<Vec<Bucket>>),
    Whole(Arc<Array>),
}

pub struct Answer {
    pub query: Query,
    pub result: Result<(Layout, Data)>,
}

const BINS: usize = 96;

/// Arrays that were put together for the present contents.
#[derive(Default)]
pub struct Looker(Vec<(Source, Arc<Array>)>);

fn find(session: &Session, name: &str) -> Result<crate::model::ResourceId> {
    session
        .loaded
        .as_ref()
        .and_then(|loaded| loaded.plan().resource(name))
        .ok_or_else(|| Error::input(format!("there is no `{name}`")))
}

impl Looker {
    fn whole(&mut self, session: &mut Session, source: &Source) -> Result<Arc<Array>> {
        if let Some((_, array)) = self.0.iter().find(|(known, _)| known == source) {
            return Ok(array.clone());
        }
        let array = Arc::new(match source {
            Source::Kept(array) => return Ok(array.clone()),
            Source::Resource(name) => session.read_all(find(session, name)?)?,
            Source::Difference(pair) => data::difference(
                &*self.whole(session, &pair[0])?,
                &*self.whole(session, &pair[1])?,
            )?,
            Source::Expected(name) => {
                let (output, loaded) = (find(session, name)?, session.loaded.clone());
                match loaded
                    .iter()
                    .flat_map(|loaded| &loaded.planned.checks)
                    .find(|check| check.output == output)
                    .map(|check| &check.expected)
                {
                    Some(Expected::File(file)) => file.to_array()?,
                    Some(Expected::Resource(other)) => Array {
                        layout: session.layout(output)?,
                        ..session.read_all(*other)?
                    },
                    // Past the end of the list, anything is as expected.
                    Some(Expected::Start { values, scalars }) => {
                        let (mut array, columns) =
                            (session.read_all(output)?, values.layout.elem.columns());
                        for (column, at) in (0..*scalars).map(|at| {
                            (
                                &columns[at % columns.len()],
                                at / columns.len() * values.layout.elem.size(),
                            )
                        }) {
                            let bytes =
                                at + column.offset..at + column.offset + column.scalar.size();
                            array.bytes[bytes.clone()].copy_from_slice(&values.bytes[bytes]);
                        }
                        array
                    }
                    _ => return Err(Error::input(format!("no check lists values for `{name}`"))),
                }
            }
        });
        self.0.push((source.clone(), array.clone()));
        Ok(array)
    }

    pub fn answer(
        &mut self,
        session: &mut Session,
        preview: &mut Preview,
        query: &Query,
    ) -> Result<(Layout, Data)> {
        let (Source::Resource(name), false) = (&query.source, query.ask == Ask::Whole) else {
            let array = self.whole(session, &query.source)?;
            return Ok((array.layout.clone(), from_array(&array, &query.ask)?));
        };
        let resource = find(session, name)?;
        let data = match &query.ask {
            Ask::Picture(region) => Data::Picture(preview.present(session, resource, *region)?),
            Ask::Values(region) => Data::Values(session.read(resource, *region)?),
            Ask::Summary(columns) => session
                .summarise(resource, Some(columns.clone()), BINS)
                .map(|(summary, counts)| Data::Summary(summary, counts))?,
            &Ask::Buckets {
                ref columns,
                run,
                width,
            } => {
                let line = |&column: &usize| {
                    session.ask(ThinColumn {
                        resource,
                        column,
                        run,
                        width,
                    })
                };
                Data::Buckets(columns.iter().map(line).collect::<Result<_>>()?)
            }
            Ask::Whole => unreachable!("answered above"),
        };
        Ok((session.layout(resource)?, data))
    }
}

fn from_array(array: &Arc<Array>, ask: &Ask) -> Result<Data> {
    let (elem, all) = (&array.layout.elem, array.layout.elem.columns());
    let picked = |columns: &[usize]| {
        columns
            .iter()
            .filter_map(|&at| all.get(at).cloned())
            .collect::<Vec<_>>()
    };
    Ok(match ask {
        Ask::Picture(region) | Ask::Values(region) | Ask::Buckets { run: region, .. }
            if region.end() > array.layout.len() =>
        {
            return Err(Error::input("the view is past the end of the data"));
        }
        Ask::Picture(region) => Data::Picture(Arc::new(Pixels::Sent(array.pick(*region)))),
        Ask::Values(region) => Data::Values(array.pick(*region)),
        Ask::Summary(columns) => {
            let (mut summary, mut counts) = (Summary::default(), vec![0; BINS]);
            data::summarise(&mut summary, 0, &array.bytes, elem, &picked(columns));
            if let Some((low, high)) = &summary.range {
                data::histogram(
                    &mut counts,
                    &array.bytes,
                    elem,
                    &picked(columns),
                    (low.to_f64(), high.to_f64()),
                );
            }
            Data::Summary(summary, counts)
        }
        Ask::Buckets {
            columns,
            run,
            width,
        } => {
            let bytes = &array.bytes[run.first * elem.size()..run.end() * elem.size()];
            Data::Buckets(
                picked(columns)
                    .iter()
                    .map(|column| data::buckets(run.first, bytes, elem, column, *width))
                    .collect(),
            )
        }
        Ask::Whole => Data::Whole(array.clone()),
    })
}
