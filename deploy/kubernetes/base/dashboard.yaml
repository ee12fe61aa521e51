# kubectl port-forward service/holdfast-dashboard 7411, then open http://localhost:7411 and give the token.
# It has no TLS. To reach it by a name, put an Ingress with TLS in front, and add --public-url.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdfast-dashboard
spec:
  # Each would keep charts of its own.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast-dashboard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast-dashboard
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: dashboard
          image: holdfast:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:7411
            - --metrics=0.0.0.0:9464
            - --log-format=json
          env:
            - name: HOLDFAST_STORE
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: store
            - name: HOLDFAST_DASHBOARD_TOKEN
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: dashboard-token
          ports:
            - name: web
              containerPort: 7411
            - name: monitor
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /health/liveness
              port: monitor
            initialDelaySeconds: 30
            periodSeconds: 10
            timeoutSeconds: 5
          # Not /health/readiness, which would take the dashboard away just when it has an outage to show.
          readinessProbe:
            tcpSocket:
              port: web
            periodSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: holdfast-dashboard
spec:
  selector:
    app.kubernetes.io/name: holdfast-dashboard
  ports:
    - name: web
      port: 7411
      targetPort: web
