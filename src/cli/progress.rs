//! A spinner on stderr for work that takes over a second. Anywhere but on a terminal there is none.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

pub struct Progress {
    enabled: bool,
    /// Hidden until it has been there for a while.
    spinner: Arc<Mutex<Option<Arc<ProgressBar>>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    pub fn new() -> Self {
        Self { enabled: std::io::stderr().is_terminal(), spinner: Arc::default() }
    }

    pub fn show(&self, what: &str) {
        if self.enabled {
            locked(&self.spinner).get_or_insert_with(|| self.start()).set_message(crate::text::presentable(what));
        }
    }

    fn start(&self) -> Arc<ProgressBar> {
        let spinner = Arc::new(ProgressBar::new_spinner());
        spinner.set_draw_target(ProgressDrawTarget::hidden());
        let (current, this) = (Arc::clone(&self.spinner), Arc::clone(&spinner));
        // Without a thread there is no spinner, which loses nothing.
        let _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(PATIENCE);
            if let Some(spinner) = locked(&current).as_ref().filter(|current| Arc::ptr_eq(current, &this)) {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                spinner.enable_steady_tick(TICK);
            }
        });
        spinner
    }

    pub fn clear(&self) {
        locked(&self.spinner).take().iter().for_each(|spinner| spinner.finish_and_clear());
    }
}
