//! Copies the run of an entry script as one call.

use super::Recorder;
use crate::record::capture::Capture;
use crate::record::functions::bump;
use crate::record::sampler::Reason;
use crate::ring::FunctionCounter;

impl Recorder {
    pub fn is_in_project(&self, file: &[u8]) -> bool {
        crate::filter::relative(&self.link.settings.root, file).is_some()
    }

    pub fn start_script(&mut self, index: usize, is_web: bool) {
        bump(self.ring.memory.function_counter(index, FunctionCounter::Calls));
        if self.functions.all[index].announce(index, &mut self.ring) {
            let capture = Box::new(Capture::new(self.link.settings.limits, Reason::Periodic));
            self.requests.start(index, capture, is_web);
            if is_web {
                self.join_shared_set();
            }
        }
    }

    /// `ending` stands for the method and the status.
    pub fn finish_script(&mut self, ending: u64) {
        let Some((index, mut capture)) = self.requests.open.take() else { return };
        let ending = crate::hash::mix(self.functions.all[index].key, ending);
        let Some(signature) = self.requests.judge(ending, self.shared_set.as_ref()) else { return };
        if self.push(index, signature, &mut capture) {
            return self.requests.remember(signature, ending, self.shared_set.as_ref());
        }
        for (function, feature, _) in self.requests.news.drain(..) {
            self.functions.all[function].sampler.unsettle(feature);
            self.is_fresh = true;
        }
    }
}
