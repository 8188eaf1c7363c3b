<?php

function use_formats(): array
{
    $money = new NumberFormatter('de_DE', NumberFormatter::DECIMAL);
    $money->setAttribute(NumberFormatter::MIN_FRACTION_DIGITS, 2);
    $names = ['Zebra', 'item10', 'item9'];
    $collator = new Collator('sv_SE');
    $collator->setAttribute(Collator::NUMERIC_COLLATION, Collator::ON);
    $collator->sort($names);
    $items = MessageFormatter::formatMessage('en_US', '{0, plural, one {# box} other {# boxes}}', [1]);
    return [$money->format(1234.5), $names, $items];
}
