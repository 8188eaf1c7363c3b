<?php

class Item
{
    public string $name;
    public int $price;

    public function __construct(int $tax)
    {
        $this->price += $tax;
    }
}

function use_pdo(): array
{
    $db = new PDO('sqlite:shop.db');
    $db->setAttribute(PDO::ATTR_CASE, PDO::CASE_LOWER);
    $db->exec('CREATE TABLE item (Name, Price)');
    $db->beginTransaction();
    $insert = $db->prepare('INSERT INTO item VALUES (:name, :price)');
    $insert->bindValue(':name', 'tea');
    $insert->bindParam(':price', $price, PDO::PARAM_INT);
    $price = 250;
    $insert->execute();
    $insert->execute([':name' => 'rice', ':price' => 120]);
    $db->commit();
    $rows = $db->query('SELECT * FROM item');
    $rows->setFetchMode(PDO::FETCH_ASSOC);
    return [$rows->fetch(), $db->lastInsertId()];
}

function use_pdo_callbacks(): array
{
    $db = new PDO('sqlite::memory:');
    $items = $db->query("SELECT 'tea' AS name, 250 AS price")->fetchAll(PDO::FETCH_CLASS, Item::class, [19]);
    $doubled = $db->query('SELECT 4 UNION SELECT 9')->fetchAll(PDO::FETCH_FUNC, fn (int $count): int => $count * 2);
    return [$items[0]->price, $doubled];
}

function use_sqlite3(): int
{
    $db = new SQLite3('audit.db');
    $db->exec('CREATE TABLE audit (what, count)');
    $insert = $db->prepare('INSERT INTO audit VALUES (?, ?)');
    $insert->bindValue(1, 'sold', SQLITE3_TEXT);
    $insert->bindParam(2, $count, SQLITE3_INTEGER);
    $count = 3;
    $insert->execute();
    return $db->changes();
}
