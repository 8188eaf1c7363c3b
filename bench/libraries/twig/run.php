<?php

// A template engine without its cache, which evals a new class for each template.

use Twig\{Environment, Error\Error, Loader\ArrayLoader};

require __DIR__ . '/bootstrap.php';

mt_srand(7);
$parts = [
    'Dear {{ customer.name|title }}, order N.', '{% if total > N %}free postage{% else %}{{ N - total }} to go{% endif %}',
    '{% for line in lines %}{{ loop.index }}. {{ line.item|upper }} × {{ line.count * N }}{% else %}none{% endfor %}',
    '{% set due = total + N %}{{ due|number_format(2) }}', '{{ note|default("note N")|slice(0, 8) }}', '{# N #}{{ "<b>N</b>"|raw }}',
    '{% include "footer" with {year: N} %}', '{{ lines|map(line => line.count + N)|join(", ") }}', '{{ total is odd ? "N" : [N, 1]|first }}',
    '{% apply lower %}THÉ N{% endapply %}', '{{ total|unheard_of(N) }}',
];
$twig = new Environment(new ArrayLoader(['footer' => '© {{ year }}', 'page' => '<main>{% block body %}{% endblock %}</main>']));
$digest = '';
for ($i = 0; $i < 20 * (int) ($argv[1] ?? 1); $i++) {
    $source = "Letter $i. ";
    for ($left = mt_rand(1, 3); $left > 0; $left--) {
        $source .= str_replace('N', (string) mt_rand(1, 999), $parts[mt_rand(0, count($parts) - 1)]) . "\n";
    }
    $source = mt_rand(0, 3) ? $source : "{% extends 'page' %}{% block body %}$source{% endblock %}";
    $lines = array_slice([['item' => 'tea', 'count' => 2], ['item' => '<cup>', 'count' => 1]], mt_rand(0, 2));
    try {
        $result = $twig->createTemplate($source)->render(['customer' => ['name' => 'a b'], 'total' => mt_rand(0, 999), 'lines' => $lines]);
    } catch (Error $refusal) {
        $result = $refusal->getRawMessage();
    }
    $digest = md5($digest . $result);
}
echo $digest, "\n";
