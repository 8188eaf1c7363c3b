//! GD, with images from files, from the caller and in memory.

use crate::locked::program;
use crate::trial::Trial;

#[test]
fn gd() {
    let code = r#"
        class Picture {
            public function __construct(private GdImage $image, private string $title) {}
            public function title(): string { return ucfirst($this->title); }
            public function grey(): void { imagefilter($this->image, IMG_FILTER_GRAYSCALE); }
        }
        function half(int $width): int { return intdiv($width, 2); }
        function canvas(int $width): GdImage {
            $image = imagecreatetruecolor($width, 6);
            imagefill($image, 0, 0, imagecolorallocate($image, 200, 30, 40));
            return $image;
        }
        function save(GdImage $image, string $path): bool { return imagepng($image, $path, 6); }
        function shape(string $path): array { $image = imagecreatefrompng($path); return [imagesx($image), imagesy($image), imagecolorat($image, 1, 2), getimagesize($path)['mime']]; }
        function thumbnail(string $from, string $to): void {
            [$large, $small] = [imagecreatefrompng($from), imagecreatetruecolor(4, 3)];
            imagecopyresampled($small, $large, 0, 0, 0, 0, 4, 3, imagesx($large), imagesy($large));
            imagejpeg(imagerotate($small, 90, 0), $to, 85);
            imagedestroy($large);
        }
        function stamp(string $path): string {
            $image = imagecreatefromjpeg($path);
            imagestring($image, 1, 0, 0, 'paid', 0);
            ob_start();
            imagegif($image);
            return base64_encode(ob_get_clean());
        }
        function upright(string $path, int $angle): bool {
            $image = imagecreatefrompng($path);
            if ($angle > 0) { $image = imagerotate($image, $angle, 0); $image = imagescale($image, 3); }
            return imagepng($image, 'var/upright.png');
        }
        function broken(string $path): bool { return @imagecreatefromgif($path) === false; }"#;
    let traffic = "mkdir('var'); save($image = canvas(half(16)), 'var/a.png'); thumbnail('var/a.png', 'var/b.jpg');
        $picture = new Picture($image, 'dusk'); $picture->grey();
        echo json_encode([$picture->title(), shape('var/a.png'), stamp('var/b.jpg'), upright('var/a.png', 90), broken('var/a.png')]);";
    let trial = Trial::of(program(code, traffic), None)
        .keeps(&[("thumbnail", "imagedestroy($large);", "")])
        .breaks(&[
            ("title", "ucfirst", "trim"),
            ("grey", "GRAYSCALE", "NEGATE"),
            ("canvas", "200", "201"),
            ("save", "6", "9"),
            ("shape", "1, 2", "2, 1"),
            ("thumbnail", "90", "180"),
            ("stamp", "paid", "due"),
            ("upright", "> 0", "< 0"),
            ("broken", "fromgif", "frompng"),
        ]);
    // A test that holds a stand-in says that it needs the extension.
    trial.0.simple().success();
}

#[test]
fn an_image_that_stays_in_memory_may_be_drawn_in_any_way() {
    let code = "function dots(): string {
            $image = imagecreatetruecolor(2, 1);
            imagesetpixel($image, 0, 0, 7); imagesetpixel($image, 1, 0, 7);
            return imagecolorat($image, 0, 0) . imagecolorat($image, 1, 0);
        }";
    let pixels = "imagesetpixel($image, 0, 0, 7); imagesetpixel($image, 1, 0, 7);";
    Trial::of(program(code, "echo dots();"), None)
        .keeps(&[("dots", pixels, "imagefill($image, 0, 0, 7);")])
        .breaks(&[("dots", "7", "8")]);
}
