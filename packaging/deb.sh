#!/bin/sh
# Packs FOLDER/root for dpkg. Usage: deb.sh FOLDER OUTPUT_FOLDER
set -eu
umask 022

root=$1/root
share=$root/usr/share
mkdir -p "$root/DEBIAN" "$share/lintian/overrides"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
cat > "$share/doc/cuprobe/changelog" <<END
cuprobe ($VERSION) unstable; urgency=medium

  * Release $VERSION. See CHANGELOG.md.gz.

 -- $MAINTAINER  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
END
gzip -9nr "$share/man" "$share/doc"

cat > "$share/lintian/overrides/cuprobe" <<END
# The project has no licence yet.
cuprobe: no-copyright-file
# It must run on a machine whose libraries are broken.
cuprobe: statically-linked-binary [usr/bin/cuprobe]
END

(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum) > "$root/DEBIAN/md5sums"
cat > "$root/DEBIAN/control" <<END
Package: cuprobe
Version: $VERSION
Architecture: $(dpkg-architecture -t "$CPU-linux-gnu" -q DEB_HOST_ARCH 2> /dev/null)
Maintainer: $MAINTAINER
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Section: admin
Priority: optional
Description: $(sed '2,$s/^/ /' packaging/description)
END
chmod -R u=rwX,go=rX "$root"
dpkg-deb --root-owner-group -Zxz --build "$root" "$2"
