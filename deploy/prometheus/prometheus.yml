# Scrapes one of each role. List every instance that you run, and add an `alerting` section.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

# The rules know our targets by a job name that starts with "chunkwatch".
scrape_configs:
  - job_name: chunkwatch-monitor
    static_configs:
      - targets: ["monitor:9401"]
  - job_name: chunkwatch-revalidator
    static_configs:
      - targets: ["revalidator:9402"]
  - job_name: chunkwatch-notifier
    static_configs:
      - targets: ["notifier:9403"]
  # Agents listen only if they are given --http-port.
  # - job_name: chunkwatch-agent
  #   static_configs:
  #     - targets: ["node1:9401", "node2:9401"]
  - job_name: chunkwatch-console
    authorization:
      credentials_file: /run/secrets/console-token
    static_configs:
      - targets: ["console:9400"]
