//! `longshore list`.

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::options::{labels, pair};
use super::output::{document, note};
use super::table;

const LARGEST_PAGE: u32 = 200;
const COLUMNS: [(&str, &str); 9] = [
    ("ID", "/id"),
    ("CREATED", "/created_at"),
    ("KIND", "/kind"),
    ("STATUS", "/status"),
    ("TARGET", "/target"),
    ("CLIENT", "/client"),
    ("RECORDS", "/counts/records"),
    ("REJECTED", "/counts/rejected"),
    ("FILE", "/filename"),
];

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    filters: Filters,
    /// Only those with this label; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    meta: Vec<(String, String)>,
    /// The most imports to print
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Go on from where an earlier list stopped
    #[arg(long)]
    cursor: Option<String>,
    /// Print JSON: items, next_cursor and has_more
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args, Serialize)]
struct Filters {
    /// Only this target's imports
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Only this client's
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Only those with this status, such as failed
    #[arg(long)]
    status: Option<String>,
    /// Only those made at this date or time, or later
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only those made before this date or time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only those with this text in their id, client, target, filename, params or error
    #[arg(long = "search", short = 'q', value_name = "TEXT")]
    q: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Page {
    items: Vec<Value>,
    next_cursor: Option<String>,
    has_more: bool,
}

pub async fn run(args: ListArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let mut all = Page { items: Vec::new(), next_cursor: args.cursor, has_more: true };
    while all.has_more && all.items.len() < args.limit as usize {
        let limit = (args.limit - all.items.len() as u32).min(LARGEST_PAGE);
        let request =
            client.request(Method::GET, &["imports"]).query(&args.filters).query(&labels(&args.meta));
        let request = request.query(&[("limit", limit)]).query(&[("cursor", &all.next_cursor)]);
        let page: Page = serde_json::from_str(&client.text(request).await?)?;
        all.items.extend(page.items);
        (all.next_cursor, all.has_more) = (page.next_cursor, page.has_more);
    }
    if args.json {
        document(&serde_json::to_string(&all)?)?;
    } else if all.items.is_empty() {
        note("No import matches.");
    } else {
        table::print(COLUMNS, &all.items)?;
        if let Some(cursor) = all.next_cursor {
            note(&format!("For more, add: --cursor {cursor}"));
        }
    }
    Ok(Exit::Done)
}
