//! Branches and loops whose course is known, and the results that they need not give.

use estrin_ir::{Block, Builder, Imm, IntPredicate, Ir, Op, Opcode, Value, Values};

use super::context::{Context, Replacement};

pub fn simplify(cx: &mut Context, op: Op) -> Option<Replacement> {
    let builder = &mut cx.builder;
    match builder.ir[op].opcode {
        Opcode::If | Opcode::Rare => {
            known_branch(builder, op).or_else(|| prune_branch(builder, op))
        }
        Opcode::For => short_loop(builder, op).or_else(|| prune_loop(builder, op)),
        _ => None,
    }
    .map(Replacement)
}

/// An `If` that computes nothing only chooses.
pub fn to_selects(cx: &mut Context, op: Op) -> Option<Replacement> {
    let ir = cx.ir();
    if ir[op].opcode != Opcode::If || bodies(ir, op).any(|body| ir.ops(body).len() > 1) {
        return None;
    }
    let (condition, [then, otherwise]) = (ir.operands(op)[0], alternatives(ir, op));
    let select = |(a, b)| cx.builder.op(Opcode::Select, &[condition, a, b]);
    Some(Replacement(then.into_iter().zip(otherwise).map(select).collect()))
}

fn bodies(ir: &Ir, op: Op) -> impl Iterator<Item = Block> {
    ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).copied()
}

fn yielded(ir: &Ir, body: Block) -> Values {
    ir.yielded(body).iter().map(|&value| ir.resolve(value)).collect()
}

/// The results of an `If` or a `Rare` when its condition holds, and when it does not.
fn alternatives(ir: &Ir, op: Op) -> [Values; 2] {
    let mut yields = bodies(ir, op).map(|body| yielded(ir, body));
    [yields.next().unwrap_or_default(), yields.next().unwrap_or(ir.operands(op)[1..].into())]
}

/// Moves the ops of `body` to the builder, and gives what it yields.
pub fn splice(builder: &mut Builder, body: Block, arguments: &[Value]) -> Values {
    let ir = &mut *builder.ir;
    for (parameter, &argument) in ir.take_arguments(body).into_iter().zip(arguments) {
        ir.replace(parameter, argument);
    }
    let values = yielded(ir, body);
    let count = ir.ops(body).len() - 1;
    let moved: Vec<Op> = ir.ops_mut(body).drain(..count).collect();
    ir.ops_mut(builder.cursor.block).extend(moved);
    values
}

fn known_branch(builder: &mut Builder, op: Op) -> Option<Values> {
    let holds = builder.ir.constant(builder.ir.operands(op)[0])?.bits != 0;
    let taken = bodies(builder.ir, op).nth(usize::from(!holds));
    Some(match taken {
        Some(body) => splice(builder, body, &[]),
        None => builder.ir.operands(op)[1..].into(),
    })
}

/// Drops the results that are unused, or the same either way.
fn prune_branch(builder: &mut Builder, op: Op) -> Option<Values> {
    let [then, otherwise] = alternatives(builder.ir, op);
    let known = |(index, result)| match then[index] == otherwise[index] {
        true => Some(then[index]),
        false => (builder.ir.use_count(result) == 0).then_some(result),
    };
    let dropped: Vec<_> = builder.ir.results(op).enumerate().map(known).collect();
    dropped.iter().any(Option::is_some).then(|| rebuild(builder, op, 1, &dropped))
}

/// A `For` that runs once or never.
fn short_loop(builder: &mut Builder, op: Op) -> Option<Values> {
    let ir = &*builder.ir;
    let operands = Values::from_slice(ir.operands(op));
    let unsigned = ir[op].imm == Imm::Int(IntPredicate::Ult);
    let number = |index: usize| {
        let constant = ir.constant(operands[index])?;
        Some(if unsigned { i128::from(constant.bits) } else { constant.signed().into() })
    };
    if operands[0] == operands[1] || number(0)? >= number(1)? {
        return Some(operands[3..].into());
    }
    let next = number(0)? + number(2)?;
    let wraps = next >= 1 << (ir.ty(operands[0]).bits() - u32::from(!unsigned));
    let body = bodies(ir, op).next().filter(|_| number(1) <= Some(next) && !wraps)?;
    Some(splice(builder, body, &[&operands[..1], &operands[3..]].concat()))
}

/// Drops the carried values that never change, or that nothing reads.
fn prune_loop(builder: &mut Builder, op: Op) -> Option<Values> {
    let ir = &mut *builder.ir;
    let body = bodies(ir, op).next()?;
    let (initial, next) = (Values::from_slice(&ir.operands(op)[3..]), yielded(ir, body));
    let known = |(index, result)| {
        let carried = ir.arguments(body)[index + 1];
        let unread = ir.use_count(result) == 0 && ir.use_count(carried) == 0;
        (unread || [carried, initial[index]].contains(&next[index])).then_some(initial[index])
    };
    let dropped: Vec<_> = ir.results(op).enumerate().map(known).collect();
    if dropped.iter().all(Option::is_none) {
        return None;
    }
    let locations = ir.argument_locations(body).to_vec();
    let replacements = std::iter::once(&None).chain(&dropped);
    for ((old, location), known) in
        ir.take_arguments(body).into_iter().zip(locations).zip(replacements)
    {
        let new = known.unwrap_or_else(|| ir.add_argument(body, ir.ty(old), location));
        ir.replace(old, new);
    }
    Some(rebuild(builder, op, 3, &dropped))
}

/// A copy of `op` without the results whose values `dropped` gives. Its operands after the first
/// `leading` go with its results, and so does what its regions yield.
fn rebuild(builder: &mut Builder, op: Op, leading: usize, dropped: &[Option<Value>]) -> Values {
    let kept = |values: &[Value]| -> Values {
        values.iter().zip(dropped).filter(|pair| pair.1.is_none()).map(|pair| *pair.0).collect()
    };
    let ir = &mut *builder.ir;
    for body in bodies(ir, op).collect::<Vec<_>>() {
        let last = ir.ops(body)[ir.ops(body).len() - 1];
        ir.set_operands(last, &kept(ir.operands(last)));
    }
    let (fixed, paired) = ir.operands(op).split_at(leading);
    let operands = [fixed, &kept(paired)].concat();
    let results = kept(&ir.results(op).collect::<Values>());
    let (opcode, imm, details) = (ir[op].opcode, ir[op].imm, ir[op].details.take());
    let new = builder.typed(opcode, imm, &operands, &builder.types(&results));
    builder.ir[new].details = details;
    let mut results = builder.ir.results(new);
    dropped.iter().filter_map(|known| known.or_else(|| results.next())).collect()
}
