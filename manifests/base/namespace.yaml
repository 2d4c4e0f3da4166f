apiVersion: v1
kind: Namespace
metadata:
  name: headcount
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # Enforcement sees only pods. The warning also catches a Deployment, when it is applied.
    pod-security.kubernetes.io/warn: restricted
