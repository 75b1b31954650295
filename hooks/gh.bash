# After `gh pr create`, mmr-hooks says whether the new pull request has been reviewed.
function gh {
    command gh "$@" || return
    case " $* " in
    *" pr "*"create "* | *" pr "*"new "*)
        if command -v mmr-hooks >/dev/null; then mmr-hooks hook agent shell post -- "$@" || true; fi
        ;;
    esac
}
