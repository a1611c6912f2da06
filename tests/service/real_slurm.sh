#!/bin/bash
# Run cluster_configs/slurm.sh under a real Slurm of three nodes on this machine, and lose one of them on the way.
# As root, with the development environment active and Debian's slurmctld, slurmd, slurm-client and munge installed:
#   tests/service/real_slurm.sh [SCRIPT]
# It all happens in namespaces that have no route out, and whose processes end with this script.
set -euo pipefail
cd "$(dirname "$0")/../.."
if (($$ != 1)); then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc tests/service/real_slurm.sh "$@"
fi
script=${1:-cluster_configs/slurm.sh}
folder=$(mktemp -d)
trap 'status=$?; ((status == 0)) || tail -n 40 "$folder/controller.log" "$folder/job.log"; rm -rf "$folder"' EXIT

wait_for() {
    for _ in $(seq 240); do
        "$@" && return
        sleep 1
    done
    echo "it never happened: $*" >&2
    return 1
}

hostname machine
ip link set lo up
ip address add 192.0.2.1/32 dev lo
printf '127.0.0.1 localhost\n192.0.2.1 machine\n' >"$folder/hosts"
mount --bind "$folder/hosts" /etc/hosts
# Ray's own folders under /tmp are then this script's, and go with it.
mkdir "$folder/bin" "$folder/state"
printf '#!/bin/sh\nexec %s -d -p %s ray.XXXX\n' "$(command -v mktemp)" "$folder" >"$folder/bin/mktemp"
# Two Ray nodes that started at once on one machine would pick the same names for their sockets.
cat >"$folder/bin/one_at_a_time" <<END
#!/bin/sh
[ "\$SLURMD_NODENAME" != node3 ] || until [ "\$(grep -c 'Ray runtime started' $folder/job.log)" = 2 ]; do sleep 1; done
END
chmod +x "$folder"/bin/*

mungekey --create --keyfile "$folder/munge.key"
munged --force --socket "$folder/munge" --key-file "$folder/munge.key" --pid-file "$folder/munge.pid" \
    --log-file "$folder/munge.txt" --seed-file "$folder/munge.seed" 2>/dev/null
export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=machine
AuthInfo=socket=$folder/munge
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
MailProg=/bin/true
TaskProlog=$folder/bin/one_at_a_time
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/controller.pid
SlurmctldLogFile=$folder/controller.log
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
SlurmdLogFile=$folder/%n.log
NodeName=node[1-3] NodeHostname=machine Port=[7001-7003] CPUs=1 RealMemory=2000
PartitionName=all Nodes=ALL Default=YES
END
slurmctld
for node in node1 node2 node3; do
    mkdir "$folder/$node"
    slurmd -N "$node"
done

# The job's `mbsplit` first waits at a pipe, so that the job cannot end before the node is lost.
mbsplit learn examples/twenty.csv --out "$folder/local.mbsplit" >/dev/null
mkfifo "$folder/go"
printf '#!/bin/sh\ncat %s\nexec %s "$@"\n' "$folder/go" "$(command -v mbsplit)" >"$folder/bin/mbsplit"
chmod +x "$folder/bin/mbsplit"
quiet=$(python - "$folder" <<'END'
import pathlib, shlex, sys
from mbsplit.running.private import private_environment
settings = private_environment("", pathlib.Path(sys.argv[1]))
names = "HOME", "NUMBA_CACHE_DIR", "PYTHONUSERBASE", "RAY_USAGE_STATS_REPORT_URL"
print("export", shlex.join(f"{name}={settings[name]}" for name in names))
END
)
eval "$quiet"
PATH=$folder/bin:$PATH PYTHONUNBUFFERED=1 sbatch --wait --no-requeue --nodes=3 --output="$folder/job.log" "$script" \
    examples/twenty.csv --out "$folder/slurm.mbsplit" &
job=$!

all_have_joined() { [[ -f $folder/job.log && $(grep -c 'Ray runtime started' "$folder/job.log") == 3 ]]; }
wait_for all_have_joined
scontrol update NodeName=node3 State=DOWN Reason=lost
sleep 5
[[ $(squeue --noheader --format=%T) == RUNNING ]] || { echo 'the job ended with its node' >&2 && exit 1; }
echo >"$folder/go"
wait "$job"
cmp "$folder/local.mbsplit" "$folder/slurm.mbsplit"
echo 'The job outlived a lost node, and gave the same bytes as a local run.'
