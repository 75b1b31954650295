# After `gh pr create`, mmr-hooks says whether the new pull request has been reviewed.
function gh --wraps gh
    command gh $argv; or return
    if contains -- pr $argv; and string match -qr -- '^(create|new)$' $argv; and command -q mmr-hooks
        mmr-hooks hook agent shell post -- $argv
    end
    return 0
end
