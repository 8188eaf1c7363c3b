<?php

declare(strict_types=1);

namespace App\Http\Controllers;

use Illuminate\Contracts\View\View;
use Illuminate\Http\RedirectResponse;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Auth;
use Illuminate\Validation\Rule;

final class SessionController
{
    public function create(): View
    {
        return view('login');
    }

    public function store(Request $request): RedirectResponse
    {
        if (!Auth::attempt($request->validate(['email' => 'required|email', 'password' => 'required']))) {
            return back()->withErrors(['email' => __('shop.wrong_login')])->onlyInput('email');
        }
        $request->session()->regenerate();
        return redirect()->intended(route('home'));
    }

    public function destroy(Request $request): RedirectResponse
    {
        Auth::logout();
        $request->session()->invalidate();
        $request->session()->regenerateToken();
        return redirect()->route('home');
    }

    public function language(Request $request): RedirectResponse
    {
        session($request->validate(['language' => ['required', Rule::in(config('shop.languages'))]]));
        return back();
    }
}
