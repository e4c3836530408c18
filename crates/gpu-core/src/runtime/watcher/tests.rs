use std::sync::atomic::{AtomicU32, Ordering};
use std::task::{Context, Wake};
use std::time::Duration;

use super::*;

const AMPLE: Duration = Duration::from_secs(10);

/// Work whose end the test decides.
#[derive(Default)]
struct Work {
    outcome: Mutex<Option<Result<()>>>,
    looks: AtomicU32,
}

struct Task {
    work: Arc<Work>,
    future: Awaited<'static, ()>,
}

struct Bell<F>(F);

impl<F: Fn()> Wake for Bell<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

impl Task {
    fn new() -> Self {
        let work = Arc::new(Work::default());
        let watched = work.clone();
        let future = Box::pin(until(move || {
            watched.looks.fetch_add(1, Ordering::Relaxed);
            watched.outcome.lock().clone().transpose().map(|ended| ended.is_some())
        }));
        Self { work, future }
    }

    fn poll(&mut self, on_wake: impl Fn() + Send + Sync + 'static) -> Poll<Result<()>> {
        self.future.as_mut().poll(&mut Context::from_waker(&Arc::new(Bell(on_wake)).into()))
    }

    /// Polls it while it waits, and gives the wakes that follow.
    fn wakes(&mut self) -> Receiver<()> {
        let (bell, wakes) = mpsc::channel();
        assert!(self.poll(move || _ = bell.send(())).is_pending());
        wakes
    }

    fn end(&self, outcome: Result<()>) {
        *self.work.outcome.lock() = Some(outcome);
    }
}

#[test]
fn only_the_latest_waker_is_woken_and_only_at_the_end() {
    let mut task = Task::new();
    let (old, new) = (task.wakes(), task.wakes());
    assert!(new.recv_timeout(Duration::from_millis(100)).is_err());
    task.end(Err(Error::InCallback));
    new.recv_timeout(AMPLE).unwrap();
    assert!(matches!(task.poll(|| ()), Poll::Ready(Err(Error::InCallback))));
    assert!(old.try_recv().is_err() && new.try_recv().is_err());
}

#[test]
fn a_long_wait_takes_few_looks() {
    let mut task = Task::new();
    let _wakes = task.wakes();
    thread::sleep(Duration::from_millis(200));
    assert!(task.work.looks.load(Ordering::Relaxed) < 2000);
}

#[test]
fn neither_a_slow_future_nor_a_panic_holds_up_another() {
    let [mut slow, mut faulty, mut quick] = [(); 3].map(|()| Task::new());
    let _wakes = slow.wakes();
    assert!(faulty.poll(|| panic!("this ends only the waker")).is_pending());
    let wakes = quick.wakes();
    faulty.end(Ok(()));
    quick.end(Ok(()));
    wakes.recv_timeout(AMPLE).unwrap();
    assert!(matches!(quick.poll(|| ()), Poll::Ready(Ok(()))));
}

#[test]
fn a_dropped_future_lets_go_of_its_work_and_its_waker() {
    let mut task = Task::new();
    let (wakes, work) = (task.wakes(), Arc::downgrade(&task.work));
    drop(task);
    assert_eq!(wakes.recv_timeout(AMPLE), Err(mpsc::RecvTimeoutError::Disconnected));
    assert!(work.upgrade().is_none());
}
