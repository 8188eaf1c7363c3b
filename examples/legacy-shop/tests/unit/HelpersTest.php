<?php

use PHPUnit\Framework\TestCase;

class HelpersTest extends TestCase
{
    public function testSlugsHaveNoSwedishLetters()
    {
        $this->assertSame('over-fjallet', slugify('Över fjället'));
    }

    public function testLongTextIsCutBetweenWords()
    {
        $this->assertSame('A walking...', shorten('A walking guide', 12));
    }
}
