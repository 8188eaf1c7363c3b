//! Sessions, against writers that play the part of PHP.

mod common;

use asis_shim::filter::Filter;
use asis_shim::ring::{FunctionCounter, Mapped, Memory, Position, ProcessCounter, Writer};
use asis_shim::session::{Limits, SETTINGS_FILE, Settings};
use asis_shim::wire::Item;
use asis_tracer::recording::{Counts, Loss, Losses, Reader, Record};
use asis_tracer::session::{Session, Summary};
use common::records::keyring;
use common::{Wire, seeded};
use memmap2::MmapRaw;
use proptest::prelude::*;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

const CAPACITY: usize = 4096;
const LONG: Duration = Duration::from_secs(60);

fn settings() -> Settings {
    Settings {
        root: b"/app".into(),
        filter: Filter::default(),
        limits: Limits::default(),
        secret_names: None,
        overhead: None,
    }
}

fn start() -> (Session, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    (Session::start(&settings(), &keyring().public(), file.reopen().unwrap()).unwrap(), file)
}

fn records(file: &NamedTempFile) -> Vec<Record> {
    Reader::open(file.path(), &keyring()).unwrap().map(Result::unwrap).collect()
}

/// A ring that is not yet in sight of any tracer.
#[allow(unsafe_code)]
fn draft(path: &Path) -> Writer<Mapped<MmapRaw>> {
    let file = File::create_new(path).unwrap();
    let length = Mapped::<MmapRaw>::HEADER_BYTES + CAPACITY;
    file.set_len(length as u64).unwrap();
    file.lock_shared().unwrap();
    let mapping = MmapRaw::map_raw(&file).unwrap();
    let base = mapping.as_mut_ptr();
    // SAFETY: the mapping starts at a page and covers the whole file until it is dropped.
    let memory = unsafe { Mapped::new(mapping, base, length) }.unwrap();
    memory.initialise(1);
    Writer::new(memory)
}

/// A process that has announced one function.
fn process(session: &Session, number: usize) -> Writer<Mapped<MmapRaw>> {
    let path = session.folder().join(number.to_string());
    let mut ring = draft(&path);
    ring.memory.process_counter(ProcessCounter::Functions).store(1, Relaxed);
    assert!(ring.push(&[&Wire::function(0, "f", 0).0]));
    fs::rename(&path, path.with_extension("ring")).unwrap();
    ring
}

