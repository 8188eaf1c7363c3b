<?php

function use_curl(string $host): array
{
    $curl = curl_init("http://$host" . '/orders');
    curl_setopt($curl, CURLOPT_RETURNTRANSFER, true);
    curl_setopt_array($curl, [CURLOPT_HTTPHEADER => ['X-Shop: north'], CURLOPT_USERAGENT => 'till']);
    curl_setopt($curl, CURLOPT_POSTFIELDS, http_build_query(['item' => 'tea', 'count' => 2]));
    return [json_decode(curl_exec($curl), true), curl_getinfo($curl, CURLINFO_RESPONSE_CODE)];
}

function use_upload(string $host): string
{
    $body = fopen('php://memory', 'r+');
    fwrite($body, 'a list of goods');
    rewind($body);
    $curl = curl_init("http://$host" . '/upload');
    curl_setopt_array($curl, [CURLOPT_UPLOAD => true, CURLOPT_INFILE => $body, CURLOPT_INFILESIZE => 15]);
    curl_setopt_array($curl, [CURLOPT_HTTPHEADER => ['Expect:'], CURLOPT_RETURNTRANSFER => true]);
    return (string) curl_exec($curl);
}

function use_wrapper(string $host): string
{
    $context = stream_context_create(['http' => ['method' => 'PUT', 'content' => 'count=4']]);
    stream_context_set_option($context, 'http', 'header', 'Content-Type: text/plain');
    return (string) file_get_contents("http://$host" . '/stock/tea', false, $context, 0, 9);
}
