# A head that runs no tasks, and up to 16 spot workers that come and go with the work.
# Fill in the ImageId with your region's current Ubuntu 24.04, which this prints:
#   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text \
#       --name /aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
# Then:  pip install boto3 && ray up cluster_configs/aws.yaml
# Ray's security group lets in SSH, and nothing else from outside.
cluster_name: mbsplit
auth_mode: token # `ray up` copies your ~/.ray/auth_token to every node, and makes one if there is none.
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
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
      InstanceType: m6i.xlarge
      ImageId: &image your-ami-id # Ray's default is an Ubuntu 18.04.
      BlockDeviceMappings: &disk
        - { DeviceName: /dev/sda1, Ebs: { VolumeSize: 150 } }
  worker:
    min_workers: 0
    max_workers: 16
    # A worker is started only for tasks that fit these. 21 of its 32 GiB are for tasks; Ray's object store has 30%.
    resources: { CPU: 16, memory: 22548578304 }
    node_config:
      InstanceType: c6i.4xlarge
      ImageId: *image
      InstanceMarketOptions: { MarketType: spot }
      BlockDeviceMappings: *disk

initialization_commands:
  - command -v docker || (sudo apt-get update && sudo apt-get install -y docker.io && sudo usermod -aG docker $USER)
setup_commands: [] # Ray's default would install a nightly build.
head_setup_commands:
  - sudo chown ray /home/ray/.local /home/ray/.local/state
  - pip install boto3

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_JOB_START_TIMEOUT_SECONDS=3600
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
