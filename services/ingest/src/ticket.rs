//! What a ticket lets a browser ask for.

use ledger::admission::NewImport;
use ledger::tickets::Ticket;
use ledger::{Entry, claims, imports};
use model::names::shown;
use model::options::Options;
use model::{Code, Notice};
use sqlx::PgConnection;

use crate::ask::Ask;
use crate::refusal::{Answer, Refusal};

/// Lets secret scanners know a ticket.
pub const PREFIX: &str = "lsk_";
/// Of its uploads, and of its imports that have not ended, so that one browser cannot use up its client's.
pub const MOST_OPEN: u32 = 4;
/// Each dry run keeps its file.
const MOST_IMPORTS: usize = 100;

/// Every other route is closed to it. These also check that the import, upload or target is its own.
const ROUTES: [(&str, &str); 17] = [
    ("GET", "/v1/ticket"),
    ("GET", "/v1/targets/{name}"),
    ("GET", "/v1/targets/{name}/template"),
    ("POST", "/v1/uploads"),
    ("DELETE", "/v1/uploads/{id}"),
    ("GET", "/v1/uploads/{id}/preview"),
    ("POST", "/v1/imports"),
    ("GET", "/v1/imports/{id}"),
    ("GET", "/v1/imports/{id}/original"),
    ("GET", "/v1/imports/{id}/related"),
    ("GET", "/v1/imports/{id}/rejects"),
    ("GET", "/v1/imports/{id}/rejects/causes"),
    ("GET", "/v1/imports/{id}/results"),
    ("GET", "/v1/imports/{id}/changes"),
    ("GET", "/v1/imports/{id}/changes/summary"),
    ("POST", "/v1/imports/{id}/cancel"),
    ("POST", "/v1/imports/{id}/retry"),
];

pub fn refusal() -> Refusal {
    Refusal::new(
        Code::NotForTickets,
        "A ticket is for its one import, and cannot do this. Have the backend do it.",
    )
}

pub fn permit_route(method: &str, route: &str) -> Answer<()> {
    ROUTES.contains(&(method, route)).then_some(()).ok_or_else(refusal)
}

/// Beyond the ticket's own, a request may have only the options that every client may give, and no params or labels.
pub fn permit(Ticket { terms, .. }: &Ticket, ask: &Ask) -> Answer<()> {
    let only_tries = terms.is_for_dry_runs();
    let is_barred = |given: &&(String, String)| {
        (Options::PRIVILEGED.contains(&given.0.as_str()) || only_tries && given.0 == "dry_run")
            && !terms.options.contains(given)
    };
    if let Some((name, _)) = ask.request.options.iter().find(is_barred) {
        let message =
            format!("With a ticket, option {} is the backend's to give. Leave it out.", shown(name));
        return Err(Refusal::new(Code::OptionNotAllowed, message));
    }
    let is_own = |given: &model::Params, own: &model::Params| {
        given.iter().all(|(name, value)| own.get(name) == Some(value))
    };
    if !is_own(&ask.params, &terms.params) || !is_own(&ask.request.meta, &terms.meta) {
        return Err(Refusal::new(
            Code::ParamPinned,
            "The ticket has its own params and meta. Leave them out.",
        ));
    }
    Ok(())
}

/// Adds whatever of the ticket's own the request lacks.
pub fn complete(Ticket { terms, .. }: &Ticket, ask: &mut Ask) {
    ask.target = Some(terms.target.clone());
    ask.request.meta = terms.meta.clone();
    let lacking =
        terms.options.iter().filter(|(name, _)| ask.request.options.iter().all(|(given, _)| given != name));
    ask.request.options.extend(lacking.cloned().collect::<Vec<_>>());
}

/// Call it under the client's lock, so that two requests at once see each other.
pub async fn ensure_unspent(connection: &mut PgConnection, ticket: &Ticket, new: &NewImport) -> Answer<()> {
    let made = imports::of_ticket(connection, ticket.id).await?;
    obstacle(&made, new.repair_of.is_some()).map_or(Ok(()), Err)?;
    let open = made.iter().filter(|entry| !entry.status.has_ended()).count() as i64;
    if open + claims::open(connection, &ticket.holder()).await? >= i64::from(MOST_OPEN) {
        let message = format!("The ticket is at its limit of {MOST_OPEN} open imports. Wait for one to end.");
        return Err(Refusal::new(Code::TooManyImports, message));
    }
    Ok(())
}

/// Why a ticket that has made these imports can make no other now, if it cannot.
pub fn obstacle(made: &[Entry], is_repair: bool) -> Option<Notice> {
    let message = match spent_on(made) {
        Some(entry) if !entry.status.has_ended() => {
            "The ticket's import is running. Wait for it, or cancel it."
        }
        Some(_) if !is_repair => {
            "The ticket has been used. Send only fixes, with repair_of, or get a new ticket."
        }
        Some(_) if is_all_fixed(made) => "The ticket's rejects have all been fixed. Get a new ticket.",
        _ if made.len() >= MOST_IMPORTS => {
            "The ticket has made its limit of 100 imports and dry runs. Get a new one."
        }
        _ => return None,
    };
    Some(Notice::new(Code::TicketSpent, message))
}

/// Whether its repairs have written as many records as there were rejects to fix.
fn is_all_fixed(made: &[Entry]) -> bool {
    let (repairs, firsts): (Vec<_>, Vec<_>) =
        made.iter().filter(|entry| entry.kind().is_kept()).partition(|entry| entry.repair_of.is_some());
    let fixed = repairs.iter().map(|entry| entry.tally.counts).map(|counts| counts.inserted + counts.updated);
    let rejected = firsts.iter().filter(|entry| entry.repair_obstacle().is_none());
    fixed.sum::<u64>() >= rejected.map(|entry| entry.tally.counts.rejected).sum()
}

/// The latest that is running or has written something.
pub fn spent_on(made: &[Entry]) -> Option<&Entry> {
    let has_written = |entry: &Entry| {
        entry.tally.tables.values().any(|rows| rows.inserted + rows.updated + rows.deleted > 0)
    };
    made.iter().rfind(|entry| {
        entry.damage().is_some()
            || entry.kind().is_kept() && (!entry.status.has_ended() || has_written(entry))
    })
}
