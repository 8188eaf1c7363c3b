<?php

use PHPUnit\Framework\TestCase;

class MoneyTest extends TestCase
{
    public function testWholeKronorHaveNoDecimals()
    {
        $this->assertSame('1 299:-', Money::format(1299));
    }

    public function testOtherAmountsHaveTwo()
    {
        $this->assertSame('49,90 kr', Money::format(49.9));
    }

    public function testSupplierPricesAreParsed()
    {
        $this->assertSame(1299.5, Money::parse('1 299,50 kr'));
    }
}
