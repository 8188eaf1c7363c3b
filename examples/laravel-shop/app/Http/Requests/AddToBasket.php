<?php

declare(strict_types=1);

namespace App\Http\Requests;

use Illuminate\Foundation\Http\FormRequest;

final class AddToBasket extends FormRequest
{
    /** @return array<string, string> */
    public function rules(): array
    {
        return ['article' => 'required|exists:articles,id', 'count' => 'required|integer|between:1,20'];
    }
}
