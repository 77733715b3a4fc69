//! A target's `sql` and `filter`: each must be one expression over `[fields]`, of a fitting type, that only reads.

use model::names::{shown, suggestion};
use model::plan::{Expression, Fill, Input, Purpose};
use model::target::Child;
use postgres::Fault;
use postgres::fault::refusal;
use sqlx::Row;
use sqlx::postgres::PgRow;

use super::resolver::{Resolver, under};
use crate::expression::{self, FIELDS, bracketed, named, read_only};
use crate::sql::{Statement, join};

const WRITES: &str = "25006";
const SYNTAX_ERROR: &str = "42601";
const UNKNOWN_COLUMN: &str = "42703";
const NOT_ALLOWED: &str = "42501";
/// The expression has a `$1`, for which no value was sent.
const PARAMETER: &str = "08P01";

/// An input, with its node and slot.
type Visible = ((usize, usize), Input);

/// Why the server refuses an expression.
struct Refusal {
    code: String,
    message: String,
}

impl Resolver<'_> {
    /// Checks the expressions of the node that was added last.
    pub(super) async fn expressions(&mut self, path: &[String], rule: &Child) -> sqlx::Result<()> {
        let node = self.plan.nodes.len() - 1;
        for (name, sql) in rule.columns.iter().filter_map(|(name, rule)| Some((name, rule.sql.as_ref()?))) {
            let Some(column) = self.plan.nodes[node].table.find(name) else { continue };
            self.computed(&under(path, &["columns", name, "sql"]), sql, node, column).await?;
        }
        if let Some(sql) = self.target.filter.as_ref().filter(|_| node == 0) {
            let path = ["filter".to_owned()];
            if let Some(used) = self.used_inputs(&path, sql, node).await?
                && self
                    .require(&path, &select(&format!("{} IS TRUE", bracketed(sql)), &used), &used)
                    .await?
                    .is_some()
            {
                self.plan.filter = Some(self.expression(sql, node, used));
            }
        }
        Ok(())
    }

    async fn computed(&mut self, path: &[String], sql: &str, node: usize, column: usize) -> sqlx::Result<()> {
        let Some(used) = self.used_inputs(path, sql, node).await? else { return Ok(()) };
        let is_string = format!(
            "SELECT typcategory = 'S' FROM pg_type WHERE oid = pg_typeof(({} WHERE false))",
            over(&bracketed(sql), &used)
        );
        let Some(row) = self.require(path, &is_string, &used).await? else { return Ok(()) };
        let gives_text = row.try_get(0)?;
        let result = expression::result(sql, gives_text, self.plan.staged_type(node, column));
        self.require(path, &select(&result, &used), &used).await?;
        let expression = self.expression(sql, node, used);
        if let Fill::Computed(computed) = &mut self.plan.nodes[node].fills[column] {
            (computed.expression, computed.gives_text) = (expression, gives_text);
        }
        Ok(())
    }

    /// A child gets an input of its own for each that it uses from above.
    fn expression(&mut self, sql: &str, node: usize, used: Vec<Visible>) -> Expression {
        let own = &mut self.plan.nodes[node];
        let slot = |((owner, slot), input): Visible| {
            if owner == node {
                return slot;
            }
            own.inputs.push(Input { inherited: Some((owner, slot)), ..input });
            own.input_slots().end - 1
        };
        Expression { sql: sql.to_owned(), inputs: used.into_iter().map(slot).collect() }
    }

    /// None if it is not one sound expression.
    async fn used_inputs(
        &mut self,
        path: &[String],
        sql: &str,
        node: usize,
    ) -> sqlx::Result<Option<Vec<Visible>>> {
        let visible = self.visible(node);
        // Text that closes one kind of bracket early cannot also close the other. WHERE takes no aggregate or set.
        let tests = [bracketed(sql), format!("CASE WHEN true THEN {sql}\nEND")];
        let check = |test: &str, inputs: &[Visible]| {
            format!("SELECT EXISTS ({} WHERE {test} IS NULL LIMIT 0)", over("", inputs))
        };
        for test in &tests {
            if self.require(path, &check(test, &visible), &visible).await?.is_none() {
                return Ok(None);
            }
        }
        // Only running it shows that it writes, or calls what its role may not.
        if self.params.is_none()
            && let Err(refusal) = self.try_sql(&over(&format!("{}::text", tests[0]), &visible)).await?
            && [WRITES, NOT_ALLOWED].contains(&refusal.code.as_str())
        {
            self.mistake(path, refusal.advice(&visible));
            return Ok(None);
        }
        let text = sql.to_lowercase();
        // As in to_jsonb(fields), which names none of them.
        let aliased = check(&tests[0], &visible).replace(&format!("OFFSET 0) {FIELDS}"), "OFFSET 0) unnamed");
        let takes_whole_row = text.matches(FIELDS).count() > text.matches(&format!("{FIELDS}.")).count()
            && self.try_sql(&aliased).await?.is_err();
        let mut used = Vec::new();
        for (place, (_, input)) in visible.iter().enumerate() {
            let others = [&visible[..place], &visible[place + 1..]].concat();
            let is_named = text.contains(&input.name.to_lowercase().replace('"', "\"\""));
            if takes_whole_row || is_named && self.try_sql(&check(&tests[0], &others)).await?.is_err() {
                used.push(visible[place].clone());
            }
        }
        Ok(Some(used))
    }

    /// A node's own `[fields]`, and those above it that none of them hides.
    fn visible(&self, node: usize) -> Vec<Visible> {
        let mut visible: Vec<Visible> = Vec::new();
        for node in std::iter::successors(Some(node), |&node| self.plan.nodes[node].parent) {
            let own = &self.plan.nodes[node];
            for (slot, input) in own.input_slots().zip(&own.inputs) {
                if input.purpose == Purpose::Expression
                    && visible.iter().all(|(_, seen)| seen.name != input.name)
                {
                    visible.push(((node, slot), input.clone()));
                }
            }
        }
        visible
    }

    /// The query's row, or else its refusal as a mistake.
    async fn require(
        &mut self,
        path: &[String],
        sql: &str,
        inputs: &[Visible],
    ) -> sqlx::Result<Option<PgRow>> {
        Ok(self.try_sql(sql).await?.map_err(|refusal| self.mistake(path, refusal.advice(inputs))).ok())
    }

    async fn try_sql(&mut self, sql: &str) -> sqlx::Result<Result<PgRow, Refusal>> {
        let fetch = async |db: &mut _| Statement::default().fetch(db, sql.to_owned()).await;
        let error = match read_only(self.connection, &self.plan.actor, fetch).await {
            Ok(row) => return Ok(Ok(row)),
            Err(error) => error,
        };
        let is_mistake =
            |code| matches!(Fault::of(&error), Fault::Import(_)) || [WRITES, PARAMETER].contains(&code);
        match refusal(&error).filter(|refusal| is_mistake(refusal.code())) {
            Some(said) => {
                Ok(Err(Refusal { code: said.code().to_owned(), message: said.message().to_owned() }))
            }
            None => Err(error),
        }
    }
}

