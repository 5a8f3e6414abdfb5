#!/bin/sh
# Installs the unpacked tarball that this script is in, under PREFIX.
# The default is /usr/local for root, where the recipes look, and otherwise ~/.local.
# Usage: [DESTDIR=FOLDER] install.sh [PREFIX [SOURCE DESTINATION]]
set -eu

if [ "$(id -u)" -eq 0 ]; then
    prefix=${1:-/usr/local}
else
    prefix=${1:-$HOME/.local}
fi

usage() {
    sed -n '2,4s/^# //p' "$0" >&2
    exit 2
}

[ $# -le 1 ] || [ $# -eq 3 ] || usage
case $prefix in
-*) usage ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac

# install_file SOURCE DESTINATION
install_file() {
    target=${DESTDIR:-}$prefix/$2
    case $2 in
    bin/* | *.sh) install -D -m 755 "$1" "$target" ;;
    *) install -D -m 644 "$1" "$target" ;;
    esac
    # These run without the user's PATH, so they name the prefix.
    case $2 in
    *.service | */health-check.sh | *.nhc) sed -i "s|/usr/local|$(printf '%s\n' "$prefix" | sed 's/[|&\]/\\&/g')|" "$target" ;;
    esac
}

if [ $# -eq 3 ]; then
    install_file "$2" "$3"
else
    cd "$(dirname "$0")"
    [ -x bin/cuprobe ] || { echo "install.sh: there is no bin/cuprobe beside this script" >&2 && exit 2; }
    find bin lib share -type f | while read -r file; do
        install_file "$file" "$file"
    done
    echo "Installed ${DESTDIR:-}$prefix/bin/cuprobe"
fi
