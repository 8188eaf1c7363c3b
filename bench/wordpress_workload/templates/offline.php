<?php

/**
 * Plugin Name: Offline workload
 * Description: Stops HTTP requests, mail and update checks, and lifts the comment rate limit.
 */

// WP_HTTP_BLOCK_EXTERNAL alone still lets requests to localhost through.
add_filter('pre_http_request', static function ($response, $args, $url) {
    error_log("blocked HTTP request: $url");
    return new WP_Error('http_request_not_executed', 'This site is offline.');
}, PHP_INT_MAX, 3);

add_filter('pre_wp_mail', '__return_true');

remove_action('init', 'wp_schedule_update_checks');
remove_action('admin_init', '_maybe_update_core');
remove_action('admin_init', '_maybe_update_plugins');
remove_action('admin_init', '_maybe_update_themes');
add_filter('translations_api', static fn () => ['translations' => []]);

// The dashboard looks up the browser and PHP versions unless it has a cached answer.
if (is_admin()) {
    add_filter('pre_site_transient_browser_' . md5($_SERVER['HTTP_USER_AGENT'] ?? ''), '__return_empty_array');
    add_filter('pre_site_transient_php_check_' . md5(PHP_VERSION), static fn () => [
        'recommended_version' => PHP_VERSION,
        'is_supported' => true,
        'is_secure' => true,
        'is_acceptable' => true,
        'is_lower_than_future_minimum' => false,
    ]);
}

// All traffic comes from one address.
remove_filter('comment_flood_filter', 'wp_throttle_comment_flood');
