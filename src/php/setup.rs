//! How a PHP is set up by its own ini files, and what that means for recording.

/// Opcache's default passes.
const USUAL_PASSES: u32 = 0x7FFE_BFFF;
const INLINING_PASS: u32 = 1 << 15;

/// What `php -i` prints.
pub struct Setup {
    pub(super) info: String,
    pub(super) version: [u32; 3],
}

/// Something worth knowing before recording.
pub struct Remark {
    pub name: &'static str,
    pub is_warning: bool,
    pub text: String,
}

impl Setup {
    /// A setting's local value, or a line of the general information.
    pub fn value(&self, name: &str) -> Option<&str> {
        let values = |line| str::strip_prefix(line, name)?.strip_prefix(" => ");
        let value = self.info.lines().find_map(values)?.split(" => ").next()?;
        Some(value).filter(|value| !["no value", "(none)"].contains(value))
    }

    pub fn has(&self, extension: &str) -> bool {
        self.info.lines().any(|line| line == extension)
    }

    fn is_on(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| ["On", "1"].contains(&value))
    }

    fn passes(&self) -> u32 {
        let level = self.value("opcache.optimization_level").map(str::to_lowercase);
        let parsed = level.and_then(|level| match level.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => level.parse().ok(),
        });
        parsed.unwrap_or(USUAL_PASSES)
    }

    /// The ini line that keeps opcache's passes as they are, except for inlining.
    pub fn without_inlining(&self) -> String {
        format!("opcache.optimization_level=0x{:X}", self.passes() & !INLINING_PASS)
    }

    pub fn remarks(&self) -> Vec<Remark> {
        let is_cli = self.value("Server API") == Some("Command Line Interface");
        let caches = self.is_on("opcache.enable") && (!is_cli || self.is_on("opcache.enable_cli"));
        let of_opcache =
            [("inlining", self.inlining()), ("jit", self.jit()), ("preload", self.preloading())];
        let others =
            [("installed", self.release()), ("xdebug", self.xdebug()), ("pcov", self.pcov())];
        let all = of_opcache.into_iter().filter(|_| caches).chain(others);
        all.filter_map(|(name, it)| it.map(|(is_warning, text)| Remark { name, is_warning, text }))
            .collect()
    }

    fn inlining(&self) -> Option<(bool, String)> {
        (self.passes() & INLINING_PASS != 0).then(|| {
            let text = format!(
                "opcache inlines functions that return a literal, so `asis attach` misses their \
                 calls; `asis record` turns that off. `asis ext install` sets {}",
                self.without_inlining()
            );
            (self.has("asis"), text)
        })
    }

    fn jit(&self) -> Option<(bool, String)> {
        let is_set =
            |name| self.value(name).is_some_and(|it| !["0", "off", "disable"].contains(&it));
        (is_set("opcache.jit") && is_set("opcache.jit_buffer_size"))
            .then(|| (false, "JIT is configured, and stays on while asis records".into()))
    }

    fn preloading(&self) -> Option<(bool, String)> {
        let script = self.value("opcache.preload")?;
        Some(match self.version >= [8, 4, 0] {
            true => (
                true,
                format!(
                    "PHP 8.4 and 8.5 can crash in Enum::cases() under any observer, asis asleep \
                     included, if the enum was preloaded by opcache_compile_file(). The bug is \
                     PHP's own (php-src pull request 23103). Leave enums out of {script}, or \
                     unset opcache.preload on this server"
                ),
            ),
            false => (false, format!("{script} is preloaded; its functions are recorded as usual")),
        })
    }

    fn release(&self) -> Option<(bool, String)> {
        let (found, own) = (self.value("asis version")?, env!("CARGO_PKG_VERSION"));
        (found != own).then(|| {
            let fix = "run `asis ext install` again, then reload FPM";
            (true, format!("PHP loads the extension of asis {found}, and this is {own}; {fix}"))
        })
    }

    fn xdebug(&self) -> Option<(bool, String)> {
        let mode = self.value("xdebug.mode").filter(|mode| *mode != "off")?;
        let text = format!(
            "Xdebug is on (mode {mode}): it slows PHP, turns JIT off and can change what errors and \
             var_dump() print, which would be locked as behaviour. Set xdebug.mode=off"
        );
        Some((true, text))
    }

    fn pcov(&self) -> Option<(bool, String)> {
        let text = "pcov is on: it takes over the executor, which slows PHP and turns JIT off. \
                    Set pcov.enabled=0 on a server that you record";
        (self.value("PCOV support") == Some("Enabled")).then(|| (false, text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(version: [u32; 3], lines: &[&str]) -> Vec<&'static str> {
        let setup = Setup { info: lines.join("\n"), version };
        setup.remarks().iter().filter(|it| it.is_warning).map(|it| it.name).collect()
    }

    #[test]
    fn preloading_is_a_hazard_from_php_8_4_and_only_where_opcache_runs() {
        let lines = ["opcache.enable => On => On", "opcache.preload => /a.php => /a.php"];
        assert_eq!(warnings([8, 4, 27], &lines), ["preload"]);
        assert!(warnings([8, 3, 6], &lines).is_empty());
        let cli = [lines[0], lines[1], "Server API => Command Line Interface"];
        assert!(warnings([8, 5, 0], &cli).is_empty());
    }

    #[test]
    fn xdebug_and_another_release_are_warned_of() {
        let lines = ["xdebug.mode => develop => develop", "asis version => 0.0.1"];
        assert_eq!(warnings([8, 3, 6], &lines), ["installed", "xdebug"]);
        assert!(warnings([8, 3, 6], &["xdebug.mode => off => off"]).is_empty());
    }
}
