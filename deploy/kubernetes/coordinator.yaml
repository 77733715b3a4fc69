apiVersion: apps/v1
kind: Deployment
metadata:
  name: longshore-coordinator
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
    spec:
      containers:
        - name: longshore
          args: [serve, --role, coordinator]
          envFrom:
            - configMapRef: {name: longshore}
            - secretRef: {name: longshore-s3, optional: true}
          resources:
            requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi}
            limits: {memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: longshore-coordinator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
