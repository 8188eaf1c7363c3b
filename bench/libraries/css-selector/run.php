<?php

// A small parser, most of whose calls make or read a tiny object.

use Symfony\Component\CssSelector\{CssSelectorConverter, Exception\ExceptionInterface};

require __DIR__ . '/bootstrap.php';

mt_srand(7);
$parts = [
    'div', 'li.item-N', '#order-N', 'a[href^="/shop/N"]', 'input[name=qN]:checked', 'tr:nth-child(2n+N)', '*[lang|=de]',
    'p:not(.note-N)', 'td:first-child', 'svg|rect', 'span:contains("N €")', 'ul:empty', 'a[rel~=N', 'b:unheard-of',
];
$combinators = [' ', ' > ', ' + ', ' ~ ', ', '];
$converter = new CssSelectorConverter();
$digest = '';
for ($i = 0; $i < 150 * (int) ($argv[1] ?? 1); $i++) {
    // The converter remembers each selector, so none comes twice.
    $selector = ".page-$i";
    for ($left = mt_rand(1, 5); $left > 0; $left--) {
        $part = str_replace('N', (string) mt_rand(1, 999), $parts[mt_rand(0, count($parts) - 1)]);
        $selector .= $combinators[mt_rand(0, count($combinators) - 1)] . $part;
    }
    try {
        $result = $converter->toXPath($selector);
    } catch (ExceptionInterface $refusal) {
        $result = $refusal->getMessage();
    }
    $digest = md5($digest . $result);
}
echo $digest, "\n";
