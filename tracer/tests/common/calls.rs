//! Generates any [`Call`].

use asis_tracer::model::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

fn text() -> impl Strategy<Value = Text> {
    vec(any::<u8>(), 0..12)
}

fn value() -> BoxedStrategy<Value> {
    let leaf = prop_oneof![
        select(vec![Value::Null, Value::Unset, Value::Bool(false), Value::Bool(true)]),
        any::<i64>().prop_map(Value::Int),
        any::<u64>().prop_map(Value::Float),
        text().prop_map(Value::Text),
        text().prop_map(Value::Enum),
        any::<u32>().prop_map(Value::Node),
    ];
    let values = leaf.prop_recursive(4, 24, 4, |inner| {
        let key = prop_oneof![any::<i64>().prop_map(Key::Int), text().prop_map(Key::Text)];
        let parts = (vec((key, inner), 0..4), any::<(Option<i64>, u32)>());
        parts.prop_map(|(entries, (next_index, position))| {
            let (keys, values) = entries.into_iter().unzip();
            Value::Array(Box::new(Array { keys, values, next_index, position }))
        })
    });
    values.boxed()
}

fn nodes() -> BoxedStrategy<Vec<Node>> {
    use NodeKind::*;
    let kind = select(vec![Object, Closure, Reference, Opaque]);
    let state = vec((any::<char>().prop_map(String::from), value()), 0..2);
    let node = (any::<u32>(), kind, text(), state, vec((text(), value()), 0..3)).prop_map(
        |(id, kind, label, state, properties)| Node { id, kind, label, state, properties },
    );
    vec(node, 0..3).boxed()
}

fn function() -> BoxedStrategy<Function> {
    let kinds = {
        use FunctionKind::*;
        select(vec![Function, Method, StaticMethod, Constructor])
    };
    let visibility = select(vec![Visibility::Public, Visibility::Protected, Visibility::Private]);
    let parameter =
        (text(), any::<bool>(), any::<bool>()).prop_map(|(name, is_variadic, is_sensitive)| {
            Parameter { name, is_variadic, is_sensitive }
        });
    let parts =
        (text(), text(), any::<(u32, u32, bool)>(), kinds, visibility, vec(parameter, 0..3));
    let function = parts.prop_map(|(name, file, rest, kind, visibility, parameters)| {
        let (first_line, last_line, is_generator) = rest;
        Function { name, file, first_line, last_line, kind, visibility, is_generator, parameters }
    });
    function.boxed()
}

fn given() -> BoxedStrategy<Given> {
    let argument = (text(), any::<bool>(), value()).prop_map(|(name, by_name, value)| Argument {
        name,
        by_name,
        value,
    });
    let state = vec((text().prop_map(Root::Setting), value()), 0..2);
    let receiver = (option::of(value()), option::of(text()), any::<bool>(), any::<bool>());
    let parts = (receiver, vec(argument, 0..3), vec(value(), 0..2), state, nodes());
    let given = parts.prop_map(|(receiver, arguments, sends, state, nodes)| {
        let (this, class, via_parent, strict) = receiver;
        Given { this, class, via_parent, strict, arguments, sends, state, nodes }
    });
    given.boxed()
}

fn outcome() -> BoxedStrategy<Outcome> {
    use Gap::*;
    let ending = prop_oneof![
        Just(Ending::Suspended),
        value().prop_map(Ending::Return),
        value().prop_map(Ending::Throw),
        any::<i64>().prop_map(Ending::Exit),
        text().prop_map(Ending::Fatal),
    ];
    let effect = prop_oneof![
        text().prop_map(Effect::Printed),
        (any::<u32>(), text()).prop_map(|(level, message)| Effect::Warning { level, message }),
    ];
    let gap = select(vec![Output, Generator, Delegation, Late, Destructor, Fiber, OpenBuffer]);
    let yields = vec((value(), value()), 0..2);
    let parts =
        (ending, yields, vec(effect, 0..3), nodes(), vec(any::<u32>(), 0..2), vec(gap, 0..2));
    let outcome = parts.prop_map(|(ending, yields, effects, nodes, released, gaps)| Outcome {
        ending,
        yields,
        effects,
        nodes,
        released,
        gaps,
    });
    outcome.boxed()
}

pub fn any_call() -> impl Strategy<Value = Call> {
    (function(), any::<u64>(), given(), outcome()).prop_map(
        |(function, signature, given, outcome)| Call { function, signature, given, outcome },
    )
}
