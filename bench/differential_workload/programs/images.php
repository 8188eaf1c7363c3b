<?php

function use_image(): array
{
    $image = imagecreatetruecolor(12, 8);
    imagefilledrectangle($image, 1, 2, 6, 5, imagecolorallocate($image, 200, 30, 40));
    imagesetpixel($image, 9, 3, 0xffffff);
    ob_start();
    imagepng($image, null, 6);
    file_put_contents('badge.png', ob_get_clean());
    return [imagecolorat($image, 2, 3), getimagesize('badge.png')[3]];
}
