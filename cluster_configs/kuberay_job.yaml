# One job on a cluster of its own, which goes when the job ends. It needs the KubeRay operator, 1.5.1 or later.
# Build the image from cluster_configs/Dockerfile, and put data.csv on a ReadWriteMany claim named mbsplit-data. Then:
#   kubectl apply -f cluster_configs/kuberay_job.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: mbsplit-learn
spec:
  entrypoint: mbsplit learn /data/data.csv --ray auto --checkpoint /data/checkpoint --out /data/model.mbsplit
  backoffLimit: 2 # A retry gets a new cluster, and resumes from the checkpoint.
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: { mode: token }
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: { num-cpus: "0", disable-usage-stats: "true" }
      template:
        spec:
          securityContext: { fsGroup: 100, fsGroupChangePolicy: OnRootMismatch } # Lets Ray's user write to the claim.
          containers:
            - name: head
              image: your-registry/mbsplit:latest
              resources:
                limits: { cpu: 2, memory: 8Gi }
              volumeMounts:
                - { name: data, mountPath: /data }
          volumes:
            - name: data
              persistentVolumeClaim: { claimName: mbsplit-data }
    workerGroupSpecs:
      - groupName: workers
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: your-registry/mbsplit:latest
                resources:
                  limits: { cpu: 8, memory: 16Gi }
