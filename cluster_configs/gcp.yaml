# A head that runs no tasks, and up to 16 preemptible workers that come and go with the work.
# Fill in the project, then:  pip install google-api-python-client && ray up cluster_configs/gcp.yaml
cluster_name: mbsplit
auth_mode: token # `ray up` copies your ~/.ray/auth_token to every node, and makes one if there is none.
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: gcp
  project_id: your-project
  region: us-west1
  availability_zone: us-west1-a
auth:
  ssh_user: ubuntu
docker:
  image: rayproject/ray:2.61.0-py311-cpu
  container_name: ray
  head_run_options:
    - --volume=mbsplit-state:/home/ray/.local/state # Results outlive the container.

head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 }
    node_config:
      machineType: n2-standard-4
      disks: &disks
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 50
            sourceImage: projects/ubuntu-os-cloud/global/images/family/ubuntu-2204-lts
  worker:
    min_workers: 0
    max_workers: 16
    # A worker is started only for tasks that fit these. 42 of its 64 GiB are for tasks; Ray's object store has 30%.
    resources: { CPU: 16, memory: 45097156608 }
    node_config:
      machineType: n2-standard-16
      scheduling: [{ preemptible: true }]
      disks: *disks

initialization_commands:
  - command -v docker || (sudo apt-get update && sudo apt-get install -y docker.io && sudo usermod -aG docker $USER)
setup_commands: [] # Ray's default would install a nightly build.
head_setup_commands:
  - sudo chown ray /home/ray/.local /home/ray/.local/state
  - pip install google-api-python-client

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_JOB_START_TIMEOUT_SECONDS=3600
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
