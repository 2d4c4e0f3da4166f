apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
  namespace: headcount
spec:
  podSelector: {}
  policyTypes: [Ingress]
