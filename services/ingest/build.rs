fn main() {
    // Cargo sees a change to an embedded file by itself, but not a new file.
    println!("cargo::rerun-if-changed=dashboard/assets");
}
