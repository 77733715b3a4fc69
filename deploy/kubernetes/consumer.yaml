apiVersion: apps/v1
kind: Deployment
metadata:
  name: longshore-consumer
spec:
  # No replicas: KEDA sets them, and an apply must not undo that.
  selector:
    matchLabels: {app.kubernetes.io/component: consumer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: consumer}
    spec:
      containers:
        - name: longshore
          args: [serve, --role, consumer]
          envFrom:
            - configMapRef: {name: longshore}
          resources:
            requests: {cpu: 500m, memory: 256Mi, ephemeral-storage: 1Gi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: longshore-consumer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: consumer}
