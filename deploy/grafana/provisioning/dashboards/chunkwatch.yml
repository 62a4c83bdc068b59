apiVersion: 1
providers:
  - name: Chunkwatch
    type: file
    options:
      path: /var/lib/grafana/dashboards
