#!/bin/sh
# Makes the release archive that install.sh expects, with its checksum: archive.sh PROGRAM DIRECTORY
set -eu

[ $# = 2 ] || {
    echo 'usage: install/archive.sh PROGRAM DIRECTORY' >&2
    exit 1
}
archive=mmr-hooks-$(rustc --print host-tuple).tar.gz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$1" "$work/mmr-hooks"
cp "$(dirname "$0")/../LICENSE" "$work/"
"$work/mmr-hooks" man >"$work/mmr-hooks.1"
mkdir -p "$2"
tar -czf "$2/$archive" -C "$work" mmr-hooks mmr-hooks.1 LICENSE
cd "$2"
if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi >"$archive.sha256"
