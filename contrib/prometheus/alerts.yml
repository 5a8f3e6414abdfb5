# Alerts on the metrics of cuprobe.service. Add this file to rule_files in prometheus.yml.
groups:
  - name: cuprobe
    rules:
      # It takes two failures in a row, so that a node that is still booting raises no alert.
      - alert: GPUNodeDown
        expr: (cuprobe_up == 0) + on (job, instance) group_left (cause) (0 * cuprobe_error_info)
        for: 7m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} fails its GPU check: {{ $labels.cause }}. Run cuprobe --health there."

      - alert: GPUActionNeeded
        expr: cuprobe_host_info{host_action=~"reset|reboot|repair"}
        for: 7m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} needs a {{ $labels.host_action }}. Run cuprobe --health there for the commands."

      # A card that vanishes in a reboot leaves no other trace. After a week the new count is the usual one.
      - alert: GPUCardMissing
        expr: max_over_time(cuprobe_pci_gpus[7d]) - cuprobe_pci_gpus > 0
        for: 7m
        labels:
          severity: critical
        annotations:
          summary: "The number of GPUs in {{ $labels.instance }} has fallen by {{ $value }}. Run cuprobe --cards there."

      # The file is old, or it is gone from a node whose exporter still answers.
      - alert: GPUMetricsStale
        expr: >-
          max by (job, instance) (time() - node_textfile_mtime_seconds{file=~"(.*/)?cuprobe.prom"} > 1200)
          or
          max by (job, instance) (last_over_time(cuprobe_up[7d]) unless cuprobe_up) and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The GPU metrics of {{ $labels.instance }} are out of date. Run systemctl status cuprobe.timer cuprobe.service there."
