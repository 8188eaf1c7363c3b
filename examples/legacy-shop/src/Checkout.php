<?php

require_once __DIR__ . '/Cart.php';
require_once __DIR__ . '/Catalogue.php';
require_once __DIR__ . '/Invoice.php';
require_once __DIR__ . '/Validate.php';

class Checkout
{
    // Returns an Invoice, or the errors by field.
    public static function place(Cart $cart, array $form)
    {
        global $current_customer;

        if (!Validate::customer($form, $errors)) {
            return $errors;
        }
        if ($cart->count() == 0) {
            return array('cart' => 'Your cart is empty');
        }
        try {
            $totals = $cart->totals();
        } catch (RangeException $e) {
            return array('cart' => $e->getMessage());
        }
        $current_customer = $form;
        $id = Db::insert('orders', array(
            'email' => $form['email'],
            'total' => $totals['total'],
            'placed' => date('Y-m-d H:i:s'),
        ));
        foreach ($cart->lines() as $line) {
            Db::query('UPDATE products SET stock = stock - ? WHERE sku = ?', array($line['quantity'], $line['sku']));
        }
        shop_log("order $id placed");
        $due = date('Y-m-d', time() + config('payment_days') * 86400);

        return new Invoice($id, $form, $cart->lines(), $totals, $due);
    }

    public static function takings()
    {
        $row = Db::query('SELECT COUNT(*) AS orders, SUM(total) AS total FROM orders')->fetch();

        return plural($row['orders'], 'order') . ', ' . Money::format(round($row['total'] ?: 0, 2));
    }
}
