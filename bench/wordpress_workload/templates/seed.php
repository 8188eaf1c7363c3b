<?php

// Usage: seed.php install|content. The slugs and ids here are the ones traffic.py requests.

const SEED_POSTS = 40;
const SEED_POST_ID_BASE = 100;
const SEED_EPOCH = 1672574400; // 2023-01-01 12:00 UTC

function seed_check($result)
{
    if (!$result || is_wp_error($result)) {
        throw new RuntimeException($result ? $result->get_error_message() : 'insert failed');
    }
    return $result;
}

function seed_date(int $days, int $hours = 0): string
{
    return gmdate('Y-m-d H:i:s', SEED_EPOCH + $days * DAY_IN_SECONDS + $hours * HOUR_IN_SECONDS);
}

function seed_install(): void
{
    require_once ABSPATH . 'wp-admin/includes/upgrade.php';
    wp_install('Legacy & Sons — “Café”', '@ADMIN_USER@', 'admin@example.test', true, '', '@USER_PASSWORD@');
    $options = [
        'permalink_structure' => '/%postname%/',
        'default_pingback_flag' => 0,
        'default_ping_status' => 'closed',
        'ping_sites' => '',
        'comments_notify' => 0,
        'moderation_notify' => 0,
        'admin_email_lifespan' => 4102444800,
    ];
    foreach ($options as $name => $value) {
        update_option($name, $value);
    }
}

function seed_body(int $n): string
{
    $prose = str_repeat("It's \"old code\" -- legacy from the '90s, 3x4 & more... (c) Wordpress :) ", 2 + $n % 5);
    $parts = [
        "$prose\n\nA second paragraph with <a href=\"/about/\">a link</a> and <em>emphasis</em>.\nA line break.",
        "<!-- wp:heading --><h2>Part $n</h2><!-- /wp:heading -->\n"
            . "<!-- wp:paragraph --><p>$prose</p><!-- /wp:paragraph -->",
        "[caption width=\"300\" align=\"alignleft\"]"
            . "<img src=\"/p$n.png\" width=\"300\" height=\"200\" /> Picture {$n}[/caption]",
        'Café naïve Ærøskøbing, 東京の夜, Привет, مرحبا, 🎉 &amp; é.',
        '<!-- wp:columns --><div class="wp-block-columns"><!-- wp:column --><div class="wp-block-column">'
            . '<!-- wp:latest-posts {"postsToShow":3} /--></div><!-- /wp:column --></div><!-- /wp:columns -->',
        '[audio src="/clip.mp3"] [gallery] [[escaped]] [unknown a=1]',
        "<pre><code>if (\$a &lt; $n) { echo \"x\"; }</code></pre>\n"
            . "<ul><li>One</li><li>Two</li></ul>\n<!--more-->\n$prose",
    ];
    return implode("\n\n", array_map(fn ($step) => $parts[($n + $step) % count($parts)], [0, 2, 3]));
}

function seed_comments(int $post, int $n): void
{
    $previous = 0;
    for ($i = 0; $i < $n % 5; $i++) {
        $previous = seed_check(wp_insert_comment([
            'comment_post_ID' => $post,
            'comment_parent' => $i % 2 ? $previous : 0,
            'comment_author' => ['Zoë', 'O\'Brien', '太郎', 'Sam'][$i],
            'comment_author_email' => "reader$i@example.test",
            'comment_content' => "Reply $i: \"très bien\" ;) see www.example.test/$n",
            'comment_date' => seed_date(3 * $n, $i + 1),
        ]));
    }
}

function seed_content(): void
{
    global $wpdb;
    wp_set_current_user(1);
    foreach ([1, 2, 3] as $sample) { // these carry the installation time
        wp_delete_post($sample, true);
    }
    $authors = [1];
    foreach (['alice' => 'editor', 'bjorn' => 'author', 'chika' => 'author'] as $login => $role) {
        $authors[] = seed_check(wp_insert_user([
            'user_login' => $login,
            'user_pass' => '@USER_PASSWORD@',
            'user_email' => "$login@example.test",
            'role' => $role,
        ]));
    }
    $wpdb->query($wpdb->prepare("UPDATE $wpdb->users SET user_registered = %s", seed_date(0)));
    $categories = [];
    foreach (['news' => 'News', 'travel' => 'Travel & 旅', 'code' => 'Code'] as $slug => $name) {
        $categories[] = seed_check(wp_insert_term($name, 'category', ['slug' => $slug]))['term_id'];
    }
    for ($n = 1; $n <= SEED_POSTS; $n++) {
        $post = seed_check(wp_insert_post(wp_slash([
            'import_id' => SEED_POST_ID_BASE + $n,
            'guid' => "http://example.test/post-$n",
            'post_name' => "post-$n",
            'post_title' => ['Legacy "notes"', 'Café à Zürich', '東京 🎉', 'Q&A -- it\'s fine'][$n % 4] . " $n",
            'post_content' => seed_body($n),
            'post_status' => 'publish',
            'post_date' => seed_date(3 * $n),
            'post_author' => $authors[$n % 4],
            'post_category' => [$categories[$n % 3]],
            'tags_input' => array_slice(['php', 'legacy', 'über'], 0, $n % 4),
            'meta_input' => ['details' => ['rating' => $n / 8, 'featured' => $n % 2 === 0]],
        ]), true));
        seed_comments($post, $n);
    }
    seed_check(wp_insert_post(wp_slash([
        'guid' => 'http://example.test/about',
        'post_type' => 'page',
        'post_title' => 'About',
        'post_content' => seed_body(0),
        'post_status' => 'publish',
        'post_date' => seed_date(0),
    ]), true));
    flush_rewrite_rules(false);
}

ini_set('display_errors', 'stderr');
define('WP_INSTALLING', $argv[1] === 'install');
require dirname(__DIR__) . '/bootstrap.php';
WP_INSTALLING ? seed_install() : seed_content();
echo "done\n";
