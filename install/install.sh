#!/bin/sh
# Installs the mmr-hooks program. It touches no repository and no shell start-up file.
set -eu

# A release's own copy of this script has the address of that release here.
release=''

usage() {
    cat <<'END'
Usage: install.sh [--from SOURCE] [--to DIRECTORY]

  --from SOURCE    a release's https:// address, a directory that holds its files, or a checkout
                   to build [default: $MMR_HOOKS_SOURCE, else the release or checkout that this
                   script came from]
  --to DIRECTORY   where the program goes [default: ~/.local/bin]
END
}

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

build_instead='build from a checkout: install/install.sh --from .'

target() {
    case $(uname -m) in
    x86_64 | amd64) cpu=x86_64 ;;
    arm64 | aarch64) cpu=aarch64 ;;
    *) fail "no release is built for $(uname -m)" "$build_instead" ;;
    esac
    case $(uname -s) in
    Linux) echo "$cpu-unknown-linux-gnu" ;;
    Darwin) echo "$cpu-apple-darwin" ;;
    *) fail "no release is built for $(uname -s)" 'use Linux, macOS or WSL' ;;
    esac
}

fetch() {
    case $from in
    https://*)
        has curl || fail 'curl is not on PATH' 'install it, or download the release and give its directory to --from'
        curl --fail --silent --show-error --location --proto '=https' --retry 2 \
            --output "$work/$1" "${from%/}/$1"
        ;;
    *) cp "$from/$1" "$work/$1" ;;
    esac || fail "could not get $1 from $from" 'check the source, then try again'
}

sha256() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

unpack_release() {
    archive=mmr-hooks-$(target).tar.gz
    fetch "$archive"
    fetch "$archive.sha256"
    has sha256sum || has shasum || fail 'the checksum cannot be verified' 'install sha256sum or shasum'
    actual=$(sha256 "$work/$archive")
    if [ -z "$actual" ] || [ "$actual" != "$(cut -d ' ' -f 1 "$work/$archive.sha256")" ]; then
        fail "$archive does not match its checksum, so nothing was installed" 'download it again'
    fi
    mkdir "$work/bin"
    tar -xzf "$work/$archive" -C "$work/bin" mmr-hooks
}

build_checkout() {
    has cargo || fail 'building needs cargo, which is not on PATH' 'install Rust with rustup, then try again'
    # The PATH only keeps cargo from advising about a directory that is about to go.
    PATH=$PATH:$work/bin cargo install --locked --path "$from" --root "$work" ||
        fail 'the build failed' 'it needs a C compiler, and the Rust version that Cargo.toml names'
}

# All of it is in a function, so that a download which was cut short runs nothing.
main() {
    from=${MMR_HOOKS_SOURCE:-$release} to=
    while [ $# -gt 0 ]; do
        case $1 in
        --from=*) from=${1#*=} ;;
        --to=*) to=${1#*=} ;;
        --from | --to)
            [ $# -gt 1 ] || fail "$1 needs a value" 'run install.sh --help'
            if [ "$1" = --from ]; then from=$2; else to=$2; fi
            shift
            ;;
        -h | --help) usage && exit ;;
        *) fail "unknown argument $1" 'run install.sh --help' ;;
        esac
        shift
    done
    to=${to:-$HOME/.local/bin}
    if [ -z "$from" ] && [ -f "$0" ] && [ -f "$(dirname "$0")/../Cargo.toml" ]; then
        from=$(dirname "$0")/..
    fi
    case $from in
    '') fail 'there is nothing to install from' 'give --from a release or a checkout' ;;
    https://*) ;;
    *) [ -d "$from" ] || fail "$from is neither an https:// address nor a directory" 'run install.sh --help' ;;
    esac

    # Beside the destination, so that a hook which runs meanwhile sees the old program or the new.
    { mkdir -p "$to" && to=$(CDPATH='' cd "$to" && pwd) && work=$(mktemp -d "$to/.mmr-hooks.XXXXXX"); } ||
        fail "cannot write in $to" 'choose another directory with --to'
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT TERM
    if [ -f "$from/Cargo.toml" ]; then build_checkout; else unpack_release; fi
    version=$("$work/bin/mmr-hooks" --version) ||
        fail 'the program does not run on this system, so nothing was installed' "$build_instead"
    mv -f "$work/bin/mmr-hooks" "$to/"

    echo "Installed $version in $to."
    case :$PATH: in
    *":$to:"* | *":$to/:"*) ;;
    *) echo "That directory is not on PATH. Add to your shell's start-up file: export PATH=\"$to:\$PATH\"" ;;
    esac
    echo 'next: mmr-hooks demo'
}

main "$@"
