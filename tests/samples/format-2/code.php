<?php

function book(PDO $db, string $room): string
{
    global $guest;
    static $bookings = 0;
    $insert = $db->prepare('INSERT INTO bookings VALUES (?, ?, ?)');
    $insert->execute([$room, $guest['name'], date('Y-m-d')]);
    echo "Booked $room";
    return PREFIX . $db->lastInsertId() . '/' . ++$bookings;
}
