//! The elements of dense and sparse constants.

use estrin_ir::{Attr, AttrData};

use super::Printer;
use crate::packing::{Packing, static_shape};

/// More elements than this are written in hex.
const MAX_LISTED: usize = 100;

impl Printer<'_> {
    pub(super) fn sparse(&mut self, indices: Attr, values: Attr) -> &mut Self {
        self.text("sparse<");
        let count = self.ir.attr_type(indices).and_then(|ty| self.ir.element_count(ty));
        if count != Some(0) {
            self.elements(indices, false).text(", ").elements(values, true);
        }
        self.text(">")
    }

    /// What stands between the brackets of `dense<...>`.
    pub(super) fn elements(&mut self, dense: Attr, may_be_hex: bool) -> &mut Self {
        let ir = self.ir;
        let ty = ir.attr_type(dense).and_then(|ty| static_shape(ir, ty));
        let (shape, element) = ty.expect("a dense constant has a static shape");
        match (ir.attr_data(dense), Packing::of(ir, element).filter(|packing| packing.is_narrow()))
        {
            (AttrData::Packed { bytes, .. }, Some(packing)) if may_be_hex => {
                self.hex(packing, bytes)
            }
            (AttrData::Packed { bytes, .. }, Some(packing)) => {
                self.nested_lists(&shape, bytes.chunks(packing.size()), |p, bytes| {
                    p.number(&packing.read(bytes));
                    p
                })
            }
            (AttrData::Dense { elements, .. }, _) if elements.len() == 1 => {
                self.element(elements[0])
            }
            (AttrData::Dense { elements, .. }, Some(packing))
                if may_be_hex && elements.len() > MAX_LISTED =>
            {
                let mut bytes = Vec::new();
                for element in elements {
                    match ir.attr_data(*element) {
                        AttrData::Array(parts) => {
                            parts
                                .iter()
                                .for_each(|&part| packing.write(ir.attr_data(part), &mut bytes));
                        }
                        number => packing.write(number, &mut bytes),
                    }
                }
                self.hex(packing, &bytes)
            }
            (AttrData::Dense { elements, .. }, _) => {
                self.nested_lists(&shape, elements.iter().copied(), Self::element)
            }
            (other, _) => unreachable!("{other:?} is not dense"),
        }
    }

    fn hex(&mut self, packing: Packing, bytes: &[u8]) -> &mut Self {
        packing.write_hex(bytes, &mut self.text("\"0x").out);
        self.text("\"")
    }

    fn nested_lists<T>(
        &mut self,
        shape: &[u64],
        elements: impl Iterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        // How many lists begin at the element `index`, and so end before it.
        let boundaries = |mut index: u64| {
            let divides = |&&size: &&u64| {
                let divides = index.is_multiple_of(size);
                index /= size;
                divides
            };
            shape.iter().rev().take_while(divides).count()
        };
        self.list((0..).zip(elements), |p, (index, element)| {
            p.out.extend(std::iter::repeat_n('[', boundaries(index)));
            print(p, element).out.extend(std::iter::repeat_n(']', boundaries(index + 1)));
            p
        })
    }

    /// A number without its type, a complex number or a string.
    pub(super) fn element(&mut self, element: Attr) -> &mut Self {
        match self.ir.attr_data(element) {
            AttrData::String(bytes) => self.string(bytes),
            AttrData::Array(parts) => {
                self.text("(").element(parts[0]).text(",").element(parts[1]).text(")")
            }
            AttrData::Int { ty, words } if self.ir.int_width(*ty) == Some(1) => {
                self.display(words[0] != 0)
            }
            number => {
                self.number(number);
                self
            }
        }
    }
}
