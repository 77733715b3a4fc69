//! Drafting a commented target from the catalog and a file's fields.

use std::fmt::Write;

use model::catalog::{Column, Kind, Table};
use model::names::{fold, nearest};
use model::target::Target;
use records::Outline;
use sqlx::PgConnection;

use crate::catalog::{self, NotFound};

pub async fn draft(
    connection: &mut PgConnection,
    table: &str,
    outline: Option<&Outline>,
) -> sqlx::Result<Result<String, NotFound>> {
    let table = match catalog::table(connection, table).await? {
        Ok(table) => table,
        Err(missing) => return Ok(Err(missing)),
    };
    let name = Target::inferred(String::new(), &table.name.name).name;
    let text =
        format!("# Check this draft, then run: longshore target apply FILE\nname = {}\n", string(&name));
    let mut draft = Draft { connection, text, lookups: Vec::new() };
    draft.section(String::new(), table, None, outline).await?;
    let Draft { mut text, lookups, .. } = draft;
    text.extend(lookups);
    text.push_str("\n# Defaults for each request.\n[options]\n# mode = \"upsert\"\n# max_rejects = \"5%\"\n");
    Ok(Ok(text))
}

struct Draft<'a> {
    connection: &'a mut PgConnection,
    text: String,
    lookups: Vec<String>,
}

/// A file's field that is not yet accounted for, and its records' fields if it is an array.
type Spare<'a> = (&'a str, Option<&'a Outline>);

