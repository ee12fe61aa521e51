# Workers for one queue, on Redis. First:
#     kubectl create secret generic holdfast --from-literal=store=redis://:PASSWORD@HOST
resources:
  - worker.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
