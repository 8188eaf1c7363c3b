<?php

class Validate
{
    public static function email($email)
    {
        return preg_match('/^[\w.-]+@[\w.-]+\.[a-z]{2,7}$/i', $email) == 1;
    }

    // Returns the postcode as the carrier wants it, or false.
    public static function postcode($postcode, $country)
    {
        $code = strtoupper(str_replace(' ', '', $postcode));
        switch ($country) {
            case 'SE':
                return preg_match('/^\d{5}$/', $code) ? substr($code, 0, 3) . ' ' . substr($code, 3) : false;
            case 'DK':
            case 'NO':
                return preg_match('/^\d{4}$/', $code) ? $code : false;
            case 'NL':
                return preg_match('/^(\d{4})([A-Z]{2})$/', $code, $m) ? "$m[1] $m[2]" : false;
        }

        return empty($code) ? false : $code;
    }

    public static function customer(array &$form, &$errors)
    {
        $errors = array();
        $form = array_map('trim', $form);
        $form['email'] = strtolower($form['email']);
        if (strlen($form['name']) < 2) {
            $errors['name'] = 'Enter your name';
        }
        if (!self::email($form['email'])) {
            $errors['email'] = 'Enter a valid e-mail address';
        }
        $postcode = self::postcode($form['postcode'], $form['country']);
        if ($postcode === false) {
            $errors['postcode'] = 'Check the postcode';
        } else {
            $form['postcode'] = $postcode;
        }

        return !$errors;
    }
}
