# Two replicas, each with a GPU, behind ingress-nginx. It needs a Redis, your image and host name, and:
#   kubectl create secret generic sightd --from-file=keys --from-literal=redis=redis://:PASSWORD@HOST
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sightd
spec:
  replicas: 2
  # A surge would wait for a spare GPU.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: sightd}
  template:
    metadata:
      labels: {app: sightd}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: sightd
          image: sightd:0.1.0
          env:
            - {name: SIGHTD_DEVICE, value: cuda}
            - {name: SIGHTD_API_KEY_FILE, value: /secrets/keys}
            - {name: SIGHTD_DRAIN_DELAY, value: "10"}
            - {name: SIGHTD_REDIS, valueFrom: {secretKeyRef: {name: sightd, key: redis}}}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          startupProbe: {httpGet: {path: /health/live, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /health/live, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /health/ready, port: http}, periodSeconds: 2, failureThreshold: 2}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /secrets, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: keys, secret: {secretName: sightd, items: [{key: keys, path: keys}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: sightd
spec:
  selector: {app: sightd}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# ingress-nginx balances a service in one way only, so the sessions have a service of their own.
apiVersion: v1
kind: Service
metadata:
  name: sightd-sessions
spec:
  selector: {app: sightd}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: sightd
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 128m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    # Paths hold the names of people.
    nginx.ingress.kubernetes.io/enable-access-log: "false"
spec:
  ingressClassName: nginx
  rules:
    - host: sightd.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: sightd, port: {name: http}}}}
---
# Hashing on the path keeps all of a session's frames on one replica.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: sightd-sessions
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 128m
    nginx.ingress.kubernetes.io/upstream-hash-by: $uri
spec:
  ingressClassName: nginx
  rules:
    - host: sightd.example.com
      http:
        paths:
          - {path: /v1/sessions, pathType: Prefix, backend: {service: {name: sightd-sessions, port: {name: http}}}}
