# shellcheck shell=sh disable=SC2154
# Git 2.54 runs config hooks before the hook file, and so before the project's formatters. Ours
# therefore stands by: it exits here if the hook file is going to reach mmr-hooks. It is sourced
# with mmr_hook and mmr_dir, the hooks directory, set.
mmr_file=$mmr_dir/$mmr_hook

# Git's documented way to run no hooks, which tools use for their own commits.
[ "$mmr_dir" != /dev/null ] || exit 0

mmr_wired() { grep -qs '^# mmr-hooks wiring' "$@"; }

if [ ! -x "$mmr_file" ]; then
    :
elif { read -r _ && read -r mmr_line; } <"$mmr_file" && [ "${mmr_line%%.*}" = "# mmr-hooks wiring" ]; then
    # Our own shim is the usual case, and is known without starting grep.
    exit 0
elif mmr_wired "$mmr_file"; then
    exit 0
elif [ -f "$mmr_dir/h" ]; then
    if [ "${HUSKY-}" != 0 ] && mmr_wired "$mmr_dir/../$mmr_hook"; then exit 0; fi
elif grep -q 'hook-impl' "$mmr_file"; then
    if mmr_wired "$mmr_file.legacy"; then exit 0; fi
elif grep -q 'call_lefthook' "$mmr_file"; then
    case ${LEFTHOOK-}${LEFTHOOK_EXCLUDE-} in
    "") if mmr_wired ".lefthook-local/$mmr_hook/mmr-hooks"; then exit 0; fi ;;
    esac
fi