impl Draft<'_> {
    async fn section(
        &mut self,
        prefix: String,
        table: Table,
        parent: Option<&Table>,
        outline: Option<&Outline>,
    ) -> sqlx::Result<()> {
        let is_link = |column: usize| {
            let to_parent =
                table.foreign_keys.iter().filter(|key| parent.is_some_and(|p| p.name == key.references));
            to_parent.take(1).any(|key| key.columns.contains(&column))
        };
        let mut spare: Vec<Spare> = outline
            .iter()
            .flat_map(|o| &o.fields)
            .map(|(name, inner)| (name.as_str(), inner.as_ref()))
            .collect();
        if outline.is_some_and(|outline| outline.fields.is_empty()) && parent.is_some() {
            spare.push((".", None));
        }
        let mut filled: Vec<_> = (0..table.columns.len()).map(is_link).collect();
        for (place, column) in table.columns.iter().enumerate() {
            let is_its = |(field, _): &Spare| fold(field) == fold(&column.name);
            if let Some(at) = spare.iter().position(is_its) {
                filled[place] = true;
                spare.remove(at);
            }
        }
        let mut rules = String::new();
        for (place, column) in table.columns.iter().enumerate() {
            let rule = if filled[place] {
                None
            } else {
                self.rule(&table, place, parent.is_some(), &mut spare).await?
            };
            let about = comment(&describe(column));
            let _ = match &rule {
                Some(rule) => writeln!(rules, "{} = {{ {rule} }} # {about}", key(&column.name)),
                None if is_link(place) => {
                    writeln!(rules, "# {}: the link to the parent", comment(&column.name))
                }
                None if column.generated => {
                    writeln!(rules, "# {}: computed by the database", comment(&column.name))
                }
                None => {
                    let note =
                        if outline.is_some() && !filled[place] { "; no field in the file" } else { "" };
                    writeln!(
                        rules,
                        "# {} = {{ from = {} }} # {about}{note}",
                        key(&column.name),
                        string(&column.name)
                    )
                }
            };
            filled[place] |= rule.is_some();
        }
        let children = self.children(&table, &mut spare).await?;
        let _ = writeln!(self.text, "table = {}", string(&sql_name(&table)));
        self.key(&table, |column| outline.is_none() || filled[column], is_link);
        if !spare.is_empty() {
            self.text.push_str("\n# These fields match no column. Name each in a `from` below, or leave it here to drop it.\n");
            for (field, _) in &spare {
                let near = nearest(field, table.column_names()).unwrap_or_default();
                let _ =
                    writeln!(self.text, "#   {}: the nearest column is {}", comment(field), comment(near));
            }
            let _ = writeln!(self.text, "ignore = {}", list(spare.iter().map(|(field, _)| *field)));
        }
        let _ = write!(
            self.text,
            "\n# Fields match columns by name, ignoring case, spaces, _ and -.\n[{prefix}columns]\n{rules}"
        );
        for (field, child, inner) in children {
            let path = format!("{prefix}children.{}", key(field));
            let _ = writeln!(
                self.text,
                "\n# Stored children that a record's array lacks are deleted, unless absent = \"keep\".\n[{path}]"
            );
            Box::pin(self.section(format!("{path}."), child, Some(&table), Some(inner))).await?;
        }
        Ok(())
    }

    fn key(&mut self, table: &Table, is_filled: impl Fn(usize) -> bool, is_link: impl Fn(usize) -> bool) {
        let is_usable = |&c: &usize| is_filled(c) && !table.columns[c].generated;
        let mut unique =
            table.indexes.iter().filter(|i| i.unique && i.predicate.is_none() && !i.columns.is_empty());
        let own = unique.find(|index| index.columns.iter().all(is_usable)).map(|index| {
            table.names_of(
                &index.columns.iter().copied().filter(|&column| !is_link(column)).collect::<Vec<_>>(),
            )
        });
        let _ = match own {
            Some(own) => writeln!(
                self.text,
                "# A record with a stored row's key updates that row.\nkey = {}",
                list(own.iter().map(String::as_str))
            ),
            None => writeln!(
                self.text,
                "# No unique index has all its columns in the file, so there is no key yet.\n# key = []"
            ),
        };
    }

    /// A guess at the source of a column that no field matches by name.
    async fn rule(
        &mut self,
        table: &Table,
        place: usize,
        is_child: bool,
        spare: &mut Vec<Spare<'_>>,
    ) -> sqlx::Result<Option<String>> {
        let column = &table.columns[place];
        let (name, kind) = (fold(&column.name), &column.value_type.kind);
        if name == "importid" && *kind == Kind::Uuid {
            return Ok(Some("import_id = true".into()));
        }
        if is_child
            && kind.is_integer()
            && ["position", "ordinal", "sortorder", "seq", "lineno", "linenumber"].contains(&name.as_str())
        {
            return Ok(Some("ordinal = true".into()));
        }
        let Some(reference) = table.foreign_keys.iter().find(|key| key.columns == [place]) else {
            let takes_element =
                spare.first().is_some_and(|(field, _)| *field == ".") && column.default.is_none();
            return Ok(takes_element.then(|| format!("from = {}", string(spare.remove(0).0))));
        };
        let Ok(other) =
            catalog::table(self.connection, &crate::sql::qualified(&reference.references)).await?
        else {
            return Ok(None);
        };
        let stem = name.strip_suffix("id").unwrap_or(&name);
        let is_unique = |c: &&Column| other.indexes.iter().any(|i| i.unique && i.leading.contains(&c.name));
        let texts: Vec<_> = other.columns.iter().filter(|c| c.value_type.kind.is_text()).collect();
        let found = spare.iter().enumerate().filter(|(_, (_, inner))| inner.is_none()).find_map(
            |(at, (field, _))| {
                let folded = fold(field);
                let rest = folded.strip_prefix(stem).unwrap_or(&folded);
                let named = texts
                    .iter()
                    .copied()
                    .find(|c| fold(&c.name) == rest && (rest != folded || is_unique(c) || rest == "name"));
                let likely = || texts.iter().copied().find(is_unique).or(texts.first().copied());
                Some((at, named.or_else(|| (rest.is_empty() || rest == ".").then(likely).flatten())?))
            },
        );
        let Some((at, names)) = found else { return Ok(None) };
        let heading = format!("\n# Turns a name into an id.\n[lookups.{}]\n", key(&other.name.name));
        if !self.lookups.iter().any(|lookup| lookup.starts_with(&heading)) {
            self.lookups.push(format!(
                "{heading}table = {}\nmatch = {}\nvalue = {}\nignore_case = {}\nmissing = \"reject\" # or \"null\", or \"create\"\n",
                string(&sql_name(&other)),
                string(&names.name),
                string(&reference.referenced_columns[0]),
                other.indexes.iter().any(|index| index.leading.starts_with("lower(") && index.leading.contains(&names.name)),
            ));
        }
        Ok(Some(format!("from = {}, lookup = {}", string(spare.remove(at).0), string(&other.name.name))))
    }

    /// Pairs each array with the referring table whose name is most like its own.
    async fn children<'o>(
        &mut self,
        table: &Table,
        spare: &mut Vec<Spare<'o>>,
    ) -> sqlx::Result<Vec<(&'o str, Table, &'o Outline)>> {
        let (mut referring, mut children) =
            (catalog::referring_to(self.connection, &table.name).await?, Vec::new());
        for (field, inner) in spare.clone() {
            let Some(inner) = inner else { continue };
            let names = || referring.iter().map(String::as_str);
            let contains = names().filter(|name| fold(name).contains(fold(field).trim_end_matches('s')));
            let Some(name) = nearest(field, contains).or_else(|| nearest(field, names())).map(str::to_owned)
            else {
                break;
            };
            if let Ok(child) = catalog::table(self.connection, &name).await? {
                children.push((field, child, inner));
                spare.retain(|(other, _)| *other != field);
                referring.retain(|other| *other != name);
            }
        }
        Ok(children)
    }
}

fn describe(column: &Column) -> String {
    let required = if column.not_null && column.default.is_none() { ", required" } else { "" };
    format!("{}{required}", column.value_type.sql)
}

fn sql_name(table: &Table) -> String {
    let is_plain = |name: &str| !name.contains(['.', '"']);
    if is_plain(&table.name.schema) && is_plain(&table.name.name) {
        table.name.to_string()
    } else {
        crate::sql::qualified(&table.name)
    }
}

/// A JSON string is also a TOML one.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_bare { name.to_owned() } else { string(name) }
}

fn list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", items.map(string).collect::<Vec<_>>().join(", "))
}

fn comment(text: &str) -> String {
    text.replace(char::is_control, " ")
}
