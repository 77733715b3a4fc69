# Longshore on your own PostgreSQL, RabbitMQ and S3. See docs/deployment.md for the secrets and the connection budget.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# The address in keda.yaml names it too.
namespace: longshore

images:
  - name: longshore
    newName: longshore # Where you pushed it.
    newTag: 0.1.0

configMapGenerator:
  - name: longshore
    envs: [settings.env]

labels:
  - pairs: {app.kubernetes.io/name: longshore}
    includeSelectors: true

resources:
  - namespace.yaml
  - migrate.yaml
  - ingest.yaml
  - coordinator.yaml
  - consumer.yaml
  - keda.yaml

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|Job}
  - path: every-role.yaml
    target: {kind: Deployment}
