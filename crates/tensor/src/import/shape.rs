//! What is known of a tensor's shape, and the checks of what is not.

use estrin_ir::{ArrayOp, Dim, Type, Value};

use super::{Importer, Result};

/// So that a bit of a `u64` stands for each axis, with room to spare.
pub const MAX_RANK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Fixed(usize),
    /// The length of an axis of a value of the graph.
    Of(Value, usize),
    /// An `index` that the function works out. Nothing can be given this size, but it can be checked.
    Computed(Value),
}

pub const ONE: Size = Size::Fixed(1);

impl Size {
    pub fn fixed(self) -> Option<usize> {
        if let Size::Fixed(size) = self { Some(size) } else { None }
    }
}

/// A scalar is a tensor without axes.
#[derive(Clone)]
pub struct Tensor {
    /// It broadcasts to the shape. If there is none, it is the very array.
    pub value: Value,
    /// `None` if even the rank is unknown.
    pub shape: Option<Vec<Size>>,
    pub fact: Fact,
}

/// What is known of a tensor's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    None,
    Size(Size),
    /// Whether these are equal.
    Equality(Size, Size),
    /// Each is its own index along this axis.
    Iota(usize),
}

impl Tensor {
    pub fn new(value: Value, shape: &[Size]) -> Tensor {
        Tensor { value, shape: Some(shape.to_vec()), fact: Fact::None }
    }

    pub fn with_fact(self, fact: Fact) -> Tensor {
        Tensor { fact, ..self }
    }

    pub fn is_scalar(&self) -> bool {
        self.shape.as_ref().is_some_and(Vec::is_empty)
    }
}

/// How much of a tensor's shape its value has in the graph. Axes are counted from the last.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Held {
    pub rank: usize,
    /// A bit for each axis that has the tensor's size. The others have a length of 1.
    pub axes: u64,
}

impl Held {
    pub fn all(shape: &[Size]) -> Held {
        Held::some(shape.iter().map(|&size| size != ONE))
    }

    /// From the first axis to the last.
    pub fn some(axes: impl ExactSizeIterator<Item = bool>) -> Held {
        Held { rank: axes.len(), axes: axes.fold(0, |bits, has| bits << 1 | u64::from(has)) }
    }

    /// What two values have once they are broadcast together.
    pub fn or(self, other: Held) -> Held {
        Held { rank: self.rank.max(other.rank), axes: self.axes | other.axes }
    }

    pub fn covers(self, other: Held) -> bool {
        self.or(other) == self
    }

    /// Whether the value varies along this axis of its tensor.
    pub fn varies(self, shape: &[Size], axis: usize) -> bool {
        shape[axis] != ONE && self.axes >> (shape.len() - 1 - axis) & 1 == 1
    }
}

/// The number of elements, if it is fixed and can be counted.
pub fn count(shape: &[Size]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, size| count.checked_mul(size.fixed()?))
}

