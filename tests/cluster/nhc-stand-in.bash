#!/bin/bash
# Stands in for Node Health Check 1.4, with the habits that matter to a check. Like NHC, it takes
# settings as arguments: CONFDIR, TIMEOUT, OFFLINE_NODE and ONLINE_NODE.
# shellcheck disable=SC1090,SC2163,SC2294,SC2317
export "$@"

# The reason goes through the shell again, between single quotes.
die() {
    eval "$OFFLINE_NODE 'node' '$2'"
    exit "$1"
}

for script in "$CONFDIR"/scripts/*.nhc; do
    . "$script"
done
set -f

# The watchdog starts before nhc.conf is read.
if ((TIMEOUT > 0)); then
    sleep "$TIMEOUT" > /dev/null 2>&1 &
    watchdog=$!
    trap 'kill "$watchdog"' EXIT
fi
while read -r -u 9 _ _ check; do
    eval "$check" || die $? "$check failed"
    ((!watchdog)) || kill -0 "$watchdog" || die 142 'timed out'
done 9< "$CONFDIR/nhc.conf"

# A node is resumed as soon as every check passes.
"$ONLINE_NODE" node
