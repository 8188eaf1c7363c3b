//! From the bytes in a ring to the model.

mod common;

use asis_shim::session::Limits;
use asis_shim::wire::{self, Item, Tag, function_flags};
use asis_tracer::ProjectRoot;
use asis_tracer::message::Message;
use asis_tracer::model::*;
use asis_tracer::recording::{decode_call, encode_call};
use common::{Wire, on_large_stack, seeded};
use proptest::prelude::*;

fn function(flags: u32) -> Function {
    match Message::decode(&Wire::function(0, "f", flags).0, &ProjectRoot::new(b"/app")) {
        Some(Message::Function { function, .. }) => function,
        _ => panic!("the announcement is sound"),
    }
}

fn decode(wire: &Wire) -> Option<Call> {
    let root = ProjectRoot::new(b"/app");
    match Message::decode(&wire.0, &root)? {
        Message::Call(call) => call.decode(&function(0), &root),
        _ => None,
    }
}

fn call() -> Wire {
    Wire::call(0, 7)
}

fn returning() -> Wire {
    call().item(Item::Outcome).item(Item::Return)
}

/// Has the root in every kind of text.
#[rustfmt::skip]
fn full_call() -> Wire {
    call()
        .item(Item::This).mention(1)
        .item(Item::Class).text("/app")
        .item(Item::Argument).tag(Tag::Map).number(1).text("/app").text("/app")
        .item(Item::NamedArgument).text("/app").text("/app")
        .item(Item::Variable).int(wire::VariableKind::Setting as i64).text("/app").text("/app")
        .object(1, "/app").item(Item::State).text("zone").text("/app")
        .item(Item::Send).text("/app")
        .item(Item::Outcome)
        .item(Item::Fatal).text("/app")
        .item(Item::Yield).text("/app").mention(2)
        .item(Item::Printed).text("/app")
        .item(Item::Warning).int(2).text("/app")
        .item(Item::Released).int(1)
        .object(2, "/app").item(Item::Property).text("/app").tag(Tag::Enum).bytes("/app").bytes("A")
}

#[test]
fn a_function_gets_its_kind_visibility_and_relative_file() {
    use function_flags::*;
    for (flags, kind, visibility) in [
        (0, FunctionKind::Function, Visibility::Public),
        (METHOD | PRIVATE, FunctionKind::Method, Visibility::Private),
        (METHOD | STATIC | PROTECTED, FunctionKind::StaticMethod, Visibility::Protected),
        (METHOD | CONSTRUCTOR, FunctionKind::Constructor, Visibility::Public),
    ] {
        let function = function(flags);
        assert_eq!((function.kind, function.visibility), (kind, visibility));
        assert_eq!(function.file, b"src/a.php");
        assert!(function.parameters[0].is_sensitive && function.parameters[1].is_variadic);
    }
}

#[test]
fn positional_arguments_are_named_after_parameters_or_positions() {
    let wire = (0..3).fold(call(), |wire, int| wire.item(Item::Argument).int(int));
    let call =
        decode(&wire.item(Item::NamedArgument).text("x").int(3).item(Item::Outcome)).unwrap();
    let names: Vec<_> = call.given.arguments.iter().map(|it| (&it.name[..], it.by_name)).collect();
    assert_eq!(names, [(&b"first"[..], false), (b"1", false), (b"2", false), (b"x", true)]);
    assert_eq!(call.outcome.ending, Ending::Suspended);
}

#[test]
fn the_root_is_marked_in_every_text() {
    let count = |bytes: &[u8], part| memchr::memmem::find_iter(bytes, part).count();
    let stored = encode_call(&decode(&full_call()).unwrap());
    assert_eq!(count(&stored, &b"/app"[..]), 0);
    assert_eq!(count(&stored, ROOT_MARK), count(&full_call().0, b"/app"));
}

