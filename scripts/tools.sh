# Sourced by the other scripts: brings the programs that they need, or says exactly what to install.
# What can live in the checkout goes to .tools/, so that the host gets no service it didn't ask for.

REPOSITORY=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=$REPOSITORY/.tools
mkdir -p "$TOOLS/bin"
export PATH=$TOOLS/bin:$PATH:/usr/local/bin:/usr/sbin:/sbin
export COREPACK_ENABLE_DOWNLOAD_PROMPT=0 TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1

say() { echo "$*" >&2; }
has() { command -v "$1" >/dev/null; }
is_root() { [ "$(id -u)" = 0 ]; }
is_illumos() { [ "$(uname -s)" = SunOS ]; }

# Where OmniOS's extra packages and pkgsrc's keep their programs.
if is_illumos; then PATH=$PATH:/opt/ooce/bin:/opt/local/bin:/opt/local/sbin; fi

fail() {
  say "$*"
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  "$@" >"$TOOLS/last.log" 2>&1 </dev/null || {
    tail -n 30 "$TOOLS/last.log" >&2
    return 1
  }
}

can_use_apt() {
  has apt-get && is_root || return 1
  [ -n "${apt_is_fresh:-}" ] || quietly apt-get update || true
  apt_is_fresh=yes
}

from_debian() {
  can_use_apt || return 1
  say "Installing $*"
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "$@"
}

# want_from_debian PACKAGE:PROGRAM...
want_from_debian() {
  local pair missing=()
  for pair; do has "${pair#*:}" || missing+=("${pair%:*}"); done
  [ ${#missing[@]} = 0 ] || from_debian "${missing[@]}" || say "Some tests need the packages ${missing[*]}."
}

# unpacked_from_debian PACKAGE PATH: takes one self-contained program out of a package, without installing that.
unpacked_from_debian() {
  can_use_apt || has apt-get || return 1
  say "Fetching $1 into .tools"
  mkdir -p "$TOOLS/debian"
  (cd "$TOOLS/debian" && quietly apt-get download "$1" && dpkg-deb -x "$1"_*.deb . && rm "$1"_*.deb) &&
    ln -sf "$TOOLS/debian/$2" "$TOOLS/bin/"
}

# from_conda_forge PACKAGE PROGRAM
from_conda_forge() {
  has micromamba || return 1
  say "Installing $1 into .tools"
  quietly micromamba create -y -p "$TOOLS/conda/$2" -c conda-forge "$1" &&
    ln -sf "$TOOLS/conda/$2/bin/$2" "$TOOLS/bin/" && hash -r
}

need_node() {
  has node && node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2020 ? 1 : 0)' &&
    return
  is_illumos && fail "Reddwarf needs Node.js 20.20 or later. On OmniOS: pkg install ooce/runtime/node-22"
  fail "Reddwarf needs Node.js 20.20 or later. Install it, and run this again."
}

need_pnpm() {
  local wanted
  wanted=$(node -p 'require(process.argv[1]).packageManager' "$REPOSITORY/package.json")
  [ "pnpm@$(cd "$REPOSITORY" && pnpm --version 2>/dev/null)" = "$wanted" ] && return
  say "Installing $wanted into .tools"
  if has corepack; then
    # corepack fetches pnpm on its first use.
    corepack enable --install-directory "$TOOLS/bin" pnpm && (cd "$REPOSITORY" && quietly "$TOOLS/bin/pnpm" --version)
  else
    quietly npm install --global --prefix "$TOOLS" "$wanted"
  fi || fail "Could not fetch pnpm. Check that npm reaches its registry, or install it with: npm install --global $wanted"
  hash -r
}

need_redis() {
  has redis-server || has valkey-server && return
  is_illumos && fail "Install Redis 7.0 or later from pkgsrc (pkgin install redis), or give --redis-url. See docs/illumos.md."
  # Debian's redis-server package is a system service, and a link to this one program of redis-tools.
  from_debian redis-tools && ln -sf "$(command -v redis-check-rdb)" /usr/local/bin/redis-server && return
  from_conda_forge redis-server redis-server ||
    fail "Install Redis 7.0 or later: sudo apt-get install redis-server, dnf install valkey, or brew install redis"
}

# Root's pods are containers. Other users' are plain processes, which need nothing.
need_runc() {
  [ "$(uname -s)" = Linux ] && is_root || return 0
  has runc && has conmon && has ip && has nft && has conntrack ||
    from_debian runc conmon iproute2 nftables conntrack ||
    fail "Install the packages runc, conmon, iproute2, nftables and conntrack."
}

want_kubectl() {
  kubectl version --client 2>/dev/null | grep -q 'Client Version: v1\.3[345]\.' && return
  is_illumos && say "There is no kubectl 1.34 here. docs/illumos.md says how to use the cluster." && return
  from_conda_forge kubernetes-client=1.34 kubectl ||
    say "Install kubectl 1.34 to use the cluster: https://kubernetes.io/docs/tasks/tools/"
}

# Links the package's reddwarf into .tools/bin. The package is $REDDWARF_PACKAGE, or the newest in the checkout.
unpack_package() {
  local tarball=${REDDWARF_PACKAGE:-} found unpacked
  if [ -z "$tarball" ]; then
    for found in "$REPOSITORY"/{.,scripts}/reddwarf-*.tgz; do
      if [ "$found" -nt "$tarball" ]; then tarball=$found; fi
    done
  fi
  [ -n "$tarball" ] || fail "illumos can't build Reddwarf, so it runs a package that was built elsewhere.
Run scripts/pack on Linux or macOS. Copy the reddwarf-*.tgz that it writes to $REPOSITORY,
or name it in REDDWARF_PACKAGE, and run this again."
  [ -f "$tarball" ] || fail "REDDWARF_PACKAGE names $tarball, which is no file."
  need_node

  # Each has its own directory, since a daemon that runs from an earlier one still loads files from it.
  unpacked=$TOOLS/package-$(cksum <"$tarball" | awk '{ print $1 }')
  if [ ! -d "$unpacked" ]; then
    say "Unpacking $tarball into .tools"
    rm -rf "$TOOLS/unpacking" && mkdir "$TOOLS/unpacking"
    gzip -dc <"$tarball" | (cd "$TOOLS/unpacking" && tar xf -) && [ -f "$TOOLS/unpacking/package/dist/reddwarf.js" ] ||
      fail "$tarball is not a package of Reddwarf. Make one with scripts/pack."
    mv "$TOOLS/unpacking/package" "$unpacked"
  fi
  rm -f "$TOOLS/bin/reddwarf" && ln -s "$unpacked/dist/reddwarf.js" "$TOOLS/bin/reddwarf"
  say "For the reddwarf command: export PATH=$(printf %q "$TOOLS/bin"):\$PATH"
}

# The other programs of the Kubernetes world that the tests drive Reddwarf with.
want_clients() {
  helm version --short 2>/dev/null | grep -q '^v4\.' || from_conda_forge kubernetes-helm=4 helm || true
  kube-scheduler --version 2>/dev/null | grep -q ' v1\.34\.' ||
    from_conda_forge kubernetes-server=1.34 kube-scheduler || true
  has k9s || from_conda_forge k9s=0.50 k9s || true
  has docker-compose || from_conda_forge docker-compose docker-compose || true
}

build() {
  is_illumos && fail "illumos can't build Reddwarf. Do this on Linux or macOS, and see docs/illumos.md."
  need_node
  need_pnpm
  say "Building Reddwarf"
  (cd "$REPOSITORY" && quietly pnpm install --frozen-lockfile --config.confirmModulesPurge=false && quietly pnpm build) ||
    fail "The build failed."
}
