<?php

function use_zone(): array
{
    $before = date_default_timezone_get();
    date_default_timezone_set('Asia/Tokyo');
    $stamps = [date('d.m.Y H:i', 1700000000), strtotime('2024-02-29 10:00'), strlen(date('T'))];
    file_put_contents('zone.txt', (new DateTime())->format('e P'));
    date_default_timezone_set($before);
    return $stamps;
}

function use_periods(): array
{
    $day = DateTime::createFromFormat('!Y-m-d', '2024-03-30', new DateTimeZone('Europe/Oslo'));
    $day->setTime(1, 45);
    $day->add(new DateInterval('P1DT2H'));
    return [$day->format(DATE_ATOM), iterator_count(new DatePeriod($day, new DateInterval('P1D'), 3))];
}
