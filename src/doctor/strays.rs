//! Processes that left their server's group, as daemons do. Linux hands them to us when their parent ends.

use std::fs;

use rustix::process::{Pid, Signal, WaitOptions, getpgrp, getpid, kill_process, waitpid};

pub(super) struct Strays {
    /// Our own group and those of the children that we were started with, such as the `tee` in `> >(tee log)`.
    spared_groups: Vec<Pid>,
}

struct Child {
    id: Pid,
    group: Pid,
}

impl Strays {
    pub fn adopt() -> Self {
        // Where this fails there are no strays to find, and the groups are still ended.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { spared_groups: children().map(|child| child.group).chain([getpgrp()]).collect() }
    }

    /// A generation at a time, since each one's children become ours as it ends.
    pub fn end(&self) {
        loop {
            let strays = children().filter(|child| !self.spared_groups.contains(&child.group));
            let killed: Vec<Child> = strays.filter(|child| kill_process(child.id, Signal::KILL).is_ok()).collect();
            if killed.iter().filter(|child| waitpid(Some(child.id), WaitOptions::empty()).is_ok()).count() == 0 {
                return;
            }
        }
    }
}

fn children() -> impl Iterator<Item = Child> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok().filter(|number| *number > 0)?);
    // A `/proc` from outside our namespace numbers processes differently.
    let is_ours = fs::read_link("/proc/self").is_ok_and(|this| pid(&this.to_string_lossy()) == Some(getpid()));
    let entries = fs::read_dir("/proc").ok().filter(|_| is_ours).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // ID (NAME) STATE PARENT GROUP …
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1).map(pid);
        let (parent, group) = (fields.next()??, fields.next()??);
        (parent == getpid()).then_some(Child { id, group })
    })
}
