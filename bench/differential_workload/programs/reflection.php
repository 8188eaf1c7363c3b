<?php

class Till
{
    /** In cents. */
    private int $float = 500;

    public function add(int $amount = 20): int
    {
        return $this->float += $amount;
    }
}

function use_reflection(): array
{
    $class = new ReflectionClass('Till');
    $till = $class->newInstance();
    $class->getProperty('float')->setValue($till, 100 * 3);
    $add = $class->getMethod('add');
    return [$add->invoke($till, 7), $add->getParameters()[0]->getDefaultValue(), $class->getDefaultProperties()];
}
