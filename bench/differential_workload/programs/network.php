<?php

function use_socket(string $host): array
{
    $socket = stream_socket_client("tcp://$host");
    stream_set_timeout($socket, 2);
    fprintf($socket, "%s %d\r\n", 'COUNT', 3);
    stream_socket_sendto($socket, "END\r\n\r\n");
    $status = stream_get_line($socket, 12, "\r\n");
    fclose($socket);
    return [$status, ip2long('10.0.0.7')];
}
