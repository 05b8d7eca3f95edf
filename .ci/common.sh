# Shared by the scripts beside it. Leaves the shell at the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() { echo "== ${SECONDS}s: $*"; "$@"; }

# from_debian COMMAND PACKAGE...: installs the packages unless the command is there.
from_debian() {
    command -v "$1" >/dev/null && return
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${@:2}"
}

# from_conda NAME PACKAGE...: puts the packages' programs first on the path, from a cache of that name.
from_conda() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/nearfork-ci/$1
    [ -d "$prefix/bin" ] || micromamba create -q -y -p "$prefix" -c conda-forge "${@:2}"
    export PATH=$prefix/bin:$PATH
}

foreign_targets=(
    aarch64-unknown-linux-gnu x86_64-pc-windows-msvc aarch64-apple-darwin wasm32-unknown-unknown
)

# Switches to a compiler that has the standard library of every foreign target.
use_cross_compiler() {
    local version=1.94.0 libraries=("${foreign_targets[@]/#/rust-std-}")
    from_conda "cross-$version" "rust=$version" "${libraries[@]/%/=$version}"
    export CARGO_TARGET_DIR=$PWD/target/cross
}

# on_stand_ins COMMAND ARGUMENT...: runs cargo on the stand-ins' workspace, with the top level's pins.
on_stand_ins() {
    cp Cargo.lock compat
    CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target} cargo "$1" --manifest-path compat/Cargo.toml "${@:2}"
}

# new_crate DIR MAIN DEPENDENCY...: makes a program of one source file, with the top level's pins.
new_crate() {
    mkdir -p "$1/src"
    cp "$2" "$1/src/main.rs"
    cp Cargo.lock "$1"
    printf '%s\n' '[package]' 'name = "user"' 'edition = "2024"' '[dependencies]' "${@:3}" >"$1/Cargo.toml"
}

# new_user_crate DIR SOURCE: makes a crate of user.rs that takes nearfork from SOURCE, under the
# name rayon, as a program that has moved over by renaming does.
new_user_crate() {
    new_crate "$1" .ci/user.rs 'ndarray = "0.17"' "rayon = { package = 'nearfork', $2 }"
}

# patch_crate DIR SOURCE PACKAGE...: has the crate take those packages from SOURCE.
patch_crate() {
    echo '[patch.crates-io]' >>"$1/Cargo.toml"
    for package in "${@:3}"; do echo "$package = { $2 }"; done >>"$1/Cargo.toml"
}
