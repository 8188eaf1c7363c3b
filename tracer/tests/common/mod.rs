//! What the tests of the tracer share: calls, records and ring messages.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod calls;
pub mod records;

use asis_shim::wire::{self, Item, Message, NodeKind, Tag, parameter_flags};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(asis_tracer::STACK_BYTES).spawn(test);
    thread.unwrap().join().unwrap();
}

/// A message in the making.
#[derive(Clone, Debug)]
pub struct Wire(pub Vec<u8>);

impl Wire {
    /// Announces `name($first, ...$rest)`, on lines 3 to 9 of `/app/src/a.php`.
    pub fn function(slot: u64, name: &str, flags: u32) -> Self {
        let head = Self(vec![Message::Function as u8]).number(slot).bytes(name);
        let head = head.bytes("/app/src/a.php").number(3).number(9).number(flags.into());
        let first = head.number(2).bytes("first").number(parameter_flags::SENSITIVE.into());
        first.bytes("rest").number(parameter_flags::VARIADIC.into())
    }

    pub fn call(slot: u64, signature: u64) -> Self {
        Self(vec![Message::Call as u8]).number(slot).number(signature)
    }

    pub fn item(mut self, item: Item) -> Self {
        self.0.push(item as u8);
        self
    }

    pub fn tag(mut self, tag: Tag) -> Self {
        self.0.push(tag as u8);
        self
    }

    pub fn number(mut self, number: u64) -> Self {
        wire::put_number(&mut self.0, number);
        self
    }

    pub fn bytes(mut self, text: &str) -> Self {
        wire::put_text(&mut self.0, text.as_bytes());
        self
    }

    pub fn int(mut self, int: i64) -> Self {
        wire::put_int(&mut self.0, int);
        self
    }

    pub fn text(self, text: &str) -> Self {
        self.tag(Tag::Text).bytes(text)
    }

    pub fn mention(self, id: u64) -> Self {
        self.tag(Tag::Node).number(id)
    }

    pub fn object(self, id: i64, class: &str) -> Self {
        self.item(Item::Node).int(id).int(NodeKind::Object as i64).text(class)
    }
}
