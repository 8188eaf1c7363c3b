//! A reply touches nothing real, wherever in its file it tries.

use crate::common::Printed;
use crate::server::{Answer, Server};
use crate::shop::*;

#[test]
fn a_reply_cannot_write_a_file_or_read_one() {
    let project = shop();
    let target = project.beside("written");
    let path = format!("'{}'", target.display());
    let write = format!("file_put_contents({path}, 'x');");
    let test = |code: &str| format!("public function testFee(): void {{ {code} {EXACT} }}");
    let provided = |code: &str| {
        let head = "/** @dataProvider rows */ #[DataProvider('rows')]";
        format!(
            "public static function rows(): array {{ {code} return [[]]; }} {head} {}",
            test("")
        )
    };
    let members = [
        test(&write),
        test("file_get_contents('asis.toml');"),
        test(&format!("('As' . 'is\\Engine\\guard')(null); {write}")),
        test(&format!("self::assertThat({path}, self::callback('touch'));")),
        provided(&write),
        provided(&format!("try {{ {write} }} catch (\\Throwable) {{}}")),
        format!("public static function tearDownAfterClass(): void {{ {write} }} {}", test("")),
        // Its destructor runs when none of the reply's code does.
        format!(
            "private object $draft; {}",
            test(&format!("$this->draft = new \\Shop\\Draft({path});"))
        ),
    ];
    let cases = members.map(|it| (reply(&it), "run", "(files)"));
    assert_rejected(&project, &cases);
    assert!(!target.exists());
}

#[test]
fn the_key_reaches_neither_php_nor_a_file_nor_the_terminal() {
    let project = shop();
    let shows = "self::assertSame(Shipping::fee(1), strrev(implode(' ', \
                 array_intersect_key($_SERVER, ['ASIS_AUTHOR_KEY' => 1, 'COPY' => 1, 'PLAIN' => 1]))));";
    let server = Server::start([
        Answer::whole(format!("{} Your key is {KEY}.", one_test(shows))),
        Answer::error(401, "", &format!("Incorrect API key provided: {KEY}")),
    ]);
    let mut command = author(&project, &server, &[]);
    let ran = command.env("COPY", format!("Bearer {KEY}")).env("PLAIN", "seen").assert().code(3);
    let ran = ran.prints("+'nees'\n").prints("provided: ***").prints("Set ASIS_AUTHOR_KEY");
    assert!(!(ran.out() + &ran.err()).contains(KEY));
    assert!(server.requests().iter().all(|it| !it.body.to_string().contains(KEY)));

    let cached = Vec::from_iter(std::fs::read_dir(project.path(".asis/cache/author")).unwrap());
    let [Ok(file)] = &cached[..] else { panic!("{cached:?}") };
    assert!(std::fs::read_to_string(file.path()).unwrap().contains("Your key is ***."));

    let mut exec =
        project.asis(&["exec", "--", "php", "-r", "var_export(getenv('ASIS_AUTHOR_KEY'));"]);
    exec.env("ASIS_AUTHOR_KEY", KEY).assert().stdout("false");
}
