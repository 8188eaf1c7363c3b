//! The ring's protocol under every interleaving and memory order that loom can produce.

use asis_shim::ring::{Memory, Position, Reader, Writer};
use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering;

/// Two of the messages below fit, and the third wraps around.
const CAPACITY: usize = 13;

struct Shared {
    positions: [AtomicU64; 2],
    bytes: Vec<UnsafeCell<u8>>,
}

#[derive(Clone)]
struct Model {
    shared: Arc<Shared>,
    /// Replaces every ordering, to show that the model notices.
    weakened: Option<Ordering>,
}

#[allow(unsafe_code)]
impl Memory for Model {
    fn capacity(&self) -> usize {
        CAPACITY
    }

    fn load(&self, position: Position, order: Ordering) -> u64 {
        self.shared.positions[position as usize].load(self.weakened.unwrap_or(order))
    }

    fn store(&self, position: Position, value: u64, order: Ordering) {
        self.shared.positions[position as usize].store(value, self.weakened.unwrap_or(order));
    }

    fn copy_in(&self, offset: usize, bytes: &[u8]) {
        for (cell, byte) in self.shared.bytes[offset..].iter().zip(bytes) {
            // SAFETY: loom panics before handing out the pointer if the access would race.
            cell.with_mut(|target| unsafe { *target = *byte });
        }
    }

    fn copy_out(&self, offset: usize, bytes: &mut [u8]) {
        for (cell, byte) in self.shared.bytes[offset..].iter().zip(bytes) {
            // SAFETY: loom panics before handing out the pointer if the access would race.
            *byte = cell.with(|source| unsafe { *source });
        }
    }
}

fn exchange(weakened: Option<Ordering>) {
    loom::model(move || {
        let bytes = (0..CAPACITY).map(|_| UnsafeCell::new(0)).collect();
        let shared = Arc::new(Shared { positions: [AtomicU64::new(0), AtomicU64::new(0)], bytes });
        let memory = Model { shared, weakened };
        let mut writer = Writer::new(memory.clone());
        let php = loom::thread::spawn(move || {
            let messages = (1..=4).map(|number| vec![number, number + 100]);
            messages.filter(|message| writer.push(&[&message[..1], &message[1..]])).collect()
        });
        let mut reader = Reader::new(memory);
        let mut received: Vec<Vec<u8>> = (0..3).filter_map(|_| reader.pop().unwrap()).collect();
        let accepted: Vec<Vec<u8>> = php.join().unwrap();
        received.extend(std::iter::from_fn(|| reader.pop().unwrap()));
        assert!(accepted.len() >= 2, "an empty ring has room for two");
        assert_eq!(received, accepted);
    });
}

#[test]
fn every_accepted_message_arrives_whole_once_and_in_order() {
    exchange(None);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_catches_a_ring_with_relaxed_ordering() {
    exchange(Some(Ordering::Relaxed));
}
