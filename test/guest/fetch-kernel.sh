#!/bin/sh
# Usage: fetch-kernel.sh BUILD_DIR
#
# Puts Debian's Linux 6.12 at BUILD_DIR/guest/vmlinuz, where the guest test looks
# for it, with the modules that tests load.
# Nothing is installed. apt's package lists must be up to date.
set -eu

guest=${1:?usage: fetch-kernel.sh BUILD_DIR}/guest
[ -f "$guest/vmlinuz" ] && [ -f "$guest/loop.ko" ] && exit 0

package=$(apt-cache depends linux-image-6.12-cloud-amd64 |
  awk '$1 == "Depends:" { print $2; exit }')
if [ -z "$package" ]; then
  echo "apt knows no linux-image-6.12-cloud-amd64; run apt-get update" >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$work" && apt-get download "$package" && dpkg -x ./*.deb files)
mkdir -p "$guest"
for module in veth loop; do
  xz -dcf "$(find "$work/files" -name "$module.ko*")" >"$guest/$module.ko"
done
mv "$work"/files/boot/vmlinuz-* "$guest/vmlinuz"
