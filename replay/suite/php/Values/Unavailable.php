<?php

declare(strict_types=1);

namespace Asis\Values;

/** Something that an observation needs cannot be loaded or rebuilt. */
final class Unavailable extends \Exception
{
}
