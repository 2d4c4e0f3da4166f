apiVersion: apps/v1
kind: Deployment
metadata:
  name: watch
  namespace: headcount
spec:
  replicas: 1
  # Two at once would tell every event twice.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: watch}
  template:
    metadata:
      labels: {app: watch}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: headcount-worker
          args:
            - headcount
            - watch
            - /etc/headcount/site.yaml
            - --model=models:/$(HEADCOUNT_MODEL)@champion
            - --home=/var/lib/headcount
            - --prometheus=9100
            - --host=0.0.0.0
            - --json
          envFrom:
            - secretRef: {name: headcount-champion}
            - secretRef: {name: headcount-site}
          ports:
            - {name: metrics, containerPort: 9100}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 6Gi}
          volumeMounts:
            - {name: site, mountPath: /etc/headcount, readOnly: true}
            - {name: events, mountPath: /var/lib/headcount}
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: site
          secret:
            secretName: headcount-site
            items: [{key: site.yaml, path: site.yaml}]
        - {name: events, persistentVolumeClaim: {claimName: watch}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: watch
  namespace: headcount
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: watch
  namespace: headcount
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
spec:
  selector: {app: watch}
  ports:
    - {name: metrics, port: 9100}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: watch
  namespace: headcount
spec:
  podSelector:
    matchLabels: {app: watch}
  ingress:
    - ports:
        - port: 9100
      from:
        # Any pod in the cluster, and nothing outside it.
        - namespaceSelector: {}
