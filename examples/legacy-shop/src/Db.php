<?php

require_once __DIR__ . '/functions.php';

class Db
{
    public static $queries = 0;

    public static function query($sql, array $params = array())
    {
        global $db;

        if (!$db) {
            $db = new PDO('sqlite:' . SHOP_ROOT . '/' . config('database'));
            $db->setAttribute(PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_ASSOC);
            $db->exec('PRAGMA synchronous = OFF');
        }
        self::$queries++;
        $statement = $db->prepare($sql);
        $statement->execute($params);

        return $statement;
    }

    public static function insertSql($table, array $columns)
    {
        $marks = implode(', ', array_fill(0, count($columns), '?'));

        return "INSERT INTO $table (" . implode(', ', $columns) . ") VALUES ($marks)";
    }

    public static function insert($table, array $row)
    {
        self::query(self::insertSql($table, array_keys($row)), array_values($row));

        return (int) $GLOBALS['db']->lastInsertId();
    }

    public static function install()
    {
        self::query('CREATE TABLE products
            (sku TEXT PRIMARY KEY, name TEXT, category TEXT, price REAL, grams INT, stock INT)');
        self::query('CREATE TABLE coupons (code TEXT PRIMARY KEY, type TEXT, value INT, minimum INT, expires TEXT)');
        self::query('CREATE TABLE orders (id INTEGER PRIMARY KEY, email TEXT, total REAL, placed TEXT)');
    }
}
