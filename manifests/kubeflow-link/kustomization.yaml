# Points a Kubeflow at our MinIO. `make deploy` applies it only to a Kubeflow that it installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - launcher.yaml
