#!/usr/bin/env bash
# Provides the programs that the cluster tests run, and prints the folder that
# holds them all. Progress goes to standard error.
#
# They come from KUBEBUILDER_ASSETS if that is set, else from conda-forge where
# micromamba is present, else from setup-envtest. Any other program is
# taken from PATH or installed.
set -euo pipefail

kubernetes_minor=1.34
kubernetes_release=v1.34.1
setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.24.1
helm=helm.sh/helm/v4/cmd/helm@v4.2.4
kustomize=sigs.k8s.io/kustomize/kustomize/v5@v5.8.1

bin=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/bin
tools=$bin/tools

fail() {
  echo "hack/tools.sh: $*" >&2
  exit 1
}

# Test packages run in parallel, and each may call this script.
lock() {
  if command -v flock >/dev/null; then
    exec 9>"$bin/tools.lock"
    flock 9
  fi
}

from_conda() {
  local prefix=$bin/conda
  if [[ ! -e $prefix/complete ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" -c conda-forge \
      "kubernetes-server=$kubernetes_minor" "kubernetes-client=$kubernetes_minor" \
      etcd 'kubernetes-helm>=4' kustomize >&2 || return
    touch "$prefix/complete"
  fi
  echo "$prefix/bin"
}

from_envtest() {
  [[ -x $bin/setup-envtest ]] || GOBIN=$bin go install "$setup_envtest" >&2 || return
  "$bin/setup-envtest" use "$kubernetes_minor.x" --bin-dir "$bin/envtest" --print path
}

find_assets() {
  if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
    (cd "$KUBEBUILDER_ASSETS" && pwd)
  elif command -v micromamba >/dev/null; then
    from_conda
  else
    from_envtest
  fi
}

# link NAME PATH replaces the link in one step, as a test may be using it.
link() {
  if [[ ! $2 -ef $tools/$1 ]]; then
    ln -s "$2" "$tools/.$1.$$"
    mv -f "$tools/.$1.$$" "$tools/$1"
  fi
}

# adopt NAME links the program from the assets or from PATH, and fails if there is none.
adopt() {
  local found
  found=$(PATH=$assets:$tools:$PATH command -v "$1") && link "$1" "$found"
}

go_install() {
  GOBIN=$bin/go go install "$2" >&2
  link "$1" "$bin/go/$1"
}

# envtest's archives lack the controller manager, which is released for Linux only.
download_controller_manager() {
  local file=$bin/kube-controller-manager url
  url=https://dl.k8s.io/release/$kubernetes_release/bin/linux/$(go env GOHOSTARCH)/kube-controller-manager
  [[ $(go env GOHOSTOS) == linux ]] &&
    curl --fail --silent --show-error --location --output "$file" "$url" &&
    echo "$(curl --fail --silent --show-error --location "$url.sha256")  $file" | sha256sum --check --quiet >&2 &&
    chmod +x "$file" &&
    link kube-controller-manager "$file"
}

mkdir -p "$tools"
lock
assets=$(find_assets) || fail "cannot get kube-apiserver and etcd; set KUBEBUILDER_ASSETS to a folder that holds them"
for name in kube-apiserver etcd kubectl; do
  adopt "$name" || fail "$assets has no $name; add it, or unset KUBEBUILDER_ASSETS to have it installed"
done
if ! adopt helm || [[ $("$tools/helm" version --short) != v4* ]]; then
  go_install helm "$helm"
fi
adopt kustomize || go_install kustomize "$kustomize"
adopt kube-controller-manager || download_controller_manager ||
  echo "hack/tools.sh: no kube-controller-manager, so the tests of rollouts are left out" >&2
for name in kube-scheduler kubelet; do
  adopt "$name" || true # Only `make e2e` needs these, and it says so.
done
echo "$tools"
