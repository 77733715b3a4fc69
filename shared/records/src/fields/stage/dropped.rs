//! Naming the fields whose values go into no column.

use model::tally::MOST_DROPPED;

use super::Stage;
use crate::fields::added::{ERROR, LINE};

const LONGEST_NAME: usize = 100;

impl Stage<'_> {
    pub fn note_dropped(&mut self, node: usize, name: &str) {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        let place = self.plan.place_of(node, name).replace('\0', "\\0");
        let dropped = &mut self.parsed.dropped;
        if dropped.len() < MOST_DROPPED && ![LINE, ERROR].contains(&name) && !dropped.contains(&place) {
            dropped.push(place);
        }
    }
}
