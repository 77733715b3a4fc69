//! What the records that are yet to be written will make of each name.

use std::collections::{HashMap, HashSet};

use model::cells::Cell;
use model::target::Missing;
use sqlx::PgConnection;

use super::bearers::Bearers;
use super::ids::{self, Drawer};
use super::{Bearer, Foreseen, Foresight, Patience};
use crate::lookup::{Lookups, Meaning, Names, Needs, Outlook, Use};
use crate::write::frame::Frame;
use crate::write::meanings::rows_of;

impl<'a> Foresight<'a> {
    /// Gives names their outlooks, and notes which records need which.
    pub async fn foresee(
        &self,
        connection: &mut PgConnection,
        records: &[usize],
        lookups: &mut Lookups,
        patience: Patience<'_>,
    ) -> sqlx::Result<Foreseen<'a>> {
        let (plan, mut foreseen) = (self.writer.plan, Foreseen::default());
        let is_inward = |names: &Names| plan.is_inward(names.lookup(plan)) && !names.meanings.is_empty();
        if !lookups.all.iter().any(is_inward) {
            return Ok(foreseen);
        }
        let rows = rows_of(plan, self.batch, records);
        let frames = ids::frames(connection, self.writer, self.batch, &rows, lookups).await?;
        for (place, names) in lookups.all.iter_mut().enumerate() {
            if !is_inward(names) {
                continue;
            }
            let uses = Use::all(plan, self.batch, names.site, &rows[names.site.0]);
            let bearers = self.bearers(connection, names, &uses, (&frames, &rows), &mut foreseen).await?;
            let single = self.judge(names, &uses, &bearers, patience, &mut lookups.needs);
            foreseen.names.insert(names.site, single);
            for (name, meaning) in &names.meanings {
                let is_awaited = match (meaning, patience) {
                    (Meaning::Id(_), _) | (_, Patience::Rehearsing) => false,
                    (_, Patience::Waiting) => true,
                    (_, Patience::Settling(rehearsed)) => {
                        rehearsed.all.get(place).is_some_and(|then| then.meaning(name) != meaning)
                    }
                };
                if is_awaited {
                    names.outlooks.entry(name.clone()).or_insert(Outlook::Awaited);
                }
            }
            if matches!(patience, Patience::Rehearsing) && names.missing == Missing::Create {
                names.missing = Missing::Null;
            }
        }
        Ok(foreseen)
    }

    /// The bearers of each name, but for one whose row it already leads to.
    async fn bearers(
        &self,
        connection: &mut PgConnection,
        names: &mut Names,
        uses: &[(Use, &'a [u8])],
        (frames, rows): (&[Frame<'_>], &[Vec<usize>]),
        foreseen: &mut Foreseen<'a>,
    ) -> sqlx::Result<HashMap<&'a [u8], Vec<Bearer>>> {
        let (plan, lookup) = (self.writer.plan, names.lookup(self.writer.plan));
        let mut distinct = Vec::from_iter(uses.iter().map(|&(_, name)| name).collect::<HashSet<_>>());
        distinct.retain(|&name| !self.disproved.contains(&(names.site, name)));
        let (sources, mut all) = (Bearers::of(plan, lookup), HashMap::<_, Vec<_>>::new());
        // A view that is made otherwise may well be meant to lose the rows that get used.
        names.needs_confirming =
            !sources.is_empty() || plan.nodes.iter().any(|n| n.table.name == lookup.source.table);
        for source in sources {
            let (site, (node, column)) = (source.ids, source.ids);
            let pairs = source.find(connection, lookup, &distinct, &frames[node], &rows[node]).await?;
            if pairs.is_empty() {
                continue;
            }
            let known = ids::known(connection, &frames[node], &rows[node], column).await?;
            let drawer = Drawer::of(connection, self.column(site), &plan.nodes[node].fills[column]).await?;
            let ids = ids::converted(connection, &known, self.column(site), names.wire(plan)).await?;
            for (name, row) in pairs.into_iter().map(|(n, row)| (distinct[n], row)) {
                let has_id = match ids.get(row) {
                    Cell::Value(id) if names.id(name) == Some(id) => continue,
                    Cell::Value(_) => true,
                    Cell::Null => false,
                    Cell::Absent => drawer != Drawer::Nobody,
                };
                all.entry(name).or_default().push(Bearer { ids: site, row, has_id });
            }
            foreseen.ids.insert(site, (known, drawer));
        }
        Ok(all)
    }

    /// Gives an outlook to each name that has bearers. Returns those that are foreseen.
    fn judge(
        &self,
        names: &mut Names,
        uses: &[(Use, &'a [u8])],
        bearers: &HashMap<&'a [u8], Vec<Bearer>>,
        patience: Patience<'_>,
        needs: &mut Needs,
    ) -> HashMap<&'a [u8], Bearer> {
        let mut single = HashMap::new();
        for (&name, bearers) in bearers {
            // A foreign key would refuse a row that is written before the one that it names, unless it is deferred.
            let is_timely =
                |bearer: Bearer| bearer.ids.0 <= names.site.0 || !matches!(patience, Patience::Waiting);
            let outlook = match (names.meaning(name), &bearers[..]) {
                (Meaning::Unknown, &[only]) if only.has_id && is_timely(only) => {
                    single.insert(name, only);
                    Outlook::Foreseen
                }
                (Meaning::Unknown, [_]) => Outlook::Awaited,
                _ => Outlook::Contested,
            };
            names.outlooks.insert(name.into(), outlook);
        }
        for (at, bearer) in uses.iter().filter_map(|(at, name)| Some((*at, single.get(name)?))) {
            needs.add(at, self.batch.record_of(self.writer.plan, bearer.ids.0, bearer.row));
        }
        single
    }
}
