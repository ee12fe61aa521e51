apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mail-worker
spec:
  maxUnavailable: 1
  # No worker is ready while Redis is down, which must not block the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: mail-worker
