//! The `{-# ... #-}` section.

use estrin_ir::{Metadata, Resource};
use rustc_hash::FxHashMap;

use super::Printer;

impl Printer<'_> {
    pub(super) fn resource_section(&mut self, metadata: &Metadata) {
        let resources = self.resources_in_order(metadata);
        if resources.is_empty() {
            return;
        }
        self.text("\n{-#\n");
        for (index, section) in resources.chunk_by(|a, b| a.external == b.external).enumerate() {
            let kind = if section[0].external { "external" } else { "dialect" };
            self.text_if(index > 0, ",\n").text("  ").text(kind).text("_resources: {\n");
            for (index, group) in section.chunk_by(|a, b| a.owner == b.owner).enumerate() {
                self.text_if(index > 0, ",\n").text("    ").text(&group[0].owner).text(": {\n");
                for (index, Resource { key, value, .. }) in group.iter().enumerate() {
                    self.text_if(index > 0, ",\n")
                        .text("      ")
                        .name(&**key)
                        .text(": ")
                        .text(value);
                }
                self.text("\n    }");
            }
            self.text("\n  }");
        }
        self.text("\n#-}\n");
    }

    /// The blobs of constants go in the order of their first use, and only if they have one.
    fn resources_in_order<'m>(&self, metadata: &'m Metadata) -> Vec<&'m Resource> {
        let mut groups = FxHashMap::default();
        let mut sorted = Vec::new();
        for resource in &metadata.resources {
            let (external, count) = (resource.external, groups.len());
            let group = *groups.entry((external, &resource.owner)).or_insert(count);
            let is_blob = !external && &*resource.owner == "builtin" && !metadata.is_pinned;
            let place = if is_blob { self.resources.get(&*resource.key) } else { Some(&0) };
            sorted.extend(place.map(|&place| ((external, group, place), resource)));
        }
        sorted.sort_by_key(|entry| entry.0);
        sorted.into_iter().map(|entry| entry.1).collect()
    }
}
