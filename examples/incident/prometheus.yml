global: { scrape_interval: 1s, evaluation_interval: 1s }
rule_files: [alerts.yml]
alerting:
  alertmanagers:
    - static_configs: [{ targets: ["127.0.0.1:19093"] }]
scrape_configs:
  - job_name: shop
    static_configs: [{ targets: ["127.0.0.1:18080"] }]
