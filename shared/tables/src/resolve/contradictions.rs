//! The keys of one column that cannot stand together.

use model::target::{ColumnRule, Update};

/// What is wrong with these keys together, if anything.
pub fn contradiction(rule: &ColumnRule) -> Option<String> {
    let sources = given([
        ("param", rule.param.is_some()),
        ("value", rule.value.is_some()),
        ("ordinal", rule.ordinal),
        ("import_id", rule.import_id),
        ("now", rule.now.is_some()),
        ("occurrence", rule.occurrence),
        ("sql", rule.sql.is_some()),
    ]);
    let for_a_field = given([
        ("from", rule.from.is_some()),
        ("truncate_bytes", rule.truncate_bytes.is_some()),
        ("trim", rule.trim.is_some()),
        ("blank", rule.blank.is_some()),
        ("values", !rule.values.is_empty()),
        ("split", rule.split.is_some()),
        ("default", rule.default.is_some()),
        ("label", rule.label.is_some()),
        ("description", rule.description.is_some()),
    ]);
    let for_a_field_or_sql =
        given([("lookup", rule.lookup.is_some()), ("update", rule.update != Update::Always)]);
    match (&sources[..], for_a_field.first(), for_a_field_or_sql.first()) {
        ([one, other, ..], ..) | ([one], Some(other @ &"from"), _) => Some(format!(
            "A column has one source, so {one} and {other} contradict each other. Keep one of them."
        )),
        (["sql"], Some(key), _) => Some(format!(
            "{key} is for a column that takes a field. Remove it, and have the sql do its work."
        )),
        (["sql"], None, _) => None,
        ([source], Some(key), _) | ([source], _, Some(key)) => Some(format!(
            "A column has one source: {source} sets this one, and {key} is for one that the file fills. Keep one of them."
        )),
        _ => None,
    }
}

fn given<const N: usize>(keys: [(&'static str, bool); N]) -> Vec<&'static str> {
    keys.into_iter().filter_map(|(key, is_given)| is_given.then_some(key)).collect()
}
