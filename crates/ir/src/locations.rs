//! What MLIR's `loc(...)` holds.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{Attr, AttrData, Ir};

/// Names are `String` attributes, and inner locations are `Location`s.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loc {
    Unknown,
    /// From one line and column to another.
    File {
        file: Attr,
        start: (u32, u32),
        end: (u32, u32),
    },
    Name {
        name: Attr,
        child: Attr,
    },
    CallSite {
        callee: Attr,
        caller: Attr,
    },
    Fused {
        metadata: Option<Attr>,
        locations: Box<[Attr]>,
    },
}

impl Ir {
    pub fn location_attr(&mut self, location: Loc) -> Attr {
        self.intern_attr(AttrData::Location(location))
    }

    pub fn is_unknown_location(&self, location: Attr) -> bool {
        *self.attr_data(location) == AttrData::Location(Loc::Unknown)
    }

    /// One location for several, with none of them repeated, unknown or fused in the same way.
    pub fn fused_location(&mut self, metadata: Option<Attr>, locations: &[Attr]) -> Attr {
        let mut parts = IndexSet::<Attr, FxBuildHasher>::default();
        for &location in locations {
            match self.attr_data(location) {
                AttrData::Location(Loc::Unknown) => {}
                AttrData::Location(Loc::Fused { metadata: inner, locations })
                    if *inner == metadata =>
                {
                    parts.extend(locations);
                }
                _ => _ = parts.insert(location),
            }
        }
        if parts.is_empty() {
            parts.insert(self.location_attr(Loc::Unknown));
        }
        match (metadata, parts.len()) {
            (None, 1) => parts[0],
            _ => {
                self.location_attr(Loc::Fused { metadata, locations: parts.into_iter().collect() })
            }
        }
    }
}
