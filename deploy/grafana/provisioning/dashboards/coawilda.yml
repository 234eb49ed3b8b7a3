apiVersion: 1

providers:
  - name: coawilda
    type: file
    options:
      path: /etc/grafana/dashboards
