//! Zip, gzip and tar.

use crate::locked::program;
use crate::trial::Trial;

#[test]
fn zip_gzip_and_tar() {
    let code = r#"
        function pack_up(string $path): bool {
            $zip = new ZipArchive();
            $zip->open($path, ZipArchive::CREATE);
            $zip->addFromString('readme.txt', 'Stock of the day'); $zip->addFile('var/stock.csv', 'data/stock.csv');
            return $zip->close();
        }
        function opened(string $path): ZipArchive { $zip = new ZipArchive(); $zip->open($path); return $zip; }
        function sizes(ZipArchive $zip): array {
            for ($i = 0; $i < $zip->numFiles; $i++) { $sizes[$zip->getNameIndex($i)] = $zip->statIndex($i)['size']; }
            return [$sizes, count($zip)];
        }
        function contents(ZipArchive $zip): array { return [$zip->getFromName('readme.txt'), fgetcsv($zip->getStream('data/stock.csv')), $zip->getFromName('none')]; }
        function unpack_to(ZipArchive $zip, string $folder): bool { return $zip->extractTo($folder, ['readme.txt']); }
        function first_entry(string $path): string { return @zip_entry_read(@zip_read(@zip_open($path)), 5); }
        function squeeze(string $path): array { $file = gzopen($path, 'wb'); gzwrite($file, "tea\n"); gzclose($file); return gzfile($path); }
        function tar(string $path): array {
            $tar = new PharData($path);
            $tar->addFromString('a.txt', 'tea');
            foreach (new PharData($path) as $entry) { $names[] = $entry->getFilename(); }
            return [$names, $tar['a.txt']->getContent(), $tar->extractTo('var/out')];
        }"#;
    let traffic = "mkdir('var'); file_put_contents('var/stock.csv', 'tea,3'); pack_up('var/a.zip'); $zip = opened('var/a.zip');
        echo json_encode([sizes($zip), contents($zip), unpack_to($zip, 'var'), first_entry('var/a.zip'), squeeze('var/a.gz'), tar('var/a.tar')]);";
    Trial::of(program(code, traffic), None)
        .keeps(&[(
            "sizes",
            "$sizes[$zip->getNameIndex($i)]",
            "$sizes[$zip->statIndex($i)['name']]",
        )])
        .breaks(&[
            ("pack_up", "data/", ""),
            ("opened", "open($path)", "open($path, ZipArchive::OVERWRITE)"),
            ("sizes", "'size'", "'crc'"),
            ("contents", "'none'", "'other'"),
            ("unpack_to", ", ['readme.txt']", ""),
            ("first_entry", "5", "6"),
            ("squeeze", "tea", "oil"),
            ("tar", "'tea'", "'oil'"),
        ]);
}
