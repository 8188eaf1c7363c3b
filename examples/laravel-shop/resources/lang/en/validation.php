<?php

declare(strict_types=1);

return [
    'between' => ['numeric' => 'The :attribute must be from :min to :max.'],
    'email' => 'That is no e-mail address.',
    'exists' => 'There is no such :attribute.',
    'in' => 'There is no such :attribute.',
    'integer' => 'The :attribute must be a whole number.',
    'required' => 'The :attribute is missing.',
];
