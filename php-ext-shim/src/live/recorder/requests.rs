//! Copies the run of an entry script as one call.

use super::Recorder;
use crate::live::capture::Capture;
use crate::live::sampler::Motive;

impl Recorder {
    pub fn is_in_project(&self, file: &[u8]) -> bool {
        crate::filter::relative(&self.link.settings.root, file).is_some()
    }

    pub fn start_script(&mut self, index: usize, is_web: bool) {
        if self.functions.all[index].count_call(index, &mut self.ring) {
            let capture = Box::new(Capture::new(self.link.settings.limits, Motive::Spot));
            self.requests.start(index, capture, is_web);
        }
    }

    /// `ending` stands for the method and the status.
    pub fn finish_script(&mut self, ending: u64) {
        let Some((index, signature, mut capture)) = self.requests.finish(ending) else { return };
        if self.push(index, signature, &mut capture) {
            self.requests.remember(signature);
        }
    }
}
