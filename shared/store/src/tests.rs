use std::fs;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::{Stream, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use object_store::memory::InMemory;
use object_store::path::Path;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use uuid::Uuid;

use super::*;

const MIB: usize = 1 << 20;
const ID: Uuid = Uuid::from_u128(7);

fn open() -> (TempDir, Store) {
    let home = TempDir::new().unwrap();
    let store = Store::open(&format!("file://{}/new/store", home.path().display())).unwrap();
    (home, store)
}

fn originals(home: &TempDir) -> std::path::PathBuf {
    home.path().join("new/store/originals")
}

fn files(home: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(originals(home)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn content(size: usize) -> Vec<u8> {
    (0..size).map(|at| (at % 251) as u8).collect()
}

fn body(content: &[u8], piece: usize) -> impl Stream<Item = io::Result<Bytes>> + use<> {
    stream::iter(content.chunks(piece).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect::<Vec<_>>())
}

async fn until(holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(5), poll).await.unwrap();
}

#[tokio::test]
async fn gives_back_what_it_kept() {
    for (size, piece) in
        [(0, 1), (10, 3), (MIB, 4096), (MIB + 1, 70_001), (3 * MIB, 3 * MIB), (17 * MIB, MIB)]
    {
        let (home, store) = open();
        let content = content(size);
        let kept = store.keep(ID, body(&content, piece), size as u64, true).await.unwrap();
        assert_eq!(kept, Kept { bytes: size as u64, sha256: Some(Sha256::digest(&content).into()) });
        assert_eq!(files(&home), [ID.to_string()]);

        let streamed: Vec<Bytes> = store.stream(ID).await.unwrap().try_collect().await.unwrap();
        assert!(streamed.concat() == content);

        let mut reader = store.reader(ID).await.unwrap();
        let read = tokio::task::spawn_blocking(move || {
            let mut read = Vec::new();
            reader.read_to_end(&mut read).map(|_| read)
        });
        assert!(read.await.unwrap().unwrap() == content);
    }
}

#[tokio::test]
async fn a_body_that_is_too_large_or_broken_leaves_nothing() {
    for size in [10, 3 * MIB] {
        let (home, store) = open();
        let large = store.keep(ID, body(&content(size), 4096), size as u64 - 1, false).await;
        assert!(matches!(large, Err(KeepError::TooLarge)));
        assert!(files(&home).is_empty());

        let broken = body(&content(size), 4096).chain(stream::iter([Err(io::Error::other("reset"))]));
        assert!(matches!(store.keep(ID, broken, u64::MAX, false).await, Err(KeepError::Body(_))));
        assert!(files(&home).is_empty());
    }
}

#[tokio::test]
async fn a_dropped_upload_leaves_nothing() {
    let (home, store) = open();
    let stalled = body(&content(2 * MIB), 4096).chain(stream::pending());
    tokio::select! {
        _ = store.keep(ID, stalled, u64::MAX, false) => panic!("the body never ends"),
        () = until(|| !files(&home).is_empty()) => {}
    }
    until(|| files(&home).is_empty()).await;
}

#[tokio::test]
async fn an_upload_dropped_after_its_last_byte_leaves_nothing() {
    let (home, store) = open();
    let mut keeping = Box::pin(store.keep(ID, body(b"a,b\n", 4), u64::MAX, false));
    assert!(futures::poll!(&mut keeping).is_pending());
    until(|| files(&home) == [ID.to_string()]).await;
    drop(keeping);
    until(|| files(&home).is_empty()).await;
}

#[tokio::test]
async fn a_failing_store_is_reported() {
    let (home, store) = open();
    fs::write(originals(&home), "not a directory").unwrap();
    for size in [10, 4 * MIB] {
        let kept = store.keep(ID, body(&content(size), 4096), u64::MAX, false).await;
        assert!(matches!(kept, Err(KeepError::Store(_))));
    }
}

#[tokio::test]
async fn delete_takes_a_killed_uploads_files_and_can_be_repeated() {
    let (home, store) = open();
    let other = Uuid::from_u128(8);
    for id in [ID, other] {
        assert_eq!(store.keep(id, body(b"a", 1), 1, false).await.unwrap().sha256, None);
    }
    for attempt in 1..=2 {
        fs::write(originals(&home).join(format!("{ID}#{attempt}")), "half").unwrap();
    }
    store.delete(ID).await.unwrap();
    store.delete(ID).await.unwrap();
    assert_eq!(files(&home), [other.to_string()]);
    assert!(store.stream(ID).await.err().unwrap().is_not_found());
}

#[test]
fn refuses_other_urls() {
    for url in ["/var/store", "file://relative/store", "ftp://host/store", "s3://key:secret@bucket/store"] {
        assert!(matches!(Store::open(url), Err(StoreError::Url)), "{url}");
    }
}

/// A bucket whose objects hold three parts of four bytes.
fn tiny_bucket() -> Store {
    let mut place = Place::bucket(Arc::new(InMemory::new()), Path::default());
    (place.part_bytes, place.most_parts) = (4, Some(3));
    Store(Arc::new(place))
}

async fn sizes(store: &Store) -> Vec<u64> {
    store.0.objects.list(None).map_ok(|object| object.size).try_collect().await.unwrap()
}

#[tokio::test]
async fn a_file_with_more_parts_than_an_object_takes_goes_on_in_the_next() {
    let cases: [(usize, &[u64]); 6] =
        [(0, &[0]), (11, &[11]), (12, &[12, 0]), (13, &[12, 1]), (24, &[12, 12, 0]), (33, &[12, 12, 9])];
    for (size, objects) in cases {
        let (store, content) = (tiny_bucket(), content(size));
        store.keep(ID, body(&content, 5), u64::MAX, false).await.unwrap();
        assert_eq!(sizes(&store).await, objects);
        for start in 0..=size {
            for end in start..=size {
                let pieces = store.read(ID, start as u64..end as u64).await.unwrap();
                assert_eq!(pieces.try_collect::<Vec<_>>().await.unwrap().concat(), content[start..end]);
            }
        }
        store.delete(ID).await.unwrap();
        assert!(sizes(&store).await.is_empty());
    }
}

#[tokio::test]
async fn a_file_of_several_objects_is_whole_or_absent() {
    let store = tiny_bucket();
    assert!(matches!(store.keep(ID, body(&content(40), 1), 39, false).await, Err(KeepError::TooLarge)));
    assert!(sizes(&store).await.is_empty());

    store.keep(ID, body(&content(30), 5), 30, false).await.unwrap();
    store.0.objects.delete(&store.0.path(ID, 2)).await.unwrap();
    assert!(store.stream(ID).await.err().unwrap().is_not_found());
}

#[tokio::test]
async fn an_object_from_a_store_with_no_limit_on_parts_is_read_whole() {
    let store = tiny_bucket();
    store.0.objects.put(&store.0.path(ID, 0), content(30).into()).await.unwrap();
    let pieces: Vec<_> = store.stream(ID).await.unwrap().try_collect().await.unwrap();
    assert_eq!(pieces.concat(), content(30));
    let pieces: Vec<_> = store.read(ID, 10..28).await.unwrap().try_collect().await.unwrap();
    assert_eq!(pieces.concat(), content(30)[10..28]);
}

#[test]
fn an_attachment_of_any_size_fits_in_one_object() {
    let place = Place::bucket(Arc::new(InMemory::new()), Path::default());
    assert_eq!(place.part_bytes_for(50 << 30), place.part_bytes);
    for bytes in [60 << 30, (1 << 40) + 1] {
        assert_eq!(u64::div_ceil(bytes, place.part_bytes_for(bytes) as u64), 10_000);
    }
}

#[tokio::test]
async fn an_attachment_that_its_bundle_lacks_is_an_error_and_leaves_no_object() {
    let (_home, directory) = open();
    for store in [directory, tiny_bucket()] {
        store.keep(bundle(ID), body(&content(8), 5), 8, false).await.unwrap();
        let destination = Store(Arc::new(Place::bucket(Arc::new(InMemory::new()), Path::default())));
        for range in [6..10, 8..10, 9..11, 6..20, 15..20] {
            let copied = store.copy_part(ID, range.clone(), &destination, "a.png").await;
            assert!(matches!(copied, Err(CopyError::From(StoreError::Truncated))), "{range:?}: {copied:?}");
        }
        assert!(sizes(&destination).await.is_empty());
        store.copy_part(ID, 5..8, &destination, "a.png").await.unwrap();
        assert_eq!(sizes(&destination).await, [3]);
    }
}

/// Sizing the file would fail on the missing object.
#[tokio::test]
async fn a_range_of_the_first_object_is_read_without_sizing_the_file() {
    let store = tiny_bucket();
    store.0.objects.put(&store.0.path(ID, 0), content(12).into()).await.unwrap();
    let pieces: Vec<_> = store.read(ID, 2..12).await.unwrap().try_collect().await.unwrap();
    assert_eq!(pieces.concat(), content(12)[2..]);
}
