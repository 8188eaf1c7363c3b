//! The command with which this system installs what building the extension needs.

use super::Php;
use nix::unistd::geteuid;

/// What is missing.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    /// With the C library's headers.
    pub compiler: bool,
    pub headers_of: Option<&'a Php>,
}

struct System {
    /// As `ID` and `ID_LIKE` in os-release give them.
    ids: &'static [&'static str],
    install: &'static str,
    compiler: &'static str,
    headers: fn(major: u32, minor: u32) -> String,
}

const SYSTEMS: [System; 5] = [
    System {
        ids: &["debian", "ubuntu"],
        install: "apt-get install",
        compiler: "gcc libc6-dev",
        headers: |major, minor| format!("php{major}.{minor}-dev"),
    },
    System {
        ids: &["alpine"],
        install: "apk add",
        compiler: "gcc musl-dev",
        headers: |major, minor| format!("php{major}{minor}-dev"),
    },
    System {
        ids: &["fedora", "rhel"],
        install: "dnf install",
        compiler: "gcc",
        headers: |_, _| "php-devel".into(),
    },
    System {
        ids: &["suse", "opensuse"],
        install: "zypper install",
        compiler: "gcc",
        headers: |major, _| format!("php{major}-devel"),
    },
    System { ids: &["arch"], install: "pacman -S", compiler: "gcc", headers: |_, _| "php".into() },
];

impl Needs<'_> {
    /// A sentence without its full stop, which ends in the command.
    pub fn advice(self) -> String {
        let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
        self.advice_for(&release, geteuid().is_root())
    }

    fn advice_for(self, release: &str, is_root: bool) -> String {
        let values =
            release.lines().filter_map(|it| it.strip_prefix("ID=").or(it.strip_prefix("ID_LIKE=")));
        let mut ids = values.flat_map(|it| it.trim_matches(['"', '\'']).split(' '));
        let Some(system) = ids.find_map(|id| SYSTEMS.iter().find(|it| it.ids.contains(&id))) else {
            let names =
                [(self.compiler, "gcc"), (self.headers_of.is_some(), "PHP's development package")];
            let names = Vec::from_iter(names.into_iter().filter(|it| it.0).map(|it| it.1));
            return format!("Install {}", names.join(" and "));
        };
        let headers = self.headers_of.map(|php| (system.headers)(php.version[0], php.version[1]));
        let packages = Vec::from_iter(
            self.compiler.then(|| system.compiler.into()).into_iter().chain(headers),
        );
        let sudo = if is_root { "" } else { "sudo " };
        format!("Run: {sudo}{} {}", system.install, packages.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_gets_one_command_for_all_that_it_lacks() {
        let php = Php {
            path: "php".into(),
            version: [8, 3, 6],
            is_fpm: false,
            is_debug: false,
            api: String::new(),
            build: String::new(),
        };
        let both = Needs { compiler: true, headers_of: Some(&php) };
        for (release, advice) in [
            (
                "VERSION_ID=22\nID=linuxmint\nID_LIKE=\"ubuntu debian\"",
                "Run: sudo apt-get install gcc libc6-dev php8.3-dev",
            ),
            ("ID=alpine", "Run: sudo apk add gcc musl-dev php83-dev"),
            ("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", "Run: sudo dnf install gcc php-devel"),
            ("ID=nixos", "Install gcc and PHP's development package"),
        ] {
            assert_eq!(both.advice_for(release, false), advice);
        }
        let compiler = Needs { headers_of: None, ..both };
        assert_eq!(compiler.advice_for("ID=alpine", true), "Run: apk add gcc musl-dev");
    }
}
