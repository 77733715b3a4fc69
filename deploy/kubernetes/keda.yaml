# Consumers follow the slots that open imports could use now. The queues would not show that: each import keeps only
# a window of its chunks in them. /metrics needs no token, so KEDA holds no secret.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: longshore-consumer
spec:
  scaleTargetRef: {name: longshore-consumer}
  # A rollout stops a pod before it starts the next: with one, a release that cannot start would leave none.
  minReplicaCount: 2
  # Bounded by the connection budget in docs/deployment.md.
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
          # Longer than the grace period, so that one pod drains at a time.
          policies: [{type: Pods, value: 1, periodSeconds: 60}]
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://longshore.longshore.svc:7480/metrics
        format: prometheus
        valueLocation: longshore_backlog_slots_wanted
        # One consumer's slots: LONGSHORE_CONCURRENCY.
        targetValue: "4"
