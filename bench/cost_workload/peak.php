<?php

// Appended to a run, to note the most memory that its process held.

declare(strict_types=1);

copy('/proc/self/status', 'status.txt');
