//! Whether a target's role has the grants that its imports need.

use indexmap::{IndexMap, IndexSet};
use model::Code;
use model::catalog::Name;
use model::options::Mode;
use model::plan::{Fill, Node, Plan};
use model::target::{Absent, Missing};
use sqlx::PgConnection;

use super::findings::{Advice, Warning};
use super::resolver::Resolver;
use crate::sql::{qualified, quote};

/// Whether the role must have what a file's import needs. An undo has needs of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grants {
    Checked,
    Unchecked,
}

/// A privilege that the role should have.
struct Need {
    privilege: &'static str,
    /// As in GRANT, or COLUMN where a grant on some of a table's columns may do.
    kind: &'static str,
    /// As SQL. Empty for the database.
    object: String,
    /// What it is for, if imports can do without it.
    only_for: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Needs(Vec<Need>);

impl Needs {
    fn of(plan: &Plan, mode: Mode, lookup_sequences: &[String]) -> Self {
        let mut needs = Self::default();
        for node in &plan.nodes {
            needs.add_node(plan, node, mode);
        }
        for lookup in &plan.lookups {
            for source in lookup.synonyms.iter().chain([&lookup.source]) {
                needs.add_in_schema("SELECT", "COLUMN", &source.table);
            }
            if lookup.missing == Missing::Create {
                needs.add_in_schema("INSERT", "COLUMN", &lookup.source.table);
            }
        }
        for sequence in lookup_sequences {
            needs.add("USAGE", "SEQUENCE", sequence.clone(), None);
        }
        needs.add_finalize(plan);
        if mode == Mode::Mirror {
            needs.add("TEMPORARY", "DATABASE", String::new(), None);
        }
        needs
    }

    fn add_node(&mut self, plan: &Plan, node: &Node, mode: Mode) {
        let (name, is_child) = (&node.table.name, node.parent.is_some());
        let revives = mode == Mode::Insert && plan.root().soft_delete().is_some();
        let (inserts, updates) =
            (is_child || mode != Mode::Update, revives || !matches!(mode, Mode::Insert | Mode::Append));
        if mode != Mode::Append || plan.nodes.len() > 1 || !plan.returning.is_empty() {
            // Rows are found by their addresses, which no grant on ordinary columns covers.
            self.add_in_schema("SELECT", "TABLE", name);
        }
        if inserts {
            self.add_in_schema("INSERT", "COLUMN", name);
        }
        if updates {
            self.add_in_schema("UPDATE", "COLUMN", name);
        }
        let (privilege, kind) =
            if node.soft_delete().is_some() { ("UPDATE", "COLUMN") } else { ("DELETE", "TABLE") };
        let by_import = |node: &Node| match node.parent {
            None => mode == Mode::Mirror,
            Some(_) => updates && node.absent == Absent::Delete,
        };
        let is_removable = plan.root().fills.contains(&Fill::ImportId);
        if loses_rows(plan, node, &by_import) {
            self.add_in_schema(privilege, kind, name);
        } else if is_removable && loses_rows(plan, node, &|node| node.fills.contains(&Fill::ImportId)) {
            self.add(privilege, kind, qualified(name), Some("Removing an import"));
        }
        for (column, fill) in node.table.columns.iter().zip(&node.fills).filter(|_| inserts) {
            let Some(sequence) = &column.sequence else { continue };
            if fill.is_staged() && fill.lookup().is_none() {
                for privilege in ["SELECT", "UPDATE"] {
                    self.add(privilege, "SEQUENCE", sequence.clone(), Some("A file that brings its own ids"));
                }
            }
            // An identity column draws on its sequence without a grant.
            if !column.is_identity && matches!(fill, Fill::Field(_) | Fill::Closed) {
                let only_for = (*fill != Fill::Closed).then_some("A file that brings no ids");
                self.add("USAGE", "SEQUENCE", sequence.clone(), only_for);
            }
        }
    }

    pub(crate) fn add_finalize(&mut self, plan: &Plan) {
        for function in plan.finalizers() {
            self.add("USAGE", "SCHEMA", quote(&function.schema), None);
            self.add("EXECUTE", "FUNCTION", format!("{}(uuid, jsonb)", qualified(function)), None);
        }
    }

