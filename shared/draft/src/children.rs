//! Guessing which of the tables that refer to a table hold its children.

use std::cmp::Reverse;

use model::catalog::{ForeignKey, Table};
use model::names::fold;
use tables::catalog;

use crate::drafter::Drafter;
use crate::section::{ColumnSource, Field, Section};

impl Drafter<'_> {
    /// Pairs each array with the referring table that is most like it, by name or by fields.
    pub async fn nested_children(&mut self, section: &mut Section) -> sqlx::Result<()> {
        for (field, inner) in section.spare.clone() {
            let Some(mut inner) = inner else { continue };
            let holds_scalars = inner.fields.is_empty();
            if holds_scalars {
                inner.fields.push((".".to_owned(), None));
            }
            let stem = fold(&field);
            let stem = stem.strip_suffix('s').unwrap_or(&stem);
            let likeness = |child: &Section| {
                let (is_alike, taken) = (fold(&child.table.name.name).contains(stem), taken(child));
                (taken > 0 && (is_alike || !holds_scalars)).then_some((is_alike, taken))
            };
            if let Some(mut child) = self.likeliest(section, &inner.fields, likeness).await? {
                Box::pin(self.nested_children(&mut child)).await?;
                section.spare.retain(|(other, _)| *other != field);
                section.children.push((field, child));
            }
        }
        Ok(())
    }

    /// A flat file has one row for each child if its spare fields give a referring table all that it needs.
    pub async fn flat_child(&mut self, root: &mut Section) -> sqlx::Result<()> {
        let key = root.key().unwrap_or_default();
        let group_by: Vec<_> =
            key.iter().filter_map(|&c| root.sources[c].field()).map(str::to_owned).collect();
        let likeness = |child: &Section| {
            let mut columns = child.table.columns.iter().zip(&child.sources);
            let lacks = columns.any(|(c, source)| c.is_required() && *source == ColumnSource::None);
            (!lacks && taken(child) > 1).then_some((true, taken(child)))
        };
        if !group_by.is_empty()
            && let Some(mut child) = self.likeliest(root, &root.spare, likeness).await?
        {
            (root.group_by, root.spare) = (group_by, std::mem::take(&mut child.spare));
            root.children.push((child.table.name.name.clone(), child));
        }
        Ok(())
    }

    async fn likeliest(
        &mut self,
        parent: &Section,
        fields: &[Field],
        likeness: impl Fn(&Section) -> Option<(bool, usize)>,
    ) -> sqlx::Result<Option<Section>> {
        let mut candidates = Vec::new();
        for name in catalog::referring_to(self.connection, &parent.table.name).await? {
            let Ok(table) = catalog::table(self.connection, &name).await? else { continue };
            if parent.children.iter().any(|(_, child)| child.table.name == table.name) {
                continue;
            }
            let (link, known) = (link(&table, &parent.table), self.lookups.len());
            let trial = self.section(table, link, fields.to_vec()).await?;
            self.lookups.truncate(known);
            candidates.extend(likeness(&trial).map(|likeness| (likeness, trial)));
        }
        let best =
            candidates.into_iter().min_by_key(|(likeness, c)| (Reverse(*likeness), c.table.name.name.len()));
        // Again, this time keeping its lookups.
        let Some((_, best)) = best else { return Ok(None) };
        self.section(best.table, best.link, fields.to_vec()).await.map(Some)
    }
}

fn taken(section: &Section) -> usize {
    section.sources.iter().filter_map(ColumnSource::field).count()
}

/// Of several foreign keys, the one whose columns come first.
fn link(child: &Table, parent: &Table) -> Option<ForeignKey> {
    let keys = child.foreign_keys.iter().filter(|key| key.references == parent.name);
    keys.min_by_key(|key| &key.columns).cloned()
}
