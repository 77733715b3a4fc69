//! The application: it writes the rows that files name, other rows, and a tenant's that no import has.
//! A sleep here is the length of a transaction or of a pause, never a wait for an outcome.

use std::ops::Range;
use std::thread::sleep;
use std::time::Duration;

use longshore_tests::Session;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::cycle;
use super::files::{CODES, SKUS};
use crate::chaos::fleet::Fleet;

#[derive(Clone, Copy)]
pub enum Writer {
    Short,
    /// A row that it has deleted can be found by an import that began later, and yet be vacuumed before that ends.
    Long,
    Vacuum,
    /// Adds many rows that no file names, and soon deletes them.
    Batch,
}

pub const WRITERS: [Writer; 7] =
    [Writer::Short, Writer::Short, Writer::Long, Writer::Long, Writer::Long, Writer::Vacuum, Writer::Batch];

const VACUUM: &str = "vacuum (index_cleanup on, truncate off) stock, orders, lines";
const ADD_BATCH: &str = "
    insert into stock select generate_series(1000, 1400), 'application' on conflict do nothing;
    insert into orders select 4, generate_series(1000, 1400), 'application' on conflict do nothing;
    insert into lines select tenant, code, 'a', note from orders where tenant = 4 on conflict do nothing";
const DELETE_BATCH: &str = "delete from stock where code >= 1000; delete from lines where tenant = 4; delete from orders where tenant = 4";

/// Until the run is over. Gives the number of its transactions that committed.
pub fn keep_writing(fleet: &Fleet, writer: Writer, seed: u64) -> u64 {
    let (mut rng, mut committed) = (StdRng::seed_from_u64(seed), 0);
    let url = format!("{}?application_name=application", fleet.stack.database_url());
    while !fleet.is_over() {
        let Ok(mut session) = Session::open(&url) else {
            pause(100..200, &mut rng);
            continue;
        };
        while !fleet.is_over() {
            pause(20..100, &mut rng);
            let Err(error) = transact(&mut session, writer, &mut rng) else {
                committed += 1;
                continue;
            };
            // Conflicts and crashes are expected, and a mistake in this SQL is not.
            let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
            assert!(!code.starts_with("42") && !code.starts_with("22"), "{error}");
            if session.try_sql("rollback").is_err() {
                break;
            }
        }
    }
    committed
}

fn transact(session: &mut Session, writer: Writer, rng: &mut StdRng) -> sqlx::Result<()> {
    let (statements, length) = match writer {
        Writer::Vacuum => {
            pause(100..300, rng);
            return session.try_sql(VACUUM).map(drop);
        }
        Writer::Batch => {
            sleep(cycle::until(cycle::FILL));
            session.try_sql(VACUUM)?;
            session.try_sql(ADD_BATCH)?;
            sleep(cycle::until(cycle::EMPTY));
            return session.try_sql(DELETE_BATCH).map(drop);
        }
        Writer::Short => (1, 0..1),
        Writer::Long => (3, 200..700),
    };
    // Most give way at once. The patient ones wait long enough for an import to be a deadlock's victim.
    let patience = if rng.random_bool(0.02) { "2s" } else { "20ms" };
    let writes: Vec<_> = (0..statements).map(|_| write(writer, rng)).collect();
    session.try_sql(&format!("begin; set local lock_timeout = '{patience}'; {}", writes.join("; ")))?;
    pause(length, rng);
    session.try_sql(if rng.random_bool(0.05) { "rollback" } else { "commit" }).map(drop)
}

/// Long transactions free the slots of many rows at once, and short ones mostly fill them.
fn write(writer: Writer, rng: &mut StdRng) -> String {
    const ALL_CODES: usize = CODES + 4;
    let mut key = || (rng.random_range(1..=3), rng.random_range(0..ALL_CODES));
    let ((tenant, code), (other_tenant, other_code)) = (key(), key());
    let sku = SKUS.choose(rng).unwrap();
    let (is_long, some_codes) = (matches!(writer, Writer::Long), format!("code % 6 = {}", code % 6));
    if !is_long && rng.random_bool(0.8) {
        let insert = |table: &str, key: &str, values: &str| {
            format!(
                "insert into {table} ({key}, note) select *, 'application' from (
                     select {values} from generate_series(0, {ALL_CODES} - 1) code where {some_codes}
                     except select {key} from {table}) absent on conflict do nothing"
            )
        };
        if rng.random_bool(0.3) {
            return insert("stock", "code", "code");
        }
        let orders = insert("orders", "tenant, code", &format!("{tenant}, code"));
        return format!(
            "{orders}; {}",
            insert("lines", "tenant, code, sku", &format!("{tenant}, code, '{sku}'"))
        );
    }
    let codes = if is_long { some_codes } else { format!("code = {code}") };
    let unlocked = |table: &str, rows: &str| {
        format!("ctid in (select ctid from {table} where {rows} for update skip locked)")
    };
    let of_tenant = format!("tenant = {tenant} and {codes}");
    let (stock, orders) = (unlocked("stock", &codes), unlocked("orders", &of_tenant));
    let lines = unlocked("lines", &of_tenant);
    let has_lines = "exists (select from lines l where (l.tenant, l.code) = (orders.tenant, orders.code))";
    let changes = [
        format!("update stock set note = 'application' where {stock}"),
        format!("update orders set note = 'application' where {orders}"),
        format!("update lines set note = 'application' where {lines}"),
        format!("delete from stock where {stock}"),
        format!("delete from lines where {lines} and sku = '{sku}'"),
        format!("delete from lines where {lines}; delete from orders where {orders} and not {has_lines}"),
        format!(
            "update stock set code = {other_code} where code = {code}
                 and not exists (select from stock where code = {other_code})"
        ),
        format!(
            "update orders set tenant = {other_tenant}, code = {other_code} where (tenant, code) = ({tenant}, {code})
                 and not exists (select from orders where (tenant, code) = ({other_tenant}, {other_code}))"
        ),
    ];
    changes.choose(rng).unwrap().clone()
}

fn pause(milliseconds: Range<u64>, rng: &mut StdRng) {
    sleep(Duration::from_millis(rng.random_range(milliseconds)));
}