impl Refusal {
    fn advice(&self, inputs: &[Visible]) -> String {
        let said = format!("PostgreSQL refuses this expression: {}.", self.message);
        match self.code.as_str() {
            WRITES => format!("{said} An expression can only read."),
            NOT_ALLOWED => format!("{said} Grant that to the target's role."),
            SYNTAX_ERROR => format!(
                "{said} Give one SQL expression, with double quotes around a name that SQL reserves, such as \"order\"."
            ),
            PARAMETER => "An expression has no parameters such as $1. Use the names in [fields].".to_owned(),
            UNKNOWN_COLUMN => {
                let name = self.message.split('"').nth(1).unwrap_or_default();
                let names = || inputs.iter().map(|(_, input)| input.name.as_str());
                match names().find(|known| known.to_lowercase() == name) {
                    Some(known) => format!("{said} A name with capitals needs its quotes: {}.", shown(known)),
                    None => format!(
                        "{said}{} An expression sees only the names in [fields].",
                        suggestion(name, names())
                    ),
                }
            }
            _ => format!("{said} Correct it, or the types in [fields]."),
        }
    }
}

/// A query over one row of NULL inputs. OFFSET keeps the planner from evaluating anything for them.
fn over(list: &str, inputs: &[Visible]) -> String {
    let nulls = inputs.iter().map(|(_, input)| named("NULL", input));
    format!("SELECT {list} FROM (SELECT {} OFFSET 0) {FIELDS}", join(nulls, ", ", ""))
}

/// A query that plans `value`, and evaluates nothing.
fn select(value: &str, inputs: &[Visible]) -> String {
    format!("SELECT ({} LIMIT 0) IS NULL", over(value, inputs))
}
