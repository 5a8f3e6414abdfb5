#!/bin/sh
# Packs FOLDER/root/usr/local with its installer. Usage: tarball.sh FOLDER OUTPUT_FOLDER
set -eu

cp -R "$1/root/usr/local/share/doc/cuprobe/." packaging/install.sh "$1/root/usr/local"
mv "$1/root/usr/local" "$1/cuprobe-$VERSION"
tar -C "$1" --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --mtime="@$SOURCE_DATE_EPOCH" \
    -czf "$2/cuprobe-$VERSION-linux-$CPU.tar.gz" "cuprobe-$VERSION"
