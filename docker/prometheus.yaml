global:
  scrape_interval: 30s

scrape_configs:
  - job_name: cxreport
    authorization:
      credentials_file: /metrics-key/key
    static_configs:
      - targets: ["serving:8080"]