impl Importer<'_> {
    /// The sizes that a type states. A scalar has none, and an unranked tensor gives `None`.
    pub(super) fn declared(&self, ty: Type) -> Result<Option<Vec<Option<usize>>>> {
        if !self.source.is_tensor(ty) {
            return Ok(Some(Vec::new()));
        }
        let Some(dims) = self.source.shape(ty) else { return Ok(None) };
        if dims.len() > MAX_RANK {
            return Err(self.refuse(&format!("a tensor has {MAX_RANK} axes at most")));
        }
        let size = |dim: &Dim| match *dim {
            Dim::Fixed(size) => isize::try_from(size).map(|size| Some(size as usize)),
            _ => Ok(None),
        };
        let sizes = dims.iter().map(size).collect::<std::result::Result<_, _>>();
        sizes.map(Some).map_err(|_| self.refuse("its tensor is too large"))
    }

    /// The shape of the op's one result, with `dynamic` for the sizes that its type leaves open.
    pub(super) fn result_shape(&self, dynamic: &[Tensor]) -> Result<Vec<Size>> {
        let declared = self.declared(self.result_type()?)?;
        let mut dynamic = dynamic.iter().map(|size| self.size_of(size));
        let size = |size: Option<usize>| size.map(Size::Fixed).or_else(|| dynamic.next()?);
        let shape = declared.and_then(|declared| declared.into_iter().map(size).collect());
        shape.ok_or_else(|| self.refuse("the shape of its result is not known"))
    }

    /// The size that an `index` stands for.
    pub(super) fn size_of(&self, index: &Tensor) -> Option<Size> {
        let ir = &self.function.ir;
        (index.is_scalar() && ir.ty(index.value) == Type::Index).then_some(())?;
        match (index.fact, ir.constant(index.value)) {
            (Fact::Size(size), _) => Some(size),
            (_, Some(constant)) => constant.signed().try_into().ok().map(Size::Fixed),
            _ => Some(Size::Computed(index.value)),
        }
    }

    pub(super) fn ranked<'t>(&self, tensor: &'t Tensor) -> Result<&'t [Size]> {
        tensor.shape.as_deref().ok_or_else(|| self.refuse("the rank of its operand is not known"))
    }

    /// The better known of two sizes that must be equal.
    pub(super) fn require(&mut self, a: Size, b: Size) -> Result<Size> {
        let is_outside = |size| match size {
            Size::Of(value, _) | Size::Computed(value) => self.is_outside(value),
            Size::Fixed(_) => true,
        };
        match (a, b) {
            _ if a == b => return Ok(a),
            (Size::Fixed(a), Size::Fixed(b)) => {
                return Err(self.refuse(&format!("it has sizes of {a} and {b} that must be equal")));
            }
            _ if !is_outside(a) || !is_outside(b) => return Err(self.enclosed()),
            _ if self.requirements.iter().any(|it| (it.0, it.1) == (a, b)) => {}
            _ => self.requirements.push((a, b, self.op)),
        }
        Ok(if matches!((a, b), (_, Size::Fixed(_)) | (Size::Computed(_), Size::Of(..))) {
            b
        } else {
            a
        })
    }

    pub(super) fn require_all(&mut self, a: &[Size], b: &[Size]) -> Result<Vec<Size>> {
        if a.len() != b.len() {
            let (a, b) = (a.len(), b.len());
            return Err(self.refuse(&format!("it has ranks of {a} and {b} that must be equal")));
        }
        a.iter().zip(b).map(|(&a, &b)| self.require(a, b)).collect()
    }

    /// `tensor` as a value of type `ty`. What is known beyond the type is kept.
    pub(super) fn conform(&mut self, tensor: Tensor, ty: Type) -> Result<Tensor> {
        if self.element(ty)?.ty != self.function.ir.ty(tensor.value) {
            return Err(self.refuse("the types of its elements do not agree"));
        }
        let (shape, declared) = match (&tensor.shape, self.declared(ty)?) {
            (_, None) => return Ok(tensor),
            (None, Some(declared)) => {
                let name = self.source.op_name(self.op).into();
                return self.declare(tensor.value, name, declared);
            }
            (Some(shape), Some(declared)) => (shape, declared),
        };
        let stated = declared
            .iter()
            .enumerate()
            .map(|(axis, size)| size.map(Size::Fixed).or(shape.get(axis).copied()).unwrap_or(ONE));
        let shape = self.require_all(shape, &stated.collect::<Vec<_>>())?;
        Ok(Tensor { shape: Some(shape), ..tensor })
    }

    /// An array whose shape the run is to check.
    pub(super) fn declare(
        &mut self,
        array: Value,
        name: Box<str>,
        lengths: Vec<Option<usize>>,
    ) -> Result<Tensor> {
        let sizes: Vec<_> = lengths.iter().map(|length| length.map(Size::Fixed)).collect();
        self.view(ArrayOp::Declared { name, lengths }, &[array], &sizes)
    }
}
