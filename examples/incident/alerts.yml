groups:
  - name: shop
    rules:
      - alert: HighErrorRate
        expr: rate(http_errors_total{service="checkout"}[5s]) / rate(http_requests_total[5s]) > 0.05
        for: 2s
        labels: { severity: critical }
        annotations: { summary: more than 5% of requests fail }
