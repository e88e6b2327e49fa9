//! `#map`, `#loc` and the like: names for what is long and may be repeated.

use estrin_ir::{Attr, AttrData, Ir, Loc, Type, TypeData, deeper};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Type(Type),
    Attr(Attr),
}

impl Item {
    /// What its alias begins with, if it is of a kind that has one.
    fn stem(self, ir: &Ir) -> Option<&'static str> {
        match self {
            Item::Type(ty) => {
                matches!(ir.type_data(ty), Some(TypeData::Tuple(all)) if all.len() > 16)
                    .then_some("!tuple")
            }
            Item::Attr(attr) => match ir.attr_data(attr) {
                AttrData::AffineMap { .. } => Some("#map"),
                AttrData::IntegerSet(_) => Some("#set"),
                AttrData::Location(_) => Some("#loc"),
                AttrData::Distinct { attr, .. } if *ir.attr_data(*attr) != AttrData::Unit => {
                    Some("#distinct")
                }
                _ => None,
            },
        }
    }

    /// The types and attributes that are printed inside it, in that order.
    fn children(self, ir: &Ir) -> Vec<Item> {
        match self {
            Item::Type(ty) => ir.type_data(ty).map_or(Vec::new(), type_children),
            Item::Attr(attr) => {
                let inner = attr_children(ir, ir.attr_data(attr));
                inner.into_iter().chain(ir.attr_type(attr).map(Item::Type)).collect()
            }
        }
    }
}

fn type_children(data: &TypeData) -> Vec<Item> {
    let container = |element: &Type, attrs: [Option<Attr>; 2]| {
        [Item::Type(*element)]
            .into_iter()
            .chain(attrs.into_iter().flatten().map(Item::Attr))
            .collect()
    };
    match data {
        TypeData::Tensor { element, encoding, .. } => container(element, [*encoding, None]),
        TypeData::MemRef { element, layout, space, .. } => container(element, [*layout, *space]),
        TypeData::Function { inputs, results } => {
            inputs.iter().chain(results).copied().map(Item::Type).collect()
        }
        TypeData::Tuple(types) => types.iter().copied().map(Item::Type).collect(),
        _ => Vec::new(),
    }
}

fn attr_children(ir: &Ir, data: &AttrData) -> Vec<Item> {
    let attrs = match data {
        AttrData::Type(ty) => return vec![Item::Type(*ty)],
        AttrData::Array(elements) => elements.to_vec(),
        AttrData::Dictionary(entries) => entries.iter().map(|entry| entry.1).collect(),
        AttrData::Distinct { attr, .. } => vec![*attr],
        AttrData::Location(Loc::Name { child, .. }) if !ir.is_unknown_location(*child) => {
            vec![*child]
        }
        AttrData::Location(Loc::CallSite { callee, caller }) => vec![*callee, *caller],
        AttrData::Location(Loc::Fused { metadata, locations }) => {
            metadata.iter().chain(locations).copied().collect()
        }
        _ => Vec::new(),
    };
    attrs.into_iter().map(Item::Attr).collect()
}

#[derive(Clone, Copy)]
struct Visit {
    /// 0 if there is no alias in it; otherwise more than that of anything in it.
    depth: u32,
    /// Only the locations of ops use it, so its definition may follow the module.
    is_deferred: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// Whatever has a name is printed by it.
    #[default]
    Printing,
    /// What needs a name is noted, and not printed.
    Collecting,
    /// It is not noted either, because its turn comes later.
    Paused,
}

#[derive(Default)]
pub struct Aliases {
    phase: Phase,
    visits: FxHashMap<Item, Visit>,
    /// What needs a name, with the stem of it.
    needed: Vec<(Item, &'static str)>,
    names: FxHashMap<Item, Box<str>>,
}

impl Aliases {
    pub fn start_collecting(&mut self) {
        self.phase = Phase::Collecting;
    }

    pub fn is_collecting(&self) -> bool {
        self.phase != Phase::Printing
    }

