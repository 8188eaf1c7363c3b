//! Rebuilds the crate when a file is added to the PHP that it embeds.

fn main() {
    println!("cargo::rerun-if-changed=php");
}