    /// The GRANTs that the role lacks, by what they are only for.
    pub(crate) async fn lacking(
        &self,
        connection: &mut PgConnection,
        role: &str,
    ) -> sqlx::Result<IndexMap<Option<&'static str>, IndexSet<String>>> {
        let Self(needs) = self;
        let lacking: Vec<(i32, String)> = sqlx::query_as(include_str!("grants.sql"))
            .bind(role)
            .bind(needs.iter().map(|need| need.privilege).collect::<Vec<_>>())
            .bind(needs.iter().map(|need| need.kind).collect::<Vec<_>>())
            .bind(needs.iter().map(|need| need.object.as_str()).collect::<Vec<_>>())
            .fetch_all(connection)
            .await?;
        let mut by_purpose = IndexMap::<_, IndexSet<_>>::new();
        for (at, grant) in lacking {
            by_purpose.entry(needs[at as usize].only_for).or_default().insert(grant);
        }
        Ok(by_purpose)
    }

    pub(crate) fn add_in_schema(&mut self, privilege: &'static str, kind: &'static str, name: &Name) {
        self.add("USAGE", "SCHEMA", quote(&name.schema), None);
        self.add(privilege, kind, qualified(name), None);
    }

    fn add(
        &mut self,
        privilege: &'static str,
        kind: &'static str,
        object: String,
        only_for: Option<&'static str>,
    ) {
        self.0.push(Need { privilege, kind, object, only_for });
    }
}

/// Whether rows of this node go, for a cause of their own or along with their parents.
fn loses_rows(plan: &Plan, node: &Node, has_cause: &impl Fn(&Node) -> bool) -> bool {
    let parent = node.parent.filter(|_| plan.goes_with_parent(node));
    has_cause(node) || parent.is_some_and(|parent| loses_rows(plan, &plan.nodes[parent], has_cause))
}

impl Resolver<'_> {
    pub(super) async fn grants(&mut self) -> sqlx::Result<()> {
        let Some(role) = self.plan.actor.role.clone() else { return Ok(()) };
        let needs = Needs::of(&self.plan, self.options.mode(), &self.lookup_sequences);
        for (purpose, grants) in needs.lacking(self.connection, &role).await? {
            let message =
                format!("{} needs grants that role {} lacks.", purpose.unwrap_or("Importing"), quote(&role));
            let advice = Advice::run(message, grants);
            match purpose {
                None => self.mistake(&["role".into()], advice),
                Some(_) if self.params.is_none() => {
                    self.warnings.push(Warning { code: Code::MissingGrant, advice })
                }
                Some(_) => {}
            }
        }
        if self.params.is_none() { self.warn_of_bypass(&role).await } else { Ok(()) }
    }

    async fn warn_of_bypass(&mut self, role: &str) -> sqlx::Result<()> {
        let names = self.plan.nodes.iter().map(|node| &node.table.name);
        let names = names.chain(self.plan.lookups.iter().map(|lookup| &lookup.source.table));
        let query = sqlx::query_scalar(
            "select c.oid::regclass::text from pg_class c, pg_roles r
             where c.oid = any ($2::text[]::regclass[]) and c.relrowsecurity and r.rolname = $1
               and (r.rolsuper or r.rolbypassrls or pg_has_role(r.oid, c.relowner, 'USAGE') and not c.relforcerowsecurity)",
        );
        let query = query.bind(role).bind(names.map(qualified).collect::<Vec<_>>());
        let tables: Vec<String> = query.fetch_all(&mut *self.connection).await?;
        self.warnings.extend(tables.iter().map(|table| {
            let message = format!(
                "The policies of {table} do not apply to role {}, as it owns the table, is a superuser or has \
                 BYPASSRLS. Choose another role, or for an owner force them.",
                quote(role)
            );
            let force = format!("ALTER TABLE {table} FORCE ROW LEVEL SECURITY;");
            Warning { code: Code::PoliciesBypassed, advice: Advice::run(message, [force]) }
        }));
        Ok(())
    }
}
