//! Where closures and anonymous classes are declared, in words that survive moved lines.
//!
//! A closure is `OWNER#N`: the Nth one in the function or file that declares it.

use crate::hash::WordMap;

struct Site {
    label: Box<[u8]>,
    /// Tells a reused address from the code that was there before.
    line: u32,
}

/// Keyed by the address of a closure's opcodes or of a class, so it lasts for one request.
#[derive(Default)]
pub struct Sites {
    known: WordMap<Site>,
    /// Addresses and first lines, in the order of compilation.
    closures: Vec<(u64, u32)>,
}

impl Sites {
    pub fn add_closure(&mut self, address: u64, line: u32) {
        self.closures.push((address, line));
    }

    /// Names the closures that were added since the last call.
    pub fn name_closures(&mut self, owner: &[u8]) {
        let mut closures = std::mem::take(&mut self.closures);
        closures.sort_by_key(|&(_, line)| line);
        for (index, (address, line)) in closures.into_iter().enumerate() {
            self.name(address, line, &[owner, format!("#{}", index + 1).as_bytes()].concat());
        }
    }

    pub fn name(&mut self, address: u64, line: u32, label: &[u8]) {
        self.known.insert(address, Site { label: label.into(), line });
    }

    pub fn label(&self, address: u64, line: u32) -> Option<&[u8]> {
        self.known.get(&address).filter(|site| site.line == line).map(|site| &*site.label)
    }
}
