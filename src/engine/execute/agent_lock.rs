//! The lock that an agent takes before it rewrites a config: a folder named `FILE.lock`.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::engine::home::{Event, Home};

/// The agent refreshes a lock that it holds, and itself takes over one that is older than this.
const STALE_AFTER: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

pub struct AgentLock(PathBuf);

impl AgentLock {
    /// `receipt` is where we note which folder is ours, so that after a crash we don't wait for ourselves.
    pub fn take(home: &Home, file: &Path, receipt: &Path) -> io::Result<Self> {
        let path = file.with_added_extension("lock");
        let identity =
            |metadata: &fs::Metadata| format!("{} {} {}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        let (started, mut told) = (Instant::now(), false);
        loop {
            match fs::create_dir(&path) {
                Ok(()) => {
                    let lock = Self(path);
                    fs::write(receipt, identity(&lock.0.metadata()?))?;
                    return Ok(lock);
                }
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
                Err(_) if started.elapsed() > LONGEST_WAIT => {
                    return Err(io::Error::new(
                        ErrorKind::ResourceBusy,
                        format!("the agent still holds {}", path.display()),
                    ));
                }
                Err(_) => {}
            }
            let abandoned = path.metadata().is_ok_and(|held| {
                held.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE_AFTER))
                    || fs::read_to_string(receipt).is_ok_and(|ours| ours == identity(&held))
            });
            if !abandoned || fs::remove_dir(&path).is_err() {
                if !std::mem::replace(&mut told, true) {
                    home.tell(Event::Note(&format!("Waiting for the agent to release {}…", path.display())));
                }
                std::thread::sleep(POLL);
            }
        }
    }
}

impl Drop for AgentLock {
    fn drop(&mut self) {
        // One that stays goes stale by itself.
        let _ = fs::remove_dir(&self.0);
    }
}