    /// Notes what needs a name in `item`, and gives its depth.
    pub fn visit(&mut self, ir: &Ir, item: Item, is_deferred: bool) -> u32 {
        let earlier = self.visits.get(&item).copied();
        match earlier {
            _ if self.phase != Phase::Collecting || self.names.contains_key(&item) => return 0,
            Some(visit) if is_deferred || !visit.is_deferred => return visit.depth,
            _ => {}
        }
        let stem = item.stem(ir);
        self.needed.extend(stem.filter(|_| earlier.is_none()).map(|stem| (item, stem)));
        let depths =
            item.children(ir).into_iter().map(|c| deeper(|| self.visit(ir, c, is_deferred)));
        let inner = depths.max().unwrap_or(0);
        let depth = inner + u32::from(inner > 0 || stem.is_some());
        self.visits.insert(item, Visit { depth, is_deferred });
        depth
    }

    /// Ends the collecting, and tells whether anything needed a name.
    pub fn assign_names(&mut self, kept: &[(Box<str>, Attr)]) -> bool {
        self.phase = Phase::Printing;
        self.needed.sort_by_cached_key(|&(item, stem)| (self.visits[&item].depth, stem));
        let kept: FxHashSet<&str> = kept.iter().map(|alias| &*alias.0).collect();
        let mut counts = FxHashMap::<&str, u32>::default();
        for &(item, stem) in &self.needed {
            let count = counts.entry(stem).or_default();
            let mut candidates = std::iter::repeat_with(|| {
                *count += 1;
                if *count == 1 { stem.to_owned() } else { format!("{stem}{}", *count - 1) }
            });
            self.names
                .extend(candidates.find(|name| !kept.contains(&**name)).map(|n| (item, n.into())));
        }
        !self.needed.is_empty()
    }
}

impl Printer<'_> {
    /// Prints the alias of `item`, and tells whether it has one.
    pub(super) fn alias(&mut self, item: Item) -> bool {
        if let Some(name) = self.aliases.names.get(&item) {
            self.out.push_str(name);
            return true;
        }
        self.aliases.visit(self.ir, item, false);
        self.out.len() > self.stop_at
            || (self.aliases.is_collecting() && item.stem(self.ir).is_some())
    }

    /// Prints without noting what needs an alias.
    pub(super) fn unnoted(&mut self, print: impl FnOnce(&mut Self)) {
        let phase = self.aliases.phase;
        if phase == Phase::Collecting {
            self.aliases.phase = Phase::Paused;
        }
        print(self);
        self.aliases.phase = phase;
    }

    pub(super) fn define_aliases(&mut self, deferred: bool) {
        for index in 0..self.aliases.needed.len() {
            let (item, _) = self.aliases.needed[index];
            if self.aliases.visits[&item].is_deferred == deferred {
                self.out.push_str(&self.aliases.names[&item]);
                self.definition(item);
            }
        }
    }

    /// The aliases that opaque text mentions keep their names, and come first.
    pub(super) fn define_kept_aliases(&mut self, kept: &[(Box<str>, Attr)]) {
        for (name, attr) in kept {
            let (item, is_opaque) = match *self.ir.attr_data(*attr) {
                AttrData::Type(ty) if name.starts_with('!') => {
                    (Item::Type(ty), matches!(self.ir.type_data(ty), Some(TypeData::Opaque(_))))
                }
                ref data => (Item::Attr(*attr), matches!(data, AttrData::Opaque(_))),
            };
            self.text(name).definition(item);
            if is_opaque || item.stem(self.ir).is_some() {
                self.aliases.names.entry(item).or_insert_with(|| name.clone());
            }
        }
    }

    fn definition(&mut self, item: Item) {
        self.text(" = ");
        match item {
            Item::Type(ty) => self.unaliased_type(ty),
            Item::Attr(attr) => self.unaliased_attr(attr, false),
        };
        self.text("\n");
    }
}
