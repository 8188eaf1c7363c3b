<?php

require_once __DIR__ . '/Coupon.php';
require_once __DIR__ . '/Db.php';

class Catalogue
{
    // One line of the supplier's list: sku;name;category;price;grams;stock
    public static function parseRow($line)
    {
        $cells = array_map('trim', explode(';', $line));
        if (count($cells) != 6) {
            throw new InvalidArgumentException('Expected 6 columns, found ' . count($cells));
        }

        return array(
            'sku' => strtoupper($cells[0]),
            'name' => $cells[1],
            'category' => $cells[2] ?: 'gear',
            'price' => Money::parse($cells[3]),
            'grams' => (int) $cells[4],
            'stock' => (int) $cells[5],
        );
    }

    public static function import($text)
    {
        foreach (explode("\n", trim($text)) as $number => $line) {
            try {
                Db::insert('products', self::parseRow($line));
            } catch (InvalidArgumentException $e) {
                shop_log("import, line $number: " . $e->getMessage());
            }
        }
    }

    public static function all()
    {
        return Db::query('SELECT * FROM products ORDER BY sku')->fetchAll();
    }

    public static function coupon($code)
    {
        $row = Db::query('SELECT * FROM coupons WHERE code = ?', array(Coupon::normalise($code)))->fetch();
        if (!$row) {
            throw new CouponException('Unknown code', 3);
        }

        return new Coupon($row['code'], $row['type'], $row['value'], $row['minimum'], $row['expires']);
    }

    public static function stockLabel($stock)
    {
        if ($stock <= 0) {
            return 'Sold out';
        }

        return $stock < 5 ? "Only $stock left" : 'In stock';
    }
}
