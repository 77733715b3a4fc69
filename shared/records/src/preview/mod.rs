//! What a file's first records would come to, for a person to check before importing it.

mod matching;
mod suggest;

use model::Notice;
use model::chunk::Chunk;
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;

pub use self::matching::{fields_by_column, match_fields};
pub use self::suggest::suggest;
use crate::excerpt::Excerpt;
use crate::fields::{Parsed, Stage};
use crate::formats;
use crate::reader::Detected;

pub struct FirstRecords {
    pub layout: Layout,
    pub(crate) chunk: Chunk,
}

impl FirstRecords {
    pub fn of(found: &Detected) -> Self {
        Self { layout: found.layout.clone(), chunk: found.first.clone() }
    }

    pub fn excerpt(&self, plan: &Plan) -> Excerpt {
        formats::reader(&self.layout).excerpt(&self.chunk, plan)
    }

    /// As typed rows. Only for those of a file that was detected with this plan and these options.
    pub fn parse(&self, plan: &Plan, options: &Options) -> Result<Parsed, Notice> {
        let mut stage = Stage::new(plan, &self.layout, options, self.chunk.first_index)?;
        formats::reader(&self.layout).read(&self.chunk, options, &mut stage);
        Ok(stage.into_sample())
    }
}
