<?php

function use_sorting(): array
{
    $rows = [['tea', 3], ['rice', 10], ['oil', 0]];
    usort($rows, fn (array $one, array $other): int => $one[1] - $other[1]);
    $names = ['item10', 'Item9', 'item2'];
    sort($names, SORT_NATURAL | SORT_FLAG_CASE);
    array_splice($names, 1, 1, ['new']);
    return [array_column($rows, 1, 0), array_slice($names, 1, 2, true)];
}
