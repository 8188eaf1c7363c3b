<?php

function h($text)
{
    return htmlspecialchars((string) $text, ENT_QUOTES, 'UTF-8');
}

function config($key, $default = null)
{
    global $config;

    return isset($config[$key]) ? $config[$key] : $default;
}

function slugify($title)
{
    $slug = strtr(mb_strtolower(trim($title)), array('å' => 'a', 'ä' => 'a', 'ö' => 'o', '&' => 'och'));
    $slug = preg_replace('/[^a-z0-9]+/', '-', $slug);

    return trim($slug, '-');
}

function shorten($text, $max = 40)
{
    if (mb_strlen($text) <= $max) {
        return $text;
    }
    $cut = mb_substr($text, 0, $max);
    $space = mb_strrpos($cut, ' ');
    if ($space) {
        $cut = mb_substr($cut, 0, $space);
    }

    return $cut . '...';
}

function plural($count, $word)
{
    return $count . ' ' . ($count > 1 ? $word . 's' : $word);
}

// The check digit used by personal numbers, cards and payment references.
function luhn_digit($digits)
{
    $sum = 0;
    foreach (str_split(strrev((string) $digits)) as $i => $digit) {
        $n = $i % 2 == 0 ? $digit * 2 : (int) $digit;
        $sum += $n > 9 ? $n - 9 : $n;
    }

    return (10 - $sum % 10) % 10;
}

function add_working_days($date, $days)
{
    $day = new DateTime($date);
    while ($days > 0) {
        $day->modify('+1 day');
        $holiday = in_array($day->format('m-d'), array('01-01', '06-06', '12-24', '12-25', '12-26'));
        if ($day->format('N') < 6 && !$holiday) {
            $days--;
        }
    }

    return $day->format('Y-m-d');
}

function shop_log($message)
{
    file_put_contents(SHOP_ROOT . '/' . config('log'), date('c') . " $message\n", FILE_APPEND);
}
