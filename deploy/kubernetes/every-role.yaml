# A patch for the three roles.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  # A pod that drains still holds its connections, and Kubernetes does not count it. With no surge, and a step as long
  # as the grace period, a rollout has at most one pod more than its replicas.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  minReadySeconds: 40
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7480"
    spec:
      # Longer than LONGSHORE_DRAIN_TIMEOUT and ingest's preStop together.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: longshore}}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: longshore
          env:
            - name: LONGSHORE_DATABASE_URL
              valueFrom: {secretKeyRef: {name: longshore, key: database-url}}
            - name: LONGSHORE_AMQP_URL
              valueFrom: {secretKeyRef: {name: longshore, key: amqp-url}}
          ports:
            - {name: http, containerPort: 7480}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Needs neither the database nor the broker, so that their outage restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
