//! The order in which a set's runs commit: parents first.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::links::{self, Delay, Link};
use crate::plan::{DeferredKey, LinkEnd, Plan, RunPlan};
use crate::{Code, Notice};

/// Where a run stands in its set.
#[derive(Debug, PartialEq)]
pub struct Placed {
    /// Its place among the plans that were given.
    pub given: usize,
    /// The number of its unit's first run.
    pub unit: u32,
    /// Its unit commits in one transaction.
    pub is_whole: bool,
    /// The runs of earlier units that it waits for.
    pub after: Vec<u32>,
}

/// Places among the plans. The child refers to a table with no file, whose rows come or go with the parent's.
#[derive(Clone, Copy)]
pub struct Indirect {
    pub child: usize,
    pub parent: usize,
}

/// Gives the runs in order, and adds to each plan what it has to do with the others. Their keys have been chosen.
pub fn arrange(plans: &mut [Plan], indirect: &[Indirect]) -> Result<Vec<Placed>, Notice> {
    let links = links::all(plans);
    let mut runs = link_ends(plans, &links);
    let mut deferred: Vec<Vec<DeferredKey>> = vec![Vec::new(); plans.len()];
    let (mut placed, mut numbers, mut last_writers) = (Vec::new(), HashMap::new(), HashMap::new());
    let graph = graph(&links, indirect);
    for unit in units(&graph) {
        let (first, is_cycle) = (placed.len() as u32, unit.len() > 1);
        for (given, delays) in untangle(plans, &links, unit)? {
            let (plan, run) = (&plans[given], &mut runs[given]);
            run.number = placed.len() as u32;
            numbers.insert(given, run.number);
            for delay in delays {
                match delay {
                    Delay::Defer(key) => deferred[given].push(key),
                    Delay::Withhold(columns) => run.withheld.extend(columns),
                }
            }
            run.withheld.sort_unstable();
            run.withheld.dedup();
            let parents = parents(&graph, given).filter_map(|parent| numbers.get(&parent).copied());
            let sharing =
                plan.nodes.iter().filter_map(|node| last_writers.insert(&node.table.name, run.number));
            let after: BTreeSet<_> = parents.chain(sharing).filter(|&number| number < first).collect();
            let is_whole = is_cycle || plan.needs_single_transaction();
            placed.push(Placed { given, unit: first, is_whole, after: after.into_iter().collect() });
        }
    }
    for link in indirect.iter().filter(|link| numbers[&link.parent] < numbers[&link.child]) {
        runs[link.parent].reaches.push(numbers[&link.child]);
    }
    for ((plan, run), deferred) in plans.iter_mut().zip(runs).zip(deferred) {
        (plan.run, plan.deferred) = (Some(run), deferred);
    }
    Ok(placed)
}

fn needed<'a, 'b>(links: &'a [Link<'b>]) -> impl Iterator<Item = &'a Link<'b>> {
    links.iter().filter(|link| !link.is_inward)
}

/// Its edges lead to parents. An indirect link is left out where it would make a cycle.
fn graph(links: &[Vec<Link<'_>>], indirect: &[Indirect]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    links.iter().for_each(|_| _ = graph.add_node(()));
    for (place, own) in links.iter().enumerate() {
        needed(own).for_each(|link| _ = graph.add_edge(NodeIndex::new(place), NodeIndex::new(link.to.0), ()));
    }
    for link in indirect {
        let (child, parent) = (NodeIndex::new(link.child), NodeIndex::new(link.parent));
        if !has_path_connecting(&graph, parent, child, None) {
            graph.add_edge(child, parent, ());
        }
    }
    graph
}

fn parents(graph: &DiGraph<(), ()>, place: usize) -> impl Iterator<Item = usize> {
    graph.neighbors(NodeIndex::new(place)).map(NodeIndex::index)
}

/// By their depth, so that those which can commit side by side are neighbours.
fn units(graph: &DiGraph<(), ()>) -> Vec<Vec<usize>> {
    let (mut depths, mut units) = (vec![0; graph.node_count()], Vec::new());
    // Each comes after those that it leads to.
    for unit in kosaraju_scc(graph) {
        let mut unit: Vec<_> = unit.into_iter().map(NodeIndex::index).collect();
        unit.sort_unstable();
        let parents = unit.iter().flat_map(|&place| parents(graph, place));
        let depth = 1 + parents.map(|parent| depths[parent]).max().unwrap_or(0);
        unit.iter().for_each(|&place| depths[place] = depth);
        units.push((depth, unit));
    }
    units.sort();
    units.into_iter().map(|(_, unit)| unit).collect()
}

/// A unit's runs in order, each with the way round its links to later ones.
fn untangle(
    plans: &[Plan],
    links: &[Vec<Link<'_>>],
    mut left: Vec<usize>,
) -> Result<Vec<(usize, Vec<Delay>)>, Notice> {
    let mut order = Vec::new();
    while !left.is_empty() {
        let ahead = |place: usize| needed(&links[place]).filter(|link| left.contains(&link.to.0));
        let free = left
            .iter()
            .filter_map(|&place| Some((place, ahead(place).map(Link::delay).collect::<Option<Vec<_>>>()?)));
        // A withheld column costs a second write.
        let cost = |delays: &[Delay]| {
            (delays.iter().filter(|delay| matches!(delay, Delay::Withhold(_))).count(), delays.len())
        };
        let Some((place, delays)) = free.min_by_key(|(_, delays)| cost(delays)) else {
            return Err(cycle(plans, left[0], |place| {
                ahead(place).find(|link| link.delay().is_none()).copied()
            }));
        };
        left.retain(|&other| other != place);
        order.push((place, delays));
    }
    Ok(order)
}

/// `binding` gives a link of the run that cannot be delayed.
fn cycle<'a>(plans: &[Plan], start: usize, binding: impl Fn(usize) -> Option<Link<'a>>) -> Notice {
    let (mut path, mut place) = (Vec::<(usize, String)>::new(), start);
    while path.iter().all(|(seen, _)| *seen != place)
        && let Some(link) = binding(place)
    {
        path.push((place, link.describe(plans)));
        place = link.to.0;
    }
    let steps: Vec<_> =
        path.into_iter().skip_while(|(seen, _)| *seen != place).map(|(_, step)| step).collect();
    let message = format!(
        "The set's tables form a cycle, so none can be written first: {}. Make one of those foreign keys \
                 DEFERRABLE, or its column nullable in a table whose file has a key, or import the files apart.",
        steps.join(", and ")
    );
    Notice::new(Code::Cycle, message)
}

fn link_ends(plans: &[Plan], links: &[Vec<Link<'_>>]) -> Vec<RunPlan> {
    let (mut runs, mut count) = (vec![RunPlan::default(); plans.len()], 0);
    for (place, own) in links.iter().enumerate() {
        for (link, [referring, referred]) in own.iter().filter_map(|link| Some((link, link.ends(plans)?))) {
            let ends = &mut runs[link.to.0].referred;
            let known = ends
                .iter()
                .find(|end| **end == LinkEnd { link: end.link, ..referred.clone() })
                .map(|end| end.link);
            let link = known.unwrap_or_else(|| {
                count += 1;
                ends.push(LinkEnd { link: count, ..referred });
                count
            });
            runs[place].referring.push(LinkEnd { link, ..referring });
        }
    }
    runs
}
