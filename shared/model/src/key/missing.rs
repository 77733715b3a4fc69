//! What to say when no key can be chosen unasked.

use crate::names::shown;
use crate::options::Mode;
use crate::plan::Node;
use crate::{Code, Notice};

/// A warning, or an error for a mode that needs a key. `usable` says whether the file has these columns.
pub fn no_key(root: &Node, mode: Mode, usable: impl Fn(&[usize]) -> bool) -> Result<Notice, Notice> {
    let table = &root.table;
    let unique = table.all_unique_indexes();
    let offered = unique.map(|(_, index)| index).find(|index| usable(&index.used_columns()));
    let offered = offered.map(|index| (index, table.names_of(&index.used_columns()).join(",")));
    let (cause, remedy) = match &offered {
        Some((index, key)) => {
            let sort = match index.parts.is_empty() {
                true => "partial".to_owned(),
                false => format!("on expressions ({})", index.parts_text()),
            };
            let (table, name) = (&table.name, shown(&index.name));
            (
                format!("The only unique index of {table} whose columns the file has, {name}, is {sort}"),
                format!("Give key={key} to match on it"),
            )
        }
        None => (
            format!("The file has the columns of no unique index of {}", table.name),
            "Add the key's columns to the file, or create a unique index".to_owned(),
        ),
    };
    let notice = |message| match &offered {
        Some((_, key)) => Notice::new(Code::NoKey, message).offer("key", [key]),
        None => Notice::new(Code::NoKey, message),
    };
    if matches!(mode, Mode::Update | Mode::Mirror) {
        return Err(notice(format!("{cause}, so no row can be matched. {remedy}.")));
    }
    let message = format!(
        "{cause}, so its records are appended, and importing it again would add them again. \
         {remedy}; mode=append silences this warning."
    );
    Ok(notice(message).offer("mode", ["append"]))
}
