<?php

function use_structures(): array
{
    $queue = new SplPriorityQueue();
    $queue->insert('tea', 2);
    $queue->insert('rice', 3);
    $queue->setExtractFlags(SplPriorityQueue::EXTR_BOTH);
    $list = new ArrayObject([5, 1, 4]);
    $list->append(2);
    $list->asort();
    return [$queue->extract(), iterator_to_array(new LimitIterator($list->getIterator(), 1, 2), false)];
}

function use_walk(): array
{
    $files = new FilesystemIterator('.', FilesystemIterator::KEY_AS_FILENAME | FilesystemIterator::SKIP_DOTS);
    $scratch = new SplTempFileObject();
    $scratch->fwrite("first\nsecond");
    $scratch->rewind();
    return [array_keys(iterator_to_array($files)), $scratch->fgets()];
}
