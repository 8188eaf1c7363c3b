<?php

require_once __DIR__ . '/Cart.php';
require_once __DIR__ . '/Catalogue.php';

class Pages
{
    public static function top($title)
    {
        global $config, $current_customer;

        echo '<title>' . h($title) . ' | ' . h($config['shop_name']) . "</title>\n";
        if ($current_customer) {
            echo '<p>Welcome back, ' . h($current_customer['name']) . "</p>\n";
        }
    }

    public static function bottom()
    {
        echo '<footer>&copy; ' . date('Y') . ', ' . config('support_email') . "</footer>\n";
    }

    public static function productCard(array $product)
    {
        echo '<li><a href="/p/' . slugify($product['name']) . '">' . h(shorten($product['name'], 24)) . '</a> ';
        echo Money::format($product['price']) . ' <em>' . Catalogue::stockLabel($product['stock']) . "</em></li>\n";
    }

    public static function cartSummary(Cart $cart)
    {
        $html = plural($cart->count(), 'item') . ', ' . Money::format($cart->subtotal());
        $left = Shipping::leftToFree($cart->subtotal());
        if ($left !== null && $cart->country == 'SE') {
            $html .= '. Add ' . Money::format($left) . ' for free shipping!';
        }

        return "<p class=\"cart\">$html</p>\n";
    }

    public static function errors(array $errors)
    {
        foreach ($errors as $field => $message) {
            echo "<p class=\"error\" data-field=\"$field\">" . h($message) . "</p>\n";
        }
    }
}
