# For a cloud role to be bound to, where the user's own S3 takes no key.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mlflow
  namespace: headcount
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
  namespace: headcount
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      serviceAccountName: mlflow
      automountServiceAccountToken: false
      # Or a Service named mlflow would set MLFLOW_PORT to a URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mlflow
          image: headcount-mlflow
          args:
            - mlflow
            - server
            - --host=0.0.0.0
            - --port=5000
            - --workers=2
            - --app-name=basic-auth
            # The address and password come from the PG variables, so that no process list shows them.
            - --backend-store-uri=postgresql+psycopg:///mlflow
            - --artifacts-destination=$(HEADCOUNT_BUCKET)/mlflow
            - --allowed-hosts=mlflow.headcount.svc:5000,mlflow.headcount.svc.cluster.local:5000,mlflow.headcount:5000,mlflow:5000,localhost:*,127.0.0.1:*
          env:
            - {name: PGHOST, value: postgres}
            - {name: PGUSER, value: mlflow}
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: headcount-servers, key: postgres-password}}
            - name: MLFLOW_FLASK_SERVER_SECRET_KEY
              valueFrom: {secretKeyRef: {name: headcount-servers, key: mlflow-session-key}}
            - name: MLFLOW_AUTH_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: headcount-servers, key: mlflow-password}}
            - name: HEADCOUNT_BUCKET
              valueFrom: {secretKeyRef: {name: headcount-mlflow, key: HEADCOUNT_BUCKET}}
            - name: AWS_ENDPOINT_URL
              valueFrom: {secretKeyRef: {name: headcount-mlflow, key: HEADCOUNT_S3_ENDPOINT_URL}}
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: headcount-mlflow, key: HEADCOUNT_S3_ACCESS_KEY_ID}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: headcount-mlflow, key: HEADCOUNT_S3_SECRET_ACCESS_KEY}}
            - name: AWS_DEFAULT_REGION
              valueFrom: {secretKeyRef: {name: headcount-mlflow, key: HEADCOUNT_S3_REGION}}
            - {name: MLFLOW_AUTH_CONFIG_PATH, value: /etc/mlflow/auth.ini}
            - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
            - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
          ports:
            - containerPort: 5000
          startupProbe:
            httpGet: {path: /health, port: 5000}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health, port: 5000}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: 5000}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 3Gi}
          volumeMounts:
            - {name: auth, mountPath: /etc/mlflow, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: auth, configMap: {name: mlflow-auth}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: mlflow
  namespace: headcount
spec:
  selector: {app: mlflow}
  ports:
    - port: 5000
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mlflow
  namespace: headcount
spec:
  podSelector:
    matchLabels: {app: mlflow}
  ingress:
    - ports:
        - port: 5000
      from:
        - namespaceSelector:
            matchLabels: {headcount/runs: "true"}
        - podSelector:
            matchLabels: {app: champion}
        - podSelector:
            matchLabels: {app: watch}
