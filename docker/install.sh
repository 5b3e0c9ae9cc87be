#!/bin/sh
# Usage, at the top of the checkout: install.sh cpu|cuda EXTRA
# Installs cxreport at the versions of uv.lock, into $UV_PROJECT_ENVIRONMENT.
set -eu
locked="--locked --no-dev --extra $2"

case "$1" in
cuda)
    uv sync $locked --no-editable
    ;;
cpu)
    # The locked torch cannot be imported without gigabytes of CUDA libraries. So all else is installed by
    # its locked hash, and torch and torchvision are PyTorch's CPU builds of the locked versions.
    lists=$(mktemp -d)
    uv export $locked --no-emit-project --prune torch --prune torchvision >"$lists/without-torch.txt"
    uv export $locked --no-emit-project --no-hashes >"$lists/versions.txt"
    uv venv "$UV_PROJECT_ENVIRONMENT"
    export VIRTUAL_ENV="$UV_PROJECT_ENVIRONMENT"
    uv pip install --no-deps --require-hashes --requirements "$lists/without-torch.txt"
    uv pip install --torch-backend cpu --constraints "$lists/versions.txt" torch torchvision
    uv pip install --no-deps .
    uv pip check
    rm -r "$lists"
    ;;
*)
    echo "ACCELERATOR is cpu or cuda, not '$1'." >&2
    exit 2
    ;;
esac
