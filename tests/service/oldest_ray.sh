#!/bin/bash
# Run the tests that start Ray under the oldest Ray that mbsplit supports. With the development environment active:
#   tests/service/oldest_ray.sh [ARGUMENTS OF PYTEST]
# That Ray goes in a temporary environment, which borrows every other package from the active one.
set -euo pipefail
cd "$(dirname "$0")/../.."
oldest=$(python -c 'from mbsplit.service.api import OLDEST_RAY; print(OLDEST_RAY)')
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

python -m venv "$folder"
echo "import site; site.addsitedir('$(python -c "$packages")')" >"$("$folder/bin/python" -c "$packages")/borrowed.pth"
"$folder/bin/pip" install --quiet "ray[default]==$oldest.0"
"$folder/bin/ray" --version
(($#)) || set -- tests/running/test_ray_tasks.py tests/running/test_runners.py tests/service/cluster
"$folder/bin/python" -m pytest "$@"
