mmr_hook=@HOOK@ mmr_git=${GIT_DIR:-.git} mmr_standby=yes; [ ! -f "$mmr_git/commondir" ] || mmr_git=$mmr_git/../..; [ ! -f "$mmr_git/mmr/run.sh" ] || . "$mmr_git/mmr/run.sh"
