apiVersion: apps/v1
kind: Deployment
metadata:
  name: mail-worker
spec:
  # The autoscaler sets the replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: mail-worker
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mail-worker
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # 10 s of preStop, 25 s of --grace, and at most 6 s to hand the remaining jobs back.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # A service named holdfast would otherwise put HOLDFAST_… variables in the environment.
      enableServiceLinks: false
      # So that the processes that commands leave behind are reaped.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: holdfast:0.1.0
          args:
            - work
            - mail
            - --grace=25s
            - --jobs=8
            - --listen=0.0.0.0:9464
            - --log-format=json
            - --keep-completed=10000
            - --post=http://mailer/jobs
          env:
            - name: HOLDFAST_STORE
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: store
          ports:
            - name: monitor
              containerPort: 9464
          lifecycle:
            preStop:
              exec:
                command: [sleep, "10"]
          livenessProbe:
            httpGet:
              path: /health/liveness
              port: monitor
            initialDelaySeconds: 30
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /health/readiness
              port: monitor
            initialDelaySeconds: 5
            periodSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
