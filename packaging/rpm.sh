#!/bin/sh
# Packs FOLDER/root for rpm. Usage: rpm.sh FOLDER OUTPUT_FOLDER
set -eu
umask 022

folder=$(cd "$1" && pwd)
gzip -9n "$folder"/root/usr/share/man/*/*

cat > "$folder/cuprobe.spec" <<END
Name: cuprobe
Version: $VERSION
Release: 1
Summary: $(sed '1s/./\U&/; q' packaging/description)
License: None chosen
Group: Applications/System
Packager: $MAINTAINER
# The recipes' shell would be the only one.
AutoReqProv: no

%description
$(sed 1d packaging/description)

%install
cp -R "$folder/root/." "%{buildroot}"

%files
/usr/bin/cuprobe
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/cuprobe
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/cuprobe
%doc /usr/share/man/*/*

%changelog
* $(LC_ALL=C date -u -d "@$SOURCE_DATE_EPOCH" '+%a %b %d %Y') $MAINTAINER - $VERSION-1
- Release $VERSION. See CHANGELOG.md.
END

# The binary is finished, and may be for another CPU than the tools that would strip it.
rpmbuild --quiet -bb --target "$CPU-linux" "$folder/cuprobe.spec" \
    --define "_topdir $folder" --define "_rpmdir $(cd "$2" && pwd)" \
    --define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
    --define '__os_install_post %{nil}' --define 'debug_package %{nil}' --define '_build_id_links none' \
    --define '_binary_payload w9.gzdio' --define '_buildhost localhost' \
    --define 'use_source_date_epoch_as_buildtime 1' --define 'clamp_mtime_to_source_date_epoch 1'
