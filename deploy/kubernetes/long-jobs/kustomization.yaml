# For jobs that take up to an hour and have no checkpoints: a pod that is told to stop lets them finish.
# Jobs that save checkpoints need none of this.
resources:
  - ../base
patches:
  - target:
      kind: Deployment
      name: mail-worker
    patch: |
      - op: replace
        path: /spec/template/spec/terminationGracePeriodSeconds
        value: 3620
      - op: test
        path: /spec/template/spec/containers/0/args/2
        value: --grace=25s
      - op: replace
        path: /spec/template/spec/containers/0/args/2
        value: --grace=3600s
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --finish-on-shutdown
      - op: add
        path: /spec/template/metadata/annotations/cluster-autoscaler.kubernetes.io~1safe-to-evict
        value: "false"
  - target:
      kind: ScaledObject
    patch: |
      - op: add
        path: /spec/advanced
        value:
          horizontalPodAutoscalerConfig:
            behavior:
              scaleDown:
                stabilizationWindowSeconds: 3600
