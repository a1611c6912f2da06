# A standing cluster for the KubeRay operator, 1.5.1 or later, with up to 16 workers that come and go with the work.
#   kubectl apply -f cluster_configs/kuberay_cluster.yaml
#   kubectl port-forward service/mbsplit-head-svc 8265
#   export RAY_AUTH_TOKEN=$(kubectl get secret mbsplit -o jsonpath='{.data.auth_token}' | base64 -d)
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mbsplit-jobs # Results outlive the head's pod here.
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: mbsplit
spec:
  rayVersion: "2.61.0"
  authOptions: { mode: token }
  enableInTreeAutoscaling: true
  headGroupSpec:
    serviceType: ClusterIP # With no ingress, so nothing outside Kubernetes reaches the dashboard.
    rayStartParams: { num-cpus: "0", disable-usage-stats: "true" }
    template:
      spec:
        securityContext: { fsGroup: 100, fsGroupChangePolicy: OnRootMismatch } # Lets Ray's user write to the claim.
        containers:
          - name: head
            image: rayproject/ray:2.61.0-py311-cpu
            resources:
              limits: { cpu: 2, memory: 8Gi }
            env:
              - { name: MBSPLIT_JOBS_DIR, value: /kept/jobs }
              - { name: RAY_JOB_START_TIMEOUT_SECONDS, value: "3600" }
            volumeMounts:
              - { name: kept, mountPath: /kept }
        volumes:
          - name: kept
            persistentVolumeClaim: { claimName: mbsplit-jobs }
  workerGroupSpecs:
    - groupName: workers
      replicas: 0
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: rayproject/ray:2.61.0-py311-cpu
              resources:
                limits: { cpu: 8, memory: 16Gi }
