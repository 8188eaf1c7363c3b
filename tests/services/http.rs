//! Guzzle, and the parts of curl that it leans on.

use crate::locked::program;
use crate::server::Server;
use crate::trial::Trial;

const API: &str = "<?php
    http_response_code((int) ($_GET['status'] ?? 200));
    isset($_GET['to']) && header('Location: /?item=' . $_GET['to']);
    $files = array_map(fn ($file) => file_get_contents($file['tmp_name']), $_FILES);
    echo json_encode(['query' => $_GET, 'form' => $_POST, 'files' => $files, 'body' => file_get_contents('php://input')]);";

#[test]
fn curl_with_files_in_parallel_and_closed_by_destructors() {
    let code = r#"
        class Transfer {
            public $owner;
            public function __construct(public CurlHandle $curl, public $file) {}
            public function label(): string { return 'transfer'; }
            public function __destruct() { curl_close($this->curl); fclose($this->file); }
        }
        function upload(string $url): string {
            $curl = curl_init($url);
            $form = ['list' => new CURLFile('var/list', 'text/csv'), 'note' => new CURLStringFile('Monday', 'note.txt')];
            curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_POSTFIELDS => $form]);
            return curl_exec($curl);
        }
        function both(string $url): array {
            $multi = curl_multi_init();
            foreach (['tea', 'oil'] as $item) {
                curl_setopt($handles[$item] = curl_init("$url?item=$item"), CURLOPT_RETURNTRANSFER, true);
                curl_multi_add_handle($multi, $handles[$item]);
            }
            do { curl_multi_exec($multi, $running); $running && curl_multi_select($multi); } while ($running);
            while ($done = curl_multi_info_read($multi)) { $bodies[array_search($done['handle'], $handles, true)] = curl_multi_getcontent($done['handle']); }
            ksort($bodies);
            return $bodies;
        }
        function download(string $url): string {
            $transfer = new Transfer(curl_init($url), fopen('var/page', 'w'));
            $transfer->owner = $transfer;
            curl_setopt($transfer->curl, CURLOPT_FILE, $transfer->file);
            curl_exec($transfer->curl);
            return $transfer->label();
        }"#;
    let traffic = r#"$url = "http://127.0.0.1:$argv[1]/"; mkdir('var'); file_put_contents('var/list', 'tea,2');
        echo download($url); gc_collect_cycles();
        echo json_encode([upload($url), both($url)]);"#;
    let project = program(code, traffic);
    let server = Server::web(&project, API);
    let trial = Trial::of(project, Some(server)).breaks(&[
        ("upload", "Monday", "Friday"),
        ("both", "ksort", "krsort"),
        ("download", "curl_exec(", "fclose($transfer->file); curl_exec("),
    ]);
    // The collector may as well come later.
    let run = trial.0.project.read("run.php");
    trial.0.project.write("run.php", run.replace("gc_collect_cycles();", ""));
    trial.0.fenced().success();
}

#[test]
fn guzzle() {
    let code = r#"
        require_once 'GuzzleHttp/autoload.php';
        use GuzzleHttp\{Client, Exception\ClientException, Pool, Promise\Utils, Psr7};
        use Psr\Http\Message\{ResponseInterface, StreamInterface};
        class Shop {
            public function __construct(private Client $client) {}
            public function gross(int $net): int { return $net * 2; }
        }
        function first_use(string $url): array { return json_decode((new Client())->get($url, ['query' => ['item' => 'tea']])->getBody(), true); }
        function order(Client $client): string { return $client->post('/', ['json' => ['tea' => 2]])->getBody()->getContents(); }
        function moved(Client $client): string { return (string) $client->get('/?status=302&to=oil')->getBody(); }
        function missing(Client $client): int { try { $client->get('/?status=404'); } catch (ClientException $e) { return $e->getResponse()->getStatusCode(); } }
        function together(Client $client): array {
            $size = fn (ResponseInterface $response) => $response->getBody()->getSize();
            return Utils::unwrap(['a' => $client->getAsync('/?item=tea')->then($size), 'b' => $client->getAsync('/?item=rice')->then($size)]);
        }
        function promised(Client $client): object { return $client->getAsync('/?item=soon'); }
        function pooled(Client $client): array {
            $requests = [new Psr7\Request('GET', '/?page=1'), new Psr7\Request('GET', '/?page=2&status=201')];
            return array_map(fn ($response) => $response->getStatusCode(), Pool::batch($client, $requests, ['concurrency' => 2]));
        }
        function upload(Client $client): string {
            $parts = [['name' => 'note', 'contents' => 'Monday'], ['name' => 'list', 'contents' => fopen('var/list', 'r')]];
            return (string) $client->post('/', ['multipart' => $parts])->getBody();
        }
        function download(Client $client): int { $client->get('/?item=list', ['sink' => 'var/page']); return filesize('var/page'); }
        function streamed(Client $client): string { return $client->get('/?item=feed', ['stream' => true])->getBody()->read(9); }
        function fetch(Client $client): ResponseInterface { return $client->get('/?item=salt'); }
        function send(Client $client, StreamInterface $body): string { return (string) $client->put('/', ['body' => $body])->getBody(); }
        function item(ResponseInterface $response): string { return json_decode($response->getBody())->query->item; }"#;
    let traffic = r#"$url = "http://127.0.0.1:$argv[1]/"; mkdir('var'); file_put_contents('var/list', 'tea,2');
        echo json_encode(first_use($url));
        $client = new GuzzleHttp\Client(['base_uri' => $url]);
        echo json_encode([order($client), moved($client), missing($client), together($client), promised($client)->wait()->getStatusCode(), pooled($client), upload($client), download($client),
            streamed($client), item(fetch($client)), send($client, GuzzleHttp\Psr7\Utils::streamFor('tea')), (new Shop($client))->gross(4)]);"#;
    let project = program(code, traffic);
    let server = Server::web(&project, API);
    Trial::of(project, Some(server))
        .keeps(&[("order", "post('/',", "request('POST', '/',")])
        .breaks(&[
            ("gross", "2", "3"),
            ("first_use", "tea", "oil"),
            ("order", "2", "3"),
            ("moved", "302", "301"),
            ("missing", "404", "410"),
            ("together", "rice", "salt"),
            ("promised", "soon", "late"),
            ("pooled", "page=2", "page=3"),
            ("upload", "Monday", "Friday"),
            ("download", "'sink' => 'var/page'", "'sink' => 'var/other'"),
            ("streamed", "9", "8"),
            ("fetch", "salt", "rice"),
            ("send", "put", "post"),
            ("item", "query->item", "body"),
        ]);
}
