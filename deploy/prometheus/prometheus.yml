# For compose.yaml.
global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: workers
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464}
  - job_name: dashboard
    static_configs:
      - targets: ["dashboard:9464"]
