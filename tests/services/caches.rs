//! Redis, Memcached and APCu.

use crate::common::wait_until;
use crate::locked::program;
use crate::server::{Server, free_port, installed};
use crate::trial::Trial;

const REDIS: [&str; 8] =
    ["--bind", "127.0.0.1", "--port", "{port}", "--save", "", "--logfile", "log"];

#[test]
fn phpredis() {
    let code = r#"
        class Basket {
            public function __construct(public array $items) {}
            public function __wakeup(): void { $this->items[] = 'bag'; }
        }
        class Shop {
            public function __construct(private Redis $redis, private int $rate) {}
            public function gross(int $net): int { return $net * $this->rate; }
        }
        class Counters extends Redis {
            public int $bumps = 0;
            public function bump(string $key): int { $this->bumps++; return $this->incrBy($key, 5); }
        }
        function connect(int $port): Redis { $redis = new Redis(); $redis->connect('127.0.0.1', $port); $redis->select(1); return $redis; }
        function note(int $port): string { $redis = new Redis(); $redis->pconnect('127.0.0.1', $port); $redis->setex('note', 60, 'hi'); return $redis->get('note'); }
        function visit(Redis $redis): array { return $redis->multi()->incrBy('visits', 2)->expire('visits', 60)->exec(); }
        function piped(Redis $redis): array { $redis->pipeline(); $redis->get('item:1'); $redis->get('item:2'); return $redis->exec(); }
        function pair(Redis $redis): string { $a = $redis->get('item:1'); $b = $redis->get('item:2'); return $a . $b; }
        function items(Redis $redis): array {
            for ($cursor = null, $all = []; ($page = $redis->scan($cursor, 'item:*', 2)) !== false;) { array_push($all, ...$page); }
            sort($all);
            return $all;
        }
        function stash(Redis $redis, Basket $basket): array {
            $redis->setOption(Redis::OPT_SERIALIZER, Redis::SERIALIZER_IGBINARY);
            $redis->set('basket', $basket);
            $found = $redis->get('basket');
            $redis->setOption(Redis::OPT_SERIALIZER, Redis::SERIALIZER_NONE);
            return [$found, igbinary_unserialize($redis->get('basket')) == $found];
        }
        function take(Redis $redis): array {
            $redis->rPush('jobs', 'mail', 'bill');
            return [$redis->eval("return redis.call('lpop', KEYS[1])", ['jobs'], 1), $redis->blPop(['jobs'], 1)];
        }
        function wrong(Redis $redis): array { $redis->hGetAll('item:1'); return [$redis->getLastError(), $redis->clearLastError()]; }
        function unconnected(): string { try { return (new Redis())->get('a'); } catch (RedisException $e) { return $e->getMessage(); } }
        function drift(Redis $redis): bool {
            for ($first = $redis->pttl('visits'); $redis->pttl('visits') === $first;);
            return $first > 0;
        }"#;
    let traffic = "$redis = connect((int) $argv[1]);
        $redis->mset(['item:1' => 'a', 'item:2' => 'b', 'item:3' => 'c', 'item:4' => 'd']);
        $counters = new Counters(); $counters->connect('127.0.0.1', (int) $argv[1]);
        echo json_encode([(new Shop($redis, 3))->gross(4), $counters->bump('n'), note((int) $argv[1]), visit($redis), piped($redis),
            pair($redis), items($redis), stash($redis, new Basket(['tea'])), take($redis), wrong($redis), unconnected(), drift($redis)]);";
    let project = program(code, traffic);
    let server = Server::start(installed("redis-server").current_dir(project.beside("")), &REDIS);
    let (first, second) = ("$a = $redis->get('item:1');", "$b = $redis->get('item:2');");
    Trial::of(project, Some(server))
        .keeps(&[("pair", &format!("{first} {second}"), &format!("{second} {first} {second}"))])
        .breaks(&[
            ("gross", "*", "+"),
            ("bump", "5", "6"),
            ("note", "60", "61"),
            ("visit", "2", "3"),
            ("piped", "'item:1'); $redis->get('item:2'", "'item:2'); $redis->get('item:1'"),
            ("pair", "item:2", "item:3"),
            ("items", "item:*", "item*"),
            ("stash", "IGBINARY", "PHP"),
            ("take", "lpop", "rpop"),
            ("wrong", "$redis->hGetAll('item:1');", ""),
        ]);
}

