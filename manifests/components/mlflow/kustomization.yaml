apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - postgres.yaml
  - mlflow.yaml
configMapGenerator:
  - name: mlflow-auth
    namespace: headcount
    files: [auth.ini]
