//! What a random run is given: tables, a target, and the form of their records.

pub struct Shape {
    /// The root table is `items`. `TYPES` stands for some columns of random types, which records then fill.
    pub schema: &'static str,
    pub types: usize,
    pub target: &'static str,
    pub root: Node,
    pub modes: &'static [&'static str],
    /// Each import takes one of these.
    pub params: &'static [&'static str],
    pub application: Option<Application>,
    /// As `table action`. Each must be among the run's changes, or it has not tried what the shape is for.
    pub reaches: &'static [&'static str],
}

/// The records of one table. Each also has `amount`, which is what makes a record bad.
pub struct Node {
    /// Each with its values, of which an empty one is NULL. Children differ in the first.
    pub fields: &'static [(&'static str, &'static [&'static str])],
    pub children: &'static [(&'static str, Node)],
}

/// Rows that are added between imports. `STEP` stands for the number of the next import.
pub struct Application {
    pub add: &'static str,
    pub take_away: &'static str,
}

pub const CODE: (&str, &[&str]) = ("code", &["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"]);

impl Shape {
    pub const PLAIN: Self = Self {
        schema: "",
        types: 6,
        target: "",
        root: Node { fields: &[CODE], children: &[] },
        modes: &["upsert", "mirror", "insert", "update", "append", "mirror", "remove"],
        params: &[""],
        application: None,
        reaches: &["items insert", "items update", "items delete"],
    };
}