#[test]
fn a_redis_cluster() {
    let code = "function tally(int $port): array {
            $cluster = new RedisCluster(null, [\"127.0.0.1:$port\"]);
            $cluster->hIncrBy('tally', 'tea', 2);
            return [$cluster->hGetAll('tally'), $cluster->multi()->hGet('tally', 'tea')->exec()];
        }";
    let project = program(code, "echo json_encode(tally((int) $argv[1]));");
    let mut redis = installed("redis-server");
    redis.current_dir(project.beside("")).args(["--cluster-enabled", "yes", "--cluster-port"]);
    redis.arg(free_port().to_string()).args(["--cluster-announce-ip", "127.0.0.1"]);
    let server = Server::start(&mut redis, &REDIS);
    let ask = |words: &[&str]| {
        let mut client = installed("redis-cli");
        let answer = client.args(["-p", &server.port.to_string(), "cluster"]).args(words).output();
        String::from_utf8(answer.unwrap().stdout).unwrap()
    };
    ask(&["addslotsrange", "0", "16383"]);
    wait_until("the cluster is up", || ask(&["info"]).contains("cluster_state:ok"));
    Trial::of(project, Some(server)).breaks(&[("tally", "2)", "3)")]);
}

#[test]
fn memcached_and_apcu() {
    let code = r#"
        function connect(int $port): Memcached { $cache = new Memcached(); $cache->addServer('127.0.0.1', $port); return $cache; }
        function store(Memcached $cache): array { return [$cache->setMulti(['a' => [1], 'n' => 1], 60), $cache->increment('n', 2), $cache->add('a', 0)]; }
        function lookup(Memcached $cache): array {
            $hit = [$cache->get('a'), $cache->getResultCode()];
            $miss = [$cache->get('b'), $cache->getResultCode()];
            return [$hit, $miss, $cache->getMulti(['a', 'n'])];
        }
        function swap(Memcached $cache): bool { return $cache->cas($cache->get('n', null, Memcached::GET_EXTENDED)['cas'], 'n', 9); }
        function later(Memcached $cache): array { $cache->getDelayed(['a', 'n']); return [$cache->fetch()['key'], count($cache->fetchAll())]; }
        function remember(): array { return [apcu_store('a', [1], 60), apcu_add('n', 1), apcu_inc('n', 2), apcu_entry('e', fn ($key) => "$key!")]; }
        function recall(): array {
            $hit = [apcu_fetch('a', $found), (bool) $found];
            $again = [apcu_fetch('n', $found), (bool) $found];
            $miss = [apcu_fetch('b', $found), (bool) $found];
            return [$hit, $again, $miss, apcu_exists('n')];
        }
        function listed(): array {
            foreach (new APCUIterator('/^[an]$/', APC_ITER_VALUE) as $key => $entry) { $all[$key] = $entry['value']; }
            return $all;
        }"#;
    let traffic = "$cache = connect((int) $argv[1]);
        echo json_encode([store($cache), lookup($cache), swap($cache), later($cache), remember(), recall(), listed()]);";
    let project = program(code, traffic);
    let words = ["-l", "127.0.0.1", "-p", "{port}", "-U", "0", "-u", "nobody"];
    let server = Server::start(&mut installed("memcached"), &words);
    let miss = "$miss = [$cache->get('b'), $cache->getResultCode()];";
    let absent = "$miss = [apcu_fetch('b', $found), (bool) $found];";
    Trial::of(project, Some(server))
        .keeps(&[
            ("lookup", miss, ""),
            ("lookup", "$hit =", &format!("{miss} $hit =")),
            ("recall", absent, ""),
            ("recall", "$again =", &format!("{absent} $again =")),
        ])
        .breaks(&[
            ("store", "60", "0"),
            (
                "lookup",
                "[$cache->get('b'), $cache->getResultCode()]",
                "array_reverse([$cache->getResultCode(), $cache->get('b')])",
            ),
            ("swap", "9", "8"),
            ("later", "'a', 'n'", "'n', 'a'"),
            ("remember", "$key!", "$key?"),
            ("recall", "'b'", "'c'"),
            ("listed", "[an]", "[ae]"),
        ]);
}
