fn main() {
    println!("cargo::rustc-cfg=nearfork_sim");
    println!("cargo::rustc-check-cfg=cfg(nearfork_sim, nearfork_loom)");
    println!(r#"cargo::rustc-check-cfg=cfg(feature, values("rayon", "web_spin_lock"))"#);
    println!("cargo::rerun-if-changed=build.rs");
}
