//! Names as SQL writes them.

use model::catalog::Name;

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn qualified(name: &Name) -> String {
    format!("{}.{}", quote(&name.schema), quote(&name.name))
}
