# Needs KEDA, and a Prometheus that scrapes the workers.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: mail-worker
spec:
  scaleTargetRef:
    name: mail-worker
  # The workers export the backlog too, so scaling does not depend on the dashboard.
  minReplicaCount: 2
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus:9090
        # Active jobs count too, or workers that had just taken the whole backlog would be scaled away.
        query: sum(max by (state) (holdfast_queue_jobs{queue="mail",state=~"waiting|active"}))
        # Jobs for each pod: twice its --jobs.
        threshold: "16"
