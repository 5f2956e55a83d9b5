#!/usr/bin/env bash
# The real kube-apiserver, kube-controller-manager, kubectl and etcd, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."
packages='kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16'
[[ "$(cat .tools/kubernetes/installed 2>/dev/null)" == "$packages" ]] && exit
# shellcheck disable=SC2086 # one word for each package
micromamba create --yes --quiet --prefix "$PWD/.tools/kubernetes" --override-channels --channel conda-forge $packages
echo "$packages" >.tools/kubernetes/installed
