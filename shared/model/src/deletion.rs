//! What becomes of children when their parent is deleted, or marked by `soft_delete`.

use crate::plan::{Node, Plan};

impl Plan {
    /// Whether a node's rows go when their parent's do. Under a parent that is only marked, they go if they can be too.
    pub fn goes_with_parent(&self, node: &Node) -> bool {
        node.parent
            .is_some_and(|parent| node.soft_delete().is_some() || self.nodes[parent].soft_delete().is_none())
    }

    /// A node, and all those below it whose rows go with its own, parents first.
    pub fn deleted_with(&self, node: usize) -> Vec<usize> {
        let mut nodes = vec![node];
        for (child, own) in self.nodes.iter().enumerate().filter(|(_, own)| self.goes_with_parent(own)) {
            nodes.extend(own.parent.filter(|parent| nodes.contains(parent)).map(|_| child));
        }
        nodes
    }

    /// A node with `soft_delete` whose rows would lose their parents, were rows of `deleted` to go.
    pub fn stranded_by(&self, deleted: usize) -> Option<usize> {
        if self.nodes[deleted].soft_delete().is_some() {
            return None;
        }
        self.children(deleted).find_map(|child| {
            self.nodes[child].soft_delete().map(|_| child).or_else(|| self.stranded_by(child))
        })
    }
}
