//! A fixed set of records that uses every stored type, and recordings in memory.

use asis_tracer::keys::Keyring;
use asis_tracer::model::*;
use asis_tracer::recording::{
    Counts, Damage, Error, Header, Loss, Losses, Milestone, Reader, Record, Redactions, Writer,
};

/// The magic and the version.
pub const START_BYTES: usize = 12;
pub const FRAME_HEADER_BYTES: usize = 16;

/// The throw-away key of the samples, for which all these recordings are encrypted.
pub fn keyring() -> Keyring {
    let key = include_str!("../samples/version-2.key").lines().last().unwrap();
    Keyring(vec![key.parse().unwrap()])
}

/// A whole recording that has its head, then one frame for each slice.
pub fn write(frames: &[&[Record]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, &keyring().public()).unwrap();
    for records in frames {
        writer.flush().unwrap();
        records.iter().for_each(|record| writer.write(record).unwrap());
    }
    writer.finish().unwrap();
    bytes
}

pub fn read(bytes: &[u8]) -> Result<(Vec<Record>, Damage), Error> {
    let mut reader = Reader::new(bytes, &keyring())?;
    Ok((reader.by_ref().collect::<Result<_, _>>()?, reader.damage()))
}

/// Those of a sound file's frames. From version 2, the first is the head.
pub fn payloads(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut payloads) = (&file[START_BYTES..], Vec::new());
    while let Some((header, after)) = rest.split_at_checked(FRAME_HEADER_BYTES) {
        let length = u32::from_le_bytes(header[4..8].try_into().unwrap()) as usize;
        payloads.push(after[..length].to_vec());
        rest = &after[length..];
    }
    payloads
}

/// A file with sound checksums around any payloads.
pub fn file_of(version: u32, payloads: &[Vec<u8>]) -> Vec<u8> {
    let mut file = [&b"\x89asis\r\n\x1a"[..], &version.to_le_bytes()].concat();
    for payload in payloads {
        let (length, checksum) = (payload.len() as u32, crc32fast::hash(payload));
        let header = [*b"\xf5frm", length.to_le_bytes(), checksum.to_le_bytes()].concat();
        file.extend([&header[..], &crc32fast::hash(&header).to_le_bytes(), payload].concat());
    }
    file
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

/// What the sample of version 1 holds.
pub fn first_kinds() -> Vec<Record> {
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

pub fn every_kind() -> Vec<Record> {
    let [function, name, key, value] = ["sign", "options", "salt", "pepper"].map(Text::from);
    let candidate = Candidate { holder: 1, function, name, key, value };
    let growth = Record::Growth(vec![Milestone { calls: 9, behaviours: 2 }]);
    [first_kinds(), vec![growth, Record::Root(b"/srv/shop".into()), Record::Candidate(candidate)]]
        .concat()
}
