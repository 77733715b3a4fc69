apiVersion: batch/v1
kind: Job
metadata:
  name: longshore-migrate
spec:
  # A Job cannot be changed, so this one goes as soon as it ends, and the next apply makes it anew.
  ttlSecondsAfterFinished: 0
  # While it fails it stays, with its log, for hours.
  backoffLimit: 100
  template:
    metadata:
      labels: {app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: longshore
          args: [migrate]
          env:
            - name: LONGSHORE_DATABASE_URL
              valueFrom: {secretKeyRef: {name: longshore, key: owner-database-url}}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {memory: 128Mi}
