//! SOAP, with headers in both directions.

use crate::locked::program;
use crate::server::Server;
use crate::trial::Trial;

const SERVICE: &str = r#"<?php
    class Rates {
        private $tenant = 'nobody';
        public function Tenant($header) { $this->tenant = $header->name; return new SoapHeader('urn:rates', 'Quota', 7); }
        public function rate($currency) {
            return $currency === 'XXX' ? throw new SoapFault('Client', 'unknown', null, 'try EUR') : (object) ['of' => $currency, 'for' => $this->tenant];
        }
    }
    $server = new SoapServer(null, ['uri' => 'urn:rates']);
    $server->setClass(Rates::class);
    $server->handle();"#;

#[test]
fn soap() {
    let code = r#"
        class Bank extends SoapClient {
            public int $calls = 0;
            public function euro(): string { $this->calls++; return $this->__soapCall('rate', ['EUR'])->of; }
        }
        class Shop {
            public function __construct(private SoapClient $client) {}
            public function gross(int $net): int { return $net * 2; }
        }
        class Doubler { public function twice($number) { return $number * 2; } }
        function options(int $port): array { return ['location' => "http://127.0.0.1:$port/", 'uri' => 'urn:rates', 'trace' => true]; }
        function client(int $port): SoapClient { return new SoapClient(null, options($port)); }
        function tenant(string $name): SoapHeader { return new SoapHeader('urn:rates', 'Tenant', (object) ['name' => $name], false); }
        function once(SoapClient $client, SoapHeader $header): array {
            $rate = $client->__soapCall('rate', [new SoapParam(new SoapVar('USD', XSD_STRING), 'currency')], null, $header, $answered);
            return [$rate, $answered];
        }
        function always(SoapClient $client): array {
            $client->__setSoapHeaders([new SoapHeader('urn:rates', 'Tenant', (object) ['name' => 'south'])]);
            return [$client->rate('GBP')->for, strlen($client->__getLastRequest()) > 0];
        }
        function refused(SoapClient $client): array { try { $client->rate('XXX'); } catch (SoapFault $e) { return [$e->faultcode, $e->getMessage(), $e->detail]; } }
        function serve(string $request): string {
            $server = new SoapServer(null, ['uri' => 'urn:maths']);
            $server->setObject(new Doubler());
            ob_start();
            $server->handle($request);
            return ob_get_clean();
        }"#;
    let traffic = r#"$client = client((int) $argv[1]);
        $request = '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body><twice><n>4</n></twice></e:Body></e:Envelope>';
        echo json_encode([once($client, tenant('north')), always($client), refused($client), (new Shop($client))->gross(4),
            (new Bank(null, options((int) $argv[1])))->euro(), serve($request)]);"#;
    let project = program(code, traffic);
    let server = Server::web(&project, SERVICE);
    Trial::of(project, Some(server)).breaks(&[
        ("euro", "++", "--"),
        ("gross", "2", "3"),
        ("tenant", "false", "true"),
        ("once", "USD", "CAD"),
        ("always", "south", "west"),
        ("refused", "XXX", "YYY"),
        ("serve", "urn:maths", "urn:sums"),
    ]);
}
