global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: coawilda
    authorization:
      credentials_file: read_key # beside this file; it holds COAWILDA_READ_KEY
    static_configs:
      # Name each replica, not a load balancer. One target covers all of a service's workers.
      - targets: ["coawilda:8000"]
