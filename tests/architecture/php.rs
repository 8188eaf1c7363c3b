//! The folders of PHP use each other in one direction. `ASIS_TEST_PHP` chooses the PHP that reads them.

use crate::graph::Graph;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Prints a line with a file and a name for each class that the files declare (`=`) or mention (`>`).
const NAMES: &str = r#"
    foreach (array_slice($argv, 1) as $file) {
        $tokens = PhpToken::tokenize(file_get_contents($file), TOKEN_PARSE);
        $tokens = array_values(array_filter($tokens, fn ($it) => !$it->isIgnorable()));
        [$namespace, $imports, $depth, $group, $isImport] = ['', [], 0, '', false];
        foreach ($tokens as $at => $token) {
            [$before, $text] = [$tokens[$at - 1] ?? $token, $token->text];
            $depth += $token->is(['{', '${']) - $token->is('}');
            if ($token->is([T_USE, ';'])) {
                [$isImport, $group] = [$token->is(T_USE) && $depth === 0 && !$before->is(')'), ''];
            } elseif ($token->is([T_CONSTANT_ENCAPSED_STRING, T_ENCAPSED_AND_WHITESPACE])) {
                preg_match_all('/\w+(?:\\\\+\w+)+/', $text, $names);
                foreach (preg_replace('/\\\\+/', '\\\\', $names[0]) as $name) {
                    echo "$file\t>\t$name\n";
                }
            } elseif (!$token->is([T_STRING, T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED, T_NAME_RELATIVE])) {
                continue;
            } elseif ($before->is(T_NAMESPACE)) {
                [$namespace, $imports] = ["$text\\", []];
            } elseif ($before->is([T_CLASS, T_INTERFACE, T_TRAIT, T_ENUM])) {
                echo "$file\t=\t$namespace$text\n";
            } elseif ($isImport && $tokens[$at + 1]->is(T_NS_SEPARATOR)) {
                $group = "$text\\";
            } elseif ($isImport) {
                $imported = $before->is(T_AS) ? $imported : ltrim($group . $text, '\\');
                $imports[strtolower(basename(strtr($text, '\\', '/')))] = $imported;
                echo "$file\t>\t$imported\n";
            } elseif (!$before->is(['->', '?->', '::', T_FUNCTION, T_CONST])) {
                $first = strtolower(explode('\\', $text)[0]);
                $start = ['' => '', 'namespace' => $namespace][$first] ?? $imports[$first] ?? null;
                $name = $start === null ? $namespace . $text : $start . substr($text, strlen($first));
                echo "$file\t>\t", trim(str_replace('\\\\', '\\', $name), '\\'), "\n";
            }
        }
    }
"#;

/// Each PHP file under `top`, with its folder as it lies at run time.
fn files(top: &Path, folder_of: impl Fn(&Path) -> String) -> BTreeMap<PathBuf, String> {
    let all = walkdir::WalkDir::new(top).into_iter().map(|it| it.unwrap().into_path());
    let php = all.filter(|path| path.extension().is_some_and(|it| it == "php"));
    php.map(|it| (it.clone(), folder_of(it.strip_prefix(top).unwrap().parent().unwrap()))).collect()
}

fn own_folder(path: &Path) -> String {
    format!("{}/", Path::new("asis").join(path).components().as_path().display())
}

fn uses(files: &BTreeMap<PathBuf, String>) -> Graph {
    let php = std::env::var("ASIS_TEST_PHP").unwrap_or_else(|_| "php".into());
    let output = Command::new(&php).args(["-r", NAMES, "--"]).args(files.keys()).output();
    let output = output.unwrap_or_else(|_| panic!("install {php}, or set ASIS_TEST_PHP"));
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    let marked = |mark| printed.lines().filter_map(move |line| line.split_once(mark));
    let homes: BTreeMap<_, _> = marked("\t=\t")
        .map(|(file, class)| (class.to_lowercase(), &files[Path::new(file)]))
        .collect();
    let mut uses = Graph::default();
    for (file, name) in marked("\t>\t") {
        if let Some(home) = homes.get(&name.to_lowercase()) {
            uses.add(&files[Path::new(file)], home, format!("{file} uses {name}"));
        }
    }
    uses
}

#[test]
fn the_php_folders_form_no_cycle() {
    let replay = Path::new(env!("CARGO_MANIFEST_DIR")).join("replay");
    let mut all = files(&replay.join("suite/php"), own_folder);
    all.extend(files(&replay.join("worker/php"), |it| own_folder(&Path::new("Worker").join(it))));
    let uses = uses(&all);
    assert!(uses.reached("asis/Worker/").contains_key("asis/Runtime/"));
    assert_eq!(uses.cycle(), None);
}

#[test]
fn each_way_to_name_a_class_counts_and_nothing_else_does() {
    let closes_cycle = |code: &str| {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir(top.path().join("Low")).unwrap();
        let high = "<?php namespace App; class High extends Low\\Low {}";
        std::fs::write(top.path().join("High.php"), high).unwrap();
        let low = format!("<?php {code} namespace App\\Low; class Low {{}}");
        std::fs::write(top.path().join("Low/Low.php"), low).unwrap();
        uses(&files(top.path(), own_folder)).cycle().is_some()
    };
    for code in [
        r"namespace X; use App\High;",
        r"namespace X; use App\{Other, High as Tall};",
        r"namespace X; use App as Top; Top\High::run();",
        r"namespace X; new \App\High();",
        r"namespace App; function run(High $it) {}",
        r"namespace App; $run = function () use ($it) { new high(); };",
        r"namespace App; namespace\High::run();",
        r"namespace X; class_exists('App\\High');",
    ] {
        assert!(closes_cycle(code), "{code}");
    }
    for code in [
        r"namespace X; new High();",
        r"namespace X; /** See App\High. */",
        r"namespace App; use Other\High; new High();",
        r"namespace App; $it->high(); Other::HIGH; function high() {}",
    ] {
        assert!(!closes_cycle(code), "{code}");
    }
}
