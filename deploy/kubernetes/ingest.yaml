apiVersion: apps/v1
kind: Deployment
metadata:
  name: longshore-ingest
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: ingest}
  template:
    metadata:
      labels: {app.kubernetes.io/component: ingest}
    spec:
      containers:
        - name: longshore
          args: [serve, --role, ingest]
          envFrom:
            - configMapRef: {name: longshore}
            - secretRef: {name: longshore-s3, optional: true}
          env:
            - name: LONGSHORE_ADMIN_TOKEN
              valueFrom: {secretKeyRef: {name: longshore, key: admin-token}}
          lifecycle:
            # SIGTERM closes the port at once: first let the Service stop sending to it.
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 250m, memory: 256Mi, ephemeral-storage: 1Gi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: longshore-ingest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: ingest}
---
apiVersion: v1
kind: Service
metadata:
  name: longshore
spec:
  selector: {app.kubernetes.io/component: ingest}
  ports:
    - {name: http, port: 7480, targetPort: http}
