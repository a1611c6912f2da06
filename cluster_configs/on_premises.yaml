# Hosts that you reach by SSH, each with Python 3.11 or later and its venv module. Ray refuses a node whose Python
# differs from the head's even in its last number, as 3.11.2 does from 3.11.7.
# `ray up` copies the private key below to the head, so make one for this cluster alone, and let every host accept it:
#   ssh-keygen -t ed25519 -N '' -f ~/.ssh/mbsplit_cluster && ssh-copy-id -i ~/.ssh/mbsplit_cluster USER@HOST
# Fill in the addresses and the user, then:  ray up cluster_configs/on_premises.yaml
cluster_name: mbsplit
auth_mode: token # `ray up` copies your ~/.ray/auth_token to every node, and makes one if there is none.

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: your-user
  ssh_private_key: ~/.ssh/mbsplit_cluster

setup_commands:
  - test -d ~/mbsplit-ray || python3 -m venv ~/mbsplit-ray
  - ~/mbsplit-ray/bin/pip install "ray[default]==2.61.0"
  # The launcher runs `ray` in an interactive login shell.
  - grep -q mbsplit-ray ~/.bashrc || echo 'export PATH=~/mbsplit-ray/bin:$PATH' >> ~/.bashrc

# `ray stop` ends every Ray that this user runs on the host. Ray opens its own folder to every user, so it gets one
# inside a private folder, which has the same path on every node.
head_start_ray_commands:
  - ray stop
  - &private_folder mkdir -p /tmp/ray-$USER && test -O /tmp/ray-$USER && chmod 700 /tmp/ray-$USER
  - >-
    RAY_JOB_START_TIMEOUT_SECONDS=3600
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --temp-dir=/tmp/ray-$USER/ray --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - *private_folder
  - ray start --address=$RAY_HEAD_IP:6379
