#!/bin/bash
# One job on a Ray cluster that lasts as long as its allocation. With mbsplit's environment active, on a filesystem
# that the nodes share, give it the arguments of `mbsplit learn`:
#   sbatch --nodes=8 cluster_configs/slurm.sh data.csv --out model.mbsplit --checkpoint checkpoint
#SBATCH --job-name=mbsplit
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --time=04:00:00
set -euo pipefail

RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
head=$(hostname)
address=$head:${MBSPLIT_PORT:-6379}

# Ray opens its own folder to every user, so it gets one inside a private folder, with the same path on every node.
RAY_TMPDIR=$(mktemp -d /tmp/ray.XXXXXXXX)
export RAY_TMPDIR
trap 'kill $(jobs -p) 2>/dev/null && wait; rm -rf "$RAY_TMPDIR"' EXIT

# This script runs on the allocation's first node.
ray start --head --port="${address##*:}" --include-dashboard=false --block &
until ray health-check --address="$address" 2>/dev/null; do
    kill -0 $! # Gives up if the head has died.
    sleep 1
done

# With --no-kill here and above, a lost node costs only its running tasks, which Ray gives to the others.
others=$((SLURM_JOB_NUM_NODES - 1))
if ((others > 0)); then
    srun --nodes="$others" --ntasks="$others" --cpus-per-task="$SLURM_CPUS_ON_NODE" --exclude="$SLURMD_NODENAME" \
        --no-kill --kill-on-bad-exit=0 --wait=0 \
        bash -c 'mkdir -p -m 700 "$RAY_TMPDIR" && test -O "$RAY_TMPDIR" && exec ray start --address="$0" --block' \
        "$address" &
fi

# Nodes take tasks as they join.
mbsplit learn --ray "$address" "$@"
