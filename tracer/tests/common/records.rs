//! A fixed set of records that uses every stored type, and recordings in memory.

use asis_tracer::model::*;
use asis_tracer::recording::{
    Counts, Damage, Error, Header, Loss, Losses, Reader, Record, Redactions, Writer,
};

/// A recording that has one frame for each slice.
pub fn write(frames: &[&[Record]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes).unwrap();
    for records in frames {
        records.iter().for_each(|record| writer.write(record).unwrap());
        writer.flush().unwrap();
    }
    bytes
}

pub fn read(bytes: &[u8]) -> Result<(Vec<Record>, Damage), Error> {
    let mut reader = Reader::new(bytes)?;
    Ok((reader.by_ref().collect::<Result<_, _>>()?, reader.damage()))
}

fn function(kind: FunctionKind, visibility: Visibility) -> Function {
    let parameter = Parameter { name: b"items".into(), is_variadic: true, is_sensitive: false };
    Function {
        name: br"Shop\Cart::total".into(),
        file: b"src/Cart.php".into(),
        first_line: 12,
        last_line: 300,
        kind,
        visibility,
        is_generator: false,
        parameters: vec![parameter],
    }
}

fn call(ending: Ending) -> Call {
    let function = function(FunctionKind::Method, Visibility::Public);
    let outcome = Outcome { ending, ..Outcome::default() };
    Call { function, signature: u64::MAX, given: Given::default(), outcome }
}

pub fn full_call() -> Call {
    let values = vec![
        Value::Null,
        Value::Bool(true),
        Value::Int(-300),
        Value::Float((-0.0_f64).to_bits()),
        Value::Text([ROOT_MARK, b"/\xfe"].concat()),
        Value::Enum(b"Suit::Hearts".into()),
    ];
    let keys = (5..10).map(Key::Int).chain([Key::Text(b"suit".into())]).collect();
    let array = Value::Array(Box::new(Array { keys, values, next_index: Some(20), position: 2 }));
    let kinds = [NodeKind::Object, NodeKind::Closure, NodeKind::Reference, NodeKind::Opaque];
    let nodes = kinds.into_iter().zip(1..).map(|(kind, id)| Node {
        id,
        kind,
        label: br"Shop\Cart".into(),
        state: vec![("value".into(), Value::Node(id % 4 + 1))],
        properties: vec![(b"owner".into(), Value::Unset)],
    });
    let mut call = call(Ending::Return(Value::Int(7)));
    call.given = Given {
        this: Some(Value::Node(1)),
        class: Some(br"Shop\GiftCart".into()),
        via_parent: true,
        strict: false,
        arguments: vec![Argument { name: b"0".into(), by_name: false, value: array }],
        sends: vec![Value::Int(1)],
        state: vec![(Root::Setting(b"precision".into()), Value::Text(b"10".into()))],
        nodes: nodes.collect(),
    };
    call.outcome.yields = vec![(Value::Int(0), Value::Bool(false))];
    call.outcome.effects = vec![
        Effect::Printed(b"Total".into()),
        Effect::Warning { level: 2, message: b"odd".into() },
    ];
    call.outcome.nodes = call.given.nodes[..1].to_vec();
    call.outcome.released = vec![4];
    call.outcome.gaps = {
        use Gap::*;
        vec![Output, Generator, Delegation, Late, Destructor, Fiber, OpenBuffer]
    };
    call
}

pub fn every_kind() -> Vec<Record> {
    use Loss::*;
    let header = Header { asis_version: "0.1.0".into(), started_at: 1_800_000_000 };
    let counts = Counts { calls: 1 << 40, too_large: 1, too_deep: 2, ring_full: 3, low_memory: 4 };
    let tallies = [
        function(FunctionKind::Function, Visibility::Public),
        function(FunctionKind::StaticMethod, Visibility::Protected),
        function(FunctionKind::Constructor, Visibility::Private),
    ];
    let autoloaded = LoadCause::Autoloaded(br"Shop\Cart".into());
    let causes = [LoadCause::CliEntry, LoadCause::WebEntry, LoadCause::Included, autoloaded];
    let (throw, fatal) = (Ending::Throw(Value::Null), Ending::Fatal(b"no memory".into()));
    let endings = [Ending::Suspended, throw, Ending::Exit(3), fatal];
    let mut losses = Losses::default();
    let of_calls = [UnnamedCall, UntracedFunction, LostSource, OverCap];
    let of_rings = [Fault, NoRoom, UnreadableRing, CorruptRing, BadMessage, StillRunning];
    of_calls.into_iter().chain(of_rings).zip(1..).for_each(|(loss, count)| losses.add(loss, count));

    let mut records = vec![Record::Header(header), Record::Call(full_call())];
    records.extend(tallies.map(|function| Record::Tally { function, counts }));
    records.extend(causes.map(|cause| Record::Source(Source { file: b"a.php".into(), cause })));
    records.extend(endings.map(|ending| Record::Call(call(ending))));
    records.push(Record::Losses(losses));
    let secrets = [(b"constant SALT".into(), [(b"sign".into(), 2)].into())].into();
    records.push(Record::Origin(u128::MAX));
    records.push(Record::Redactions(Redactions { was_off: false, calls: 2, secrets }));
    records
}
