//! The target's tables and their links.

use model::catalog::Table;
use model::names::shown;
use model::options::Mode;
use model::plan::{Fill, Node};
use model::target::{Child, Target};

use super::findings::Path;
use super::resolver::{Resolver, under};
use crate::catalog::{spellings, without_addresses};

impl Resolver<'_> {
    pub(super) async fn tree(&mut self) -> sqlx::Result<()> {
        let target = self.target;
        let root = Child {
            table: target.table.clone(),
            key: target.key.clone(),
            writable: target.writable.clone(),
            ignore: target.ignore.clone(),
            group_by: target.group_by.clone(),
            soft_delete: target.soft_delete.clone(),
            fields: target.fields.clone(),
            columns: target.columns.clone(),
            children: target.children.clone(),
            ..Child::default()
        };
        let mut pending = vec![(Path::new(), None, &root)];
        while let Some((path, parent, rule)) = pending.pop() {
            let Some(table) = self.table(&path, &rule.table).await? else { continue };
            let node = self.node(&path, parent, rule, table).await?;
            let place = self.plan.nodes.len();
            self.plan.nodes.push(node);
            self.attachment_columns(&path, rule);
            self.expressions(&path, rule).await?;
            for (field, child) in rule.children.iter().rev() {
                pending.push((under(&path, &["children", field]), Some(place), child));
            }
        }
        Ok(())
    }

    async fn node(
        &mut self,
        path: &[String],
        parent: Option<usize>,
        rule: &Child,
        table: Table,
    ) -> sqlx::Result<Node> {
        let mut node = Node {
            field: path.last().cloned().unwrap_or_default(),
            parent,
            fills: self.fills(path, rule, &table).await?,
            table,
            ignore: rule.ignore.clone(),
            group_by: rule.group_by.clone(),
            absent: rule.absent,
            ..Node::default()
        };
        self.fields(path, rule, &mut node).await?;
        self.name_parts(path, rule, &mut node);
        self.labels(path, &node);
        self.soft_delete(path, rule, &mut node);
        let (mut key_path, mut key) = (under(path, &["key"]), &rule.key);
        match parent {
            Some(parent) => {
                self.link(path, rule, &mut node, parent);
                self.split(path, rule, &mut node);
                self.require_own_rows(path, &node);
            }
            None => {
                self.map(&mut node);
                let params = self.target.params.iter();
                self.warnings.extend(params.filter_map(|param| super::advice::unscoped_param(&node, param)));
                if let Some(given) = &self.options.key {
                    (key_path, key) = (under(path, &["options", "key"]), given);
                }
            }
        }
        self.key(&key_path, key, &mut node);
        self.close(path, rule, &mut node);
        self.write_rules(path, rule, &mut node);
        self.occurrence(path, rule, &mut node);
        self.require_addresses(path, &node).await?;
        Ok(node)
    }

    /// A table that only gains rows can do without them.
    async fn require_addresses(&mut self, path: &[String], node: &Node) -> sqlx::Result<()> {
        let can_match = node.named_key.is_some() || node.table.unique_indexes().next().is_some();
        let has_key = self.options.mode() != Mode::Append && can_match;
        if (has_key || node.parent.is_some())
            && let Some(kind) = without_addresses(self.connection, &node.table.name).await?
        {
            let message = format!(
                "{} is {kind}, so Longshore cannot match its rows. Import into it flat with mode=append, \
                 or into an ordinary table that a finalize function merges from.",
                node.table.name
            );
            let keys: &[&str] = if node.parent.is_some() { &["table"] } else { &["options", "mode"] };
            self.mistake(&under(path, keys), message);
        }
        Ok(())
    }

    /// Two arrays that stand for the same stored rows would each delete or overwrite the other's.
    fn require_own_rows(&mut self, path: &[String], node: &Node) {
        let differ = |pair: (&Fill, &Fill)| match pair {
            (Fill::Constant(ours), Fill::Constant(theirs)) => ours != theirs,
            (ours, theirs) => matches!(ours, Fill::Parent(_)) != matches!(theirs, Fill::Parent(_)),
        };
        let twin = self.plan.nodes.iter().find(|other| {
            (other.parent, &other.table.name) == (node.parent, &node.table.name)
                && !node.fills.iter().zip(&other.fills).any(differ)
        });
        if let Some(twin) = twin {
            let message = format!(
                "These children and {} would replace each other in {}. Tell them apart by a column, \
                 as in columns.kind = {{ value = \"billing\" }}.",
                shown(&twin.field),
                node.table.name
            );
            self.mistake(path, message);
        }
    }

    fn link(&mut self, section: &[String], rule: &Child, node: &mut Node, parent: usize) {
        let (above, path) = (self.plan.nodes[parent].table.clone(), under(section, &["parent"]));
        let mut pairs = rule.parent.clone();
        if pairs.is_empty() {
            let is_free = |column: &usize| node.fills[*column].lookup().is_none();
            let to_parent = node.table.foreign_keys.iter().filter(|key| key.references == above.name);
            let keys: Vec<_> = to_parent.filter(|key| key.columns.iter().all(is_free)).collect();
            let [key] = keys[..] else {
                let how_many = if keys.is_empty() { "no foreign key" } else { "several foreign keys" };
                let message = format!(
                    "Table {} has {how_many} to {}. Say which columns link them, as in parent = {{ order_id = \"id\" }}.",
                    node.table.name, above.name
                );
                return self.mistake(&path, message);
            };
            pairs =
                node.table.names_of(&key.columns).into_iter().zip(key.referenced_columns.clone()).collect();
        }
        for (ours, theirs) in &pairs {
            if let (Some(ours), Some(theirs)) =
                (self.column(&path, &node.table, ours), self.column(&path, &above, theirs))
            {
                let column = &node.table.columns[ours];
                if let Some((name, rule)) =
                    rule.columns.iter().find(|(name, _)| node.table.find(name) == Some(ours))
                    && rule.param.is_none()
                    && rule.value.is_none()
                {
                    let message = "This column is the link, so the parent record sets it. Remove the entry.";
                    self.mistake(&under(section, &["columns", name]), message);
                }
                self.require_fit(&path, &above.columns[theirs], column);
                node.fills[ours] = Fill::Parent(theirs);
            }
        }
        self.warnings.extend(super::advice::link_index(node));
    }
}

/// All that the target's names of tables may mean, as SQL.
pub fn table_spellings(target: &Target) -> Vec<String> {
    let mut names = vec![&target.table];
    let mut children: Vec<&Child> = target.children.values().collect();
    while let Some(child) = children.pop() {
        names.push(&child.table);
        children.extend(child.children.values());
    }
    for lookup in target.lookups.values() {
        names.push(&lookup.table);
        names.extend(lookup.synonyms.iter().map(|synonyms| &synonyms.table));
    }
    // Not a table, but its schema must be open too.
    names.extend(&target.finalize);
    names.into_iter().flat_map(|name| spellings(name)).collect()
}
