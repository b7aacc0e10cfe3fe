#!/bin/sh
# clang looks for GCC's C++ library only in /usr. If GCC 16 is elsewhere, this
# names it in the configuration file that clang and hetcc both read.
set -eu

# As the package's script, it is given a PATH without that folder.
case :$PATH: in *:/usr/local/bin:*) ;; *) PATH=/usr/local/bin:$PATH ;; esac
config=/usr/lib/llvm-22/bin/x86_64-pc-linux-gnu.cfg
release() {
  echo _GLIBCXX_RELEASE | "$1" -x c++ -include cstddef -E -P - 2>/dev/null | tail -n 1
}
[ -d "${config%/*}" ] && [ ! -e $config ] || exit 0
ours=$(release clang++-22) theirs=$(release g++)
[ "${ours:-0}" -lt 16 ] && [ "${theirs:-0}" -ge 16 ] || exit 0

folder=$(dirname "$(realpath "$(g++ -print-libgcc-file-name)")")
echo "Pointing clang-22 at the GCC in $folder, in $config"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
echo "--gcc-install-dir=$folder" | $sudo tee $config >/dev/null