#[test]
fn an_array_keeps_its_state_and_loses_keys_that_are_implied() {
    let wire = returning().tag(Tag::ArrayState).int(9).number(1).tag(Tag::Map).number(2);
    let wire = wire.int(0).tag(Tag::Enum).bytes("Suit").bytes("Hearts").int(1).int(i64::MIN);
    let values = vec![Value::Enum(b"Suit::Hearts".into()), Value::Int(i64::MIN)];
    let array = Array { keys: vec![], values, next_index: Some(9), position: 1 };
    assert_eq!(decode(&wire).unwrap().outcome.ending, Ending::Return(Value::Array(array.into())));
}

#[test]
fn strictness_is_kept_only_for_a_type_error() {
    for (class, kept) in [("TypeError", true), ("ValueError", false)] {
        let wire = call().item(Item::Strict).item(Item::Outcome).item(Item::Throw).mention(1);
        assert_eq!(decode(&wire.object(1, class)).unwrap().given.strict, kept);
    }
}

#[test]
fn gaps_are_sorted_and_named_once() {
    let gaps = [wire::Gap::Late, wire::Gap::Output, wire::Gap::Late];
    let wire = gaps.iter().fold(returning().int(1), |to, &gap| to.item(Item::Gap).int(gap as i64));
    assert_eq!(decode(&wire).unwrap().outcome.gaps, [Gap::Output, Gap::Late]);
}

#[test]
fn a_call_that_makes_no_sense_is_refused() {
    let given = || call().item(Item::This).mention(1).object(1, "A").item(Item::Outcome);
    assert!(decode(&given().object(3, "C").object(1, "A").object(2, "B")).is_some());
    for (fault, wire) in [
        ("no outcome", call().item(Item::Argument).int(1)),
        ("two endings", returning().int(1).item(Item::Exit).int(0)),
        ("an argument in the outcome", given().item(Item::Argument).int(1)),
        ("a property of nothing", given().item(Item::Property).text("a").int(1)),
        ("a claimed count", returning().tag(Tag::List).number(u64::MAX).int(1)),
        ("a claimed length", returning().tag(Tag::Text).number(u64::MAX)),
        ("node 0", returning().mention(0)),
        ("a missing node", given().item(Item::Return).mention(2)),
        ("given late", call().item(Item::This).mention(1).item(Item::Outcome).object(1, "A")),
        ("given out of order", call().object(2, "B").object(1, "A").item(Item::Outcome)),
        ("a skipped id", given().object(3, "C")),
        ("a node twice", given().object(1, "A").object(1, "A")),
        ("a new node released", given().object(2, "B").item(Item::Released).int(2)),
    ] {
        assert_eq!(decode(&wire), None, "{fault}");
    }
}

#[test]
fn nesting_is_bounded_on_the_wire_and_in_storage() {
    on_large_stack(|| {
        let nested =
            |depth| (0..depth).fold(returning(), |to, _| to.tag(Tag::List).number(1)).int(1);
        assert!(decode(&nested(Limits::MAX.depth + 1)).is_none());
        let mut deepest = decode(&nested(Limits::MAX.depth)).unwrap();
        assert!(decode_call(&encode_call(&deepest)).unwrap() == deepest);

        let Ending::Return(value) = deepest.outcome.ending else { panic!("it returns") };
        let deeper = Array { values: vec![value], ..Array::default() };
        deepest.outcome.ending = Ending::Return(Value::Array(deeper.into()));
        let error = decode_call(&encode_call(&deepest)).map(drop).unwrap_err();
        assert!(error.to_string().contains("nested too deeply"), "{error}");
    });
}

/// Random bytes seldom get past the first item, so most inputs are a sound call with a few changed.
fn garbled() -> impl Strategy<Value = Wire> {
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..24_u8), 1..4);
    let edited = edits.prop_map(|edits| {
        let mut wire = full_call();
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut wire.0) = byte);
        wire
    });
    let random = (1..4_u8, any::<Vec<u8>>()).prop_map(|(kind, rest)| [vec![kind], rest].concat());
    prop_oneof![3 => edited, 1 => random.prop_map(Wire)]
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn garbled_bytes_give_nothing_or_a_call_that_can_be_stored(wire in garbled()) {
        if let Some(call) = decode(&wire) {
            prop_assert_eq!(decode_call(&encode_call(&call)).unwrap(), call);
        }
    }
}
