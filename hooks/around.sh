#!/bin/sh
# around.sh HOOK SCRIPT [git's arguments]: runs a project's own hook script again from its top, so
# that the review follows however the script ends and whatever input it takes.
mmr_hook=$1
mmr_earlier=$2
shift 2

mmr_run_earlier() {
    # husky's scripts need no first line and no execute bit.
    if [ -f "${mmr_earlier%/*}/_/h" ]; then
        MMR_HOOKS_CHAIN=$mmr_hook sh -e "$mmr_earlier" "$@"
    else
        MMR_HOOKS_CHAIN=$mmr_hook "$mmr_earlier" "$@"
    fi
}

