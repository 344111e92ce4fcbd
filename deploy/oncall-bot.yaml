# One replica on SQLite. Apply rbac-read.yaml first: it makes the namespace and the service account.
# docs/deployment.md has the steps, and what to change for several replicas.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: oncall-bot
  namespace: oncall
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oncall-bot
  namespace: oncall
spec:
  replicas: 1
  # A SQLite file takes one server at a time.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: oncall-bot
  template:
    metadata:
      labels:
        app.kubernetes.io/name: oncall-bot
    spec:
      serviceAccountName: oncall-bot
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: oncall-bot
          # Replace with the image that you built and pushed.
          image: oncall-bot:0.2.0
          # oncall.toml is looked for here.
          workingDir: /etc/oncall
          envFrom:
            - secretRef:
                name: oncall-bot
          env:
            - name: PORT
              value: "8080"
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # The bot reconnects by itself, so a restart comes only after five minutes.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            periodSeconds: 30
            failureThreshold: 10
          resources:
            requests: { cpu: 250m, memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/oncall, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: oncall-bot, optional: true }
        - name: data
          persistentVolumeClaim: { claimName: oncall-bot }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: oncall-bot
  namespace: oncall
spec:
  selector:
    app.kubernetes.io/name: oncall-bot
  ports:
    - name: http
      port: 8080
      targetPort: http
