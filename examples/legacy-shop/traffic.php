<?php

// A day at the shop: recreates the database, then plays the same visits on every run.

require __DIR__ . '/bootstrap.php';

if (!is_dir(SHOP_ROOT . '/var')) {
    mkdir(SHOP_ROOT . '/var');
}
array_map('unlink', glob(SHOP_ROOT . '/var/shop.*'));

Db::install();
Catalogue::import('
    bk-1; Knots & Hitches; books; 149:-; 320; 40
    bk-2; Över fjället: a walking guide to the north; books; 289,50 kr; 610; 3
    fd-1; Trail mix; food; 39.90; 250; 200
    fd-2; Blueberry soup; food; 24,50; 160; 120
    gr-1; Enamel mug; ; 125:-; 180; 60
    gr-2; Head torch; gear; 499,99; 2000; 25
    gr-3; Two-person tent; gear; 2 495 kr; 3400; 0
    gr-4; Cast-iron pot; gear; 649:-; 7800; 15
    gr-5; Canoe; gear; ask us; 28000; 1
    gr-6; Compass; gear
');
foreach (
    array(
        array('WELCOME10', 'percent', 10, 0, null),
        array('HUNDRED', 'fixed', 100, 600, null),
        array('FREESHIP', 'shipping', 0, 200, null),
        array('SUMMER15', 'percent', 15, 0, '2015-09-01'),
    ) as $coupon
) {
    Db::insert('coupons', array_combine(array('code', 'type', 'value', 'minimum', 'expires'), $coupon));
}

function pick(array $choices)
{
    return $choices[mt_rand(0, count($choices) - 1)];
}

function visit($number)
{
    list($country, $postcode) = pick(array(
        array('SE', '12345'), array('SE', '543 21'), array('SE', ' 11111'), array('SE', '1234'),
        array('NO', '0001'), array('NL', '1234ab'), array('DE', '12345'), array('US', '00000'),
    ));
    $products = Catalogue::all();
    Pages::top('Shop');
    array_map('Pages::productCard', $products);

    $cart = new Cart($country);
    $cart->express = mt_rand(1, 5) == 1;
    for ($i = mt_rand(0, 4); $i > 0; $i--) {
        try {
            $cart->add(pick($products), pick(array(1, 1, 1, 1, 2, 3, 10, 0)));
        } catch (InvalidArgumentException $e) {
            Pages::errors(array('quantity' => $e->getMessage()));
        }
    }
    if (mt_rand(1, 4) == 1) {
        $cart->remove(pick($products)['sku']);
    }
    if (mt_rand(1, 2) == 1) {
        try {
            $code = pick(array('welcome-10', 'HUNDRED', 'free ship', 'summer15', 'GUESS'));
            $cart->applyCoupon(Catalogue::coupon($code), date('Y-m-d'));
        } catch (CouponException $e) {
            Pages::errors(array('coupon' => $e->getMessage()));
        }
    }
    echo Pages::cartSummary($cart);

    $result = Checkout::place($cart, array(
        'name' => mt_rand(1, 12) == 1 ? ' ' : "Customer $number",
        'email' => mt_rand(1, 10) == 1 ? "buyer+$number@example.org" : "Buyer$number@example.com ",
        'postcode' => $postcode,
        'country' => $country,
    ));
    if ($result instanceof Invoice) {
        $result->render();
        echo '<p>Arrives ' . Shipping::deliveryDate(date('Y-m-d'), $country, $cart->express) . "</p>\n";
        echo $result->lateFee(date('Y-m-d', strtotime(pick(array('+20 days', '+45 days', '+90 days')))));
    } else {
        Pages::errors($result);
    }
    Pages::bottom();
}

mt_srand(2009);
ob_start();

// The shipping calculator on the help page.
echo Money::format(Shipping::fee(499.99, weightKg: 2));
echo Money::format(Shipping::fee(500, weightKg: 2));
echo Money::format(Shipping::fee(300, 5.5, 'DE') / 11.5, 'EUR');

for ($number = 1; $number <= 120; $number++) {
    $current_customer = null;
    visit($number);
    Pages::top('Thank you');
}
ob_end_clean();

echo '120 visits, ' . Checkout::takings() . "\n";
