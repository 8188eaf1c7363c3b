//! LDAP, against OpenLDAP.

use crate::locked::program;
use crate::server::{Server, installed};
use crate::trial::Trial;

const CONFIGURATION: &str = "include /etc/ldap/schema/core.schema
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
dbnosync
directory .
suffix o=shop
rootdn cn=admin,o=shop
rootpw open-sesame
";

#[test]
fn ldap() {
    let code = r#"
        function connect(int $port): LDAP\Connection {
            $ldap = ldap_connect("ldap://127.0.0.1:$port");
            ldap_set_option($ldap, LDAP_OPT_PROTOCOL_VERSION, 3);
            return $ldap;
        }
        function login(LDAP\Connection $ldap, string $password): string { return @ldap_bind($ldap, 'cn=admin,o=shop', $password) ? 'welcome' : ldap_error($ldap); }
        function hire(LDAP\Connection $ldap, string $name): bool {
            return ldap_add($ldap, 'cn=' . ldap_escape($name, '', LDAP_ESCAPE_DN) . ',o=shop', ['objectClass' => 'person', 'sn' => ucfirst($name)]);
        }
        function marry(LDAP\Connection $ldap): bool { return ldap_mod_replace($ldap, 'cn=ann,o=shop', ['sn' => 'Lee']); }
        function surnames(LDAP\Connection $ldap): array {
            $result = ldap_search($ldap, 'o=shop', '(objectClass=person)', ['sn']);
            for ($entry = ldap_first_entry($ldap, $result); $entry; $entry = ldap_next_entry($ldap, $entry)) {
                $found[ldap_get_dn($ldap, $entry)] = ldap_get_values($ldap, $entry, 'sn')[0];
            }
            return $found;
        }
        function page(LDAP\Connection $ldap): array {
            $paging = [['oid' => LDAP_CONTROL_PAGEDRESULTS, 'value' => ['size' => 2, 'cookie' => '']]];
            $result = ldap_list($ldap, 'o=shop', '(cn=*)', ['cn'], controls: $paging);
            ldap_parse_result($ldap, $result, $code, $matched, $message, $referrals, $controls);
            return [ldap_get_entries($ldap, $result)['count'], $code, $controls[LDAP_CONTROL_PAGEDRESULTS]['value']['cookie'] !== ''];
        }
        function label(LDAP\Connection $ldap, string $dn): string { return ldap_explode_dn($dn, 1)[0]; }"#;
    let traffic = "$ldap = connect((int) $argv[1]);
        echo login($ldap, 'guess'), login($ldap, 'open-sesame');
        ldap_add($ldap, 'o=shop', ['objectClass' => 'organization']);
        echo json_encode([hire($ldap, 'ann'), hire($ldap, 'bo'), hire($ldap, 'cy'), marry($ldap), surnames($ldap), page($ldap), label($ldap, 'cn=bo,o=shop')]);
        ldap_unbind($ldap);";
    let project = program(code, traffic);
    std::fs::write(project.beside("slapd.conf"), CONFIGURATION).unwrap();
    let words = ["-f", "slapd.conf", "-h", "ldap://127.0.0.1:{port}", "-d", "0"];
    let server = Server::start(installed("slapd").current_dir(project.beside("")), &words);
    Trial::of(project, Some(server)).breaks(&[
        ("connect", "3", "2"),
        ("login", "admin", "root"),
        ("hire", "ucfirst", "trim"),
        ("marry", "Lee", "Li"),
        ("surnames", "=person", "=*"),
        ("page", "2", "3"),
        ("label", "[0]", "[1]"),
    ]);
}
