# Example rules for Prometheus. List this file under `rule_files`; see docs/learning.md.
# Every gateway reports the same figures, hence `max`.
groups:
  - name: leafset-promises
    rules:
      # Leafset has already allowed for chance and for repeated looks. A rule of the form
      # `leafset_coverage < 0.95` would fire half of the time while all is well.
      - alert: LeafsetPromiseBroken
        expr: max by (model, promise) (leafset_promise_broken) > 0
        labels:
          severity: warning
        annotations:
          summary: "Model {{ $labels.model }} breaks its promise of {{ $labels.promise }}"
          description: "The blind audit shows it beyond chance. See the page Monitoring."

      - alert: LeafsetUnknownShareTooLow
        expr: |
          max by (model) (leafset_estimated_unknown_share_interval{end="low"})
          > max by (model) (leafset_assumed_unknown_share) + 0.1
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: "Model {{ $labels.model }} gets more unknown species than its answers assume"
          description: "Some client probably sends its own unknown_share. It should leave that out."

      - alert: LeafsetAuditStalled
        expr: |
          max(sum by (instance) (leafset_audit_plants{status="waiting"})) > 20
          and max(sum by (instance) (delta(leafset_audit_plants{status="named"}[14d]))) == 0
        for: 7d
        labels:
          severity: info
        annotations:
          summary: "Plants wait for the blind audit, and none is being named"
          description: "Until some are, a broken promise cannot be noticed."