fn call(signature: u64, argument: i64) -> Vec<u8> {
    Wire::call(0, signature).item(Item::Argument).int(argument).item(Item::Outcome).0
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + LONG;
    while !is_done() {
        assert!(Instant::now() < deadline, "it did not happen");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn listed(losses: &Losses) -> Vec<(Loss, u64)> {
    losses.iter().collect()
}

#[test]
fn the_folder_admits_other_users_but_hides_its_name_and_is_removed() {
    let (session, _file) = start();
    let inner = session.folder().to_owned();
    let (outer, file) = (inner.parent().unwrap(), inner.join(SETTINGS_FILE));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o7777;
    assert_eq!([outer, &inner, &file].map(mode), [0o711, 0o1733, 0o644]);
    assert_eq!(Settings::decode(&fs::read(&file).unwrap()), Some(settings()));
    assert!(File::open(&file).unwrap().try_lock_shared().is_err());
    assert_eq!(session.finish(LONG).unwrap(), Summary::default());
    assert!(!outer.exists());
}

#[test]
fn many_processes_add_to_the_counts_but_not_to_what_is_kept() {
    let (session, file) = start();
    for number in 0..200 {
        let mut ring = process(&session, number);
        ring.memory.function_counter(0, FunctionCounter::Calls).store(10, Relaxed);
        assert!(ring.push(&[&call(1, -1)]) && ring.push(&[&call(1, number as i64)]));
    }
    let expected =
        Summary { processes: 200, functions: 1, calls: 2000, kept: 64, ..Summary::default() };
    assert_eq!(session.finish(LONG).unwrap(), expected);
    let (mut total, mut kept) = (Counts::default(), 0);
    for record in records(&file) {
        match record {
            Record::Tally { counts, .. } => total += counts,
            Record::Call(_) => kept += 1,
            _ => {}
        }
    }
    assert_eq!((total.calls, kept), (2000, 64));
}

#[test]
fn calls_reach_the_file_while_the_session_goes_on() {
    let (session, file) = start();
    let mut ring = process(&session, 0);
    // Several times the ring's capacity, so that it wraps.
    (0..2000).for_each(|at| wait_until(|| ring.push(&[&call(at / 200, at as i64)])));
    let kept = || records(&file).iter().filter(|record| matches!(record, Record::Call(_))).count();
    wait_until(|| kept() == 64 + 9 * 3);

    let summary = session.finish(Duration::ZERO).unwrap();
    assert_eq!(listed(&summary.losses), [(Loss::StillRunning, 1)]);
    assert!(ring.memory.is_closed());
}

#[test]
fn every_loss_is_counted_and_stored() {
    use Loss::*;
    let (session, file) = start();
    let mut ring = process(&session, 0);
    assert!(ring.push(&[b"\xee"]) && ring.push(&[&Wire::call(5, 0).item(Item::Outcome).0]));
    let counters = {
        use FunctionCounter::*;
        [(0, TooLarge, 1), (0, TooDeep, 2), (0, RingFull, 3), (0, LowMemory, 4), (1, Calls, 5)]
    };
    for (slot, counter, count) in counters {
        ring.memory.function_counter(slot, counter).store(count, Relaxed);
    }
    use ProcessCounter::*;
    for (counter, count) in [(Functions, 2), (UntracedFunctions, 6), (LostSources, 7), (Faults, 1)]
    {
        ring.memory.process_counter(counter).store(count, Relaxed);
    }
    drop(ring);
    process(&session, 1).memory.store(Position::Written, u64::MAX, Release);
    fs::write(session.folder().join("2.no-room"), "").unwrap();

    let of_function = [(TooLarge, 1), (TooDeep, 2), (RingFull, 3), (LowMemory, 4)];
    let of_process = [(UnnamedCall, 5), (UntracedFunction, 6), (LostSource, 7), (Fault, 1)];
    let of_tracer = [(NoRoom, 1), (CorruptRing, 1), (BadMessage, 2)];
    let expected = [&of_function[..], &of_process, &of_tracer].concat();
    assert_eq!(listed(&session.finish(LONG).unwrap().losses), expected);
    let mut stored = Losses::default();
    for record in records(&file) {
        match record {
            Record::Tally { counts, .. } => stored += &counts.losses(),
            Record::Losses(losses) => stored += &losses,
            _ => {}
        }
    }
    assert_eq!(listed(&stored), expected);
}

#[test]
fn links_and_other_files_are_not_taken_for_rings() {
    let (session, _file) = start();
    let inside = |name| session.folder().join(name);
    let target = draft(&inside("target"));
    symlink(inside("target"), inside("soft.ring")).unwrap();
    fs::hard_link(inside("target"), inside("hard.ring")).unwrap();
    nix::unistd::mkfifo(&inside("pipe.ring"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    fs::create_dir(inside("folder.ring")).unwrap();
    for (name, length) in [("short", 10), ("blank", 2 << 20), ("huge", 1 << 32)] {
        File::create(inside(name)).unwrap().set_len(length).unwrap();
        fs::rename(inside(name), inside(name).with_extension("ring")).unwrap();
    }
    let summary = session.finish(LONG).unwrap();
    assert_eq!(listed(&summary.losses), [(Loss::UnreadableRing, 1), (Loss::CorruptRing, 5)]);
    assert_eq!(summary.processes, 0);
    assert!(!target.memory.is_closed());
}

#[test]
fn a_writer_that_truncates_its_ring_harms_no_other() {
    let (session, _file) = start();
    let path = session.folder().join("vandal");
    let _mapped = draft(&path);
    let file = File::options().write(true).open(&path).unwrap();
    fs::rename(&path, path.with_extension("ring")).unwrap();
    let mut other = process(&session, 1);
    wait_until(|| session.gauges().workers.get() == 2);
    file.set_len(0).unwrap();
    wait_until(|| session.gauges().workers.get() == 1);
    assert!(other.push(&[&call(1, 1)]));
    let summary = session.leave().unwrap();
    assert_eq!((summary.kept, listed(&summary.losses)), (1, vec![(Loss::CorruptRing, 1)]));
}

/// Takes the file's header, and fails afterwards.
struct FullDisk(bool);

impl Write for FullDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match std::mem::replace(&mut self.0, true) {
            false => Ok(bytes.len()),
            true => Err(io::ErrorKind::StorageFull.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_stops_the_writers_and_is_reported() {
    let session = Session::start(&settings(), &keyring().public(), FullDisk(false)).unwrap();
    let ring = process(&session, 0);
    wait_until(|| ring.memory.is_closed());
    let error = session.finish(LONG).unwrap_err();
    assert_eq!(format!("{error:#}"), "cannot write the recording: no storage space");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn garbage_in_a_ring_is_a_counted_loss(
        garbage in prop::collection::vec(prop_oneof![3 => Just(0), 1 => any::<u8>()], 1..CAPACITY),
        written in prop_oneof![1..2 * CAPACITY as u64, any::<u64>()],
    ) {
        let (session, _file) = start();
        let path = session.folder().join("garbage");
        let ring = draft(&path);
        ring.memory.copy_in(0, &garbage);
        ring.memory.store(Position::Written, written, Release);
        drop(ring);
        fs::rename(&path, path.with_extension("ring")).unwrap();
        let summary = session.finish(LONG).unwrap();
        prop_assert_eq!((summary.processes, summary.kept), (1, 0));
        prop_assert!(!summary.losses.is_empty());
    }
}
