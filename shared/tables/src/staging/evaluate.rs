//! Running one of the admin's expressions over many rows at once.

use model::batch::Batch;
use model::cells::Cells;
use model::plan::{Actor, Expression, Input, Plan};
use postgres::fault::refusal;
use sqlx::PgConnection;

use crate::expression::{FIELDS, named, read_only};
use crate::sql::{self, Statement, Wire, join};

/// An expression over the rows of one node.
pub struct Evaluation<'a> {
    pub plan: &'a Plan,
    pub batch: &'a Batch,
    pub node: usize,
    pub expression: &'a Expression,
}

pub struct Evaluated {
    /// The rows that have a result, and those results in the same order.
    pub rows: Vec<usize>,
    pub results: Cells,
    /// The other rows, each with the server's message.
    pub failures: Vec<(usize, String)>,
}

impl<'a> Evaluation<'a> {
    /// Evaluates `result`, which is SQL around the expression.
    pub async fn run(
        &self,
        connection: &mut PgConnection,
        result: &str,
        mut rows: Vec<usize>,
    ) -> sqlx::Result<Evaluated> {
        let mut failures = Vec::new();
        while !rows.is_empty() {
            let error = match self.results(connection, result, &rows).await {
                Ok(results) => return Ok(Evaluated { rows, results, failures }),
                Err(error) => error,
            };
            // Class 57 is a timeout or a shutdown, which looking further would only repeat.
            if refusal(&error).is_none_or(|refusal| refusal.code().starts_with("57")) {
                return Err(error);
            }
            let errors = self.errors(connection, result, &rows).await?;
            if errors.is_empty() {
                return Err(error);
            }
            for (row, error) in std::mem::take(&mut rows).into_iter().zip(errors.iter()) {
                match error.value() {
                    Some(error) => failures.push((row, String::from_utf8_lossy(error).into_owned())),
                    None => rows.push(row),
                }
            }
        }
        Ok(Evaluated { rows, results: Cells::default(), failures })
    }

    /// Each input that the expression uses, with its cells.
    pub fn inputs(&self) -> impl Iterator<Item = (&'a Input, &'a Cells)> + Send {
        let (node, rows) = (&self.plan.nodes[self.node], &self.batch.nodes[self.node]);
        self.expression.inputs.iter().filter_map(|&slot| Some((node.input(slot)?, &rows.columns[slot])))
    }

    fn relation(&self, statement: &mut Statement, rows: &[usize]) -> String {
        let columns = self.inputs().map(|(input, cells)| {
            named(&format!("unnest({})", statement.array(Wire::of(&input.value_type), cells, rows)), input)
        });
        let no_inputs = format!("generate_series(1, {})", rows.len());
        format!("(SELECT {}) {FIELDS}", join(columns, ", ", &no_inputs))
    }

    async fn results(
        &self,
        connection: &mut PgConnection,
        result: &str,
        rows: &[usize],
    ) -> sqlx::Result<Cells> {
        let mut statement = Statement::default();
        let sql = format!("SELECT ARRAY(SELECT {result} FROM {})", self.relation(&mut statement, rows));
        let row = read_only(connection, &self.plan.actor, async |db| statement.fetch(db, sql).await).await?;
        sql::cells(&row, 0)
    }

    /// Has the server halve the rows until it knows each that fails. Empty if none does.
    async fn errors(
        &self,
        connection: &mut PgConnection,
        result: &str,
        rows: &[usize],
    ) -> sqlx::Result<Cells> {
        // The function takes one value for each row, so a row's fields travel as the text of an array.
        let packed = self.inputs().map(|(input, _)| format!("{}::text", sql::quote(&input.name)));
        let unpacked =
            (1..).zip(self.inputs()).map(|(n, (input, _))| named(&format!("(v::text[])[{n}]"), input));
        let (packed, unpacked) = (join(packed, ", ", "''"), join(unpacked, ", ", "v"));
        let mut statement = Statement::default();
        let relation = self.relation(&mut statement, rows);
        let one = statement.bind(format!("(SELECT {result} FROM (SELECT {unpacked}) {FIELDS})"));
        let role = statement.bind(self.plan.actor.role.as_deref());
        let sql = format!(
            "SELECT errors FROM longshore.read_values(ARRAY(SELECT ARRAY[{packed}]::text FROM {relation}), {one}, false, {role})"
        );
        let row = read_only(connection, &Actor::default(), async |db| statement.fetch(db, sql).await).await?;
        sql::cells(&row, 0)
    }
}
