# Workers for one queue, and the dashboard, on Redis. First:
#     kubectl create secret generic holdfast --from-literal=store=redis://:PASSWORD@HOST \
#         --from-literal=dashboard-token="$(openssl rand -hex 16)"
resources:
  - worker.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
  - dashboard.yaml
