#!/bin/sh
# mmr-hooks wiring. `mmr-hooks uninstall` removes it and puts back the hook that was here.
set +e
mmr_hook=@HOOK@
mmr_kept=${0%/*}/@KEPT@

case ${0##*/} in
"$mmr_hook" | "$mmr_hook.legacy") ;;
*)
    # Another tool renamed this file and calls it, from a hook that a newer shim now runs.
    [ "${MMR_HOOKS_CHAIN-}" != "$mmr_hook" ] || exit 0
    # A hook for another event is a link to the one that was here.
    if [ -L "$0" ] && [ -L "$mmr_kept/${0##*/}" ]; then
        # shellcheck disable=SC3013
        [ "$0" -ef "$mmr_kept/${0##*/}" ] || mmr_hook=${0##*/}
        exec "$mmr_kept/$mmr_hook" "$@"
    fi
    ;;
esac

mmr_earlier=$mmr_kept/$mmr_hook
[ -x "$mmr_earlier" ] || mmr_earlier=
mmr_run_earlier() { MMR_HOOKS_CHAIN=$mmr_hook "$mmr_earlier" "$@"; }

